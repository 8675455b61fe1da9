"""What scale a table's numbers are on, told from the numbers."""

from enum import Enum

import numpy as np

from epip.arrays import Floats
from epip.errors import input_error

_FEWEST_ROWS = 30
_FEWEST_STEPS = 5
_ROWS_SAMPLED = 20_000
_LARGEST_LOG = 40
# Peaks' strengths are skewed far beyond this, and their logarithms far less.
_MOST_SKEW = 2.0
# The spread of a row grows with at least the root of its mean, but not after taking logarithms.
_LEAST_GROWTH = 0.35
# All peaks do not lie within an eightfold range, so such logarithms are to base 10.
_LEAST_LOG2_RANGE, _LARGEST_LOG10 = 3, 6
_SOME_ZEROS, _LARGEST_LOG_CPM = 0.005, 12
_USUAL_RATIO = 5


class Scale(Enum):
    PRESENCE = "presence and absence"
    COUNTS = "counts"
    NORMALISED = "normalised counts"
    RATIOS = "ratios or normalised counts"
    LOG2 = "logarithms, taken as to base 2"
    LOG10 = "logarithms, taken as to base 10"
    LN = "natural logarithms"


_BASES = {Scale.LOG2: 2.0, Scale.LN: np.e, Scale.LOG10: 10.0}


def on_a_linear_scale(source: object, values: Floats) -> tuple[Floats, Scale]:
    """Peaks by samples, with logarithms undone and nothing below 0; and the scale that it had."""
    if values.min() >= 0 and not np.any(values % 1):
        return values, Scale.PRESENCE if values.max() <= 1 else Scale.COUNTS
    rows = values[:: len(values) // _ROWS_SAMPLED + 1]
    _refuse_relative(source, rows)
    if (scale := _base_of(rows)) is None:
        is_small = np.median(rows) < _USUAL_RATIO
        return values.clip(0), Scale.RATIOS if is_small else Scale.NORMALISED
    linear = _BASES[scale] ** values
    # The zeros of log(x + offset) all land on the offset.
    floor = linear.min()
    offset = floor if np.sum(linear == floor) >= max(3, linear.size / 1_000) else 0
    return linear - offset, scale


def _base_of(rows: Floats) -> Scale | None:
    """None unless they are logarithms. Those of raw counts show their base exactly."""
    if np.abs(rows).max() > _LARGEST_LOG:
        return None
    distinct = np.unique(rows)
    for scale, base in _BASES.items():
        small = base ** distinct[(distinct >= 0) & (distinct <= np.log(10.5) / np.log(base))]
        if len(small) >= _FEWEST_STEPS and np.allclose(small, small.round(), rtol=0.012):
            return scale
    if not _are_logarithms(rows):
        return None
    low, high = np.quantile(rows, [0.01, 0.99])
    is_decimal = high - low < _LEAST_LOG2_RANGE and rows.max() < _LARGEST_LOG10
    return Scale.LOG10 if is_decimal else Scale.LOG2


def _are_logarithms(rows: Floats) -> bool:
    mean, spread = rows.mean(axis=1), rows.std(axis=1)
    if len(rows) < _FEWEST_ROWS or not mean.std():
        return bool(rows.min() < 0)
    if rows.min() > 2 and rows.max() < 4 * rows.min():
        return True  # A large offset, as in DESeq2's vst, leaves a narrow range well above 0.
    if np.mean(((mean - mean.mean()) / mean.std()) ** 3) > _MOST_SKEW:
        return False
    if np.mean(rows < 0) > 0.2:
        return True
    has_weak_rows = np.mean(rows == 0) > _SOME_ZEROS and np.mean((rows > 0) & (rows < 1)) > 0.1
    if has_weak_rows and rows.min() == 0 and _LEAST_LOG2_RANGE < rows.max() < _LARGEST_LOG_CPM:
        return True  # log(x + 1) is nearly x for weak peaks, but x itself would be skewed.
    telling = (mean > max(np.quantile(mean, 0.2), 0)) & (spread > 1e-9)
    if telling.sum() < _FEWEST_ROWS / 2 or np.ptp(mean[telling]) == 0:
        return bool(rows.min() < 0)
    (growth, _), errors = np.polyfit(np.log(mean[telling]), np.log(spread[telling]), 1, cov=True)
    return bool(growth - np.sqrt(errors[0, 0]) < _LEAST_GROWTH)


def _refuse_relative(source: object, rows: Floats) -> None:
    within = rows.var(axis=1).mean()
    if len(rows) >= _FEWEST_ROWS and rows.mean(axis=1).var() < within / 1_000:
        problem = (
            "every row has the same mean, as z-scores and shares of a row do, so the table does "
            "not say which peaks are strong"
        )
        raise input_error(source, problem, "Give the counts, normalised or not")
