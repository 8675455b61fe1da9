"""Open, save and describe models."""

import polars as pl

from epip.io.output.atomic import replacing
from epip.io.source import PathLike, as_path
from epip.methods.file import model_bytes
from epip.methods.loading import ModelChoice, open_model
from epip.methods.model import Model


def load_model(path: PathLike | None = None) -> Model:
    """Read and check a model file; without a path, the shipped model.

    Example:
        >>> epip.load_model().main_score()
        'regulation'
    """
    return open_model(path).model


def save_model(model: Model, path: PathLike) -> None:
    """Write a model file. An earlier file at `path` stays intact until the new one is whole.

    Example:
        >>> epip.save_model(epip.load_model().only("regulation"), "regulation.epip")
        >>> list(epip.load_model("regulation.epip").targets)
        ['regulation']
    """
    content = model_bytes(model)
    with replacing(as_path(path)) as stream:
        stream.write(content)


def info(model: ModelChoice = None) -> pl.DataFrame:
    """A model's expected accuracy by kind of input or, for the paper's method, its partitions.

    Example:
        >>> epip.info()["score"].unique().sort().to_list()
        ['contact', 'regulation']
    """
    opened = open_model(model)
    return opened.method.describe(opened.model)
