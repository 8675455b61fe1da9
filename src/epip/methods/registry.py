"""The methods, by name."""

from typing import Any, Literal

from epip.errors import unknown
from epip.methods.boosted.method import BoostedMethod
from epip.methods.model import Model
from epip.methods.paper.method import PaperMethod
from epip.methods.protocol import Method, Scorer
from epip.samples.loaded import LoadedSample

MethodName = Literal["boosted", "paper"]
DEFAULT_METHOD: Method[Any] = BoostedMethod()
_METHODS: tuple[Method[Any], ...] = (DEFAULT_METHOD, PaperMethod())
METHODS = {method.name: method for method in _METHODS}


def method_named(name: str) -> Method[Any]:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return METHODS[name]


def scorer_for(model: Model, sample: LoadedSample) -> Scorer:
    return method_named(model.method).scorer(model, sample)
