"""`regulation` against the K562 CRISPR screens."""

from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

import epip
from benchmarks import data, labels
from benchmarks.accuracy.scoring import (
    PAGE,
    ap,
    closeness,
    dataset_of,
    held_out,
    held_out_links,
    regulation_models,
    tracks_of,
    with_interval,
)
from benchmarks.pages import publish
from benchmarks.recipe import evidence
from epip.evaluation.baselines import ABC
from epip.evaluation.cross_validation import with_baselines
from epip.intervals.overlaps import overlaps_any
from epip.io.formats.regions import read_regions
from epip.labels.labelled import LabelledPairs
from epip.methods.boosted.features.inputs import PRIORS

NEVER_USED_TO_CHOOSE = data.FOLDS[3] + data.FOLDS[4]
_FAR = 100_000
_RESAMPLES = 500


def inputs():
    """Each row's tracks, and their assembly."""
    return {
        "DNase alone, 150 bp peaks": (tracks_of("K562", "accessibility"), "hg19"),
        "DNase alone, MACS2 on hg38, file left out": ({"DNase": data.K562_MACS}, "hg38"),
        "H3K27ac alone, ChIP-seq": ({"H3K27ac": data.K562_CHIP}, "hg19"),
        "H3K27ac alone, CUT&Tag, file left out": ({"H3K27ac": data.K562_CUT_TAG}, "hg19"),
        "DNase and H3K27ac": (tracks_of("K562", "accessibility + H3K27ac"), "hg19"),
        "all 14 assays": (tracks_of("K562"), "hg19"),
    }


def lead(table, ours, theirs):
    """Our AP less theirs, with its interval from resampling the same chromosomes for both."""
    known = ~np.isnan(ours) & ~np.isnan(theirs)
    label, ours, theirs = table["label"].to_numpy()[known], ours[known], theirs[known]
    _, group = np.unique(table["chrom"].to_numpy()[known], return_inverse=True)
    count = group.max() + 1
    draws = np.random.default_rng(0).multinomial(count, [1 / count] * count, _RESAMPLES)

    def gap(weight):
        first, second = (
            average_precision_score(label, s, sample_weight=weight) for s in (ours, theirs)
        )
        return first - second

    low, high = np.quantile([gap(draw[group]) for draw in draws], [0.025, 0.975])
    return f"{gap(None):+.3f} ({low:+.3f} to {high:+.3f})"


def by_own_peaks(models, tracks, table):
    """A tested element takes the best score of the file's own peaks on it, or else 0."""
    peaks = read_regions(data.source(next(iter(tracks.values())))).unique()
    links = held_out_links(
        models,
        dataset_of(tracks),
        peaks.filter(overlaps_any(peaks, table)),
        all_pairs=True,
        gene_types="all",
    )
    tested = LabelledPairs.listed(dataset_of(tracks).load(dataset_of(tracks).samples[0]), table, "")
    best = (
        tested.pairs.with_row_index("row")
        .join(links, on=["chrom", "gene_id"])
        .filter(pl.col("start") < pl.col("end_right"), pl.col("start_right") < pl.col("end"))
        .group_by("row")
        .agg(pl.max("regulation"))
    )
    scores = np.zeros(len(table))
    scores[best["row"]] = best["regulation"]
    return scores


def by_input():
    models, without_priors = regulation_models(), regulation_models(hidden=PRIORS)
    table = labels.crispr()
    abc = with_baselines(LabelledPairs.listed(data.sample("K562"), table, ""))[ABC].to_numpy()
    theirs = {
        "Distance alone": closeness(table),
        "ABC from the DNase and H3K27ac peaks": abc,
        "ENCODE-rE2G, from DNase reads": table["rE2G"].fill_null(0).to_numpy(),
    }

    def fresh(table, scores):
        rows = table["chrom"].is_in(NEVER_USED_TO_CHOOSE).to_numpy()
        return ap(table.filter(rows), scores[rows])

    rows = [
        (name, with_interval(table, s), "", "", fresh(table, s), "") for name, s in theirs.items()
    ]
    for name, (tracks, assembly) in inputs().items():
        table = labels.crispr(assembly)
        scores, plain = (
            held_out(m, data.FOLDS, dataset_of(tracks), table) for m in (models, without_priors)
        )
        rows.append(
            (
                f"epip: {name}",
                with_interval(table, scores),
                lead(table, scores, table["rE2G"].to_numpy()),
                ap(table, plain),
                fresh(table, scores),
                ap(table, by_own_peaks(models, tracks, table)),
            )
        )
    header = (
        "K562 CRISPR",
        "AP",
        "AP over rE2G",
        "AP without priors",
        "AP on chromosomes never used to choose",
        "AP at the file's own peaks",
    )
    publish(PAGE, "crispr", header, rows)


def own_contacts():
    """The slopes are fitted again without each fold."""
    models = [
        replace(
            model,
            targets={"regulation": model.targets["regulation"].with_members(evidence.terms(fold))},
        )
        for model, fold in zip(regulation_models(), data.FOLDS, strict=True)
    ]
    peaks = {
        assay: data.folder() / path for assay, path in tracks_of("K562", "accessibility").items()
    }
    given = {
        name: {
            "loops": evidence.loops(path).rename(
                {"chrom": "chrom1", "start": "start1", "end": "end1"}
            )
        }
        for name, path in evidence.LOOP_FILES.items()
    }
    given["Hi-C map at 25 kb, chr20-22"] = {
        "contacts": data.folder() / data.files("K562")["contacts"]
    }
    rows = []
    for name, tracks in given.items():
        table = labels.crispr()
        if "contacts" in tracks:
            table = table.filter(pl.col("chrom").is_in(data.MATRIX_CHROMOSOMES))
        far = closeness(table) < -_FAR
        before, after = (
            held_out(models, data.FOLDS, epip.Dataset(tracks=peaks | extra, threads=1), table)
            for extra in ({}, tracks)
        )
        for part, title in ((np.ones(len(table), bool), "all"), (far, "past 100 kb")):
            tested = table.filter(part)
            figures = (ap(tested, s[part]) for s in (closeness(table), before, after))
            rows.append(
                (
                    name,
                    title,
                    tested["label"].sum(),
                    *figures,
                    lead(tested, after[part], before[part]),
                )
            )
    publish(
        PAGE,
        "own contacts",
        (
            "Added to DNase",
            "Pairs",
            "Positives",
            "AP of distance",
            "AP without it",
            "AP with it",
            "Gain",
        ),
        rows,
    )


def main():
    by_input()
    own_contacts()
