"""Conditions on equal terms, and how their enhancers differ. No link is scored here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.changes import Changes, describe_test, enhancer_changes, measure_sites
from epip.analysis.comparing.comparable import on_common_assays
from epip.analysis.comparing.conditions import Condition
from epip.analysis.comparing.sites import Sites
from epip.analysis.comparing.thresholds import USUAL, Thresholds
from epip.arrays import Floats
from epip.errors import EpipError
from epip.progress import Journal
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class Experiment:
    pooled: list[LoadedSample]
    """Each condition as one sample."""
    alike: list[LoadedSample]
    """The same, with only what all of them have."""
    assays: list[Sites]
    journal: Journal
    thresholds: Thresholds

    @classmethod
    def of(
        cls, conditions: Sequence[Condition], journal: Journal, thresholds: Thresholds = USUAL
    ) -> "Experiment":
        if len(conditions) < 2 and len(conditions[0].members) > 1:
            raise EpipError(
                f"Every sample is in condition {conditions[0].name}, and a comparison needs two "
                "or more. Check the sheet's column `condition`."
            )
        if len(conditions) < 2:
            raise EpipError(
                "There is one sample, and a comparison needs two or more. List them in a sheet "
                "(`samples`) headed sample, assay, path. "
                "With `tracks`, `cells` only names the one sample."
            )
        pooled = [condition.pooled for condition in conditions]
        alike = on_common_assays(pooled, journal)
        found = cls(
            pooled,
            alike,
            measure_sites(conditions, alike, journal, thresholds),
            journal,
            thresholds,
        )
        found._check_labels()
        return found

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sample.name for sample in self.pooled)

    @property
    def tests(self) -> list[str]:
        return [describe_test(sites, self.thresholds) for sites in self.assays]

    def changes(self, enhancers: pl.DataFrame) -> Changes:
        return enhancer_changes(self.assays, enhancers, self.thresholds)

    def similarity(self) -> Floats:
        """Between the first assay's replicates: Pearson's correlation of log activity."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(np.corrcoef(np.log2(self.assays[0].activity.T)))

    def _check_labels(self) -> None:
        """Within a batch, samples may well be more alike than within a condition."""
        design, similarity = self.assays[0].design, self.similarity()
        if design.has_batches or not design.freedom:
            return
        np.fill_diagonal(similarity, -1)
        nearest, sizes = similarity.argmax(axis=1), np.bincount(design.condition)
        strays = [
            f"{design.names[at]} is most like {design.names[other]}"
            for at, other in enumerate(nearest)
            if design.condition[at] != design.condition[other] and sizes[design.condition[at]] > 1
        ]
        if strays:
            self.journal.warn(
                f"{strays[0]}, of another condition"
                + f" ({len(strays) - 1} more are so)" * (len(strays) > 1)
                + ". A label may be swapped, the effect small, or the samples paired (`batch`)"
            )
