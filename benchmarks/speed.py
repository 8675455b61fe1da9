"""The tables of docs/speed.md. Every ratio is measured side by side in this one run."""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import lightgbm
import numpy as np
import polars as pl

import epip
from benchmarks import counting, data, labels, report
from benchmarks.conditions import experiments
from benchmarks.pages import publish
from benchmarks.timing import measured
from epip.labels.thinning import Quota
from epip.methods.boosted.dropout import TrainingPairs
from epip.methods.paper.features import PaperFeatures
from epip.methods.paper.partitions import draw_rows
from epip.trees import adaboost, boosting
from epip.trees.forest import LEAF

PAGE = "speed.md"
KIND = "all assays + motifs"
ROWS = 100_000


def as_booster(forest):
    """The same trees in LightGBM's text format, so that its own `predict` can be timed on them."""
    trees = []
    for number, (root, end) in enumerate(
        zip(forest.roots, [*forest.roots[1:], len(forest.feature)], strict=True)
    ):
        is_leaf = forest.feature[root:end] == LEAF
        place = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        inner = root + np.flatnonzero(~is_leaf)
        fields = {
            "num_leaves": [is_leaf.sum()],
            "num_cat": [0],
            "split_feature": forest.feature[inner],
            "threshold": forest.threshold[inner].astype(float),
            "decision_type": [2] * len(inner),
            "left_child": place[forest.child[inner] - root],
            "right_child": place[forest.child[inner] + 1 - root],
            "leaf_value": forest.value[root:end][is_leaf],
        }
        trees.append(
            f"Tree={number}\n"
            + "".join(f"{name}={' '.join(map(str, values))}\n" for name, values in fields.items())
            + "\n\n"
        )
    count = forest.feature_count
    head = (
        "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n"
        f"max_feature_idx={count - 1}\nobjective=regression\n"
        f"feature_names={' '.join(f'f{i}' for i in range(count))}\n"
        f"feature_infos={' '.join(['none'] * count)}\n\n"
    )
    return lightgbm.Booster(model_str=head + "".join(trees) + "end of trees\n")


def timed(function, *arguments, **options):
    """The result, and the best of three times."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        result = function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return result, min(times)


def shipped_kernel():
    """Table rows, and LightGBM's seconds for both scores of one pair on one thread."""
    labelled = labels.own_peak_loops(data.sample("K562"), Quota(200, ROWS - 200))
    pairs = TrainingPairs(labelled)
    matrix = pairs.features(pairs.inputs)
    values = np.nan_to_num(matrix.values, nan=boosting.MISSING)
    rows, per_pair = [], 0.0
    for name, ensemble in epip.load_model().targets.items():
        for threads in (1, 2):
            ours = theirs = gap = 0.0
            for member in ensemble.serving(KIND):
                own = np.ascontiguousarray(values[matrix.rows_of(member.features)])
                found, seconds = timed(member.forest.predict, own, threads=threads)
                expected, their_seconds = timed(
                    as_booster(member.forest).predict,
                    np.ascontiguousarray(own.T),
                    num_threads=threads,
                )
                ours, theirs, gap = (
                    ours + seconds,
                    theirs + their_seconds,
                    max(gap, np.abs(found - expected).max()),
                )
            trees = sum(len(member.forest) for member in ensemble.serving(KIND))
            rows.append(
                kernel_row(
                    f"shipped `{name}`, {trees} trees", "LightGBM", threads, ours, theirs, gap
                )
            )
            per_pair += theirs / ROWS * (threads == 1)
    return rows, per_pair


def paper_kernel():
    labelled = labels.own_peak_loops(data.sample("K562"), Quota(2_000, ROWS - 2_000))
    features = labelled.matrix(PaperFeatures.of(labelled.sample))
    drawn = draw_rows(labelled.labels, "K562", seed=0)
    classifier = adaboost.fit_classifier(features.values.T[drawn], labelled.labels[drawn], seed=0)
    forest = adaboost.forest_of_adaboost(classifier)
    found, ours = timed(forest.predict, features.values)
    expected, theirs = timed(classifier.decision_function, np.ascontiguousarray(features.values.T))
    return kernel_row(
        f"the paper's, {len(forest)} trees",
        "scikit-learn",
        1,
        ours,
        theirs,
        np.abs(4 * found - 2 - expected).max(),
    )


def kernel_row(name, library, threads, ours, theirs, gap):
    micro = 1e6 / ROWS
    return (
        name,
        threads,
        f"{ours * micro:.2f}",
        f"{library} {theirs * micro:.1f}",
        f"{theirs / ours:.1f}",
        f"{gap:.0e}",
    )


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    gib: float
    pairs: int
    checksum: str

    def cells(self):
        per_pair = f"{1e6 * self.cpu / self.pairs:.2f}" if self.pairs else ""
        return (
            f"{self.pairs:,}" if self.pairs else "",
            f"{self.wall:.0f}",
            f"{self.cpu:.0f}",
            per_pair,
            f"{self.gib:.2f}",
        )


def command(*arguments, output, keep=False):
    used = measured([sys.executable, "-m", "epip", *arguments, "-o", output])
    if keep:
        return Cost(*used, 0, "")
    record = json.loads(Path(f"{output}.provenance.json").read_text())
    output.unlink()
    return Cost(*used, sum(s["pairs"] for s in record["samples"].values()), record["result_sha256"])


def whole_genome(scratch, lightgbm_per_pair):
    folder = data.folder()
    inputs = ["predict", "-c", "K562", "-g", folder / "genes/genes_hg19_gencode.bed.gz"]
    peaks = data.sample("K562").tracks["DNase"].select("chrom", "start", "end")
    shifted = pl.concat(
        peaks.with_columns(pl.col("start", "end") + 17 * step) for step in range(10)
    )
    shifted.write_csv(scratch / "tenfold.bed", separator="\t")
    command(*inputs, "-d", 1, output=scratch / "warm.tsv")
    runs = {
        "Called links, 2 threads": command(*inputs, "--threads", 2, output=scratch / "a.tsv"),
        "Called links, 1 thread": command(*inputs, "--threads", 1, output=scratch / "a.tsv"),
        "`--all` to Parquet": command(*inputs, "--all", output=scratch / "a.parquet"),
        "`--all` to gzipped TSV": command(*inputs, "--all", output=scratch / "a.tsv.gz"),
        "Ten times the enhancers": command(
            *inputs, "-e", scratch / "tenfold.bed", output=scratch / "a.tsv"
        ),
    }
    header = ("Run", "Pairs", "Seconds", "CPU seconds", "CPU microseconds a pair", "Peak GiB")
    publish(PAGE, "genome", header, [(name, *cost.cells()) for name, cost in runs.items()])
    two, one, *_, tenfold = runs.values()
    ratios = [
        (
            "CPU time of the whole run, to LightGBM's `predict` alone",
            f"{two.cpu / (lightgbm_per_pair * two.pairs):.3f}",
        ),
        ("Time with ten times the enhancers", f"{tenfold.wall / two.wall:.1f}"),
        ("Speed of two threads, to one", f"{one.wall / two.wall:.2f}"),
        (
            "Output of two threads and one is identical",
            "yes" if one.checksum == two.checksum else "NO",
        ),
    ]
    publish(PAGE, "ratios", ("Ratio", "Measured"), ratios)
    return header


def papers_method(scratch, header):
    folder, model = data.folder(), scratch / "paper.epip"
    inputs = [
        "--samples",
        folder / "samples.tsv",
        "-g",
        folder / "genes/genes_hg19_gencode.bed.gz",
        "-e",
        folder / "enhancers/fantom5_permissive.bed.gz",
        "--panel",
        folder / "dnase-panel",
    ]
    runs = {
        "Train on the seven lines with loops": command(
            "train", "--method", "paper", "--labels", "loops", *inputs, output=model, keep=True
        )
    }
    for line in ("HMEC", "MCF7"):
        runs[f"Predict {line}"] = command(
            "predict", "--model", model, "-c", line, *inputs, output=scratch / "a.tsv"
        )
    publish(PAGE, "paper", header, [(name, *cost.cells()) for name, cost in runs.items()])


def comparison(scratch):
    experiments.thp1().write_csv(sheet := scratch / "sheet.tsv", separator="\t")
    cost = command("compare", "--samples", sheet, output=scratch / "changes.tsv", keep=True)
    row = (
        "THP-1 counts, two against two",
        f"{cost.wall:.0f}",
        f"{cost.cpu:.0f}",
        f"{cost.gib:.2f}",
    )
    publish(PAGE, "comparison", ("Run", "Seconds", "CPU seconds", "Peak GiB"), [row])


def main():
    rows, lightgbm_per_pair = shipped_kernel()
    header = (
        "Forest",
        "Threads",
        "Kernel, microseconds a row",
        "Library",
        "Times as fast",
        "Largest difference",
    )
    publish(PAGE, "kernel", header, [*rows, paper_kernel()])
    with TemporaryDirectory() as scratch:
        comparison(Path(scratch))
        counting.main()
        report.main()
        papers_method(Path(scratch), whole_genome(Path(scratch), lightgbm_per_pair))


if __name__ == "__main__":
    main()
