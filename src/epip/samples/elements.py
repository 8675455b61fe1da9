"""A sample's enhancers and promoters, and the filters that keep the active ones."""

import numpy as np
import polars as pl

from epip.arrays import Bools
from epip.errors import EpipError, input_error
from epip.formats.annotations import read_named_regions
from epip.formats.expression import read_expression
from epip.formats.peaks import read_regions
from epip.formats.source import Source
from epip.genome.reference import Reference
from epip.intervals.overlaps import expand_runs, overlaps_any
from epip.progress import Journal
from epip.samples.checks import check_regions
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
    wide = (peaks["end"] - peaks["start"] > WIDEST_ENHANCER).sum()
    cut = f"; {wide:,} wider than 10 kb were cut in parts" if wide else ""
    journal.note(f"enhancers are the {len(peaks):,} {assay} peaks{cut}")
    return cut_wide(peaks)


def cut_wide(regions: pl.DataFrame) -> pl.DataFrame:
    """A region is scored at its middle, which would say little about the ends of a domain."""
    start, width = regions["start"].to_numpy(), (regions["end"] - regions["start"]).to_numpy()
    parts = -(-width // WIDEST_ENHANCER)
    row, part = expand_runs(np.zeros_like(parts), parts)
    edges = (start[row] + width[row] * at // parts[row] for at in (part, part + 1))
    return (
        pl.DataFrame([regions["chrom"][row], *map(pl.Series, ("start", "end"), edges)])
        .unique()
        .sort(_PLACE)
    )


def distinct_enhancers(regions: pl.DataFrame, journal: Journal) -> pl.DataFrame:
    distinct = regions.select(_PLACE).unique().sort(_PLACE)
    if len(distinct) < len(regions):
        journal.kept("enhancers", len(regions), len(distinct), "repeat another")
    return distinct


def active_enhancers(
    enhancers: pl.DataFrame, sample: Sample, tracks: Tracks, reference: Reference, journal: Journal
) -> pl.DataFrame:
    """Those in a ChromHMM enhancer state and on an H3K27ac peak, where the sample has them."""
    if "chromhmm" in sample.files:
        states = pl.concat(
            _enhancer_states(source, reference) for source in sample.files["chromhmm"]
        )
        keep = overlaps_any(enhancers, states)
        enhancers = narrowed(
            enhancers, keep, "enhancers", "outside ChromHMM's enhancer states", journal
        )
    if "H3K27ac" in tracks:
        keep = overlaps_any(enhancers, tracks["H3K27ac"])
        enhancers = narrowed(enhancers, keep, "enhancers", "without an H3K27ac peak", journal)
    return enhancers


def active_promoters(reference: Reference, sample: Sample, journal: Journal) -> pl.DataFrame:
    """Those that are expressed and on a listed active promoter, where the sample has such files."""
    promoters = reference.promoters
    if "expression" in sample.files:
        promoters = _expressed(promoters, sample.files["expression"], journal)
    if "active_promoters" in sample.files:
        keep = overlaps_any(promoters, listed_regions(sample.files["active_promoters"], reference))
        promoters = narrowed(promoters, keep, "genes", "not on an active promoter", journal)
    return promoters


def expression_levels(reference: Reference, sample: Sample) -> pl.DataFrame | None:
    """`chrom tss level`: expression or, failing that, 1 for a listed active promoter."""
    promoters = reference.promoters
    if "expression" in sample.files:
        level = _expression_of(promoters, sample.files["expression"])["level"]
    elif "active_promoters" in sample.files:
        level = pl.Series(
            1.0
            * overlaps_any(promoters, listed_regions(sample.files["active_promoters"], reference))
        )
    else:
        return None
    return promoters.with_columns(level=level).group_by("chrom", "tss").agg(pl.max("level"))


def listed_regions(sources: tuple[Source, ...], reference: Reference) -> pl.DataFrame:
    tables = {source: read_regions(source) for source in sources}
    for source, regions in tables.items():
        check_regions(source, regions, reference)
    return pl.concat(tables.values())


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


def _enhancer_states(source: Source, reference: Reference) -> pl.DataFrame:
    """States named as enhancers; if none is, states 4-7, which they are in the paper's model."""
    segments = read_named_regions(source)
    check_regions(source, segments, reference)
    states = segments.filter(pl.col("name").str.contains("(?i)enh"))
    if states.is_empty():
        states = segments.filter(
            pl.col("name").str.extract(_NUMBERED_STATE).is_in(_ENHANCER_STATES)
        )
    if states.is_empty():
        raise input_error(source, "no enhancer states in column 4", "Name them Enh, or 4 to 7")
    return states


def _expressed(
    promoters: pl.DataFrame, sources: tuple[Source, ...], journal: Journal
) -> pl.DataFrame:
    measured = promoters.hstack(_expression_of(promoters, sources))
    if measured["level"].has_nulls():
        listed = measured["level"].is_not_null()
        measured = narrowed(measured, listed, "genes", "missing from the expression table", journal)
    active = (measured["level"] >= MIN_EXPRESSION) & (measured["idr"].fill_null(0) <= MAX_IDR)
    return narrowed(measured.drop("level", "idr"), active, "genes", "not expressed", journal)


def _expression_of(promoters: pl.DataFrame, sources: tuple[Source, ...]) -> pl.DataFrame:
    """`level idr` for each promoter, by its id (with or without the version) or else its symbol."""

    def key(column: str) -> pl.Expr:
        return pl.col(column).str.to_uppercase().str.replace(_ENSEMBL_VERSION, "${1}").alias("key")

    # Within a file the highest of a repeated symbol counts; across replicates, the mean.
    files = (
        read_expression(s).group_by(key("gene")).agg(pl.max("level"), pl.min("idr"))
        for s in sources
    )
    table = pl.concat(files).group_by("key").agg(pl.mean("level", "idr"))
    spellings = (
        pl.when(key(column).is_in(table["key"].implode())).then(key(column))
        for column in ("gene_id", "gene", "name")
    )
    found = promoters.select(key=pl.coalesce(spellings)).join(
        table, on="key", how="left", maintain_order="left"
    )
    if found["level"].is_null().all():
        problem = (
            f"none of its genes is in the gene file, which has names like {promoters['gene'][0]}"
        )
        raise input_error(sources[0], problem, "Name genes by the same symbols or ids in both")
    return found.select("level", "idr")
