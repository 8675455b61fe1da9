"""Choose how a sample's pairs are labelled, and open the files that it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import polars as pl

from epip.dataset.dataset import Dataset
from epip.errors import EpipError, input_error, unknown
from epip.io.formats.matrices import PREFERRED_RESOLUTION
from epip.labels.contacts import CutoffLabels, Cutoffs, EnrichedLabels
from epip.labels.loops import LoopLabels
from epip.pairs import Pairs
from epip.progress import log
from epip.samples.loaded import LoadedSample
from epip.samples.pixels import open_matrix
from epip.samples.sample import Sample, name_key

Labeller = Callable[[Pairs], pl.DataFrame]
CutoffChoice: TypeAlias = Sequence[float] | Mapping[str, Sequence[float]] | None
LabelRule = Literal["cutoffs", "enriched", "loops"]
EVERY_SAMPLE = "*"
TABLE = "table"
_FILE_FOR = {"cutoffs": "contacts", "enriched": "contacts", "loops": "loops"}


@dataclass(frozen=True)
class Labelling:
    rule: str
    """`cutoffs`, `enriched`, `loops`, or `table` for the labels of `--pairs`."""
    cutoffs: Mapping[str, Cutoffs]
    resolution: int | None = None
    normalization: str | None = None

    @classmethod
    def choose(
        cls,
        dataset: Dataset,
        for_matrices: str,
        rule: str | None,
        cutoffs: CutoffChoice = None,
        resolution: int | None = None,
        normalization: str | None = None,
    ) -> "Labelling":
        """By default, the one source of labels that all labelled samples have.

        `for_matrices` is the rule that the method prefers for those.
        """
        if rule is None:
            rule = _default_rule(dataset, "cutoffs" if cutoffs else for_matrices)
        elif rule not in _FILE_FOR:
            raise unknown("labels", rule, _FILE_FOR)
        if cutoffs and rule != "cutoffs":
            raise EpipError(f"`cutoffs` has no meaning with `labels='{rule}'`. Leave one out.")
        for name, value in (("resolution", resolution), ("normalization", normalization)):
            if value is not None and _FILE_FOR.get(rule) != "contacts":
                log.warning("`%s` is not used: these labels do not come from a matrix", name)
        return cls(rule, _checked_cutoffs(cutoffs, dataset.samples), resolution, normalization)

    def options(self) -> dict[str, object]:
        return {
            "labels": self.rule,
            "cutoffs": {name: list(pair) for name, pair in self.cutoffs.items()},
            "resolution": self.resolution,
            "normalization": self.normalization,
        }

    @property
    def inputs(self) -> set[str]:
        """The role of the files that the labels come from."""
        return set() if self.rule == TABLE else {_FILE_FOR[self.rule]}

    def covers(self, sample: Sample) -> bool:
        return self.rule == TABLE or _FILE_FOR[self.rule] in sample.files

    def labelled_samples(self, dataset: Dataset) -> list[Sample]:
        if self.rule == TABLE:
            if len(dataset.samples) > 1:
                raise EpipError("The labels in `pairs` belong to one sample. Name it with `cells`.")
            return list(dataset.samples)
        role = _FILE_FOR[self.rule]
        samples = [sample for sample in dataset.samples if self.covers(sample)]
        if not samples:
            raise EpipError(
                f"No sample has a '{role}' file to take labels from. Add one, as in "
                f"`tracks={{'{role}': 'FILE'}}`."
            )
        if others := [sample.name for sample in dataset.samples if not self.covers(sample)]:
            log.warning("left out, having no '%s' file: %s", role, ", ".join(others))
        return samples

    def labeller(self, dataset: Dataset, sample: LoadedSample) -> Labeller:
        if self.rule == "loops":
            assert sample.loops is not None
            return LoopLabels(sample.loops)
        assert sample.contacts is not None
        source = sample.contacts[0]
        matrix = open_matrix(sample, self.resolution, self.normalization)
        reach = dataset.inputs.max_distance
        if dataset.pairs is not None:
            ends = pl.col("start", "end") - pl.col("tss")
            reach = dataset.pairs.pairs.select(pl.max_horizontal(ends.abs()).max()).item()
        if self.rule == "enriched":
            genes = dataset.reference.promoters_by_chromosome
            return EnrichedLabels(
                matrix, reach, {chrom: rows["tss"].to_numpy() for chrom, rows in genes.items()}
            )
        cutoffs = self.cutoffs.get(name_key(sample.name), self.cutoffs.get(EVERY_SAMPLE))
        if cutoffs is None and matrix.resolution != PREFERRED_RESOLUTION:
            problem = (
                "the paper's cutoffs of 30 and 5 reads are for 5 kb bins, not "
                f"{matrix.resolution:,} bp"
            )
            raise input_error(
                source,
                problem,
                "Give `cutoffs` for positives and negatives, or choose other `labels`",
            )
        return CutoffLabels(matrix, reach, cutoffs or Cutoffs())


def _default_rule(dataset: Dataset, for_matrices: str) -> str:
    if dataset.pairs is not None and dataset.pairs.has_labels:
        return TABLE
    labelled = [sample for sample in dataset.samples if sample.files.keys() & {"loops", "contacts"}]
    if not labelled:
        raise EpipError(
            "There are no labels. Give a sample a 'loops' or 'contacts' file, "
            "or give `pairs` a column 'label'."
        )
    for rule in (for_matrices, "loops"):
        if all(_FILE_FOR[rule] in sample.files for sample in labelled):
            return rule
    raise EpipError("Some samples have only loops and others only contacts. Choose with `labels`.")


def _checked_cutoffs(cutoffs: CutoffChoice, samples: Sequence[Sample]) -> dict[str, Cutoffs]:
    if cutoffs is None:
        return {}
    by_sample = cutoffs if isinstance(cutoffs, Mapping) else {EVERY_SAMPLE: cutoffs}
    known = {EVERY_SAMPLE, *(name_key(sample.name) for sample in samples)}
    for name, (positive, negative) in by_sample.items():
        if name_key(name) not in known:
            raise unknown("sample in `cutoffs`", name, (sample.name for sample in samples))
        if not 0 < negative <= positive:
            raise EpipError(
                f"The cutoffs are {positive},{negative}. Give POSITIVE >= NEGATIVE > 0."
            )
    return {name_key(name): Cutoffs(*pair) for name, pair in by_sample.items()}
