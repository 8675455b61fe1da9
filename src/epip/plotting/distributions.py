"""Histograms of scores and distances."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from epip.plotting.figures import GREY, clipped, colour, styled

_SCORE_EDGES = np.linspace(0, 1, 41)
_DISTANCE_EDGES = np.logspace(2, 7, 41)
_LEGEND_LIMIT = 6


def base_pairs(value: float) -> str:
    for size, unit in ((1e6, "Mb"), (1e3, "kb")):
        if value >= size:
            return f"{value / size:.3g} {unit}"
    return f"{value:.0f} bp"


@styled()
def distribution_figure(score: str, called: Mapping[str, pl.DataFrame]) -> Figure:
    """From the `score distance` of each sample's called links."""
    figure = Figure((9.5, 2.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    lines = []
    for index, links in enumerate(called.values()):
        tone = colour(index) if len(called) <= _LEGEND_LIMIT else GREY
        distances = links["distance"].clip(int(_DISTANCE_EDGES[0]))
        left.stairs(*np.histogram(links["score"], _SCORE_EDGES), color=tone, linewidth=1.2)
        lines.append(
            right.stairs(*np.histogram(distances, _DISTANCE_EDGES), color=tone, linewidth=1.2)
        )
    left.set(xlabel=f"{score} score", ylabel="Links", xlim=(0, 1))
    right.set(xlabel="Distance (the first bin holds all nearer)", xscale="log", xlim=(100, 3e6))
    right.xaxis.set_major_formatter(FuncFormatter(lambda value, _: base_pairs(value)))
    right.xaxis.set_minor_formatter(NullFormatter())
    if 1 < len(called) <= _LEGEND_LIMIT:
        figure.legend(lines, [clipped(name, 40) for name in called], loc="outside right upper")
    return figure
