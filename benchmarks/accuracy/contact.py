"""`contact` against BENGI, loop lists and contact maps."""

from itertools import combinations

import numpy as np
import polars as pl

from benchmarks import data, labels
from benchmarks.accuracy.scoring import (
    ALL,
    PAGE,
    ap,
    as_model,
    average_precision,
    closeness,
    dataset_of,
    held_out,
    regulation_models,
    tracks_of,
    with_interval,
)
from benchmarks.pages import publish
from benchmarks.recipe import contact
from benchmarks.work import WORKERS
from epip.evaluation.metrics import Outcomes, figures, spearman

BENGI_TRAINED_ON = ("GM12878", "HeLa")
BENGI_TESTED_ON = ("K562", "IMR90", "NHEK")
HALVES = (
    data.FOLDS[0] + data.FOLDS[3] + data.FOLDS[4][:2],
    data.FOLDS[1] + data.FOLDS[2] + data.FOLDS[4][2:],
)
_KINDS = (
    *(ALL, "all assays", "accessibility + H3K27ac + CTCF + motifs"),
    *("accessibility + H3K27ac + motifs", "accessibility + H3K27ac"),
    *("accessibility + motifs", "accessibility", "H3K27ac", "another active mark", "no assay"),
)
_BIN = 25_000


def transepi(line):
    """TransEPI's own published scores for the same pairs."""
    files = sorted(data.folder().glob(f"benchmarks/transepi/results_{line}.*"))
    rows = pl.concat(
        pl.read_csv(f, separator="\t", comment_prefix="#", has_header=False) for f in files
    )
    label, score = rows[:, 0].to_numpy(), rows[:, 1].to_numpy()
    return figures(
        Outcomes(label, score, score > 0.5, np.ones(len(rows)), np.zeros(len(rows), int))
    )


def contact_models(lines, folds, hidden=(), parts=contact.PARTS):
    ensembles = list(WORKERS.map(lambda fold: contact.ensemble(lines, fold, parts), folds))
    return [as_model("contact", ensemble, hidden) for ensemble in ensembles]


def bengi_scores(line, tracks, hidden=()):
    models = contact_models(BENGI_TRAINED_ON, data.FOLDS, hidden)
    return held_out(models, data.FOLDS, dataset_of(tracks), labels.bengi(line))


def bengi():
    rows, means = [], []
    for line in BENGI_TESTED_ON:
        table = labels.bengi(line)
        ours = [bengi_scores(line, tracks_of(line), hidden) for hidden in ((), ["motifs"])]
        distance, peer = average_precision(table, closeness(table))["ap"], transepi(line)["ap"]
        rows.append(
            (line, f"{distance:.3f}", f"{peer:.3f}", *(with_interval(table, s) for s in ours))
        )
        means.append((distance, peer, *(average_precision(table, s)["ap"] for s in ours)))
    rows.append(("Mean", *(f"{mean:.3f}" for mean in np.mean(means, axis=0))))
    publish(PAGE, "BENGI", ("Line", "Distance", "TransEPI", "epip", "epip without motifs"), rows)


def by_kind():
    """Both scores in K562, for each kind of input."""
    rows = []
    for kind in _KINDS:
        tracks, hidden = tracks_of("K562", kind), ["motifs"] * ("motifs" not in kind)
        regulating = held_out(
            regulation_models(hidden), data.FOLDS, dataset_of(tracks), labels.crispr()
        )
        touching = bengi_scores("K562", tracks, hidden)
        rows.append(
            (kind, ap(labels.crispr(), regulating), with_interval(labels.bengi("K562"), touching))
        )
    publish(PAGE, "inputs", ("Inputs", "`regulation`: CRISPR AP", "`contact`: BENGI K562 AP"), rows)


def fantom_loops():
    rows, means = [], []
    for line in data.LOOP_LINES:
        models = contact_models(set(data.LOOP_LINES) - {line}, HALVES)
        table = labels.active_fantom_loops(line).pairs
        scores = closeness(table), held_out(models, HALVES, dataset_of(tracks_of(line)), table)
        rows.append((line, ap(table, scores[0], 4), with_interval(table, scores[1])))
        means.append([average_precision(table, each)["ap"] for each in scores])
    rows.append(("Mean", *(f"{mean:.4f}" for mean in np.mean(means, axis=0))))
    publish(PAGE, "FANTOM", ("Line", "Distance", "epip"), rows)


def matrix_pairs():
    """The pairs 50 kb to 1 Mb apart that have a contact in all four lines."""
    key = pl.concat_str("chrom", "start", "end", "tss", "gene_id", separator=" ")
    tables = {
        line: labels.fantom_enriched(line).pairs.with_columns(key=key) for line in data.MATRIX_LINES
    }
    counts = pl.concat(table["key"] for table in tables.values()).value_counts()
    everywhere = pl.col("key").is_in(counts.filter(count=len(tables))["key"].implode())
    in_range = pl.col("distance").is_between(50_000, 1_000_000)
    return {line: table.filter(everywhere, in_range) for line, table in tables.items()}


def log_odds(models, folds, line, table):
    scores = held_out(models, folds, dataset_of(tracks_of(line)), table)
    return np.log(scores) - np.log1p(1e-9 - scores)


def without_trend(table, scores):
    step = (table["distance"] // _BIN).to_numpy()
    return scores - (np.bincount(step, scores) / np.maximum(np.bincount(step), 1))[step]


def contact_maps():
    tables = matrix_pairs()
    truth = {line: np.log(table["enrichment"].to_numpy() + 0.01) for line, table in tables.items()}
    folds, together = [(chrom,) for chrom in data.MATRIX_CHROMOSOMES], [data.MATRIX_CHROMOSOMES]

    def predictions(lines):
        """For each line held out, the enriched forest's and the whole recipe's scores."""
        others = set(data.LOOP_LINES) - set(lines)
        # Loops and BENGI lose little by leaving out all three chromosomes at once.
        fixed = contact_models(others, together, parts=["loops", "BENGI"])
        graded = contact_models(others, folds, parts=["enriched"])
        for line in lines:
            enriched = log_odds(graded, folds, line, tables[line])
            whole = log_odds(fixed, together, line, tables[line]) + enriched
            yield np.array([enriched, without_trend(tables[line], whole)])

    def correlations(lines):
        found = list(predictions(lines))
        if len(lines) == 1:
            return [spearman(s, truth[lines[0]]) for s in (closeness(tables[lines[0]]), *found[0])]
        return [
            np.nan,
            *(spearman(s, truth[lines[0]] - truth[lines[1]]) for s in found[0] - found[1]),
        ]

    rows = []
    for title, held in (
        ("lines", list(zip(tables))),
        ("differences", list(combinations(tables, 2))),
    ):
        found = list(WORKERS.map(correlations, held))
        names = [*map(" - ".join, held), f"Mean of the {title}"]
        rows += [
            (name, *("" if np.isnan(rho) else f"{rho:.3f}" for rho in each))
            for name, each in zip(names, [*found, np.mean(found, axis=0)], strict=True)
        ]
    header = (
        "Line, or difference",
        "Distance",
        "Trained with `--labels enriched`",
        "Shipped recipe",
    )
    publish(PAGE, "contact maps", header, rows)


def main():
    contact.prepare()
    bengi()
    by_kind()
    fantom_loops()
    contact_maps()
