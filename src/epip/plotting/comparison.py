"""A comparison at a glance: change against significance and against RNA, and who is like whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epip.arrays import Floats, Ints
from epip.plotting.figures import GREY, INK, clipped, colour, styled

_POINTS = 30_000
_NAMED_GENES = 4
_NAMED_REPLICATES = 30
_LEGEND_LIMIT = 6
_LEAST_FDR = 1e-50


@dataclass(frozen=True)
class ComparisonPicture:
    conditions: Sequence[str]
    links: pl.DataFrame
    genes: pl.DataFrame
    replicates: Sequence[str]
    condition: Ints
    """Of each replicate."""
    similarity: Floats


@styled()
def comparison_figure(picture: ComparisonPicture) -> Figure:
    panels = [_draw_changes, *[_draw_rna] * ("rna_change" in picture.genes), _draw_similarity]
    room = 0.06 * max(min(max(map(len, picture.replicates)), 40) - 12, 0)
    figure = Figure((4.2 * len(panels) + room, 4.4 + room), layout="constrained")
    for draw, axes in zip(panels, figure.subplots(1, len(panels)), strict=True):
        draw(axes, picture)
    return figure


def _contrast(conditions: Sequence[str]) -> str:
    others = clipped(conditions[1], 40) if len(conditions) == 2 else "the others"
    return fill(f"log2, {clipped(conditions[0], 40)} over {others}", 48)


def _draw_changes(axes: Axes, picture: ComparisonPicture) -> None:
    """Without replicates, the link's best score takes the place of significance."""
    links, names = picture.links, picture.conditions
    is_tested = links["fdr"].count() > 0
    last = links.columns.index("difference")
    scores = pl.max_horizontal(pl.nth(range(last - len(names), last)))
    shown = links.gather_every(len(links) // _POINTS + 1).select(
        "specific_to",
        x="log2_change",
        y=-pl.col("fdr").clip(_LEAST_FDR).log10() if is_tested else scores,
    )
    groups = {"not specific": (pl.col("specific_to").is_null(), GREY)}
    if len(names) <= _LEGEND_LIMIT:
        for at, name in enumerate(names):
            groups[f"specific to {clipped(name, 40)}"] = (pl.col("specific_to") == name, colour(at))
    if len(names) > 2:
        alone = names if len(names) <= _LEGEND_LIMIT else ()
        groups["specific to several" if alone else "specific"] = (
            ~pl.col("specific_to").is_in(alone),
            INK,
        )
    for label, (rows, tone) in groups.items():
        _scatter(axes, shown.filter(rows), tone, label)
    axes.legend(
        markerscale=3,
        handletextpad=0.1,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.26),
        ncols=2 if max(map(len, groups)) < 24 else 1,
    )
    contrast = _contrast(names) if len(names) == 2 else "log2, highest over lowest"
    axes.set(
        title="Links",
        xlabel=f"Enhancer's change\n({contrast})",
        ylabel="-log10 FDR" if is_tested else "Best score (no replicates, so no FDR)",
    )


def _draw_rna(axes: Axes, picture: ComparisonPicture) -> None:
    genes = picture.genes.filter(sample=picture.conditions[0])
    shown = genes.select("gene", x="change", y="rna_change").drop_nulls()
    _scatter(axes, shown, GREY)
    for sign in (1, -1):
        named = shown.filter(sign * pl.col("x") > 0).head(_NAMED_GENES).sort("y")
        for place, (gene, x, y) in enumerate(named.iter_rows()):
            axes.annotate(
                clipped(gene, 20),
                (x, y),
                (0.5 + 0.36 * sign, 0.41 + 0.34 * sign + 0.06 * place),
                textcoords="axes fraction",
                ha="left" if sign > 0 else "right",
                fontsize=7,
                style="italic",
                arrowprops={
                    "arrowstyle": "-",
                    "color": GREY,
                    "linewidth": 0.4,
                    "relpos": (sign < 0, 0.5),
                },
            )
        _scatter(axes, named, INK, size=12)
    axes.margins(x=0.25)
    correlation = shown.select(pl.corr("x", "y", method="spearman")).item() or 0
    axes.set(
        title=f"Genes: Spearman {correlation:.2f} over {len(shown):,}",
        xlabel=f"Change in input\n({_contrast(picture.conditions)})",
        ylabel="Change in RNA (log2)",
    )


def _draw_similarity(axes: Axes, picture: ComparisonPicture) -> None:
    count = len(picture.replicates)
    image = axes.imshow(
        np.ma.masked_array(picture.similarity, np.eye(count, dtype=bool)), cmap="viridis"
    )
    axes.figure.colorbar(image, ax=axes, shrink=0.6, label="Correlation of log activity")
    named = range(count if count <= _NAMED_REPLICATES else 0)
    names = [clipped(picture.replicates[at], 40) for at in named]
    axes.set_xticks(named, names, rotation=90)
    axes.set_yticks(named, names)
    for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
        for label, condition in zip(labels, picture.condition, strict=False):
            label.set_color(colour(int(condition)))
    axes.spines[:].set_visible(False)
    axes.set(title="Samples, coloured by condition")


def _scatter(axes: Axes, points: pl.DataFrame, tone: str, label: str = "", size: int = 4) -> None:
    alpha = 0.35 if len(points) > 500 else 0.8
    style = {"s": size, "color": tone, "alpha": alpha, "linewidths": 0, "rasterized": True}
    axes.scatter(points["x"], points["y"], label=label, **style)  # type: ignore[arg-type]
