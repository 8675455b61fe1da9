"""What the functions that apply a model to a few samples start and end with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from epip.dataset.candidates import candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.output.destination import Destination, Output
from epip.io.source import Source
from epip.methods.loading import ModelChoice, OpenModel, open_model
from epip.methods.model import Model
from epip.progress import Journal
from epip.samples.loaded import LoadedSample


@dataclass(frozen=True)
class ScoringCall:
    command: str
    opened: OpenModel
    dataset: Dataset

    @classmethod
    def of(
        cls,
        command: str,
        model: ModelChoice,
        dataset: Dataset | None,
        inputs: InputKeywords,
        *,
        filters: bool = False,
    ) -> "ScoringCall":
        """`filters` says whether the command applies the activity filters."""
        opened, found = open_model(model), Dataset.open(dataset, inputs, takes_pairs=False)
        rule = opened.method.pair_rule if filters else None
        used = opened.inputs | candidate_inputs(found, rule)
        return cls(command, opened, found.using(command, used))

    @property
    def model(self) -> Model:
        return self.opened.model

    def reading(self, role: str, source: Source | None) -> "ScoringCall":
        """With one more input on record, if it was given."""
        return replace(self, dataset=self.dataset.also_reading(role, source)) if source else self

    def destination(self, output: Output) -> Destination:
        return self.dataset.destination(output, self.opened.files)

    def load_samples(self) -> list[LoadedSample]:
        return list(map(self.dataset.load, self.dataset.samples))

    def record(self, options: Mapping[str, Any], journals: Iterable[Journal]) -> dict[str, Any]:
        provenance = self.dataset.provenance(self.command, options, self.opened.checksum)
        return {**provenance.record(), "samples": {j.sample: j.summary() for j in journals}}
