"""How deep each library is, also where a treatment moves most peaks one way.

TMM takes most peaks to be unchanged. If most fell, it makes the rest seem to rise, and the table
alone cannot tell the two apart.
"""

from collections.abc import Sequence

import numpy as np

from epip.analysis.comparing.conditions import Replicate
from epip.analysis.comparing.design import FEWEST_ROWS, Design
from epip.arrays import Floats
from epip.errors import EpipError
from epip.progress import Journal

_STRONG_READS = 20
_MOVED = 0.8
"""In log2, from the commonest change."""
_ONE_SIDED, _HARDLY_ANY = 5, 0.03
_PLAINLY, _SOMEWHAT = 0.2, 0.05
"""Shares of the strong peaks that moved one way, less those that moved the other."""


def size_factors(replicates: Sequence[Replicate]) -> Floats | None:
    """The sheet's."""
    lacking = [r.name for r in replicates if r.size_factor is None]
    if 0 < len(lacking) < len(replicates):
        raise EpipError(f"{lacking[0]} has no size_factor, though others do. Fill it in.")
    return None if lacking else np.array([r.size_factor for r in replicates], float)


def depths_despite_shift(
    activity: Floats,
    usual: Floats,
    design: Design,
    replicates: Sequence[Replicate],
    conditions: Sequence[str],
    journal: Journal,
) -> Floats | None:
    """The reads outside peaks, if the `usual` depths cannot be trusted; else None."""
    outside = np.array([r.outside or 0 for r in replicates], float)
    if (problem := _lopsidedness(activity, usual, design, conditions)) is not None:
        if outside.all():
            journal.note(f"{problem}, so libraries are scaled by their reads outside peaks")
            return outside
        raise EpipError(
            f"{problem[0].upper()}{problem[1:]}. Either those peaks changed or all the others "
            "did, the other way, as after a degron or an inhibitor, and the table cannot tell "
            "which. Give the sheet a column `size_factor`: from a spike-in; each column's total, "
            "if most peaks are known not to change; or 1, if the table is scaled already. Or "
            "make the table with epip count, which records the reads outside peaks."
        )
    if outside.all():
        shares = design.levels(np.log2(usual / outside)[None])[0]
        if np.ptp(shares) > 1:
            journal.warn(
                f"peaks stand {2 ** np.ptp(shares):.1f} times higher over the background in "
                f"{conditions[shares.argmax()]} than in {conditions[shares.argmin()]}. That is "
                "taken as the libraries' quality; if all peaks changed, give a `size_factor`"
            )
    return None


def _lopsidedness(
    activity: Floats, depths: Floats, design: Design, conditions: Sequence[str]
) -> str | None:
    levels = design.levels(np.log2(activity))
    sequenced = design.levels(np.log2(depths)[None])[0]
    for other in range(1, design.count):
        # Only peaks that the shallower side would show, if they were as strong there.
        shortfall = max(np.log2(depths.mean()) - sequenced[[0, other]].min(), 0)
        pair = levels[:, [0, other]]
        pair = pair[pair.max(axis=1) >= np.log2(_STRONG_READS) + min(shortfall, 1)]
        if len(pair) < FEWEST_ROWS:
            continue
        change = pair[:, 1] - pair[:, 0]
        usual = _mode(change)
        down, up = change < usual - _MOVED, change > usual + _MOVED
        fewer, more = sorted((down, up), key=np.sum)
        excess = more.mean() - fewer.mean()
        if excess < _SOMEWHAT or more.sum() < _ONE_SIDED * fewer.sum():
            continue
        if fewer.mean() > _HARDLY_ANY and more.mean() + fewer.mean() > 0.5:
            continue  # Different cell types: most peaks differ, and some each way.
        # Libraries of like depth show it sooner: the peaks that seem to move keep their reads.
        unscaled = sequenced[other] - sequenced[0]
        stood_still = abs(np.median(change[more]) + unscaled) < abs(usual + unscaled) / 3
        if excess >= _PLAINLY or stood_still:
            return (
                f"against the commonest change, {up.mean():.0%} of peaks are higher in "
                f"{conditions[other]} and {down.mean():.0%} in {conditions[0]}"
            )
    return None


def _mode(values: Floats) -> float:
    """The middle of the narrowest range that holds a third of them."""
    ordered, third = np.sort(values), len(values) // 3
    first = int(np.argmin(ordered[third:] - ordered[:-third]))
    return float(ordered[first + third // 2])
