"""The locus plot: for each sample its links as arcs over its peak tracks, then the genes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from epip.genome.locus import Region
from epip.plotting.figures import GREY, INK, clipped, colour, styled

FAINTEST = 0.5
"""Links down to this share of the threshold are drawn, in grey."""
_WIDTH, _ARCS, _TRACK, _GENE_ROW = 8.6, 0.95, 0.3, 0.2
_NAME, _VARIANTS, _BETWEEN_TRACKS = 0.2, 0.55, 0.08
_LEFT, _RIGHT, _TOP, _BOTTOM, _GAP = 0.85, 0.5, 0.6, 0.45, 0.12
_COLUMNS = 900
_MOST_GENE_ROWS = 6
_CHARACTERS_ACROSS = 110
_NAMED_VARIANTS = 4
_HIGHLIGHT = "#F4E9C8"


@dataclass(frozen=True)
class Track:
    peaks: pl.DataFrame
    """`chrom start end signal`."""
    strong: float
    """The signal of a strong peak in that file."""


@dataclass(frozen=True)
class SamplePanel:
    name: str
    links: pl.DataFrame
    """`start end tss score call specific`, the last being whether the enhancer is higher here."""
    tracks: dict[str, Track]


@dataclass(frozen=True)
class Locus:
    region: Region
    score: str
    panels: Sequence[SamplePanel]
    genes: pl.DataFrame
    """`start end strand tss gene exons is_focus is_linked`."""
    focus: str | None = None
    variants: pl.DataFrame | None = None
    """`variant start pip`."""
    has_pips: bool = False


@styled()
def locus_figure(locus: Locus) -> Figure:
    placed = _place_genes(locus.genes, locus.region)
    gene_rows = max((row for row, _ in placed), default=0) + 1
    heights = [
        h
        for p in locus.panels
        for h in (_GAP + _NAME, _ARCS, *[_TRACK + _BETWEEN_TRACKS] * len(p.tracks))
    ]
    heights += [] if locus.variants is None else [_GAP, _VARIANTS]
    total = _TOP + sum(heights) + _GAP + _GENE_ROW * 1.45 * gene_rows + _BOTTOM
    figure = Figure((_WIDTH, total))
    top = total - _TOP

    def next_axes(height: float, gap: float = 0.0) -> Axes:
        nonlocal top
        top -= height + gap
        axes = figure.add_axes(
            (_LEFT / _WIDTH, top / total, 1 - (_LEFT + _RIGHT) / _WIDTH, height / total)
        )
        axes.set(xlim=(locus.region.start, locus.region.end), xticks=[], yticks=[])
        axes.spines[["left", "bottom"]].set_visible(False)
        for tss in locus.genes.filter("is_focus")["tss"]:
            axes.axvline(tss, color=_HIGHLIGHT, linewidth=5, zorder=0)
        return axes

    for index, panel in enumerate(locus.panels):
        _draw_arcs(next_axes(_ARCS, _GAP + _NAME), panel, locus.region, colour(index))
        for assay, track in panel.tracks.items():
            # Samples share an axis for each assay, so that heights can be compared.
            alike = (p.tracks[assay] for p in locus.panels if assay in p.tracks)
            highest = max((t.peaks["signal"] / t.strong).to_numpy().max(initial=1) for t in alike)
            axes = next_axes(_TRACK, _BETWEEN_TRACKS)
            _draw_track(
                axes, assay, track.peaks, highest * track.strong, locus.region, colour(index)
            )
    if locus.variants is not None:
        _draw_variants(next_axes(_VARIANTS, _GAP), locus.variants, locus.region, locus.has_pips)
    _draw_genes(next_axes(_GENE_ROW * 1.45 * gene_rows, _GAP), placed, gene_rows, locus.region)
    title = f"Links to {clipped(locus.focus, 28)}" if locus.focus else "Links"
    figure.text(_LEFT / _WIDTH, 1 - 0.27 / total, title, fontsize=12, fontweight="bold")
    figure.text(_LEFT / _WIDTH, 1 - 0.46 / total, clipped(str(locus.region), 50), color=GREY)
    _draw_legend(figure, locus, total)
    return figure


def _arc_style(score: float, tone: str) -> dict[str, Any]:
    return {"color": to_rgba(tone, 0.3 + 0.65 * score), "linewidth": 0.4 + 1.9 * score}


_UNCALLED: dict[str, Any] = {"color": to_rgba(GREY, 0.45), "linewidth": 0.5}
_SPECIFIC: dict[str, Any] = {"color": INK, "marker": "D", "markersize": 2.8, "linestyle": "none"}


def _draw_arcs(axes: Axes, panel: SamplePanel, region: Region, tone: str) -> None:
    angle = np.linspace(0, np.pi, 80)
    for start, end, tss, score, call, specific in panel.links.sort("score").iter_rows():
        site = (start + end) / 2
        height = 0.92 * min(abs(site - tss) / (0.7 * (region.end - region.start)), 1) ** 0.45
        style = _arc_style(score, tone) if call else _UNCALLED
        x = (site + tss) / 2 + (site - tss) / 2 * np.cos(angle)
        axes.add_line(Line2D(x, height * np.sin(angle), **style))
        if call and specific:
            axes.add_line(Line2D([site], [0.04], zorder=5, **_SPECIFIC))
    axes.set_ylim(0, 1)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.text(
        -0.1,
        1.02,
        clipped(panel.name, 90),
        transform=axes.transAxes,
        va="bottom",
        color=tone,
        fontsize=min(10, 580 / max(len(clipped(panel.name, 90)), 1)),
        fontweight="bold",
    )
    if not panel.links["call"].any():
        axes.text(
            1,
            0.08,
            "no link called",
            transform=axes.transAxes,
            ha="right",
            color=GREY,
            fontsize=7.5,
        )


def _draw_track(
    axes: Axes, assay: str, peaks: pl.DataFrame, highest: float, region: Region, tone: str
) -> None:
    edges = np.linspace(region.start, region.end, _COLUMNS + 1)
    heights = np.zeros(_COLUMNS)
    for start, end, signal in peaks.select("start", "end", "signal").iter_rows():
        first, last = np.searchsorted(edges, [start, end])
        columns = slice(max(first - 1, 0), last + 1)
        heights[columns] = np.maximum(heights[columns], signal)
    axes.stairs(np.sqrt(heights / highest), edges, fill=True, color=tone, alpha=0.85, linewidth=0)
    _label_axes(axes, assay, {0: "0", 1: f"{float(f'{highest:.3g}'):g}"}, 1)


def _draw_variants(axes: Axes, variants: pl.DataFrame, region: Region, has_pips: bool) -> None:
    axes.vlines(variants["start"], 0, variants["pip"], color=GREY, linewidth=0.5)
    axes.plot(variants["start"], variants["pip"], "o", color=INK, markersize=2.5)
    character, taken = (region.end - region.start) / _CHARACTERS_ACROSS, list[tuple[float, float]]()
    for name, at, pip in variants.top_k(_NAMED_VARIANTS, by="pip")[
        "variant", "start", "pip"
    ].rows():
        half = character * len(clipped(name, 30)) / 2
        centre = float(np.clip(at, region.start + half, region.end - half))
        if all(centre + half < low or high < centre - half for low, high in taken):
            taken.append((centre - half, centre + half))
            axes.text(centre, pip + 0.1, clipped(name, 30), ha="center", va="bottom", fontsize=6.5)
    _label_axes(axes, "PIP" if has_pips else "Variants", {0: "0", 1: "1"} if has_pips else {}, 1.35)


def _label_axes(axes: Axes, name: str, ticks: dict[int, str], top: float) -> None:
    """The name goes to the left and the scale to the right."""
    axes.set_ylim(0, top)
    axes.axhline(0, color=GREY, linewidth=0.5)
    axes.text(-0.01, 0.4, name, transform=axes.transAxes, ha="right", va="center", fontsize=7.5)
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.yaxis.tick_right()
    axes.tick_params(axis="y", labelsize=6, length=2, pad=1.5, colors=GREY)
    axes.spines["right"].set(visible=bool(ticks), color=GREY, bounds=(0, 1))
    for label, alignment in zip(axes.get_yticklabels(), ("bottom", "top"), strict=False):
        label.set_verticalalignment(alignment)  # type: ignore[arg-type]


def _place_genes(genes: pl.DataFrame, region: Region) -> list[tuple[int, dict[str, Any]]]:
    """Rows without overlaps. The focus, linked and long genes go first; others may not fit."""
    character = (region.end - region.start) / _CHARACTERS_ACROSS
    taken: list[list[tuple[float, float]]] = [[] for _ in range(_MOST_GENE_ROWS)]
    placed = []
    for gene in genes.sort(
        "is_focus", "is_linked", pl.col("end") - pl.col("start"), descending=True
    ).iter_rows(named=True):
        low, high = max(gene["start"], region.start), min(gene["end"], region.end)
        half = character * (len(clipped(gene["gene"], 40)) + 2) / 2
        centre = float(np.clip((low + high) / 2, region.start + half, region.end - half))
        span = min(low - character, centre - half), max(high + character, centre + half)
        for row, spans in enumerate(taken):
            if all(span[1] < other[0] or other[1] < span[0] for other in spans):
                spans.append(span)
                placed.append((row, {**gene, "centre": centre}))
                break
    return placed


def _draw_genes(
    axes: Axes, placed: list[tuple[int, dict[str, Any]]], rows: int, region: Region
) -> None:
    for row, gene in placed:
        tone = INK if gene["is_focus"] or gene["is_linked"] else GREY
        axes.plot(
            [gene["start"], gene["end"]],
            [row, row],
            color=tone,
            linewidth=0.7 if gene["exons"] else 2.2,
            solid_capstyle="butt",
        )
        if gene["exons"]:
            blocks = [(start, end - start) for start, end in gene["exons"]]
            axes.broken_barh(blocks, (row - 0.13, 0.26), color=tone, linewidth=0.3)
        axes.plot(
            gene["tss"],
            row,
            marker=">" if gene["strand"] == "+" else "<",
            color=tone,
            markersize=6.5,
            markeredgewidth=0,
        )
        weight = "bold" if gene["is_focus"] else "normal"
        axes.text(
            gene["centre"],
            row + 0.18,
            clipped(gene["gene"], 40),
            ha="center",
            va="top",
            fontsize=7,
            style="italic",
            fontweight=weight,
            color=tone,
        )
    axes.set(xlim=(region.start, region.end), ylim=(rows - 0.2, -0.3))
    axes.text(-0.01, 1, "Genes", transform=axes.transAxes, ha="right", va="top", fontsize=7.5)
    axes.spines["bottom"].set_visible(True)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    step = np.diff(axes.get_xticks())[0]
    decimals = max(-int(np.floor(np.log10(step / 1e6) + 1e-9)), 0)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda at, _: f"{at / 1e6:.{decimals}f} Mb"))


def _draw_legend(figure: Figure, locus: Locus, height: float) -> None:
    any_specific = any((p.links["call"] & p.links["specific"]).any() for p in locus.panels)
    styles = {
        **({"specific": _SPECIFIC} if any_specific else {}),
        "nearly called": _UNCALLED,
        **{f"{level}": _arc_style(level, INK) for level in (0.3, 0.6, 0.9)},
    }
    lines = [Line2D([], [], **style) for style in styles.values()]
    corner = (1 - _RIGHT / _WIDTH, 1 - 0.08 / height)
    figure.legend(
        lines,
        list(styles),
        title=f"{locus.score} score",
        ncols=len(styles),
        loc="upper right",
        bbox_to_anchor=corner,
        fontsize=7.5,
        title_fontsize=7.5,
        columnspacing=1.2,
        borderaxespad=0,
        alignment="right",
    )
