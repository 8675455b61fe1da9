"""What lies beyond a scaffold or a single locus, taken to be as active as what was seen.

Otherwise an enhancer near an edge would have too few rivals, and so too high a share.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from epip.arrays import Floats, Ints
from epip.intervals.points import Points
from epip.methods.boosted.features.summits import SHORTEST_OWN_MB, covered_mb

# A peak or two on a tiny contig say little about the density around it.
_LEAST_LENGTH = 100_000


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int

    @classmethod
    def of(cls, tracks: Iterable[Points]) -> "Stretch | None":
        """None for a chromosome that is long enough to have its own surroundings."""
        at = np.sort(np.concatenate([np.zeros(0, np.int64), *(t.position for t in tracks)]))
        if not len(at) or covered_mb(at) >= SHORTEST_OWN_MB:
            return None
        return cls(int(at[0]), int(at[-1]))

    def placed(self, place: Callable[[Ints], Ints]) -> "Stretch":
        return Stretch(*place(np.array([self.start, self.end])).tolist())

    def unseen_around(self, points: Points, at: Ints, scale: int) -> Floats:
        """What `Points.around` misses."""
        return self._unseen(points, at, lambda d: scale * -np.expm1(-d / scale))

    def unseen_pull(self, points: Points, at: Ints, reach: int, floor: int) -> Floats:
        """What `Points.pull` misses."""
        return self._unseen(
            points,
            at,
            lambda d: np.minimum(d, floor) + floor * np.log(np.clip(d, floor, reach) / floor),
        )

    def _unseen(self, points: Points, at: Ints, up_to: Callable[[Floats], Floats]) -> Floats:
        """`up_to` integrates the fading of weight from 0 to a distance."""
        seen = sum(np.sign(d) * up_to(np.abs(d) * 1.0) for d in (self.end - at, at - self.start))
        density = points.weight.sum() / max(self.end - self.start, _LEAST_LENGTH)
        return np.asarray(density * (2 * up_to(np.array(np.inf)) - seen))
