"""Expression tables: a level for each gene, under each name that the file gives the gene."""

from dataclasses import replace
from functools import lru_cache

import polars as pl

from epip.errors import input_error, shorten, some
from epip.io.formats.headings import Meaning, meaning, meanings
from epip.io.formats.recognition import by_headings, with_aliases
from epip.io.source import Source
from epip.io.tables.cells import BED3, holds_numbers, numbers
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table, read_table

_IDS = ("gene_id", "ensembl_id", "ensembl_gene_id", "Gene stable ID")
_SYMBOLS = ("gene_name", "symbol", "gene_symbol", "hgnc_symbol", "external_gene_name", "genes")
(_GENE,) = with_aliases("expression", Column("gene", (*_IDS, *_SYMBOLS, "name", "id", "")))
_LEVELS = ("level", "TPM", "nTPM", "RPKM", "FPKM", "CPM", "expression", "value", "mean")
_SHAPES = (
    (replace(_GENE, position=0), Column("level", _LEVELS, 1, numeric=True)),
    (replace(_GENE, aliases=tuple(filter(None, _GENE.aliases))),),
)
_TRANSCRIPTS = ("transcript_id", "tx", "isoform_id", "t_name")
_SAMPLE_HEADINGS = ("tissue", "sample", "sample_id", "cell_type", "cell_line", "condition", "group")
_NO_LEVELS = {key for column in BED3 for key in column.keys}
_GENCODE_FASTA_NAME = r"^ENS[A-Z]*T\d[^|]*\|(?<id>[^|]+)\|[^|]*\|[^|]*\|[^|]*\|(?<symbol>[^|]+)"
_CHOICES_SHOWN = 30
_MILLION = 1e6


def read_expression(source: Source, sample: str | None = None) -> pl.DataFrame:
    """`gene level idr`. A level of NA is null, and so is `idr` if the file has none.

    Of several samples, it is that of `source.column`, or else the one named `sample`.
    """
    table = replace(
        _read_version(replace(source, column=None).afresh(), source.sha256), source=source
    )
    if table.header is None and table.above:
        table = replace(table, header=table.above)
    tool = by_headings(table, "expression")
    source.reading.format = tool.name if tool else "a table"
    table, wanted = _one_sample(table, source.column, sample)
    at = _level_column(table, sample) if wanted is None else table.headed(wanted)
    source.reading.signal = table.label(at)
    level = numbers(table, at, required=False)
    remedy = "Give one sample's TPM or counts, not their logarithms or changes"
    table.refuse(level < 0, "the level is {}, below 0", remedy, table.cells(at))
    if (level == level.round()).all() and level.sum() > _MILLION:
        level = level / level.sum() * _MILLION
    idr = table.find("IDR", "npIDR", "iIDR")
    naming = (_IDS, (*_SYMBOLS, "Description"), _SAMPLE_HEADINGS)
    table.name_unused(at, idr, *(table.find(*headings) for headings in naming))
    rows = pl.DataFrame({"level": level}).with_columns(
        idr=pl.lit(None, pl.Float64) if idr is None else numbers(table, idr, required=False)
    )
    names, are_transcripts = _names(table)
    levels = (rows.with_columns(gene=name).drop_nulls("gene") for name in names)
    if are_transcripts:
        total = (pl.sum("level"), pl.min("idr"))
        levels = (part.group_by("gene", maintain_order=True).agg(total) for part in levels)
    return pl.concat(levels).select("gene", "level", "idr")


@lru_cache(maxsize=1)
def _read_version(source: Source, _version: str) -> Table:
    """The last table is kept, since each of its samples asks for it."""
    return read_table(source, *_SHAPES)


def _names(table: Table) -> tuple[list[pl.Series], bool]:
    """Each column that names the genes, and whether the rows are their transcripts."""
    first = table.cells("gene")
    if (parts := first.str.extract_groups(_GENCODE_FASTA_NAME).struct.unnest())["id"].count():
        return parts.get_columns(), True
    others = (table.find(*_IDS), table.find(*_SYMBOLS, "Description"))
    columns = dict.fromkeys((table.positions["gene"], *(at for at in others if at is not None)))
    if len(columns) == 1:
        table.text("gene")
    return [table.cells(at) for at in columns], table.find(*_TRANSCRIPTS) is not None


def _one_sample(table: Table, column: str | None, sample: str | None) -> tuple[Table, str | None]:
    """The rows of one sample, in a table that lists several; and any heading left to choose."""
    if (at := table.find(*_SAMPLE_HEADINGS)) is None or holds_numbers(table, at):
        return table, column
    cells = table.cells(at)
    names = {header_key(name): name for name in cells.drop_nulls().unique(maintain_order=True)}
    for wanted in (column, sample):
        if wanted is not None and header_key(wanted) in names:
            return table.filter(
                cells == names[header_key(wanted)]
            ), None if wanted is column else column
    if len(names) > 1:
        problem = f"it lists several samples under {shorten(table.label(at))}"
        raise input_error(table.source, problem, _choose(list(names.values())))
    return table, column


def _level_column(table: Table, sample: str | None) -> int:
    if table.header is None:
        if table.width == 2:
            return 1
        problem = f"{table.width} columns, and no heading says which holds the expression level"
        remedy = "Head them gene and TPM (or RPKM, FPKM)"
        raise input_error(table.source, problem, remedy, table.lines[0])

    def holds_levels(at: int | None) -> bool:
        return (
            at is not None
            and at != table.positions["gene"]
            and header_key(table.label(at)) not in _NO_LEVELS
            and meaning(table.label(at)) != Meaning.DESCRIPTION
            and holds_numbers(table, at)
        )

    if (chosen := table.role("level")) is not None:
        return chosen
    if sample is not None and holds_levels(table.find(sample)):
        return table.headed(sample)
    if (named := table.find(*_LEVELS)) is not None:
        return named
    numeric = list(filter(holds_levels, range(len(table.header))))
    labels = [table.label(at) for at in numeric]
    kinds = meanings(labels)
    if Meaning.CONTRAST in kinds:
        problem = "this is a table of changes between conditions, not one sample's levels"
        remedy = "Give the sample's TPM here; epip compare takes changes as `differential_genes`"
        raise input_error(table.source, problem, remedy)
    if kinds == [Meaning.UNKNOWN] or (kinds == [Meaning.MEASURE] and table.width == 2):
        return numeric[0]
    problem = "no heading says which holds the expression level"
    raise input_error(table.source, problem, _choose(labels) if labels else "Head one TPM")


def _choose(names: list[str]) -> str:
    listed = some(names, _CHOICES_SHOWN)
    return f"Choose from {listed}: name the sample so with `cells`, or use the sheet's `column`"
