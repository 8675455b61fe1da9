"""Variants from a VCF, a BED file, a GWAS table or PLINK's .bim."""

import re
from dataclasses import dataclass, field, replace

import polars as pl

from epip.errors import input_error
from epip.intervals.chromosomes import canonical
from epip.io.formats.fine_mapping import VARIANT_ID, as_one_row_a_variant, pips_and_sets
from epip.io.formats.recognition import by_headings, with_aliases
from epip.io.source import Source
from epip.io.tables.cells import (
    BED3,
    CHROM,
    as_given,
    chromosomes,
    coordinates,
    intervals,
    is_missing,
)
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, peek_table, read_table
from epip.io.tables.text import MAX_ROWS, first_lines, line_blocks
from epip.reading import FROM_1

_POSITIONS = ("pos", "bp", "base_pair_location", "hm_pos", "genpos", "chr_position")
_GWAS = with_aliases(
    "variants",
    Column("chrom", (*CHROM.aliases, "hm_chrom", "chr_name")),
    Column("position", _POSITIONS, numeric=True),
)
_PLINK = (
    CHROM,
    Column("centimorgans", position=2, numeric=True),
    Column("position", position=3, numeric=True),
)
_SHAPES = (
    _GWAS,
    [replace(column, position=None) for column in BED3],
    BED3,
    _PLINK,
    (Column("id", pattern=re.compile(VARIANT_ID)),),
)
_ID_HEADINGS = (
    *("tag_variant_id", "tagVariant.id", "rsid", "rsids", "snp", "snps", "id", "variant"),
    *("variant_id", "markername", "name"),
)
_SEVERAL = r";| x "
_VCF_FIELDS = {"chrom": 0, "position": 1, "id": 2, "ref": 3, "alt": 4, "info": 7}
_CONTIG = re.compile(r"##contig=<(?=.*\bID=([^,>]+))(?=.*\blength=(\d{1,12}))")
_ASSEMBLY = re.compile(r"(?i)(?<![a-z])(GRC[hm]\d\d|hg19|hg38|mm10|mm39|b37)(?!\d)")


@dataclass(frozen=True)
class Variants:
    rows: pl.DataFrame
    """`variant chrom start end pip set`, in the file's order. A variant spans its reference bases.

    The place is null for a variant without one, and `set` for one that is in no credible set.
    """
    carried: pl.DataFrame
    """The file's other columns."""
    has_pips: bool = False
    has_sets: bool = False
    sizes: dict[str, int] = field(default_factory=dict)
    assembly: str | None = None
    """As the file's header names it."""


def read_variants(source: Source) -> Variants:
    lines = first_lines(source, 1 << 20)
    if any(re.match(r"(?i)##fileformat=VCF|#CHROM\s+POS\s+ID\s+REF", line) for line in lines):
        found = _read_vcf(source, [line for line in lines if line.startswith("##")])
    else:
        found = _read_table(as_one_row_a_variant(source))
    place = pl.format("{}:{}", "chrom", pl.col("start") + 1)
    variant = pl.col("variant").replace(".", None).fill_null(place)
    own_set = pl.col("set") if found.has_sets else variant
    return replace(
        found, rows=found.rows.select(variant, "chrom", "start", "end", "pip", own_set.alias("set"))
    )


def _read_vcf(source: Source, header: list[str]) -> Variants:
    source.reading.format, parts, count = "VCF", [], 0
    source.reading.odd_rows.clear()
    for block in line_blocks(source):
        lines = block.filter(~pl.col("text").str.contains(r"^\s*(#|$)"))
        # Genotype columns can be most of the file, so only the first eight are split.
        cells = lines["text"].str.extract(r"^\s*((?:\S+\s*){1,8})").str.extract_all(r"\S+")
        parts.append(_vcf_rows(Table(source, lines["line"], cells, None, _VCF_FIELDS)))
        if (count := count + len(lines)) > MAX_ROWS:
            raise input_error(source, f"more than {MAX_ROWS:,} variants", "Split it by chromosome")
    if not count:
        raise input_error(source, "the file has no variants", "Check the step that wrote it")
    rows = pl.concat(parts)
    sizes = {canonical(m[1]): int(m[2]) for line in header if (m := _CONTIG.match(line))}
    named = (line for line in header if line.startswith(("##reference", "##assembly", "##contig")))
    assembly = next((m[1] for line in named if (m := _ASSEMBLY.search(line))), None)
    has_pips, has_sets = (rows[name].count() > 0 for name in ("pip", "set"))
    rows = rows.with_columns(pl.col("pip").fill_null(0.0 if has_pips else 1.0))
    return Variants(rows, rows.select("ref", "alt"), has_pips, has_sets, sizes, assembly)


def _vcf_rows(table: Table) -> pl.DataFrame:
    def info(key: str) -> pl.Series:
        return table.cells("info").str.extract(rf"(?:^|;){key}=-?([^;,]+)")

    ref, alt = table.text("ref"), table.cells("alt")
    rows = _placed(table, ref.str.len_bytes())
    length = info("SVLEN").cast(pl.Int64, strict=False)
    by_length = pl.when(alt.str.contains(r"^<(DEL|DUP|INV|CNV)")).then(pl.col("start") + 1 + length)
    last = pl.coalesce(info("END").cast(pl.Int64, strict=False), by_length)
    return rows.with_columns(
        ref,
        alt,
        variant=table.cells("id"),
        end=pl.when(pl.col("start").is_not_null()).then(pl.max_horizontal("end", last)),
        pip=info("PIP").cast(pl.Float64, strict=False),
        set=info("CS"),
    )


def _read_table(source: Source) -> Variants:
    table = read_table(source, *_SHAPES)
    if table.header is None and table.above:
        # Under headings, numbers that happen to stand where BED or PLINK have theirs mean nothing.
        table = (
            read_table(source, _SHAPES[-1])
            if peek_table(source, _SHAPES[-1])
            else replace(table, header=table.above)
        )
    tool, named = by_headings(table, "variants"), table.find(*_ID_HEADINGS)
    is_plink = "centimorgans" in table.positions
    plain = (
        "PLINK's .bim"
        if is_plink
        else "a table"
        if table.header or "id" in table.positions
        else "BED"
    )
    source.reading.format = tool.name if tool else plain
    if table.header is None:
        named = 1 if is_plink else table.positions.get("id", 3)
    if "id" in table.positions:
        if named is not None and table.cells(named).str.contains(f"^{VARIANT_ID}$").any():
            table = replace(table, positions={"id": named})
        named = table.positions["id"] if named is None else named
    rows = _places(table)
    pip, sets, used = pips_and_sets(table, rows)
    named = None if table.header is None and named in used else named
    names = table.cells(table.width if named is None else named)
    taken = {*table.positions.values(), named, *(used if table.header is None else used[:1])}
    rows = rows.with_columns(variant=names, pip=1.0 if pip is None else pip, set=sets)
    return Variants(rows, _carried(table, taken), pip is not None, sets is not None)


def _places(table: Table) -> pl.DataFrame:
    if "id" in table.positions:
        parts = table.cells("id").str.extract_groups(f"^{VARIANT_ID}$").struct.unnest()
        split = Table(table.source, table.lines, parts, None, {"chrom": 0, "position": 1})
        return _placed(split, parts.to_series(2).str.len_bytes().fill_null(1))
    if "position" not in table.positions:
        return _spans(table)
    bases = table.cells(table.find("ref") or table.width).str.extract(r"^(?i)([ACGTN]+)$")
    rows = _placed(table, bases.str.len_bytes().fill_null(1))
    if (start := table.find("start")) is None or (end := table.find("end")) is None:
        return rows
    # Unless they are a gene's or a region's, `start` and `end` say how the table counts.
    firsts = table.cells(start).cast(pl.Float64, strict=False)
    lasts = table.cells(end).cast(pl.Float64, strict=False)
    if ((firsts - rows["start"]).abs() <= 1).all() and (lasts > firsts).all():
        return _spans(replace(table, positions={**table.positions, "start": start, "end": end}))
    return rows


def _spans(table: Table) -> pl.DataFrame:
    is_odd = _is_unplaced(table, "start")
    spans = intervals(table.filter(~is_odd))
    return _with_gaps(spans, is_odd)


def _placed(table: Table, lengths: pl.Series) -> pl.DataFrame:
    """`chrom start end`, from a position that counts from 1."""
    table.source.reading.coordinates = FROM_1
    is_odd = _is_unplaced(table, "position")
    known = table.filter(~is_odd)
    start = (coordinates(known, "position") - 1).clip(0)
    places = {"chrom": chromosomes(known), "start": start, "end": start + lengths.filter(~is_odd)}
    return _with_gaps(pl.DataFrame(places), is_odd)


def _is_unplaced(table: Table, position: str) -> pl.Series:
    """The GWAS Catalog has rows for haplotypes and interactions, and PLINK has a chromosome 0."""
    chrom, place = table.cells("chrom"), table.cells(position)
    is_odd = (
        is_missing(chrom) | is_missing(place) | place.str.contains(_SEVERAL) | (chrom == "0")
    ).fill_null(True)
    table.refuse(
        is_odd & (table.widths < 2) & (table.width > 2), "the row is cut short", "Remove it"
    )
    table.count_odd(is_odd, "without one position, listed as such")
    return is_odd


def _with_gaps(places: pl.DataFrame, is_odd: pl.Series) -> pl.DataFrame:
    rows = ((~is_odd).cum_sum().cast(pl.Int64) - 1).set(is_odd, None)
    return places.select(pl.all().gather(rows)) if len(places) else places.clear(len(rows))


def _carried(table: Table, taken: set[int | None]) -> pl.DataFrame:
    header, columns = table.header or [], {}
    for at in range(table.width):
        name = (header[at] if at < len(header) else "") or f"column_{at + 1}"
        if at not in taken:
            columns[name if name not in columns else f"{name}_{at + 1}"] = as_given(table, at)
    return pl.DataFrame(columns)
