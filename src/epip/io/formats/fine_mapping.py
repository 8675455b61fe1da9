"""PIPs and credible sets, as SuSiE, FINEMAP, Open Targets and their pipelines write them."""

import re
from dataclasses import replace

import polars as pl

from epip.errors import input_error
from epip.io.source import Source
from epip.io.tables.cells import holds_numbers, is_missing, numbers
from epip.io.tables.layout import Column
from epip.io.tables.table import Table, peek_table, read_table
from epip.io.tables.text import PARQUET_MAGIC
from epip.io.tables.typed import read_parquet

VARIANT_ID = r"((?:[Cc]hr)?(?:\d{1,2}|[XYM]|MT))[-:_](\d+)(?:[-:_]([ACGTN]+)(?:[-:_/][\w<>*-]+)*)?"
"""As in 1_154119580_C_A or chr1:154119580."""

_PIPS = (
    *("pip", "susie_pip", "finemap_pip", "variable_prob", "prob", "posteriorProbability"),
    *("postprob", "posterior_prob", "posterior", "cs_specific_prob", "SNP.PP", "pp"),
)
_SETS = (
    *("set", "studyLocusId", "credible_set_id", "credible_set", "credset", "cs_id", "cs"),
    *("cs_index", "cs_name", "signal", "lead_variant_id", "lead_pos"),
)
# SuSiE numbers its sets anew in each region, and for each trait.
_SCOPES = (
    ("trait", "phenotype", "phenotype_id", "molecular_trait_id", "study_id"),
    ("region", "locus", "locus_id", "region_id"),
)
_FARTHEST_APART = 5_000_000
_LEAST_SUM = 0.5
_FINEMAP_SETS = (Column("cred1"), Column("prob1", numeric=True))


def pips_and_sets(
    table: Table, places: pl.DataFrame
) -> tuple[pl.Series | None, pl.Series | None, list[int | None]]:
    """Either is None if the table lacks it. Last come their columns."""
    pip_at, set_at = table.find(*_PIPS), table.find(*_SETS)
    if table.header is None and _is_bed_of_sets(table):
        pip_at, set_at = 4, 3
    scopes = [at for names in _SCOPES if (at := table.find(*names)) is not None]
    if set_at is None and pip_at is not None and table.find(*_SCOPES[1]) is not None:
        set_at = scopes.pop()
    pip = None if pip_at is None else _pips(table, pip_at)
    sets = None if set_at is None else _sets(table, set_at, scopes, places)
    named = zip(("PIP", "credible set"), (pip_at, set_at), strict=True)
    if found := [f"{what} in {table.label(at)}" for what, at in named if at is not None]:
        table.source.reading.format = f"{table.source.reading.format} ({', '.join(found)})"
    return pip, sets, [pip_at, set_at]


def as_one_row_a_variant(source: Source) -> Source:
    """Open Targets nests a set's variants in `locus`, and FINEMAP's .cred has sets side by side."""
    frame = source.frame
    if frame is None and source.head(4) == PARQUET_MAGIC:
        frame = read_parquet(source)
    if frame is not None and isinstance(frame.schema.get("locus"), pl.List):
        sets = frame.select(pl.selectors.matches("^(studyLocusId|studyId)$"), "locus")
        return replace(source, frame=sets.explode("locus").unnest("locus"))
    if peek_table(source, _FINEMAP_SETS) is None:
        return source
    table = read_table(source, _FINEMAP_SETS)
    parts = [
        pl.DataFrame({"variant": table.cells(at), "pip": table.cells(at + 1)}).with_columns(
            set=pl.lit(name)
        )
        for at, name in enumerate(table.header or ())
        if re.fullmatch(r"(?i)cred\d+", name)
    ]
    listed = pl.concat(parts).filter(~pl.col("variant").is_in(["NA"]).fill_null(True))
    if not listed["variant"].str.contains(f"^{VARIANT_ID}$").any():
        raise input_error(source, "FINEMAP's .cred file has no positions", "Give its .snp file")
    return replace(source, frame=listed)


def _pips(table: Table, at: int) -> pl.Series:
    pip = numbers(table, at, required=False)
    problem, remedy = f"{table.label(at)} is {{}}, not a probability", "Give PIPs from 0 to 1"
    table.refuse(~pip.is_between(0, 1 + 1e-6), problem, remedy, table.cells(at))
    table.count_odd(pip.is_null(), "without a PIP, taken as 0")
    return pip.fill_null(0)


def _sets(table: Table, at: int, scopes: list[int], places: pl.DataFrame) -> pl.Series:
    """One name in places far apart is several sets."""
    own = table.cells(at)
    outside = ("-1", "0") if table.label(at) == "CREDIBLE_SET" else ("-1",)  # PolyFun's.
    is_in_one = ~(is_missing(own) | own.is_in(outside).fill_null(True))
    parts = [table.cells(column).alias(str(column)) for column in (*scopes, at)]
    name = pl.when(is_in_one).then(pl.concat_str(parts, separator=" ", ignore_nulls=True))
    rows = places.with_columns(set=name).with_row_index().sort("chrom", "start")
    is_apart = (pl.col("start").diff() > _FARTHEST_APART).fill_null(False)
    rows = rows.with_columns(part=is_apart.cum_sum().over("set", "chrom"))
    first = pl.format(
        "{} ({}:{})", "set", "chrom", pl.min("start").over("set", "chrom", "part") + 1
    )
    is_several = (
        pl.struct("chrom", "part").filter(pl.col("chrom").is_not_null()).n_unique().over("set") > 1
    )
    return rows.with_columns(set=pl.when(is_several).then(first).otherwise("set")).sort("index")[
        "set"
    ]


def _is_bed_of_sets(table: Table) -> bool:
    """As g-chromVAR has them: the name is the set's, and its scores add up as PIPs do."""
    if table.width != 5 or "start" not in table.positions or not holds_numbers(table, 4):
        return False
    rows = pl.DataFrame({"name": table.cells(3), "score": numbers(table, 4, required=False)})
    sums = rows.group_by("name").agg(pl.sum("score"))["score"].sort()
    is_share = rows["score"].is_between(0, 1).all() and rows["score"].n_unique() > 2
    return is_share and 1 < len(sums) < len(rows) and sums[len(sums) // 2] >= _LEAST_SUM
