"""A table's columns as libraries of known depth, and the test between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epip.analysis.comparing.conditions import Replicate
from epip.analysis.comparing.design import FEWEST_ROWS, Design
from epip.analysis.comparing.edger import count_p_values, effective_depths, rows_with_reads
from epip.analysis.comparing.shifts import depths_despite_shift, size_factors
from epip.arrays import Bools, Floats
from epip.io.formats.scale import Scale
from epip.progress import Journal

PRIOR_READS = 2
# Numbers that are not counts have no unit, so their median is put at this many reads.
_USUAL_READS = 50


@dataclass(frozen=True)
class Libraries:
    values: Floats
    are_counts: bool
    depths: Floats
    testable: Bools
    is_anchored: bool
    """Whether the depths come from outside the table."""

    @classmethod
    def of(
        cls,
        assay: str,
        values: Floats,
        scale: Scale,
        design: Design,
        replicates: Sequence[Replicate],
        conditions: Sequence[str],
        journal: Journal,
    ) -> "Libraries":
        if not (are_counts := scale == Scale.COUNTS):
            values = values * _USUAL_READS / np.median(values[values > 0])
        if (sizes := size_factors(replicates)) is not None:
            journal.note(f"{assay} is scaled by the sheet's size factors")
        else:
            testable = _testable(values, design)
            usual = cls(
                values, are_counts, _usual_depths(values, design, testable), testable, False
            )
            sizes = depths_despite_shift(
                usual.activity, usual.depths, design, replicates, conditions, journal
            )
            if sizes is None:
                return usual
        depths = sizes * values.sum() / sizes.sum()
        return cls(values, are_counts, depths, _testable(values, design, depths), True)

    @cached_property
    def activity(self) -> Floats:
        return np.asarray(self.values * self.depths.mean() / self.depths + PRIOR_READS)

    def p_values(self, design: Design, log2_null: float) -> Floats | None:
        """As in `Sites`."""
        if (rows := self.testable).sum() < FEWEST_ROWS:
            return None
        found = np.full(len(rows), np.nan)
        found[rows] = (
            count_p_values(self.values[rows], self.depths, design.matrix, design.count, log2_null)
            if self.are_counts
            else design.test_logs(np.log2(self.activity[rows]))
        )
        return found


def _testable(values: Floats, design: Design, depths: Floats | None = None) -> Bools:
    """No row is without replicates, and edgeR is then not needed."""
    if not design.freedom:
        return np.zeros(len(values), bool)
    return rows_with_reads(values, design.matrix, depths)


def _usual_depths(values: Floats, design: Design, testable: Bools) -> Floats:
    if not design.freedom:
        return np.asarray(values.sum(axis=0))
    return effective_depths(values[testable] if testable.sum() >= FEWEST_ROWS else values)
