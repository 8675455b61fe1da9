"""Histograms of scores and distances."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from epip.arrays import Ints
from epip.plotting.figures import GREY, clipped, colour, styled

SCORE_EDGES = np.linspace(0, 1, 41)
DISTANCE_EDGES = np.logspace(2, 7, 41)
_LEGEND_LIMIT = 8


@dataclass(frozen=True)
class Histograms:
    """One sample's counts for one score."""

    scores: Ints
    """Of all pairs, in `SCORE_EDGES`."""
    distances: Ints
    """Of the called links, in `DISTANCE_EDGES`."""
    threshold: float


def base_pairs(value: float) -> str:
    for size, unit in ((1e6, "Mb"), (1e3, "kb")):
        if value >= size:
            return f"{value / size:.3g} {unit}"
    return f"{value:.0f} bp"


@styled()
def distribution_figure(by_score: Mapping[str, Mapping[str, Histograms]]) -> Figure:
    figure = Figure((9.5, 2.5 * len(by_score)), layout="constrained")
    for (left, right), (score, samples) in zip(
        figure.subplots(len(by_score), 2, squeeze=False), by_score.items(), strict=True
    ):
        lines = []
        for index, counts in enumerate(samples.values()):
            tone = colour(index) if len(samples) <= _LEGEND_LIMIT else GREY
            left.stairs(counts.scores, SCORE_EDGES, color=tone, linewidth=1.2)
            left.axvline(counts.threshold, color=tone, linestyle=":", linewidth=0.9)
            lines.append(right.stairs(counts.distances, DISTANCE_EDGES, color=tone, linewidth=1.2))
        left.set(
            title=f"{score}: all pairs",
            xlabel="Score (dotted: threshold)",
            ylabel="Pairs",
            xlim=(0, 1),
            yscale="symlog",
        )
        left.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))
        right.set(
            title=f"{score}: called links",
            xlabel="Distance (the first bin holds all nearer)",
            ylabel="Links",
            xscale="log",
            xlim=(100, 3e6),
        )
        right.xaxis.set_major_formatter(FuncFormatter(lambda value, _: base_pairs(value)))
        right.xaxis.set_minor_formatter(NullFormatter())
        if 1 < len(samples) <= _LEGEND_LIMIT:
            right.legend(lines, list(map(clipped, samples)))
    return figure
