"""A user's own list of enhancer-promoter pairs, with or without labels."""

from dataclasses import dataclass, replace

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import BED3, MISSING, as_given, coordinates, intervals, strands
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, read_table

_TSS = Column(
    "tss", ("TargetGeneTSS", "startTSS", "gene_tss", "transcription_start_site"), numeric=True
)
_COLUMNS = tuple(replace(c, position=None) for c in (*BED3, _TSS))
_LABEL_HEADINGS = ("label", "Regulated")
_GENE_HEADINGS = {
    "gene": ("gene", "gene_name", "symbol", "gene_symbol", "TargetGene", "measuredGeneSymbol"),
    "gene_id": ("gene_id", "ensembl_id", "TargetGeneEnsemblID"),
}
_LABELS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), 0),
}


@dataclass(frozen=True)
class PairTable:
    pairs: pl.DataFrame
    """`chrom start end tss strand`, in the file's order; an unknown strand is null.

    `gene` and `gene_id` too, if the file has them.
    """
    carried: pl.DataFrame
    """The file's other columns."""
    _table: Table

    @property
    def has_labels(self) -> bool:
        return self._table.role("label", *_LABEL_HEADINGS) is not None

    def labels(self) -> pl.Series:
        """1, 0 or null from the column `label` (or `Regulated`)."""
        column = self._table.role("label", *_LABEL_HEADINGS)
        if column is None:
            raise input_error(self._table.source, "no column of labels", "Add 'label', with 1 or 0")
        cells = self._table.cells(column)
        spelled = cells.str.to_lowercase().fill_null("")
        labels = spelled.replace_strict(_LABELS, default=None, return_dtype=pl.Int8)
        bad = labels.is_null() & ~spelled.is_in(MISSING)
        self._table.refuse(bad, "the label is {}", "Write 1 or 0, or leave it empty", cells)
        return labels.alias("label")


def read_pair_table(source: Source) -> PairTable:
    table = read_table(source, _COLUMNS)
    source.reading.format = "a table of pairs"
    header, strand = table.header or [], table.role("strand", "strand")
    for beyond in range(len(header), table.width):
        remedy = "Head every column, and quote cells that hold the separator"
        table.refuse(table.values(beyond).is_not_null(), "more cells than headings", remedy)
    pairs = intervals(table).with_columns(
        tss=coordinates(table, "tss"),
        strand=pl.lit(None, pl.String)
        if strand is None
        else strands(table, strand, required=False),
    )
    for name, headings in _GENE_HEADINGS.items():
        if (column := table.role(name, *headings)) is not None:
            pairs = pairs.with_columns(table.cells(column).alias(name))
    used = {*table.positions.values(), strand}
    others = [at for at, name in enumerate(header) if at not in used and name]
    if len({header[at] for at in others}) < len(others):
        raise input_error(source, "two columns have the same heading", "Rename one")
    carried = [as_given(table, at) for at in others]
    return PairTable(pairs, pl.DataFrame(carried), table)
