"""The paper's features: distance, `css`, `corr`, and each assay's signal at both ends."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.genome.reference import Reference
from epip.intervals.overlaps import Intervals, by_chromosome
from epip.io.formats.peaks import whole_peaks
from epip.methods.paper.panel import correlation
from epip.methods.paper.synteny import conserved_synteny
from epip.pairs import Pairs
from epip.samples.assays import PAPER_ASSAYS
from epip.samples.loaded import LoadedSample
from epip.trees.matrix import FeatureMatrix

FEATURE_SET = "paper-1"
COMMON = ("distance", "css", "corr")
_FIXED_PARTITIONS: tuple[tuple[str, ...], ...] = (
    (),
    ("H3K4me1",),
    ("DNase",),
    ("H3K4me1", "H3K27ac"),
    ("DNase", "H3K27ac"),
    ("H3K4me1", "H3K4me3", "H3K27ac"),
    ("DNase", "H3K4me3", "H3K27ac"),
    ("DNase", "H3K4me1", "H3K4me2", "H3K4me3", "H3K27ac"),
)


def fixed_partitions(common: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The eight partitions that do not depend on the training samples, as lists of features."""
    return [(*common, *signal_names(assays)) for assays in _FIXED_PARTITIONS]


@dataclass(frozen=True)
class PaperFeatures:
    peaks: dict[str, dict[str, pl.DataFrame]]
    reference: Reference

    @classmethod
    def of(cls, sample: LoadedSample) -> "PaperFeatures":
        return sample.derived(FEATURE_SET, lambda: cls(_peaks_by_assay(sample), sample.reference))

    @property
    def names(self) -> tuple[str, ...]:
        known = (True, bool(self.reference.synteny), self.reference.panel is not None)
        common = (name for name, present in zip(COMMON, known, strict=True) if present)
        return (*common, *signal_names(tuple(self.peaks)))

    def __call__(self, pairs: Pairs) -> FeatureMatrix:
        return FeatureMatrix.of(self.columns(pairs).items(), self.names, len(pairs))

    def columns(self, pairs: Pairs) -> dict[str, Floats]:
        """In double precision, as `epip features` writes them."""
        columns = {"distance": pairs.distance.astype(float)}
        if self.reference.synteny:
            columns["css"] = conserved_synteny(pairs, self.reference.synteny)
        if self.reference.panel is not None:
            columns["corr"] = correlation(pairs, self.reference.panel)
        for assay, by_chrom in self.peaks.items():
            peaks = by_chrom.get(pairs.chrom)
            columns[f"{assay}_E"] = _mean_of_peaks(peaks, pairs.enhancer_spans)[pairs.enhancer]
            columns[f"{assay}_P"] = _mean_of_peaks(peaks, pairs.promoter_spans)[pairs.promoter]
        return columns


def _mean_of_peaks(peaks: pl.DataFrame | None, regions: Intervals) -> Floats:
    if peaks is None:
        return np.zeros(len(regions))
    return Intervals.of(peaks).mean(peaks["signal"].to_numpy(), regions)


def signal_names(assays: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{assay}_{end}" for assay in assays for end in "EP")


def partition_name(partition: tuple[str, ...]) -> str:
    return " + ".join(name.removesuffix("_E") for name in partition if not name.endswith("_P"))


def _peaks_by_assay(sample: LoadedSample) -> dict[str, dict[str, pl.DataFrame]]:
    """The paper has no ATAC, so it takes the place of a missing DNase."""
    tracks = sample.tracks
    if "ATAC" in tracks:
        if "DNase" in tracks:
            sample.journal.warn(
                "not using ATAC: the paper's features read DNase where there is both"
            )
        tracks = {"DNase": tracks["ATAC"], **tracks}
    return {
        assay: by_chromosome(whole_peaks(tracks[assay]))
        for assay in PAPER_ASSAYS
        if assay in tracks
    }
