"""One sample's tracks, ranked, and the inputs that they offer on each chromosome."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from epip.genome.reference import Reference
from epip.methods.boosted.features.block import Block
from epip.methods.boosted.features.chromosome_tracks import ChromosomeTracks
from epip.methods.boosted.features.inputs import InputSet, usable
from epip.methods.boosted.features.ranks import NO_PEAKS, Ranked, rank_track, span_mb
from epip.pairs import Pairs
from epip.samples.assays import ACCESSIBILITY
from epip.samples.loaded import LoadedSample
from epip.samples.tracks import accessibility, left_out_chromosomes

FEATURE_SETS: Mapping[str, Callable[[str, pl.DataFrame], dict[str, Ranked]]] = {
    "context-1": rank_track,
}
"""How peaks become the weighted points that all features are computed from."""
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
    ranked: dict[str, dict[str, Ranked]]
    reference: Reference
    inputs: InputSet
    """All that this sample offers."""
    gaps: dict[str, InputSet]
    """For a chromosome, the assays whose files leave it out."""

    @classmethod
    def of(cls, sample: LoadedSample, feature_set: str = NEWEST_FEATURE_SET) -> "SampleTracks":
        return sample.derived(feature_set, lambda: cls._ranked(sample, feature_set))

    @classmethod
    def _ranked(cls, sample: LoadedSample, feature_set: str) -> "SampleTracks":
        tracks, reference = sample.tracks, sample.reference
        peaks = {assay: table for assay, table in tracks.items() if assay not in ACCESSIBILITY}
        if (accessible := accessibility(tracks)) is not None:
            peaks["open"] = accessible
        points = sample.workers.map(FEATURE_SETS[feature_set], peaks, peaks.values())
        ranked = dict(zip(peaks, points, strict=True))
        extras = {"motifs": reference.motifs is not None, "genes": _is_complete(reference, ranked)}
        inputs = usable([*ranked, *filter(extras.get, extras)])
        return cls(ranked, reference, inputs, left_out_chromosomes(peaks, reference))

    def block(self, pairs: Pairs, inputs: InputSet | None = None) -> Block:
        """The pairs on the tracks of these inputs; by default, of all."""
        return Block(
            self._chromosome(pairs.chrom, self.inputs if inputs is None else inputs), pairs
        )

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
        promoters = self.reference.promoters_by_chromosome.get(chrom)
        return ChromosomeTracks(
            {
                name: track.get(chrom, NO_PEAKS)
                for name, track in self.ranked.items()
                if name in inputs
            },
            self.reference.motifs_by_chromosome.get(chrom, _NO_MOTIFS)
            if "motifs" in inputs
            else None,
            np.unique(promoters["tss"]) if "genes" in inputs and promoters is not None else None,
        )


def _is_complete(reference: Reference, ranked: dict[str, dict[str, Ranked]]) -> bool:
    """Whether the gene file is dense enough, on its own chromosomes, to be a whole annotation."""
    sites, megabases, chromosomes = 0, 0.0, 0
    for chrom, promoters in reference.promoters_by_chromosome.items():
        found = [track[chrom].points.position for track in ranked.values() if chrom in track]
        if found:
            ends = np.array([min(at[0] for at in found), max(at[-1] for at in found)])
            sites += promoters["tss"].filter(promoters["tss"].is_between(*ends)).n_unique()
            megabases += span_mb(ends)
            chromosomes += 1
    fewest = _FEWEST_TSS_PER_MB if chromosomes >= 10 else _FEWEST_ON_FEW_CHROMOSOMES
    return sites > fewest * megabases
