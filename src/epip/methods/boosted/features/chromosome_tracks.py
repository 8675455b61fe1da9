"""One chromosome of one sample as weighted points: its assays, and what follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats, Ints
from epip.intervals.overlaps import Intervals, expand_runs
from epip.intervals.points import Points
from epip.methods.boosted.features.inputs import (
    ACTIVITY,
    ANCHORS,
    BINDERS,
    STAND_INS,
    InputSet,
    is_met,
)
from epip.methods.boosted.features.measured import Measured
from epip.methods.boosted.features.ranks import Ranked, mid_ranks, span_mb
from epip.methods.boosted.features.stretch import Stretch
from epip.samples.assays import COHESIN

_COHESIN_SHARE = 0.9
# A bound site without a motif still anchors loops, to either side.
_UNORIENTED = 0.45
_MOTIF_REACH = (150, 500)
_MOTIF_RANK_SCALE = 5
# Open sites on a motif are less often CTCF's at promoters and in clusters of open sites.
_AT_PROMOTER = 0.25
_CROWDING = 5
_SAME_SITE = 400
_PEAK_SLACK = 250


@dataclass(frozen=True)
class Anchors:
    """Where loop extrusion stops, and the parts that hold a loop to the right and to the left."""

    sites: Points
    forward: Points
    reverse: Points

    @cached_property
    def boundaries(self) -> Points:
        """Strong where loops end on the left and begin on the right."""
        at = self.sites.position
        return Points(at, self.reverse.sides(at + 1, 60_000)[0] * self.forward.sides(at, 60_000)[1])


@dataclass(frozen=True)
class ChromosomeTracks:
    """A derived track exists only if `inputs` meet its needs, which each feature declares."""

    assays: Mapping[str, Ranked]
    motifs: pl.DataFrame | None
    tss: Ints | None
    """Every distinct TSS in order, or None if the gene list is too short to count on."""
    gene_priors: pl.DataFrame | None = None
    """A row for each of the reference's genes."""
    site_priors: pl.DataFrame | None = None
    """`position share weight` of the sites that are open in other cells."""
    measured: Measured = field(default_factory=Measured)
    stretch: Stretch | None = None
    """All that the peaks cover, where that is a scaffold or a locus and not a chromosome."""

    @cached_property
    def inputs(self) -> InputSet:
        extras = {
            "motifs": self.motifs,
            "genes": self.tss,
            "gene priors": self.gene_priors,
            "site priors": self.site_priors,
        }
        return frozenset((*self.assays, *(name for name in extras if extras[name] is not None)))

    @cached_property
    def activity(self) -> Points:
        """As in ABC, the geometric mean of accessibility and H3K27ac, or what there is of them."""
        if "open" in self.assays:
            sites = self.assays["open"].points
            if "H3K27ac" not in self.assays:
                return sites
            acetylation = self.assays["H3K27ac"].points.around(sites.position, 1_000) / 2
            return Points(sites.position, np.sqrt(sites.weight * (acetylation + 0.01)))
        return self._active.points.scaled(0.5)

    @cached_property
    def _active(self) -> Ranked:
        return next(self.assays[a] for a in ("open", "H3K27ac", *STAND_INS) if a in self.assays)

    def has_peak(self, regions: Intervals) -> Bools:
        """Whether each region is at a peak of the assay that places the active sites."""
        at, reach = self._active.points.position, self._active.reach + _PEAK_SLACK
        ends = np.maximum.accumulate(np.concatenate([[-1], at + reach]))
        starts = np.minimum.accumulate(np.append(at - reach, np.iinfo(np.int64).max)[::-1])[::-1]
        before = self._active.points.rank(regions.middle)
        return np.asarray((ends[before] > regions.start) | (starts[before] < regions.end))

    @cached_property
    def promoters(self) -> Points:
        """Active sites at a TSS. Silent genes do not count, so annotations mostly agree."""
        sites, weight = self.activity.position, self.activity.weight
        reach: Ints | int = 500
        if "open" in self.assays:
            weight = np.sqrt(self.assays["open"].points.weight)
            reach = np.clip(self.assays["open"].reach + 250, 500, 1_500)
        near = self._near_tss(sites, reach)
        return Points(sites[near], weight[near])

    @cached_property
    def enhancers(self) -> Points:
        """Active sites away from any TSS."""
        distal = ~self._near_tss(self.activity.position, 1_000)
        return Points(self.activity.position[distal], self.activity.weight[distal])

    @cached_property
    def genes(self) -> Points:
        """TSSs, where a cluster of them weighs as one."""
        assert self.tss is not None
        return Points(
            self.tss, 1 / Points(self.tss, np.ones(len(self.tss))).around(self.tss, 5_000)
        )

    @cached_property
    def cohesin(self) -> Points:
        found = [self.assays[name].points for name in COHESIN if name in self.assays]
        return Points.pooled(*found).scaled(1 / len(found))

    @cached_property
    def anchors(self) -> Anchors:
        binders = [name for name in BINDERS if name in self.assays]
        if not binders:
            return self._open_motifs()
        shares = {name: 1 / len(binders) for name in binders}
        if "CTCF" in binders and len(binders) > 1:
            shares = dict.fromkeys(binders, _COHESIN_SHARE / (len(binders) - 1))
            shares["CTCF"] = 1 - _COHESIN_SHARE
        parts = [self._oriented(self.assays[name], shares[name]) for name in binders]
        return Anchors(*(Points.pooled(*points) for points in zip(*parts, strict=True)))

    def elsewhere(self, at: Ints) -> tuple[Floats, Floats]:
        """The share of other cells in which each position is open, and its mean weight in them."""
        share, weight = self._common
        near = share.rank(at - _SAME_SITE), share.rank(at + _SAME_SITE)
        return share.strongest(*near), weight.strongest(*near)

    @cached_property
    def specific(self) -> Points:
        """Activity, as far as other cells are closed there."""
        return self.activity.scaled(1 - self.elsewhere(self.activity.position)[0])

    @cached_property
    def unusual(self) -> Points:
        """Activity beyond what other cells have there."""
        at, weight = self.activity.position, self.activity.weight
        return Points(at, np.maximum(weight - self.elsewhere(at)[1], 0))

    @cached_property
    def _common(self) -> tuple[Points, Points]:
        assert self.site_priors is not None
        at, share, weight = (
            self.site_priors[c].to_numpy() for c in ("position", "share", "weight")
        )
        return Points(at, share), Points(at, weight)

    def strongest_sites(self, regions: Intervals) -> Ints:
        """Where each region is most active; its middle if no site lies in it."""
        if not is_met(ACTIVITY, self.inputs):
            return regions.middle
        sites, middle = self.activity, regions.middle
        region, site = expand_runs(sites.rank(regions.start), sites.rank(regions.end))
        off_centre = np.abs(sites.position[site] - middle[region])
        best_last = np.lexsort((-off_centre, sites.weight[site], region))
        is_best = np.diff(region[best_last], append=-1) != 0
        middle[region[best_last][is_best]] = sites.position[site[best_last][is_best]]
        return middle

    def insulated(self, position: Ints, barrier_length: int = 100_000) -> Ints:
        """A coordinate in which crossing a strong anchor is as far as `barrier_length`."""
        if not is_met(ANCHORS, self.inputs):
            return position
        return position + (barrier_length * self.anchors.sites.before(position)).astype(np.int64)

    def _oriented(self, peaks: Ranked, share: float) -> tuple[Points, Points, Points]:
        sites = peaks.points.scaled(share)
        if self.motifs is None:
            return sites, sites.scaled(0.5), sites.scaled(0.5)
        peak, _, is_forward = self._best_motifs(peaks)
        forward, reverse = np.full((2, len(sites)), _UNORIENTED)
        forward[peak], reverse[peak] = is_forward, ~is_forward
        return sites, sites.scaled(forward), sites.scaled(reverse)

    def _open_motifs(self) -> Anchors:
        peaks = self.assays["open"].points
        peak, score, is_forward = self._best_motifs(self.assays["open"])
        at, own = peaks.position[peak], peaks.weight[peak]
        match = (
            np.exp(-mid_ranks(score) / span_mb(peaks.position) / _MOTIF_RANK_SCALE)
            if len(at)
            else own
        )
        weight = 3 * np.sqrt(own) * match / (1 + _CROWDING * (peaks.around(at, 1_500) - own))
        if self.tss is not None:
            weight[self._near_tss(at, 1_000)] *= _AT_PROMOTER
        sites = Points(at, weight)
        return Anchors(sites, sites.scaled(1.0 * is_forward), sites.scaled(1.0 * ~is_forward))

    def _best_motifs(self, peaks: Ranked) -> tuple[Ints, Floats, Bools]:
        """The peaks that have a motif, with the score and direction of their best one."""
        assert self.motifs is not None
        centre, score = Intervals.of(self.motifs).middle, self.motifs["score"].to_numpy()
        at, reach = peaks.points.position, np.clip(peaks.reach, *_MOTIF_REACH)
        peak, motif = Intervals(centre, centre + 1).join(Intervals(at - reach, at + reach))
        best_first = np.lexsort((motif, -score[motif], peak))
        peak, first = np.unique(peak[best_first], return_index=True)
        motif = motif[best_first][first]
        return peak, score[motif], (self.motifs["strand"] == "+").to_numpy()[motif]

    def _near_tss(self, at: Ints, reach: Ints | int) -> Bools:
        assert self.tss is not None
        return np.searchsorted(self.tss, at + reach) > np.searchsorted(self.tss, at - reach)
