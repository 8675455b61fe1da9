"""PIPs and credible sets, as SuSiE, FINEMAP, Open Targets and their pipelines write them."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from epip.errors import input_error
from epip.intervals.overlaps import PLACE
from epip.io.formats.headings import Meaning, meaning
from epip.io.formats.variant_places import VARIANT_ID
from epip.io.source import Source
from epip.io.tables.cells import holds_numbers, is_missing, numbers
from epip.io.tables.layout import Column, header_key
from epip.io.tables.table import Table, peek_table, read_table
from epip.io.tables.text import PARQUET_MAGIC
from epip.io.tables.typed import read_parquet, read_parquet_parts

_PIPS = (
    *("pip", "susie_pip", "finemap_pip", "variable_prob", "prob", "posteriorProbability"),
    *("postprob", "posterior_prob", "posterior", "cs_specific_prob", "SNP.PP", "pp"),
)
_SETS = (
    *("set", "studyLocusId", "credible_set_id", "credible_set", "credset", "cs_id", "cs"),
    *("cs_index", "cs_name", "signal", "lead_variant_id", "lead_pos"),
)
# SuSiE numbers its sets anew in each region, and for each trait.
_STUDIES = ("trait", "phenotype", "phenotype_id", "molecular_trait_id", "study_id", "study")
_REGIONS = ("region", "locus", "locus_id", "region_id")
_A_POSTERIOR = re.compile(r".*(pip|post|prob|clpp).*|pp.*|.*pp")
# These lie between 0 and 1 too.
_NO_POSTERIOR = re.compile(r".*(fre?q|maf|info|beta|r2|rsq|dprime).*|.*af|af.*|se.*|.*se|ld|r")
_FARTHEST_APART = 5_000_000
# Linked variants seldom lie further from the next one.
_WIDEST_GAP = 500_000
_LEAST_SUM, _WHOLE_SUM, _MOST_SUM = 0.5, 0.8, 1.05
_ROWS_TRIED = 100_000
_FINEMAP_SETS = (Column("cred1"), Column("prob1", numeric=True))


def pips_and_sets(
    table: Table, places: pl.DataFrame, naming: Sequence[int | None]
) -> tuple[pl.Series | None, pl.Series | None, list[int | None]]:
    """Either is None if the table lacks it. Last come their columns.

    `naming` are the columns of the variants' names and alleles.
    """
    pip_at, set_at = table.role("pip", *_PIPS), table.role("set", *_SETS)
    is_answered = table.is_answered("pip") or table.is_answered("set")
    if table.header is None and not is_answered and _is_bed_of_sets(table):
        pip_at, set_at = 4, 3
    studies, region = _studies(table), table.find(*_REGIONS)
    if set_at is None and pip_at is not None and not table.is_answered("set"):
        set_at = region
    scopes = [at for at in (*studies, region) if at not in (None, set_at)]
    pip = None if pip_at is None else _pips(table, pip_at)
    sets = None if set_at is None else _sets(table, set_at, scopes, places, pip)
    if table.header is not None:
        rows = places.with_columns(pip=pip, set=sets).head(_ROWS_TRIED)
        unused = table.others(pip_at, set_at, *(scopes if set_at is not None else ()), *naming)
        _ask(table.head(_ROWS_TRIED), rows, unused, pip is not None, sets is not None)
    named = zip(("PIP", "credible set"), (pip_at, set_at), strict=True)
    if found := [f"{what} in {table.label(at)}" for what, at in named if at is not None]:
        table.source.reading.format = f"{table.source.reading.format} ({', '.join(found)})"
    return pip, sets, [pip_at, set_at]


def repeats(rows: pl.DataFrame, alleles: pl.DataFrame) -> pl.Series:
    """Which rows list a variant again in its set. That with the highest PIP is no repeat.

    Where no column gives the alleles, rows at one place are one if they share a name or a PIP.
    """
    place = ["set", *PLACE]
    found = pl.repeat(False, len(rows), eager=True)
    suspects = (
        rows.select(place).hash_rows().is_duplicated() & rows["chrom"].is_not_null()
    ).arg_true()
    if suspects.is_empty():
        return found
    shared = rows[suspects].with_columns(row=suspects)
    keys = ["variant", "pip"]
    if alleles.width:
        shared = shared.with_columns(alleles=alleles[suspects].hash_rows())
        keys = ["alleles"]
    is_repeat = pl.any_horizontal(
        ~pl.struct(*place, key).is_first_distinct() & pl.col(key).is_not_null() for key in keys
    )
    again = shared.sort("pip", descending=True, maintain_order=True).filter(is_repeat)
    return found.scatter(again["row"].sort(), True)


def _studies(table: Table) -> list[int | None]:
    chosen = table.source.roles.get("study") or ""
    named = [table.find(name) for name in (*chosen.split(","), *_STUDIES) if name]
    return list(dict.fromkeys([table.role("study"), *named]))


def _ask(
    table: Table, rows: pl.DataFrame, unused: list[int], has_pips: bool, has_sets: bool
) -> None:
    """About unused columns whose values would do as PIPs, as sets, or as the sets' studies."""
    labels = [at for at in unused if _holds_labels(table, at)]
    if not has_pips:
        shares = {at: values for at in unused if (values := _shares(table, at)) is not None}
        groupings = [rows["set"]] if has_sets else list(map(table.cells, labels))

        def could_be_pips(at: int) -> bool:
            if _A_POSTERIOR.fullmatch(header_key(table.label(at))):
                return True
            sets = (rows.with_columns(pip=shares[at], set=names) for names in groupings)
            return any(_add_up(own, most=math.inf if has_sets else _MOST_SUM) for own in sets)

        table.ask("pip", list(filter(could_be_pips, shares)), "the PIPs")
    elif not has_sets:
        whole = [at for at in labels if _add_up(rows.with_columns(set=table.cells(at)))]
        table.ask("set", whole, "the credible sets")
    if has_sets:
        splitting = [
            at for at in labels if _splits(rows.with_columns(part=table.cells(at)), has_pips)
        ]
        table.ask(
            "study", splitting, "studies or traits, whose sets share names but must stay apart"
        )


def _holds_labels(table: Table, at: int) -> bool:
    cells = table.cells(at).drop_nulls()
    is_measure = holds_numbers(table, at) and not cells.str.contains(r"^-?\d{1,4}$").all()
    return not is_measure and (cells.n_unique() < len(cells) or len(cells) < 10)


def _shares(table: Table, at: int) -> pl.Series | None:
    """Numbers from 0 to 1, unless the heading says what else they are."""
    heading = table.label(at)
    is_known = meaning(heading) == Meaning.SIGNIFICANCE or _NO_POSTERIOR.fullmatch(
        header_key(heading)
    )
    values = table.cells(at).cast(pl.Float64, strict=False)
    are_shares = values.is_between(0, 1).all() and (values % 1 > 0).any()
    return values if are_shares and not is_known else None


def _add_up(rows: pl.DataFrame, most: float = _MOST_SUM) -> bool:
    """Whether the sets are loci whose PIPs sum as a credible set's do."""
    sets = (
        rows.filter(~is_missing(rows["set"]), pl.col("set") != "-1", pl.col("chrom").is_not_null())
        .group_by("set")
        .agg(pl.sum("pip"), pl.len(), pl.n_unique("chrom"), span=pl.max("start") - pl.min("start"))
    )
    is_local = (pl.col("chrom") == 1) & (pl.col("span") < _FARTHEST_APART)
    fitting = sets.filter(is_local, pl.col("pip").is_between(_LEAST_SUM, most))
    return len(fitting) >= 0.8 * len(sets) and (fitting["len"] > 1).any()


def _splits(rows: pl.DataFrame, has_pips: bool) -> bool:
    """Whether `part` cuts up sets that hold too much PIP, a variant twice, or separate loci."""
    rows = rows.drop_nulls(["set", "chrom"])
    if not has_pips:
        once, by_part = (rows.select("set", *PLACE, *more).n_unique() for more in ((), ["part"]))
        spans = (
            rows.group_by("set", "part").agg(pl.len(), pl.min("start"), pl.max("end")).sort("start")
        )
        gaps = (
            spans.select((pl.col("start") - pl.col("end").cum_max().shift()).over("set"))
            .to_series()
            .drop_nulls()
        )
        are_apart = len(gaps) > 0 and 2 * (gaps > _WIDEST_GAP).sum() > len(gaps)
        return (by_part > once or are_apart) and (spans["len"] > 1).all()
    whole = rows.unique(["set", *PLACE, "pip"]).group_by("set").agg(whole=pl.sum("pip"))
    parts = rows.unique(["set", "part", *PLACE, "pip"]).group_by("set", "part").agg(pl.sum("pip"))
    cut = parts.join(whole, on="set").filter(pl.col("whole") > _MOST_SUM, pl.len().over("set") > 1)
    return len(cut) > 0 and 2 * (cut["pip"] >= _LEAST_SUM).sum() >= len(cut)


def as_one_row_a_variant(source: Source) -> Source:
    """Open Targets nests a set's variants in `locus`, and FINEMAP's .cred has sets side by side."""
    if source.is_folder and source.path is not None:
        source = replace(source, frame=read_parquet_parts(source))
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


def _sets(
    table: Table, at: int, scopes: Sequence[int | None], places: pl.DataFrame, pip: pl.Series | None
) -> pl.Series:
    """One name in places far apart is several sets."""
    own = table.cells(at)
    is_in_one = ~(is_missing(own) | own.str.contains("(^|:)-1$").fill_null(True))
    parts = [table.cells(c).alias(str(c)) for c in (*scopes, at) if c is not None]
    if (is_zero := own.str.contains("(^|:)0$").fill_null(False)).any():
        sums = pl.select(set=pl.concat_str(parts, ignore_nulls=True), pip=pip, is_zero=is_zero)
        # PolyFun, known by its capitals, puts the rest of a region in set 0. Others count from 0.
        if table.label(at) == "CREDIBLE_SET" or _zero_is_no_set(sums.filter(is_in_one)):
            is_in_one &= ~is_zero
    name = pl.when(is_in_one).then(pl.concat_str(parts, separator=" ", ignore_nulls=True))
    names = pl.select(set=name).to_series()
    spread = (pl.col("start").max() - pl.col("start").min() > _FARTHEST_APART) | (
        pl.col("chrom").min() != pl.col("chrom").max()
    )
    hashed = pl.DataFrame(
        {"set": names.hash(), "chrom": places["chrom"].hash(), "start": places["start"]}
    )
    wide = (hashed.select(spread.over("set")).to_series() & is_in_one).arg_true()
    return (
        names.scatter(wide, _told_apart(places[wide].with_columns(names[wide])))
        if len(wide)
        else names
    )


def _told_apart(rows: pl.DataFrame) -> pl.Series:
    """The sets' names, with the place of any that has a namesake far away."""
    rows = rows.with_row_index().sort("chrom", "start")
    is_apart = (pl.col("start").diff() > _FARTHEST_APART).fill_null(False)
    rows = rows.with_columns(part=is_apart.cum_sum().over("set", "chrom"))
    first = pl.min("start").over("set", "chrom", "part") + 1
    parts = pl.struct("chrom", "part").filter(pl.col("chrom").is_not_null()).n_unique().over("set")
    named = pl.when(parts > 1).then(pl.format("{} ({}:{})", "set", "chrom", first)).otherwise("set")
    return rows.with_columns(set=named).sort("index")["set"]


def _zero_is_no_set(rows: pl.DataFrame) -> bool:
    """Whether the other sets' PIPs add up, and those of the sets numbered 0 do not."""
    if not rows["pip"].count():
        return False
    sums = rows.group_by("set", "is_zero").agg(pl.sum("pip").is_between(_WHOLE_SUM, _MOST_SUM))
    whole = dict(sums.group_by("is_zero").agg(pl.mean("pip")).rows())
    return bool(whole.get(False, 0) > 0.5 > whole.get(True, 1))


def _is_bed_of_sets(table: Table) -> bool:
    """As g-chromVAR has them: the name is the set's, and its scores add up as PIPs do."""
    if table.width != 5 or "start" not in table.positions or not holds_numbers(table, 4):
        return False
    rows = pl.DataFrame({"name": table.cells(3), "score": numbers(table, 4, required=False)})
    sums = rows.group_by("name").agg(pl.sum("score"))["score"].sort()
    is_share = rows["score"].is_between(0, 1).all() and rows["score"].n_unique() > 2
    return is_share and 1 < len(sums) < len(rows) and sums[len(sums) // 2] >= _LEAST_SUM
