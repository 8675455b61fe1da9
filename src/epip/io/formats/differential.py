"""Results of DESeq2, edgeR, DiffBind, Seurat and the like: a change and its FDR.

A column is known by the words of its heading and by what it holds.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from epip.errors import input_error, shorten
from epip.intervals.overlaps import PLACE
from epip.io.formats.regions import NAMED_PLACE, RegionTable
from epip.io.roles import answer
from epip.io.source import Source
from epip.io.tables.cells import BED3, holds_numbers, numbers
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table, question, read_table

_CHANGE = re.compile(
    r"(?!num|se).*(log2?(fc|fold|ratio)|l2?fc|fold(change)?|log2change)(?!.*se$).*"
)
_LOGGED = re.compile(r".*(log|l2?fc).*|fold")
_FDR = re.compile(r".*(fdr|padj|adjp|adjustedp|p(val|value)s?adj|qval).*|q")
_CLUSTER = re.compile(r"cluster.*|group(name)?|celltype|ident")
_GENE_HEADINGS = (
    *("gene_id", "ensembl_id", "ensembl_gene_id", "gene", "genes", "gene_name", "symbol"),
    *("gene_symbol", "id", "name", "names"),
)
_SYMBOL_HEADINGS = ("gene_symbol", "symbol", "gene_name")
_ANY_CHANGE = Column("log2_change", like=_CHANGE, numeric=True)
_MAX_FDR = 0.05
_FEWEST_UNCHANGED = 10
_LARGEST_CHANGE = 30.0


def read_differential_peaks(source: Source, conditions: Sequence[str] = ()) -> pl.DataFrame:
    """`chrom start end log2_change fdr up_in`; the last is null unless rows name conditions."""
    headed = [replace(column, position=None) for column in BED3]
    found = RegionTable.of(read_table(source, headed, NAMED_PLACE, BED3))
    table = found.table
    source.reading.format = found.format
    change_at = _column(table, "log2_change", _CHANGE, _is_signed, "the log2 fold change")
    fdr_at = _column(table, "fdr", _FDR, _is_share, "the FDR")
    fdr = numbers(table, fdr_at, required=False)
    remedy = "Give adjusted p-values, not their logarithms"
    table.refuse(~fdr.is_between(0, 1), "the FDR is {}", remedy, table.cells(fdr_at))
    rows = found.spans.with_columns(log2_change=_changes(table, change_at, fdr), fdr=fdr)
    return _directed(table, rows, PLACE, conditions, change_at, fdr_at)


def read_differential_genes(source: Source, conditions: Sequence[str] = ()) -> pl.DataFrame:
    """`gene log2_change up_in`, under each gene's id and, if the file has one, its symbol too."""
    table = read_table(source, (_ANY_CHANGE,))
    source.reading.format, table = "a table", replace(table, positions={})
    change_at = _column(table, "log2_change", _CHANGE, _is_signed, "the log2 fold change")
    names = (table.role("gene", *_GENE_HEADINGS) or 0, table.find(*_SYMBOL_HEADINGS))
    rows = pl.DataFrame(
        {str(at): table.cells(at) for at in names if at is not None}
        | {"log2_change": _changes(table, change_at, None)}
    )
    named = rows.columns[:-1]
    rows = _directed(table, rows, (), conditions, change_at, *names)
    genes = pl.concat(
        rows.select(pl.col(name).alias("gene"), "log2_change", "up_in") for name in named
    )
    return genes.drop_nulls(["gene", "log2_change"])


def _column(
    table: Table, role: str, words: re.Pattern[str], fits: Callable[[pl.Series], bool], what: str
) -> int:
    if (chosen := table.role(role)) is not None:
        return chosen
    named = [at for at in table.others() if words.fullmatch(header_key(table.label(at)))]
    if len(named) == 1:
        return named[0]
    possible = [at for at in table.others() if fits(_numbers(table, at))]
    # Beside a logarithm, a plain fold change says nothing more.
    logged = [at for at in named if _LOGGED.fullmatch(header_key(table.label(at)))]
    for found in ([at for at in named if at in possible], logged):
        if len(found) == 1:
            return found[0]
    if len(named) > 1:
        listed = ", ".join(shorten(table.label(at)) for at in named[:10])
        remedy = f"Choose one, as in {answer(role, table.label(named[0]))}"
        raise input_error(table.source, f"several columns hold {what}: {listed}", remedy)
    if possible and not table.is_answered(role):
        raise question(table.source, role, list(map(table.label, possible)), what)
    raise input_error(table.source, f"no column holds {what}", "Give the test's whole table")


def _numbers(table: Table, at: int) -> pl.Series:
    """A faulty cell matters only in a column that is then used."""
    plain = table.cells(at).str.replace(",", ".", literal=True).str.replace("\u2212", "-")
    return plain.cast(pl.Float64, strict=False).drop_nulls().drop_nans()


def _is_signed(values: pl.Series) -> bool:
    return (values < 0).any() and (values > 0).any()


def _is_share(values: pl.Series) -> bool:
    return len(values) > 0 and values.is_between(0, 1).all()


def _changes(table: Table, at: int, fdr: pl.Series | None) -> pl.Series:
    """A list of significant gains has one sign, but rows that did not change have both."""
    change = numbers(table, at, required=False, infinite=_LARGEST_CHANGE)
    unchanged = change.filter(change.abs() < 1 if fdr is None else fdr > _MAX_FDR).drop_nulls()
    is_logged = _LOGGED.fullmatch(header_key(table.label(at))) and fdr is None
    if not is_logged and (unchanged > 0).sum() >= _FEWEST_UNCHANGED and not (change < 0).any():
        problem = (
            f"{shorten(table.label(at))} is never below 0, even where nothing changed, so it holds "
            "ratios or sizes and not a log fold change"
        )
        raise input_error(table.source, problem, "Give log2 fold changes, with their signs")
    return change


def _directed(
    table: Table,
    rows: pl.DataFrame,
    key: Sequence[str],
    conditions: Sequence[str],
    *used: int | None,
) -> pl.DataFrame:
    """Tables of markers name in each row the cluster that a positive change is higher in."""
    known = {name.casefold(): name for name in conditions}

    def named(at: int) -> pl.Series:
        return (
            table.cells(at)
            .str.to_lowercase()
            .replace_strict(known, default=None, return_dtype=pl.String)
        )

    def names_conditions(at: int) -> bool:
        found = named(at)
        if _CLUSTER.fullmatch(header_key(table.label(at))):
            return found.count() > 0
        # A gene can have a condition's name, and one name in every row may be the reference.
        return not found.has_nulls() and found.n_unique() > 1 and not holds_numbers(table, at)

    at = table.role("cluster")
    if not table.is_answered("cluster"):
        found = list(filter(names_conditions, table.others(*used)))
        at = found[0] if len(found) == 1 else None
    table.name_unused(*used, at)
    rows = rows.with_columns(up_in=pl.lit(None, pl.String) if at is None else named(at))
    if at is not None:
        table.count_odd(rows["up_in"].is_null(), "of other clusters, passed over")
        rows = rows.drop_nulls("up_in")
        signs = (
            rows.select("up_in", pl.col("log2_change").sign())
            .filter(pl.col("log2_change") != 0)
            .unique()
        )
        if len(signs) == 2 == signs["up_in"].n_unique() == signs["log2_change"].n_unique():
            # The column only spells out the sign.
            return rows.with_columns(up_in=pl.lit(signs.filter(log2_change=1)["up_in"][0]))
    elif key:
        results = rows.select(pl.struct(key), "log2_change").unique().to_series()
        if results.n_unique() < 0.9 * len(results):
            problem = "its peaks have several results each, so it holds several comparisons"
            remedy = (
                f"Keep the rows of one, or name the clusters as in {answer('cluster', 'HEADING')}"
            )
            raise input_error(table.source, problem, remedy)
    return rows
