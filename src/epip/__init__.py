"""Which gene does each enhancer act on in your sample?

Each command is a function here. They load on first use, so that `epip --help` is quick.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from epip.errors import EpipError

if TYPE_CHECKING:
    from epip.model.ensemble import Model
    from epip.workflows.compare import compare
    from epip.workflows.demo import demo
    from epip.workflows.describe import features, label
    from epip.workflows.evaluate import evaluate
    from epip.workflows.explain import explain
    from epip.workflows.fetch import fetch
    from epip.workflows.plot import plot
    from epip.workflows.predict import predict
    from epip.workflows.prediction.batch import SamplesFailedError
    from epip.workflows.report import report
    from epip.workflows.runs.inputs import Inputs
    from epip.workflows.runs.models import info, load_model, save_model
    from epip.workflows.train import train, update
    from epip.workflows.variants import variants

_MODULES = {
    "model.ensemble": ("Model",),
    "workflows.prediction.batch": ("SamplesFailedError",),
    "workflows.describe": ("features", "label"),
    "workflows.runs.inputs": ("Inputs",),
    "workflows.runs.models": ("info", "load_model", "save_model"),
    "workflows.train": ("train", "update"),
}

__all__ = [
    "EpipError",
    "Inputs",
    "Model",
    "SamplesFailedError",
    "compare",
    "demo",
    "evaluate",
    "explain",
    "features",
    "fetch",
    "info",
    "label",
    "load_model",
    "plot",
    "predict",
    "report",
    "save_model",
    "train",
    "update",
    "variants",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'epip' has no attribute {name!r}")
    module = next(
        (module for module, names in _MODULES.items() if name in names), f"workflows.{name}"
    )
    return getattr(import_module(f"epip.{module}"), name)


class _Package(ModuleType):
    def __setattr__(self, name: str, value: object) -> None:
        """Importing the subpackages `features` and `report` must not hide those functions."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Package


def __dir__() -> list[str]:
    return __all__
