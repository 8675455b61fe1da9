"""One assay's activity at each of its sites in each replicate, from counts or from peak files."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.conditions import Condition, Replicate, are_one_table
from epip.analysis.comparing.copies import check_distinct
from epip.analysis.comparing.design import FEWEST_ROWS, Design
from epip.analysis.comparing.libraries import PRIOR_READS, Libraries
from epip.analysis.comparing.shifts import size_factors
from epip.arrays import Floats, Ints
from epip.errors import EpipError
from epip.intervals.overlaps import merged, overlapping_rows
from epip.io.formats.scale import Scale, on_a_linear_scale
from epip.progress import Journal
from epip.samples.elements import cut_wide

# Above this rank per Mb, a better rank says little more.
_TOP_RANK = 1.0
_USUAL_RANK_SD = 0.6
_SHALLOW = 0.2
# Histone marks flank the open site, and callers differ on where a peak ends.
_SLACK = 250


@dataclass(frozen=True)
class Sites:
    assay: str
    design: Design
    places: pl.DataFrame
    """`chrom start end`."""
    activity: Floats
    """Positive, on one scale, with a column for each replicate."""
    least: float
    """The activity of a place without a site."""
    p_values: Floats | None
    """NaN for a site too weak to test; None without replicates."""
    scale: Scale | None
    """Of the table whose values were used; None where peaks' ranks were."""
    are_rows: bool
    """Whether the places are the rows of the user's table."""

    @classmethod
    def of(
        cls,
        assay: str,
        conditions: Sequence[Condition],
        chromosomes: Collection[str],
        journal: Journal,
        log2_null: float,
    ) -> "Sites":
        groups = [condition.replicates(assay) for condition in conditions]
        design, replicates = Design.of(groups), [r for group in groups for r in group]
        has_sizes = size_factors(replicates) is not None
        if are_one_table(replicates):
            places, values, scale = _stacked(replicates, chromosomes)
            if design.freedom:
                check_distinct(values, design.names, assay)
            if scale != Scale.PRESENCE:
                names = [condition.name for condition in conditions]
                found = Libraries.of(assay, values, scale, design, replicates, names, journal)
                if design.freedom or found.is_anchored:
                    p_values = found.p_values(design, log2_null)
                    return cls(
                        assay, design, places, found.activity, PRIOR_READS, p_values, scale, True
                    )
        if has_sizes:
            raise EpipError(
                f"A size_factor needs the {assay} counts of all samples in one table, since peak "
                "files are compared by rank. Make one with epip count, or empty those cells."
            )
        return _ranked(assay, design, replicates, chromosomes, journal)

    def at(self, enhancers: pl.DataFrame) -> Ints:
        """Each enhancer's site, -1 if it has none."""
        return best_overlaps(enhancers, self.places, self.activity.mean(axis=1))

    def activity_at(self, sites: Ints) -> Floats:
        return np.where(sites[:, None] < 0, self.least, self.activity[sites])


def best_overlaps(enhancers: pl.DataFrame, places: pl.DataFrame, merit: Floats) -> Ints:
    """For each enhancer the row of `places` that is the same, else the best on it or beside it."""
    padded = enhancers.with_columns(pl.col("start") - _SLACK, pl.col("end") + _SLACK)
    enhancer, place = overlapping_rows(padded, places)
    (start, end), (first, last) = (
        table.select("start", "end").to_numpy()[rows].T
        for table, rows in ((enhancers, enhancer), (places, place))
    )
    fit = 1 * ((start < last) & (first < end)) + ((start == first) & (end == last))
    order = np.lexsort((merit[place], fit, enhancer))
    best = order[np.diff(enhancer[order], append=-1) != 0]
    found = np.full(len(enhancers), -1)
    found[enhancer[best]] = place[best]
    return found


def _stacked(
    replicates: Sequence[Replicate], chromosomes: Collection[str]
) -> tuple[pl.DataFrame, Floats, Scale]:
    """The rows of the replicates' one table, their values, and the scale that those came on."""
    columns = [r.column for r in replicates if r.column is not None]
    kept = columns[0]["chrom"].is_in(chromosomes)
    values = np.column_stack([column["value"].filter(kept) for column in columns])
    scales = {r.scale for r in replicates}
    if len(scales) > 1 or (scale := scales.pop()) is None:  # The columns lie in several files.
        values, scale = on_a_linear_scale(replicates[0].name, values)
    return columns[0][:, :3].filter(kept), values, scale


def _ranked(
    assay: str,
    design: Design,
    replicates: Sequence[Replicate],
    chromosomes: Collection[str],
    journal: Journal,
) -> Sites:
    """Activity is the inverse of rank, which files of any caller and depth share.

    A missing peak is only known to rank below the file's last. So at each site, all ranks
    past the last of the shallowest file that lacks it count as that.
    """
    files = [r.peaks.filter(pl.col("chrom").is_in(chromosomes)) for r in replicates]
    places = pl.concat(peaks.select("chrom", "start", "end") for peaks in files)
    are_rows = are_one_table(replicates)
    places = places.unique().sort(pl.all()) if are_rows else cut_wide(merged(places))
    has_signal = all(peaks["strength"].n_unique() > 1 for peaks in files)
    strengths = np.column_stack([_strongest(places, peaks, has_signal) for peaks in files])
    ranks = (
        pl.DataFrame(strengths, nan_to_null=True, orient="row")
        .select(pl.all().rank(descending=True))
        .to_numpy()
    )
    depths = np.sum(~np.isnan(ranks), axis=0)
    if design.freedom:
        check_distinct(np.nan_to_num(strengths), design.names, assay)
    if depths.min() < _SHALLOW * np.median(depths):
        journal.warn(
            f"{design.names[depths.argmin()]} has only {depths.min():,} {assay} peaks, and weaker "
            "ones cannot be compared. Consider leaving it out"
        )
    spans = places.group_by("chrom").agg(length=pl.max("end") - pl.min("start"))
    top = min(_TOP_RANK * float(spans["length"].sum()) / 1e6, depths.min() / 5) + 1
    limits = np.where(np.isnan(ranks), depths, depths.max()).min(axis=1, keepdims=True)
    activity, p_values = (depths.max() + top) / (np.fmin(ranks, limits) + top), None
    if design.freedom and len(places) >= FEWEST_ROWS:
        p_values = design.test_by_shuffling(np.log2(activity), _USUAL_RANK_SD)
    return Sites(assay, design, places, activity, 1.0, p_values, None, are_rows)


def _strongest(places: pl.DataFrame, peaks: pl.DataFrame, has_signal: bool) -> Floats:
    """Each place's strongest peak or, failing a signal, its widest; NaN for none."""
    strength = peaks["strength"] if has_signal else peaks["end"] - peaks["start"]
    place, peak = overlapping_rows(places, peaks)
    strongest = np.full(len(places), np.nan)
    np.fmax.at(strongest, place, strength.to_numpy()[peak])
    return strongest
