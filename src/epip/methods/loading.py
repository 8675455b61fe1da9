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
_BUILT_IN = (SHIPPED, "paper")


@dataclass(frozen=True)
class OpenModel:
    model: Model
    source: Source | None = None

    @property
    def method(self) -> Method[Any]:
        return method_named(self.model.method)

    @property
    def inputs(self) -> frozenset[str]:
        """The roles of files, and the optional arguments, that scoring with it reads."""
        return self.method.inputs | self.method.evidence(self.model)

    @property
    def checksum(self) -> str:
        return model_checksum(self.model) if self.source is None else self.source.sha256

    @property
    def files(self) -> list[Source]:
        return [] if self.source is None else [self.source]


def open_model(choice: ModelChoice) -> OpenModel:
    if choice is None:
        return _built_in(SHIPPED)
    if isinstance(choice, Model):
        return OpenModel(choice)
    if isinstance(choice, str) and choice in _BUILT_IN and not Path(choice).is_file():
        return _built_in(choice)
    source = Source.of(choice)
    return OpenModel(read_model(source), source)


@cache
def _built_in(name: str) -> OpenModel:
    source = Source(f"the {name} model", Path(str(files("epip").joinpath(f"{name}.epip"))))
    return OpenModel(read_model(source), source)
