"""Precision-recall curves."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from epip.evaluation.baselines import BASELINES
from epip.evaluation.metrics import Outcomes, precision_recall
from epip.plotting.figures import GREY, INK, clipped, colour, styled

_BASELINE_LINES = dict(
    zip(BASELINES, ((INK, "--"), (GREY, ":"), (GREY, "-."), (GREY, "-")), strict=True)
)
_COLUMNS = 3


@styled()
def precision_recall_figure(samples: Mapping[str, Mapping[str, Outcomes]]) -> Figure:
    """A panel for each sample, with a curve for each method."""
    columns = max(min(len(samples), _COLUMNS), 1)
    rows = max(-(-len(samples) // columns), 1)
    figure = Figure((3.9 * columns, 3.5 * rows), layout="constrained")
    for panel, (sample, methods) in enumerate(samples.items(), start=1):
        axes = figure.add_subplot(rows, columns, panel)
        for index, (method, outcomes) in enumerate(methods.items()):
            recall, precision = precision_recall(outcomes)
            area = np.diff(recall, prepend=0) @ precision
            tone, dashes = _BASELINE_LINES.get(method, (colour(index), "-"))
            steps = np.append(0, recall), np.append(precision[0], precision)
            axes.step(
                *steps,
                where="pre",
                color=tone,
                linestyle=dashes,
                linewidth=1.2,
                label=f"{method} (AP {area:.3f})",
            )
        axes.set(
            title=clipped(sample), xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02)
        )
        axes.legend(fontsize=7, loc="best")
    return figure
