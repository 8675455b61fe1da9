"""The exons of a GTF or GFF3 file's genes, for drawing."""

import polars as pl

from epip.io.formats.gff import CANONICAL, is_gff
from epip.io.source import Source
from epip.io.tables.text import line_blocks
from epip.io.tables.typed import is_typed

_NO_EXONS = pl.DataFrame(schema={"gene_id": pl.String, "start": pl.Int64, "end": pl.Int64})
_RECORD = r"^\S+\s+[^\t]+?\s+(?<type>\S+)\s+(?<start>\d+)\s+(?<end>\d+)\s"


def with_exons(genes: pl.DataFrame, source: Source | None) -> pl.DataFrame:
    """Add `exons`, a list of starts and ends, which is null where the file gives none."""
    numbered = genes.with_row_index("row")
    own = numbered.join(_read_exons(source), on="gene_id", suffix="_exon").with_columns(
        start=pl.max_horizontal("start", "start_exon"), end=pl.min_horizontal("end", "end_exon")
    )
    inside = own.filter(pl.col("start") < pl.col("end")).sort("start", "end")
    exons = inside.group_by("row").agg(exons=pl.concat_list("start", "end"))
    return numbered.join(exons, on="row", how="left", maintain_order="left").drop("row")


def _read_exons(source: Source | None) -> pl.DataFrame:
    """`gene_id start end`: the canonical transcript's, or else all. Empty for any other file."""
    if source is None or is_typed(source) or not is_gff(source):
        return _NO_EXONS
    records = pl.concat(map(_records, line_blocks(source)))
    transcripts = records.filter(pl.col("type") != "exon").drop_nulls("id")
    parents = transcripts.unique("id").select(
        parent="id", grandparent="parent", is_tagged="is_canonical"
    )
    gene_id = pl.coalesce("gene_id", "grandparent", "parent").str.replace("^gene[:-]", "")
    exons = (
        records.filter(type="exon")
        .join(parents, on="parent", how="left")
        .select(
            "start",
            "end",
            gene_id=gene_id,
            is_canonical=pl.any_horizontal("is_canonical", "is_tagged"),
        )
    )
    is_canonical = pl.col("is_canonical").fill_null(False)
    chosen = exons.filter(is_canonical | ~is_canonical.any().over("gene_id")).drop_nulls(
        ["gene_id", "start", "end"]
    )
    return chosen.select("gene_id", "start", "end").unique().sort(pl.all())


def _records(lines: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("text")

    def attribute(name: str) -> pl.Expr:
        return text.str.extract(rf'[\s;]{name}[ =]"*([^";,]+)')

    return (
        lines.filter(text.str.contains(r"\s(exon|transcript|\w*RNA)\s"))
        .select(
            text.str.extract_groups(_RECORD).struct.unnest(),
            id=attribute("ID"),
            parent=attribute("Parent"),
            gene_id=pl.coalesce(attribute("ref_gene_id"), attribute("gene_id")),
            is_canonical=text.str.contains(CANONICAL),
        )
        .with_columns(pl.col("start", "end").cast(pl.Int64, strict=False))
        .with_columns(pl.col("start") - 1)
    )
