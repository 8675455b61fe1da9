"""Score benchmark pairs through `epip.predict`, with the model that did not see each chromosome."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

import epip
from benchmarks import data
from benchmarks.recipe import calibration, regulation
from benchmarks.work import WORKERS
from epip.evaluation.metrics import Outcomes, figures
from epip.methods.boosted.calibration import Calibration
from epip.methods.boosted.features.inputs import KINDS, least_inputs
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET

PAGE = "accuracy.md"
ALL = "all assays + motifs"
_UNCHANGED = dict.fromkeys(KINDS, Calibration(1, 0, 0.5, *[0] * 5, ""))


def as_model(name, ensemble, hidden=(), calibrations=_UNCHANGED):
    """A model that has never seen the `hidden` inputs makes no use of them."""
    inputs = tuple(known for known in ensemble.inputs if known not in hidden)
    ready = replace(ensemble, inputs=inputs, calibrations=calibrations)
    return epip.Model("boosted", NEWEST_FEATURE_SET, {name: ready})


def regulation_models(hidden=(), without_rna_of="K562"):
    """One for each fold, with the shipped thresholds."""
    ensembles = WORKERS.map(lambda fold: regulation.ensemble(fold, without_rna_of), data.FOLDS)
    return [as_model("regulation", e, hidden, calibration.of_regulation()) for e in list(ensembles)]


def tracks_of(line, kind=ALL):
    """The line's files that make this kind of input; for all assays, every one that it has."""
    paths = {assay: data.files(line)[assay] for assay in data.sample(line).tracks}
    if kind.startswith("all assays"):
        return paths
    kept = least_inputs(frozenset(assay.replace("DNase", "open") for assay in paths), kind)
    return {assay: path for assay, path in paths.items() if assay.replace("DNase", "open") in kept}


def dataset_of(tracks, **options):
    return _dataset(tuple(tracks.items()), tuple(options.items()))


@cache
def _dataset(tracks, options):
    files = {assay: data.folder() / path for assay, path in tracks}
    alone = {} if files else {"enhancers": data.fantom(), "assembly": "hg19"}
    return epip.Dataset(tracks=files, threads=1, **alone, **dict(options))


def held_out(models, folds, dataset, table):
    """Each row's score, NaN on a chromosome that is in no fold."""
    names = ("chrom", "start", "end", "tss", "strand", "gene")
    pairs, scores = (
        table.select(name for name in names if name in table),
        np.full(len(table), np.nan),
    )

    def score(model, fold):
        if (rows := table["chrom"].is_in(fold).to_numpy()).any():
            links = epip.predict(model=model, dataset=dataset, pairs=pairs.filter(rows))
            scores[rows] = links[model.main_score()]

    list(WORKERS.map(score, models, folds))
    return scores


def held_out_links(models, dataset, enhancers, **options):
    """`predict` for these enhancers, a fold at a time."""

    def links(model, fold):
        own = enhancers.filter(pl.col("chrom").is_in(fold))
        return epip.predict(model=model, dataset=dataset, enhancers=own, **options)

    return pl.concat(WORKERS.map(links, models, data.FOLDS))


def closeness(table):
    return -((table["start"] + table["end"]) // 2 - table["tss"]).abs().to_numpy()


def average_precision(table, scores):
    """With its interval over chromosomes. chrY is in no fold, and so in no figure."""
    rows = table["chrom"].is_in(sum(data.FOLDS, ())).to_numpy()
    table, scores = table.filter(rows), np.asarray(scores)[rows]
    group = (table["chrom"].rank("dense") - 1).cast(pl.Int64).to_numpy()
    weight = table["weight"].to_numpy() if "weight" in table else np.ones(len(table))
    return figures(Outcomes(table["label"].to_numpy(), scores, scores > 0, weight, group))


def ap(table, scores, digits=3):
    return f"{average_precision(table, scores)['ap']:.{digits}f}"


def with_interval(table, scores, digits=3):
    found = average_precision(table, scores)
    return "{:.{d}f} ({:.{d}f}-{:.{d}f})".format(
        found["ap"], found["ap_low"], found["ap_high"], d=digits
    )
