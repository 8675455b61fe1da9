"""The paper's features: distance, `css`, `corr`, and each assay's signal at both ends."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.features.matrix import FeatureMatrix
from epip.genome.panel import Panel
from epip.genome.reference import Reference
from epip.genome.synteny import Species
from epip.intervals.overlaps import Intervals, by_chromosome
from epip.pairs import Pairs
from epip.samples.assays import PAPER_ASSAYS
from epip.samples.tracks import Tracks

FEATURE_SET = "paper-1"
COMMON = ("distance", "css", "corr")
_FIXED_PARTITIONS = (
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
    return [(*common, *_signal_names(assays)) for assays in _FIXED_PARTITIONS]


@dataclass(frozen=True)
class PaperFeatures:
    peaks: dict[str, dict[str, pl.DataFrame]]
    reference: Reference

    @classmethod
    def of(cls, tracks: Tracks, reference: Reference) -> "PaperFeatures":
        """The paper has no ATAC, so it takes the place of a missing DNase."""
        tracks = {"DNase": tracks["ATAC"], **tracks} if "ATAC" in tracks else tracks
        return cls({a: by_chromosome(tracks[a]) for a in PAPER_ASSAYS if a in tracks}, reference)

    @property
    def names(self) -> tuple[str, ...]:
        known = (True, bool(self.reference.synteny), self.reference.panel is not None)
        common = (name for name, present in zip(COMMON, known, strict=True) if present)
        return (*common, *_signal_names(tuple(self.peaks)))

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
            columns[f"{assay}_E"] = mean_signal(peaks, pairs.enhancer_spans)[pairs.enhancer]
            columns[f"{assay}_P"] = mean_signal(peaks, pairs.promoter_spans)[pairs.promoter]
        return columns


def mean_signal(peaks: pl.DataFrame | None, regions: Intervals) -> Floats:
    if peaks is None:
        return np.zeros(len(regions))
    return Intervals.of(peaks).mean(peaks["signal"].to_numpy(), regions)


def correlation(pairs: Pairs, panel: Panel) -> Floats:
    enhancers = panel.profiles(pairs.chrom, pairs.enhancer_spans)[pairs.enhancer]
    promoters = panel.profiles(pairs.chrom, pairs.promoter_spans)[pairs.promoter]
    return np.asarray((enhancers * promoters).sum(axis=1).round(12))


def conserved_synteny(pairs: Pairs, synteny: tuple[Species, ...]) -> Floats:
    symbols = pairs.promoters["gene"].str.to_uppercase()
    links = pl.DataFrame(
        {"row": pairs.enhancer.astype(np.uint32), "symbol": symbols[pairs.promoter]}
    )
    links = links.with_row_index("pair")
    scores = np.zeros(len(pairs))
    for species in synteny:
        conserved = species.conserved_links(pairs.enhancers, symbols)
        scores[links.join(conserved, on=["row", "symbol"])["pair"].to_numpy()] += species.weight
    return scores.round(12)


def _signal_names(assays: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{assay}_{end}" for assay in assays for end in "EP")


def partition_name(partition: tuple[str, ...]) -> str:
    return " + ".join(name.removesuffix("_E") for name in partition if not name.endswith("_P"))
