"""The paper's experiments through `epip.evaluate`, for docs/paper.md: `make paper`."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import epip
from benchmarks import data
from benchmarks.pages import publish
from epip.plotting.figures import GREY, INK, colour, save_figure, styled

PAGE = "paper.md"
OURS = ("paper", "boosted", "distance")
RIVALS = ("TargetFinder (reimplemented)", "RIPPLE (reimplemented)")
COLUMNS = ("Published", "Paper's method", "Default method", "Distance alone")
RANKING, CALLS = ("auroc", "ap", "f1"), ("precision", "recall", "f1")
TEST_CUTOFFS = (10, 20, 30, 50, 100)
HELD_OUT = "held-out chromosomes"

# Talukder et al. (2019): Tables 1-3 and sections 3.1 and 3.3.
TABLE_1 = {
    "GM12878": "0.901 / 0.850 / 0.934",
    "IMR90": "0.996 / 0.989 / 0.637",
    "K562": "0.995 / 0.987 / 0.559",
    "NHEK": "0.994 / 0.939 / 0.449",
}
TABLE_1_RATIOS = {"balanced": "0.96 / 0.96 / 0.99", "1:10": "0.96 / 0.92 / 0.95"}
TABLE_2 = {
    "GM12878": "0.987 / 0.984 / 0.939",
    "IMR90": "0.998 / 0.996 / 0.929",
    "K562": "0.996 / 0.992 / 0.909",
    "NHEK": "0.994 / 0.979 / 0.768",
}
TABLE_2_RECALL = {
    "GM12878": "- / 0.998",
    "IMR90": "- / 0.996",
    "K562": "- / 0.968",
    "NHEK": "- / 0.824",
}
TABLE_3 = {
    "The paper's kind": "EPIP 1.00 / 0.98 / 0.99; "
    "TargetFinder 0.96 / 0.87 / 0.86; RIPPLE 0.66 / 0.39 / 0.36",
    "TargetFinder's": "EPIP 0.95 / 0.84 / 0.64; "
    "TargetFinder 0.92 / 0.59 / 0.50; RIPPLE 0.75 / 0.19 / 0.02",
}
FIGURE_3 = {"Loop lists": (0.90, 0.83, 0.86), "ChIA-PET": (0.93, 0.89, 0.91)}
CUTOFF_PRECISION = {10: "0.76 / over 0.92 / -", 100: "0.09 / over 0.92 / -"}


def sheet(fine=False):
    """The data's sheet; if `fine`, with K562's matrix of chr22 at 5 kb."""
    rows = pl.read_csv(data.folder() / "samples.tsv", separator="\t")
    path = pl.col("path").replace("hic/K562_25kb", "hic/K562_5kb") if fine else pl.col("path")
    return rows.with_columns(path=f"{data.folder().absolute()}/" + path)


def inputs(cells=data.MATRIX_LINES, fine=False):
    genes = "K562_5kb_covered_tss.bed" if fine else "genes_hg19_gencode.bed.gz"
    return {
        "samples": sheet(fine),
        "cells": cells,
        "genes": data.folder() / "genes" / genes,
        "enhancers": data.folder() / "enhancers/fantom5_permissive.bed.gz",
        "panel": data.folder() / "dnase-panel",
    }


@cache
def reads(line, fine=False):
    return (
        epip.label(labels="cutoffs", cutoffs=(1, 1), **inputs([line], fine))["reads"]
        .drop_nulls()
        .to_numpy()
    )


def matched(line, cutoff):
    """The reads at 25 kb that lie at the quantile of `cutoff` among K562's pairs at 5 kb."""
    return float(np.quantile(reads(line), np.mean(reads("K562", fine=True) < cutoff)))


def coarse(split, cells=data.MATRIX_LINES, methods=OURS[:2], **options):
    cutoffs = {
        line: (matched(line, 30), matched(line, 5)) for line in cells if line in data.MATRIX_LINES
    }
    return epip.evaluate(
        methods=methods, split=split, labels="cutoffs", cutoffs=cutoffs, **inputs(cells), **options
    )


def means(table, method, names, test="all pairs", sample=None):
    rows = table.filter(method=method, test=test, **({"sample": sample} if sample else {}))
    return rows.select(names).mean().row(0)


def cells(table, names, test="all pairs", sample=None, methods=OURS):
    figures = (means(table, method, names, test, sample) for method in methods)
    return [
        " / ".join("-" if value is None else f"{value:.3f}" for value in row) for row in figures
    ]


def table_1():
    fine = epip.evaluate(
        methods=OURS[:2], split="paper", test_cutoffs=TEST_CUTOFFS, **inputs(["K562"], fine=True)
    )
    tables = {"30/70": coarse("paper"), HELD_OUT: coarse("chromosomes-only", ratios=True)}
    rows = [("K562, 5 kb, chr22", "30/70", TABLE_1["K562"], *cells(fine, RANKING))]
    for line, published in TABLE_1.items():
        rows += [
            (f"{line}, 25 kb", split, published, *cells(t, RANKING, sample=line))
            for split, t in tables.items()
        ]
    for test, published in TABLE_1_RATIOS.items():
        rows += [
            (f"Mean at 25 kb, {test}", split, published, *cells(t, RANKING, test))
            for split, t in tables.items()
        ]
    publish(PAGE, "table 1", ("Data", "Split", *COLUMNS), rows)
    levels = [matched("K562", cutoff) for cutoff in TEST_CUTOFFS]
    held_out = coarse("chromosomes-only", ["K562"], test_cutoffs=levels)
    rows = [
        (
            cutoff,
            split,
            CUTOFF_PRECISION.get(cutoff, "- / over 0.92 / -"),
            *cells(table, CALLS, f"cutoff {at:g}"),
        )
        for cutoff, level in zip(TEST_CUTOFFS, levels, strict=True)
        for split, table, at in (
            ("30/70, 5 kb", fine, cutoff),
            (f"{HELD_OUT}, 25 kb", held_out, level),
        )
    ]
    publish(PAGE, "cutoffs", ("Positive from", "Split", *COLUMNS), rows)


def table_2():
    tables = {
        "sample": coarse("samples", specific=True),
        "sample and chromosomes": coarse("chromosomes", specific=True),
    }
    for name, published, figures, test in (
        ("table 2", TABLE_2, RANKING, "all pairs"),
        ("specific", TABLE_2_RECALL, CALLS[:2], "condition-specific"),
    ):
        rows = [
            (line, split, published[line], *cells(t, figures, test, line))
            for line in published
            for split, t in tables.items()
        ]
        publish(PAGE, name, ("Line", "Held out", *COLUMNS), rows)


def targetfinder_pairs(line):
    rows = pl.read_csv(data.folder() / f"benchmarks/targetfinder/{line}.predictions-gbm.csv.gz")
    place = r"\|(?<chrom>\w+):(?<start>\d+)-(?<end>\d+)"
    enhancer, promoter = (
        rows[f"{end}_name"]
        .str.extract_groups(place)
        .struct.unnest()
        .cast({"start": int, "end": int})
        for end in ("enhancer", "promoter")
    )
    pairs = enhancer.with_columns(rows["label"], tss=(promoter["start"] + promoter["end"]) // 2)
    # On all chromosomes, the paper's method alone would take most of an hour for these folds.
    return pairs.filter(pl.col("chrom").is_in([f"chr{number}" for number in range(17, 23)]))


def table_3():
    methods, rows = (*OURS[:2], "targetfinder", "ripple"), []
    theirs = {**inputs(["K562"]), "enhancers": None, "pairs": targetfinder_pairs("K562")}
    for name, split, folds in (("random 10-fold", "random", 10), (HELD_OUT, "chromosomes-only", 3)):
        tables = (
            coarse(split, methods=methods, folds=folds),
            epip.evaluate(methods=methods, split=split, folds=folds, **theirs),
        )
        rows += [
            (pairs, name, published, *cells(t, RANKING, methods=OURS + RIVALS))
            for (pairs, published), t in zip(TABLE_3.items(), tables, strict=True)
        ]
    publish(
        PAGE,
        "table 3",
        ("Pairs", "Split", *COLUMNS, *RIVALS),
        sorted(rows, key=lambda row: row[0], reverse=True),
    )


def figure_3():
    loops = {
        line: data.folder() / path
        for line, assay, path in sheet().rows()
        if assay == "loops" and line in data.MATRIX_LINES
    }
    chia_pet = {line: data.folder() / f"chia-pet/{line}.bedpe.gz" for line in ("K562", "MCF7")}
    rows, bars = [], {}
    for (name, published), external in zip(FIGURE_3.items(), (loops, chia_pet), strict=True):
        for title, split in (("30/70", "paper"), (HELD_OUT, "chromosomes-only")):
            table = coarse(
                split,
                list({**dict.fromkeys(data.MATRIX_LINES), **external}),
                external=external,
                ratios=True,
                repeats=1,
            )
            for negatives, test in (("balanced", "external, balanced"), ("all", "external")):
                rows.append(
                    (
                        name,
                        title,
                        negatives,
                        " / ".join(map("{:.2f}".format, published)),
                        *cells(table, CALLS, test),
                    )
                )
            bars[f"{name}, {title}"] = [
                published,
                *(means(table, method, CALLS, "external, balanced") for method in OURS),
            ]
    publish(PAGE, "figure 3", ("Test set", "Split", "Negatives", *COLUMNS), rows)
    with (Path(__file__).parents[1] / "docs/images/external.png").open("wb") as stream:
        save_figure(external_figure(bars), stream, "png", dpi=130)


@styled()
def external_figure(bars):
    figure = Figure((10, 2.9), layout="constrained")
    for axes, (title, groups) in zip(
        figure.subplots(1, len(bars), sharey=True), bars.items(), strict=True
    ):
        for place, (values, tone) in enumerate(
            zip(groups, (GREY, colour(0), colour(1), INK), strict=True)
        ):
            axes.bar(np.arange(3) + 0.2 * place - 0.3, values, 0.19, color=tone)
        axes.set(
            title=title, xticks=range(3), xticklabels=("Precision", "Recall", "F1"), ylim=(0, 1)
        )
    figure.legend(figure.axes[0].containers, COLUMNS, loc="outside lower center", ncols=4)
    return figure


def orders_and_trees():
    rows = []
    for title, split in (("sample", "samples"), ("sample and chromosomes", "chromosomes")):
        table = coarse(split, methods=(), orders=6).filter(
            pl.col("method").str.starts_with("paper"), test="all pairs"
        )
        spread = (
            table.group_by("sample")
            .agg(pl.col("auroc", "f1").std())
            .select(pl.max("auroc", "f1"))
            .row(0)
        )
        rows.append((title, "0.001 / 0.002", "{:.4f} / {:.4f}".format(*spread)))
    publish(PAGE, "orders", ("Held out", "Published", "Paper's method"), rows)
    counts = (1, 10, 50, 100, 200)
    tables = [
        *(
            coarse(split, methods=(), trees=counts, folds=3)
            for split in ("random", "chromosomes-only")
        ),
        *(
            epip.evaluate(trees=counts, split=split, folds=3, labels="loops", **inputs(["K562"]))
            for split in ("random", "chromosomes-only")
        ),
    ]
    names = {
        **{count: f"paper, {count} trees" for count in counts},
        200: "paper",
        "Distance alone": "distance",
    }
    rows = [
        (count, *(cells(t, RANKING[:2], methods=[name])[0] for t in tables))
        for count, name in names.items()
    ]
    header = (
        "Trees",
        "Cutoffs, random folds",
        f"Cutoffs, {HELD_OUT}",
        "K562 loops, random folds",
        f"K562 loops, {HELD_OUT}",
    )
    publish(PAGE, "trees", header, rows)


if __name__ == "__main__":
    for experiment in (table_1, table_2, figure_3, orders_and_trees, table_3):
        experiment()
