"""The context features of a sample: what the boosted method and the shipped model read.

Each depends on the pair's two positions, the sample's peaks and the gene file, and never on
which other pairs are asked for.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from epip.features.activity import GENE_BODY, activity_features, gene_body_feature, signal_features
from epip.features.competition import competition_features
from epip.features.ends import Ends, Named
from epip.features.extrusion import extrusion_features
from epip.features.landscape import Landscape
from epip.features.loop_shares import loop_share_features
from epip.features.matrix import FeatureMatrix
from epip.features.ranks import NO_PEAKS, Ranked, rank_track, span_mb
from epip.features.views import INPUTS, View, usable
from epip.genome.reference import Reference
from epip.pairs import Pairs
from epip.samples.assays import ACCESSIBILITY
from epip.samples.tracks import Tracks, accessibility

FEATURE_SET = "context-1"
# Protein-coding genes alone give 6 TSSs a Mb over the human genome, and 3 on its emptiest
# chromosome.
_FEWEST_TSS_PER_MB = 4.5
_FEWEST_ON_FEW_CHROMOSOMES = 2.5
_TOO_MANY_TO_BE_SILENT = 100
_LANDSCAPES_KEPT = 2
_IN_ONE_SEX = ("chrY", "chrW")
_NO_MOTIFS = pl.DataFrame(
    schema={"start": pl.Int64, "end": pl.Int64, "score": pl.Float64, "strand": pl.String}
)


@dataclass(frozen=True)
class Context:
    ranked: dict[str, dict[str, Ranked]]
    reference: Reference
    view: View
    """All that this sample offers."""

    @classmethod
    def of(
        cls,
        tracks: Tracks,
        reference: Reference,
        map_tracks: Callable[..., Iterator[dict[str, Ranked]]] = map,
    ) -> "Context":
        peaks = {assay: table for assay, table in tracks.items() if assay not in ACCESSIBILITY}
        if (accessible := accessibility(tracks)) is not None:
            peaks["open"] = accessible
        ranked = dict(zip(peaks, map_tracks(rank_track, peaks, peaks.values()), strict=True))
        extras = {"motifs": reference.motifs is not None, "genes": _is_complete(reference, ranked)}
        return cls(ranked, reference, usable([*ranked, *filter(extras.get, extras)]))

    @cached_property
    def gaps(self) -> dict[str, View]:
        """For a chromosome, the assays whose files leave it out.

        With so many genes and not one peak, it was filtered away rather than silent.
        """
        return {
            chrom: missing
            for chrom, genes in self.reference.promoters_by_chromosome.items()
            if len(genes) >= _TOO_MANY_TO_BE_SILENT
            and chrom not in _IN_ONE_SEX
            and (
                missing := frozenset(
                    name for name, track in self.ranked.items() if chrom not in track
                )
            )
        }

    def view_on(self, chrom: str | None) -> View:
        return usable(self.view - self.gaps.get(chrom or "", frozenset()))

    def landscape(self, chrom: str, view: View) -> Landscape:
        """The last few are kept, because blocks of pairs come a chromosome at a time."""
        key = (chrom, usable(view & self.view_on(chrom)))
        if (found := self._recent.get(key)) is None:
            found = self._recent.setdefault(key, self._build(*key))
            for old in list(self._recent)[:-_LANDSCAPES_KEPT]:
                self._recent.pop(old, None)
        return found

    @cached_property
    def _recent(self) -> dict[tuple[str, View], Landscape]:
        return {}

    def _build(self, chrom: str, view: View) -> Landscape:
        promoters = self.reference.promoters_by_chromosome.get(chrom)
        return Landscape(
            {
                name: track.get(chrom, NO_PEAKS)
                for name, track in self.ranked.items()
                if name in view
            },
            self.reference.motifs_by_chromosome.get(chrom, _NO_MOTIFS)
            if "motifs" in view
            else None,
            np.unique(promoters["tss"]) if "genes" in view and promoters is not None else None,
        )


def context_features(land: Landscape, pairs: Pairs) -> FeatureMatrix:
    """NaN where the landscape lacks what a feature needs."""
    return FeatureMatrix.of(_features(land, Ends(pairs)), feature_names(), len(pairs))


@cache
def feature_names() -> tuple[str, ...]:
    """Every feature, found by describing no pairs in a sample that has every input."""
    land = Landscape(dict.fromkeys(INPUTS, NO_PEAKS), _NO_MOTIFS, np.zeros(0, np.int64))
    return tuple(name for name, _ in _features(land, Ends(Pairs.none())))


def positional_features() -> tuple[str, ...]:
    """Those that learners use. They need only a TSS, so any list of pairs has them all."""
    return tuple(name for name in feature_names() if name != GENE_BODY)


def _features(land: Landscape, ends: Ends) -> Named:
    yield "separation", ends.separation
    for group in (
        signal_features,
        activity_features,
        competition_features,
        extrusion_features,
        loop_share_features,
        gene_body_feature,
    ):
        yield from group(land, ends)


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
