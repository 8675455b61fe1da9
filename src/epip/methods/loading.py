"""From the argument `model` to a model."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

from epip.io.source import PathLike, Source
from epip.methods.file import model_checksum, read_model
from epip.methods.model import Model
from epip.methods.protocol import Method
from epip.methods.registry import method_named

ModelChoice: TypeAlias = Model | Source | PathLike | None
SHIPPED = "shipped"


@dataclass(frozen=True)
class OpenModel:
    model: Model
    source: Source | None = None

    @property
    def method(self) -> Method[Any]:
        return method_named(self.model.method)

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
    source = Source.of(choice)
    return OpenModel(read_model(source), source)


@cache
def _shipped() -> OpenModel:
    source = Source("the shipped model", Path(str(files("epip").joinpath("shipped.epip"))))
    return OpenModel(read_model(source), source)
