"""Open, save and describe models."""

import os
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import TypeAlias

import polars as pl

from epip.errors import input_error, unknown
from epip.features import context, paper
from epip.features.views import INPUTS, KINDS
from epip.formats.atomic import replacing
from epip.formats.source import Source
from epip.model.ensemble import Ensemble, Model
from epip.model.file import model_bytes, model_checksum, read_model
from epip.model.partitions import BALANCES
from epip.samples.assays import PAPER_ASSAYS

ModelChoice: TypeAlias = "Model | Source | str | os.PathLike[str] | None"
SHIPPED = "shipped"
FEATURE_SETS = {"boosted": context.FEATURE_SET, "paper": paper.FEATURE_SET}


@dataclass(frozen=True)
class OpenModel:
    model: Model
    source: Source | None = None

    @property
    def checksum(self) -> str:
        return model_checksum(self.model) if self.source is None else self.source.sha256

    @property
    def files(self) -> list[Source]:
        return [] if self.source is None else [self.source]


def open_model(choice: ModelChoice) -> OpenModel:
    if isinstance(choice, Model):
        return OpenModel(choice)
    if choice is None or (choice == SHIPPED and not Path(SHIPPED).is_file()):
        return _shipped()
    return _read(Source.of(choice))


def check_method(method: str) -> str:
    if method not in FEATURE_SETS:
        raise unknown("method", method, FEATURE_SETS)
    return method


def load_model(path: "str | os.PathLike[str] | None" = None) -> Model:
    """Read and check a model file; without a path, the shipped model."""
    return open_model(path).model


def save_model(model: Model, path: "str | os.PathLike[str]") -> None:
    """Write a model file. An earlier file at `path` stays intact until the new one is whole."""
    content = model_bytes(model)
    with replacing(Path(path)) as stream:
        stream.write(content)


def info(model: ModelChoice = None) -> pl.DataFrame:
    """A model's expected accuracy by kind of input or, for the paper's method, its partitions."""
    loaded = open_model(model).model
    if loaded.method == "paper":
        return pl.DataFrame(
            {"score": name, **_describe_partition(ensemble, partition)}
            for name, ensemble in loaded.targets.items()
            for partition in ensemble.partitions()
        )
    return pl.DataFrame(
        {"score": name, "input": kind, **asdict(ensemble.calibrations[kind])}
        for name, ensemble in loaded.targets.items()
        for kind in KINDS
        if kind in ensemble.calibrations
    ).drop("slope", "intercept")


def _describe_partition(ensemble: Ensemble, partition: tuple[str, ...]) -> dict[str, object]:
    members = [member for member in ensemble.members if member.features == partition]
    return {
        "partition": paper.partition_name(partition),
        "samples": ", ".join(sorted({member.samples[0] for member in members})),
        "members": len(members),
        "trees": sum(len(member.forest) for member in members),
    }


@cache
def _shipped() -> OpenModel:
    return _read(Source("the shipped model", Path(str(files("epip").joinpath("shipped.epip")))))


def _read(source: Source) -> OpenModel:
    model = read_model(source)
    if model.feature_set != FEATURE_SETS[model.method]:
        raise input_error(
            source, f"it needs the features {model.feature_set[:40]!r}", "Upgrade epip"
        )
    for ensemble in model.targets.values():
        if not (_is_sound_paper if model.method == "paper" else _is_sound_boosted)(ensemble):
            problem = "damaged model file (it names features, inputs or figures that cannot be)"
            raise input_error(source, problem, "Download or write it again")
    return OpenModel(model, source)


def _is_sound_paper(ensemble: Ensemble) -> bool:
    known = {*paper.COMMON, *(f"{assay}_{end}" for assay in PAPER_ASSAYS for end in "EP")}
    return all(
        known.issuperset(member.features)
        and member.balance in BALANCES
        and len(member.samples) == 1
        for member in ensemble.members
    )


def _is_sound_boosted(ensemble: Ensemble) -> bool:
    known = set(context.feature_names())
    return (
        all(known.issuperset(member.features) for member in ensemble.members)
        and set(INPUTS).issuperset(ensemble.inputs)
        and bool(ensemble.calibrations)
        and all(
            kind in KINDS
            and ensemble.serving(kind)
            and 0 <= c.threshold <= 1
            and abs(c.slope) + abs(c.intercept) < 1e6
            for kind, c in ensemble.calibrations.items()
        )
    )
