"""A sample's enhancers and promoters, and the filters that keep the active ones."""

import numpy as np
import polars as pl

from epip.arrays import Bools
from epip.errors import EpipError, input_error
from epip.formats.annotations import read_named_regions
from epip.formats.expression import read_expression
from epip.formats.peaks import read_regions
from epip.formats.source import Source
from epip.intervals.overlaps import expand_runs, overlaps_any
from epip.progress import Journal
from epip.samples.sample import Sample
from epip.samples.tracks import Tracks, accessibility

MIN_EXPRESSION = 0.3
MAX_IDR = 0.1
WIDEST_ENHANCER = 10_000
_PLACE = ("chrom", "start", "end")
_NUMBERED_STATE = r"^[EU]?(\d+)(_|$)"
_ENHANCER_STATES = ("4", "5", "6", "7")
_ENSEMBL_VERSION = r"^(ENS[A-Z]*\d+|N[MR]_\d+)\.\d+(_\d+)?$"


def own_enhancers(sample: str, tracks: Tracks, journal: Journal) -> pl.DataFrame:
    """The accessible peaks, or else the H3K27ac peaks, with very wide ones cut in equal parts."""
    peaks, assay = accessibility(tracks), "accessibility"
    if peaks is None:
        peaks, assay = tracks.get("H3K27ac"), "H3K27ac"
    if peaks is None:
        raise EpipError(
            f"{sample} has no ATAC, DNase or H3K27ac peaks to take enhancers from. "
            "Give the enhancers with -e."
        )
    start, width = peaks["start"].to_numpy(), (peaks["end"] - peaks["start"]).to_numpy()
    parts = -(-width // WIDEST_ENHANCER)
    peak, part = expand_runs(np.zeros_like(parts), parts)
    wide = np.count_nonzero(parts > 1)
    cut = f"; {wide:,} wider than 10 kb were cut in parts" if wide else ""
    journal.note(f"enhancers are the {len(peaks):,} {assay} peaks{cut}")
    return pl.DataFrame(
        {
            "chrom": peaks["chrom"][peak],
            "start": start[peak] + width[peak] * part // parts[peak],
            "end": start[peak] + width[peak] * (part + 1) // parts[peak],
        }
    ).unique().sort(_PLACE)


def distinct_enhancers(regions: pl.DataFrame, journal: Journal) -> pl.DataFrame:
    distinct = regions.select(_PLACE).unique().sort(_PLACE)
    if len(distinct) < len(regions):
        journal.kept("enhancers", len(regions), len(distinct), "repeat another")
    return distinct


def active_enhancers(
    enhancers: pl.DataFrame, sample: Sample, tracks: Tracks, journal: Journal
) -> pl.DataFrame:
    """Those in a ChromHMM enhancer state and on an H3K27ac peak, where the sample has them."""
    if "chromhmm" in sample.files:
        states = pl.concat(map(_enhancer_states, sample.files["chromhmm"]))
        keep = overlaps_any(enhancers, states)
        enhancers = narrowed(enhancers, keep, "enhancers", "outside ChromHMM's enhancer states", journal)
    if "H3K27ac" in tracks:
        keep = overlaps_any(enhancers, tracks["H3K27ac"])
        enhancers = narrowed(enhancers, keep, "enhancers", "without an H3K27ac peak", journal)
    return enhancers


def active_promoters(promoters: pl.DataFrame, sample: Sample, journal: Journal) -> pl.DataFrame:
    """Those that are expressed and on a listed active promoter, where the sample has such files."""
    if "expression" in sample.files:
        promoters = _expressed(promoters, sample.files["expression"], journal)
    if "active_promoters" in sample.files:
        keep = overlaps_any(promoters, pl.concat(map(read_regions, sample.files["active_promoters"])))
        promoters = narrowed(promoters, keep, "genes", "not on an active promoter", journal)
    return promoters


def narrowed(
    table: pl.DataFrame, keep: Bools | pl.Series, things: str, reason: str, journal: Journal
) -> pl.DataFrame:
    kept = table.filter(keep)
    if kept.is_empty():
        raise EpipError(
            f"{journal.sample}: no {things} are left, as all {len(table):,} are {reason}. "
            "Check that the files belong together, or give --no-activity-filter."
        )
    journal.kept(things, len(table), len(kept), reason)
    return kept


def _enhancer_states(source: Source) -> pl.DataFrame:
    """States named as enhancers; if none is, states 4-7, which they are in the paper's model."""
    segments = read_named_regions(source)
    states = segments.filter(pl.col("name").str.contains("(?i)enh"))
    if states.is_empty():
        states = segments.filter(pl.col("name").str.extract(_NUMBERED_STATE).is_in(_ENHANCER_STATES))
    if states.is_empty():
        raise input_error(source, "no enhancer states in column 4", "Name them Enh, or 4 to 7")
    return states


def _expressed(
    promoters: pl.DataFrame, sources: tuple[Source, ...], journal: Journal
) -> pl.DataFrame:
    def key(column: str) -> pl.Expr:
        return pl.col(column).str.to_uppercase().str.replace(_ENSEMBL_VERSION, "${1}")

    def listed(table: pl.DataFrame) -> pl.Series:
        keys = table["key"].implode()
        found = (key(column).is_in(keys) for column in ("gene", "gene_id", "name"))
        return promoters.select(pl.any_horizontal(found)).to_series()

    # Within a file the highest of a repeated symbol counts; across replicates, the mean.
    levels = (
        pl.concat(
            read_expression(source).group_by(key("gene").alias("key")).agg(pl.max("level"), pl.min("idr"))
            for source in sources
        )
        .group_by("key")
        .agg(pl.mean("level", "idr"))
    )
    is_listed = listed(levels)
    if not is_listed.any():
        problem = f"none of its genes is in the gene file, which has names like {promoters['gene'][0]}"
        raise input_error(sources[0], problem, "Name genes by the same symbols or ids in both")
    if not is_listed.all():
        promoters = narrowed(promoters, is_listed, "genes", "missing from the expression table", journal)
    active = levels.filter(pl.col("level") >= MIN_EXPRESSION, pl.col("idr").fill_null(0) <= MAX_IDR)
    return narrowed(promoters, listed(active), "genes", "not expressed", journal)
