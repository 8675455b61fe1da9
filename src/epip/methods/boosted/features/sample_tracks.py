"""One sample's tracks, ranked, and the inputs that they offer on each chromosome."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epip.arrays import Ints
from epip.genome.gene_types import of_types
from epip.intervals.overlaps import by_chromosome
from epip.methods.boosted.features.block import Block
from epip.methods.boosted.features.chromosome_tracks import ChromosomeTracks
from epip.methods.boosted.features.inputs import InputSet, usable
from epip.methods.boosted.features.measured import Measured
from epip.methods.boosted.features.ranks import NO_PEAKS, Ranked, rank_midpoints, span_mb
from epip.methods.boosted.features.stretch import Stretch
from epip.methods.boosted.features.summits import covered_mb, rank_summits
from epip.pairs import Pairs
from epip.samples.assays import ACCESSIBILITY
from epip.samples.loaded import LoadedSample
from epip.samples.tracks import accessibility, left_out_chromosomes


@dataclass(frozen=True)
class FeatureSet:
    """How a sample becomes the weighted points that all features are computed from."""

    rank: Callable[[str, pl.DataFrame], dict[str, Ranked]]
    at_sites: bool = False
    """A region is scored at its strongest site, rather than its middle."""
    references: int | None = None
    """The version of epip's tables that gives motifs and priors. With it, only protein-coding
    genes compete."""
    fills_edges: bool = False
    """A short stretch is given surroundings like itself."""


FEATURE_SETS = {
    "context-1": FeatureSet(rank_midpoints),
    "context-2": FeatureSet(rank_summits, at_sites=True, references=1, fills_edges=True),
}
NEWEST_FEATURE_SET = list(FEATURE_SETS)[-1]
# Protein-coding genes alone give 6 TSSs a Mb over the human genome, and 3 on its emptiest
# chromosome.
_FEWEST_TSS_PER_MB = 4.5
_FEWEST_ON_FEW_CHROMOSOMES = 2.5
_CHROMOSOMES_KEPT = 2
_NO_MOTIFS = pl.DataFrame(
    schema={"start": pl.Int64, "end": pl.Int64, "score": pl.Float64, "strand": pl.String}
)


@dataclass(frozen=True)
class SampleTracks:
    feature_set: FeatureSet
    ranked: dict[str, dict[str, Ranked]]
    motifs: dict[str, pl.DataFrame]
    tss: dict[str, Ints]
    gene_priors: pl.DataFrame | None
    site_priors: dict[str, pl.DataFrame]
    measured: Measured
    inputs: InputSet
    """All that this sample offers."""
    gaps: dict[str, InputSet]
    """For a chromosome, the assays whose files leave it out."""

    @classmethod
    def of(cls, sample: LoadedSample, feature_set: str = NEWEST_FEATURE_SET) -> "SampleTracks":
        return sample.derived(feature_set, lambda: cls._ranked(sample, FEATURE_SETS[feature_set]))

    @classmethod
    def _ranked(cls, sample: LoadedSample, feature_set: FeatureSet) -> "SampleTracks":
        tracks, reference = sample.tracks, sample.reference
        peaks = {assay: table for assay, table in tracks.items() if assay not in ACCESSIBILITY}
        if (accessible := accessibility(tracks)) is not None:
            peaks["open"] = accessible
        points = sample.workers.map(feature_set.rank, peaks, peaks.values())
        ranked = dict(zip(peaks, points, strict=True))
        motifs, genes, priors, sites = reference.motifs, reference.genes, None, None
        if feature_set.references is not None:
            reference = reference.at(feature_set.references)
            motifs = reference.built_in_motifs if motifs is None else motifs
            genes, priors, sites = (
                genes.filter(of_types(genes)),
                reference.priors,
                reference.common_sites,
            )
        tss = {chrom: np.unique(rows["tss"]) for chrom, rows in by_chromosome(genes).items()}
        span = covered_mb if feature_set.at_sites else span_mb
        extras = {
            "motifs": motifs is not None,
            "genes": _is_complete(
                tss, ranked, span, bool(feature_set.references) and reference.is_annotation_whole
            ),
            "gene priors": priors is not None,
            "site priors": sites is not None,
        }
        return cls(
            feature_set,
            ranked,
            {} if motifs is None else by_chromosome(motifs.sort("start", "end", "score", "strand")),
            tss,
            priors,
            {} if sites is None else by_chromosome(sites),
            Measured.of(sample),
            usable([*ranked, *filter(extras.get, extras)]),
            left_out_chromosomes(peaks, reference),
        )

    def block(self, pairs: Pairs, inputs: InputSet | None = None) -> Block:
        """The pairs on the tracks of these inputs; by default, of all."""
        tracks = self._chromosome(pairs.chrom, self.inputs if inputs is None else inputs)
        return Block(tracks, pairs, self.feature_set.at_sites)

    def inputs_on(self, chrom: str | None) -> InputSet:
        return usable(self.inputs - self.gaps.get(chrom or "", frozenset()))

    def _chromosome(self, chrom: str, inputs: InputSet) -> ChromosomeTracks:
        """The last few are kept, because blocks of pairs come a chromosome at a time."""
        key = (chrom, usable(inputs & self.inputs_on(chrom)))
        if (found := self._recent.get(key)) is None:
            found = self._recent.setdefault(key, self._build(*key))
            for old in list(self._recent)[:-_CHROMOSOMES_KEPT]:
                self._recent.pop(old, None)
        return found

    @cached_property
    def _recent(self) -> dict[tuple[str, InputSet], ChromosomeTracks]:
        return {}

    def _build(self, chrom: str, inputs: InputSet) -> ChromosomeTracks:
        assays = {a: track.get(chrom, NO_PEAKS) for a, track in self.ranked.items() if a in inputs}
        points = (ranked.points for ranked in assays.values())
        return ChromosomeTracks(
            assays,
            self.motifs.get(chrom, _NO_MOTIFS) if "motifs" in inputs else None,
            self.tss.get(chrom) if "genes" in inputs else None,
            self.gene_priors if "gene priors" in inputs else None,
            self.site_priors.get(chrom) if "site priors" in inputs else None,
            self.measured,
            Stretch.of(points) if self.feature_set.fills_edges else None,
        )


def _is_complete(
    tss: Mapping[str, Ints],
    ranked: Mapping[str, Mapping[str, Ranked]],
    span: Callable[[Ints], float],
    is_known_to_be: bool,
) -> bool:
    """Whether the gene file is dense enough, on its own chromosomes, to be a whole annotation."""
    sites, megabases, chromosomes = 0, 0.0, 0
    for chrom, starts in tss.items():
        found = [track[chrom].points.position for track in ranked.values() if chrom in track]
        if found:
            positions = np.sort(np.concatenate(found))
            sites += int(np.sum((starts >= positions[0]) & (starts <= positions[-1])))
            megabases += span(positions)
            chromosomes += 1
    fewest = _FEWEST_TSS_PER_MB if chromosomes >= 10 else _FEWEST_ON_FEW_CHROMOSOMES
    return is_known_to_be or sites > fewest * megabases
