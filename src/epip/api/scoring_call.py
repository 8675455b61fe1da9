"""What the functions that apply a model to a few samples start and end with."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from epip.dataset.candidates import candidate_inputs
from epip.dataset.dataset import Dataset
from epip.dataset.inputs import InputKeywords
from epip.io.output.destination import Destination, Output
from epip.io.source import Input, Source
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
        **tables: Input | None,
    ) -> "ScoringCall":
        """`filters` says whether the command applies the activity filters.

        `tables` are its own inputs, which `table` then gives.
        """
        opened, found = open_model(model), Dataset.open(dataset, inputs, takes_pairs=False)
        for name, given in tables.items():
            if given is not None:
                found = found.also_reading(name.replace("_", " "), given)
        rule = opened.method.pair_rule if filters else None
        used = opened.inputs | candidate_inputs(found, rule)
        return cls(command, opened, found.using(command, used))

    @property
    def model(self) -> Model:
        return self.opened.model

    def table(self, name: str) -> Source | None:
        return self.dataset.file(name.replace("_", " "))

    def destination(self, output: Output) -> Destination:
        return self.dataset.destination(output, self.opened.files)

    def load_samples(self) -> list[LoadedSample]:
        return list(map(self.dataset.load, self.dataset.samples))

    def record(self, options: Mapping[str, Any], journals: Iterable[Journal]) -> dict[str, Any]:
        provenance = self.dataset.provenance(self.command, options, self.opened.checksum)
        return {**provenance.record(), "samples": {j.sample: j.summary() for j in journals}}
