"""Variants from a VCF, a BED file or a GWAS table."""

from dataclasses import replace

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import BED3, CHROM, chromosomes, coordinates, intervals
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table
from epip.io.tables.text import MAX_ROWS, first_lines, line_blocks

_GWAS = (
    Column("chrom", (*CHROM.aliases, "chr_id", "hm_chrom", "chr_name")),
    Column(
        "position",
        ("pos", "bp", "base_pair_location", "chr_pos", "hm_pos", "genpos", "chr_position"),
        numeric=True,
    ),
)
_ID_HEADINGS = ("rsid", "rsids", "snp", "snps", "id", "variant", "variant_id", "markername", "name")
_VCF_FIELDS = {"chrom": 0, "position": 1, "id": 2, "ref": 3}


def read_variants(source: Source) -> pl.DataFrame:
    """`variant chrom start end`, in the file's order. A variant spans its reference bases."""
    is_vcf = any(
        line.startswith(("##fileformat=VCF", "#CHROM\tPOS\tID\tREF"))
        for line in first_lines(source)
    )
    variants = _read_vcf(source) if is_vcf else _read_table(source)
    place = pl.format("{}:{}", "chrom", pl.col("start") + 1)
    return variants.select(
        pl.col("variant").replace(".", None).fill_null(place), "chrom", "start", "end"
    )


def _read_vcf(source: Source) -> pl.DataFrame:
    parts, count = [], 0
    for block in line_blocks(source):
        lines = block.filter(~pl.col("text").str.contains(r"^\s*(#|$)"))
        # Genotype columns can be most of the file, so only the first four are split.
        cells = lines["text"].str.extract(r"^\s*((?:\S+\s*){1,4})").str.extract_all(r"\S+")
        table = Table(source, lines["line"], cells, None, _VCF_FIELDS)
        parts.append(_one_based(table, table.cells("id"), table.text("ref").str.len_bytes()))
        count += len(table)
        if count > MAX_ROWS:
            raise input_error(source, f"more than {MAX_ROWS:,} variants", "Split it by chromosome")
    if not count:
        raise input_error(source, "the file has no variants", "Check the step that wrote it")
    return pl.concat(parts)


def _read_table(source: Source) -> pl.DataFrame:
    table = read_table(source, _GWAS, [replace(c, position=None) for c in BED3], BED3)
    column = table.find(*_ID_HEADINGS) if table.header else 3
    names = table.cells(table.width if column is None else column)
    if "position" in table.positions:
        # The GWAS Catalog leaves both cells empty for a variant that it could not place.
        placed = table.cells("chrom").is_not_null() | table.cells("position").is_not_null()
        known = table.filter(placed)
        bases = known.cells(table.find("ref") or table.width).str.extract(r"^(?i)([ACGTN]+)$")
        found = _one_based(known, names.filter(placed), bases.str.len_bytes().fill_null(1))
        found = found.with_columns(row=placed.arg_true())
        return (
            names.alias("variant")
            .to_frame()
            .with_row_index("row")
            .join(found.drop("variant"), on="row", how="left", maintain_order="left")
        )
    return intervals(table).with_columns(variant=names)


def _one_based(table: Table, names: pl.Series, length: pl.Series) -> pl.DataFrame:
    start = (coordinates(table, "position") - 1).clip(0)
    chrom = chromosomes(table)
    return pl.DataFrame({"variant": names, "chrom": chrom, "start": start, "end": start + length})
