"""A sample's enhancers and promoters, and the filters that keep the active ones."""

import numpy as np
import polars as pl

from epip.arrays import Bools
from epip.errors import EpipError
from epip.intervals.overlaps import PLACE, expand_runs, overlaps_any
from epip.io.formats.peaks import whole_peaks
from epip.progress import Journal
from epip.samples.assays import ACCESSIBILITY
from epip.samples.expression import is_expressed
from epip.samples.loaded import LoadedSample
from epip.samples.tracks import activity_peaks

WIDEST_ENHANCER = 10_000


def own_enhancers(sample: LoadedSample) -> pl.DataFrame:
    """The accessible peaks, or else the H3K27ac peaks, with very wide ones cut in equal parts."""
    tracks, journal = sample.tracks, sample.journal
    if (peaks := activity_peaks(tracks)) is None:
        raise EpipError(
            f"{sample.name} has no ATAC, DNase or H3K27ac peaks to take enhancers from. "
            "Give them with `enhancers`."
        )
    peaks = whole_peaks(peaks)
    wide = (peaks["end"] - peaks["start"] > WIDEST_ENHANCER).sum()
    cut = f"; {wide:,} wider than 10 kb were cut in parts" if wide else ""
    assay = "H3K27ac" if tracks.keys().isdisjoint(ACCESSIBILITY) else "accessibility"
    journal.note(f"enhancers are the {len(peaks):,} {assay} peaks{cut}")
    return cut_wide(peaks)


def cut_wide(regions: pl.DataFrame) -> pl.DataFrame:
    """A region is scored at its strongest site, which says little about the rest of a domain."""
    start, width = regions["start"].to_numpy(), (regions["end"] - regions["start"]).to_numpy()
    parts = -(-width // WIDEST_ENHANCER)
    row, part = expand_runs(np.zeros_like(parts), parts)
    edges = (start[row] + width[row] * at // parts[row] for at in (part, part + 1))
    return (
        pl.DataFrame([regions["chrom"][row], *map(pl.Series, ("start", "end"), edges)])
        .unique()
        .sort(PLACE)
    )


def distinct_enhancers(regions: pl.DataFrame, journal: Journal) -> pl.DataFrame:
    distinct = regions.select(PLACE).unique().sort(PLACE)
    if len(distinct) < len(regions):
        journal.kept("enhancers", len(regions), len(distinct), "repeat another")
    return distinct


def active_enhancers(enhancers: pl.DataFrame, sample: LoadedSample) -> pl.DataFrame:
    """Those in a ChromHMM enhancer state and on an H3K27ac peak, where the sample has them."""
    for regions, reason in (
        (sample.chromhmm, "outside ChromHMM's enhancer states"),
        (sample.tracks.get("H3K27ac"), "without an H3K27ac peak"),
    ):
        if regions is not None:
            keep = overlaps_any(enhancers, regions)
            enhancers = narrowed(enhancers, keep, "enhancers", reason, sample.journal)
    return enhancers


def without_artefacts(peaks: pl.DataFrame, sample: LoadedSample) -> pl.DataFrame:
    """Leave out the peaks in the assembly's artefact regions, but for those at a promoter."""
    artefacts, promoters = sample.reference.artefacts, sample.reference.promoters
    if artefacts is None or not (inside := overlaps_any(peaks, artefacts)).any():
        return peaks
    keep = ~inside | overlaps_any(peaks, promoters)
    return narrowed(peaks, keep, "enhancers", "in artefact regions", sample.journal)


def active_promoters(
    promoters: pl.DataFrame, sample: LoadedSample, listed_only: bool = False
) -> pl.DataFrame:
    """Those that are expressed and on a listed active promoter, where the sample has such files.

    Unless `listed_only`, a gene that the expression table leaves out stays.
    """
    journal = sample.journal
    if sample.expression is not None:
        expressed = is_expressed(sample.expression).gather(promoters["gene_row"])
        if listed_only and expressed.has_nulls():
            listed, reason = expressed.is_not_null(), "missing from the expression table"
            promoters = narrowed(promoters, listed, "genes", reason, journal)
            expressed = expressed.drop_nulls()
        promoters = narrowed(
            promoters, expressed.fill_null(True), "genes", "not expressed", journal
        )
    if sample.active_promoters is not None:
        keep = overlaps_any(promoters, sample.active_promoters)
        promoters = narrowed(promoters, keep, "genes", "not on an active promoter", journal)
    return promoters


def expression_levels(sample: LoadedSample) -> pl.DataFrame | None:
    """`chrom tss level`: expression or, failing that, 1 for a listed active promoter."""
    promoters = sample.reference.promoters
    if sample.expression is not None:
        level = sample.expression["level"]
    elif sample.active_promoters is not None:
        level = pl.Series(1.0 * overlaps_any(promoters, sample.active_promoters))
    else:
        return None
    return promoters.with_columns(level=level).group_by("chrom", "tss").agg(pl.max("level"))


def narrowed(
    table: pl.DataFrame, keep: Bools | pl.Series, things: str, reason: str, journal: Journal
) -> pl.DataFrame:
    kept = table.filter(keep)
    if kept.is_empty():
        raise EpipError(
            f"{journal.sample}: no {things} are left, as all {len(table):,} are {reason}. "
            "Check that the files belong together, or give `activity_filter=False`."
        )
    journal.kept(things, len(table), len(kept), reason)
    return kept
