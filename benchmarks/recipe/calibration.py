"""Thresholds and expected accuracy, from peak files, lines and chromosomes left out of training."""

from dataclasses import replace

import polars as pl

from benchmarks import data, labels
from benchmarks.recipe import contact, expression, regulation
from benchmarks.work import WORKERS, kept
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import Quota
from epip.methods.boosted.calibration import Calibration
from epip.methods.boosted.dropout import TrainingPairs
from epip.methods.boosted.features.inputs import INPUTS, KINDS, PRIORS, WITHOUT_PRIORS
from epip.methods.boosted.training import calibrations, held_out_scores

# Each fold tests one line that has every assay, so that every kind of input is measured.
_CONTACT_FOLDS = (
    (("GM12878", "HUVEC"), data.FOLDS[1]),
    (("K562", "NHEK"), data.FOLDS[0] + data.FOLDS[3]),
    (("HeLa", "IMR90"), data.FOLDS[2] + data.FOLDS[4]),
)
_CONTACT_QUOTA = Quota(8_000, 100_000, favour_near=True)
_ON_CRISPR = "CRISPR screens in K562; chromosomes held out, and the DNase, H3K27ac and CTCF files"
_ON_LOOPS = "Hi-C loops of six cell lines; lines and chromosomes held out"


@kept
def of_regulation() -> dict[str, Calibration]:
    sample = data.sample("K562", **regulation.left_out_tracks())
    tested = LabelledPairs.listed(sample, labels.crispr(), "CRISPR")

    def measure(allowed, kinds):
        def scores(fold):
            pairs = TrainingPairs(tested, allowed=frozenset(allowed))
            chosen = pairs[tested.pairs["chrom"].is_in(fold).to_numpy()]
            return held_out_scores(regulation.ensemble(fold), chosen, kinds)

        return calibrations(list(WORKERS.map(scores, data.FOLDS)), _ON_CRISPR)

    without = measure(set(INPUTS) - set(PRIORS), expression.WITH_ACTIVITY)
    return measure(INPUTS, KINDS) | {
        kind + WITHOUT_PRIORS: found for kind, found in without.items()
    }


@kept
def _contact_scores(lines: tuple[str, ...], chromosomes: tuple[str, ...]) -> list[pl.DataFrame]:
    ensemble = contact.ensemble(set(data.LOOP_LINES) - set(lines), chromosomes)
    ensemble = replace(ensemble, expression=expression.terms())
    samples = (
        labels.own_peak_loops(data.sample(line), _CONTACT_QUOTA, chromosomes) for line in lines
    )
    return [f for pairs in samples for f in held_out_scores(ensemble, TrainingPairs(pairs), KINDS)]


@kept
def of_contact() -> dict[str, Calibration]:
    contact.prepare()
    expression.terms()
    return calibrations(
        list(WORKERS.map(lambda fold: _contact_scores(*fold), _CONTACT_FOLDS)), _ON_LOOPS
    )
