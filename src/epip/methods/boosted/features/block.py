"""A block of pairs on its chromosome's tracks. Values are made once a site, then gathered."""

from collections.abc import Callable, Hashable
from functools import cached_property, wraps
from typing import Any, TypeVar, TypeVarTuple, cast

import numpy as np

from epip.arrays import Floats, Ints
from epip.intervals.points import Points
from epip.methods.boosted.features.chromosome_tracks import ChromosomeTracks
from epip.pairs import Pairs

AtEnds = tuple[Floats, Floats]
"""A value at each pair's enhancer, and one at its promoter."""

A = TypeVarTuple("A")
T = TypeVar("T")
_OWN_PEAK = 1_750
_WIDE = 25_000


class Block:
    """Sites are the block's enhancers, each at its middle or its strongest site, then its TSSs."""

    def __init__(self, tracks: ChromosomeTracks, pairs: Pairs, at_sites: bool = False) -> None:
        self.tracks = tracks
        self.made: dict[Hashable, Any] = {}
        spans = pairs.enhancer_spans
        self.enhancer_sites = tracks.strongest_sites(spans) if at_sites else spans.middle
        self.promoter_sites = pairs.promoters["tss"].to_numpy()
        self.sites = np.concatenate([self.enhancer_sites, self.promoter_sites])
        self.pairs = pairs
        self.enhancer = pairs.enhancer
        self.promoter = pairs.promoter + len(self.enhancer_sites)
        self.flipped = self.sites[self.enhancer] > self.sites[self.promoter]
        """Where the enhancer is the right end."""
        self.left = np.where(self.flipped, self.promoter, self.enhancer)
        self.right = np.where(self.flipped, self.enhancer, self.promoter)

    @cached_property
    def separation(self) -> Floats:
        return self.apart(self.sites)

    def apart(self, places: Ints) -> Floats:
        """Each pair's length, if the sites lay at `places`."""
        return np.asarray(places.take(self.right) - places.take(self.left), np.float32)

    def at(self, values: Floats) -> AtEnds:
        """The sites' values at each pair's enhancer and promoter."""
        values = values.astype(np.float32)
        return values.take(self.enhancer), values.take(self.promoter)

    def around(self, points: Points, scale: int) -> AtEnds:
        """The weight near each end, fading as exp(-d / scale)."""
        found = points.around(self.sites, scale)
        if self.tracks.stretch and scale >= _WIDE:
            found = found + self.tracks.stretch.unseen_around(points, self.sites, scale)
        return self.at(found)

    def sided(self, as_left: Floats, as_right: Floats) -> AtEnds:
        """The same, for a value that depends on which end of the pair a site is."""
        values = np.concatenate([as_left, as_right], dtype=np.float32)
        return values.take(self._sided[0]), values.take(self._sided[1])

    def beyond(self, to_left: Points, to_right: Points, scale: int) -> AtEnds:
        """The weight outside the pair at its enhancer and promoter, without the ends' own peaks."""
        left, right = self.sites - _OWN_PEAK, self.sites + _OWN_PEAK
        return self.sided(to_left.sides(left, scale)[0], to_right.sides(right, scale)[1])

    def swapped_if_flipped(self, left: Floats, right: Floats) -> AtEnds:
        """Values of the left and right end, as values of the enhancer and the promoter."""
        return np.where(self.flipped, right, left), np.where(self.flipped, left, right)

    def between(self, points: Points, margin: int) -> Floats:
        """The weight between the ends, leaving out `margin` next to each."""
        up_to, from_ = points.before(self.sites - margin), points.before(self.sites + margin)
        return np.maximum((up_to.take(self.right) - from_.take(self.left)).astype(np.float32), 0)

    def density(self, total: Floats) -> Floats:
        """A total between the ends, per 100 kb."""
        return total * self._per_100kb

    def strongest_between(self, points: Points, margin: int) -> Floats:
        first, stop = points.rank(self.sites + margin), points.rank(self.sites - margin)
        return points.strongest(first.take(self.left), stop.take(self.right))

    @cached_property
    def _per_100kb(self) -> Floats:
        return 1e5 / (self.separation + 1e4)

    @cached_property
    def _sided(self) -> tuple[Ints, Ints]:
        count = len(self.sites)
        return self.enhancer + count * self.flipped, self.promoter + count * ~self.flipped


def once(function: Callable[[Block, *A], T]) -> Callable[[Block, *A], T]:
    """For a value that several features are made from."""

    @wraps(function)
    def remembering(block: Block, *arguments: *A) -> T:
        key = (function, arguments)
        if key not in block.made:
            block.made[key] = function(block, *arguments)
        return cast("T", block.made[key])

    return remembering
