"""`epip explain`."""

from typing import Any

import numpy as np
import polars as pl

from epip.errors import EpipError
from epip.features.meaning import EVIDENCE
from epip.features.meaning import evidence as evidence_of
from epip.features.views import BINDERS
from epip.formats.links import Format
from epip.genome.locus import find_gene, parse_region
from epip.pairs import Pairs
from epip.workflows.prediction.scoring import BoostedScorer, calls, main_score
from epip.workflows.runs.evidence import active_elements, load_evidence, pairs_in_reach
from epip.workflows.runs.inputs import Inputs, resolve
from epip.workflows.runs.models import ModelChoice, open_model
from epip.workflows.runs.results import Destination, Output

_FEWEST_SHOWN = 5


def explain(
    gene: str,
    *,
    enhancer: str | None = None,
    model: ModelChoice = None,
    output: Output = None,
    **inputs: Any,
) -> pl.DataFrame:
    """How far each kind of evidence raised or lowered the scores of a gene's links.

    A row for each link and score. `baseline` and the evidence columns are log odds, and their
    sum is the log odds of `probability`. The links are the called ones and at least the best
    five, or those of the enhancers in the region `enhancer`.
    """
    opened, run = open_model(model), resolve(Inputs(**inputs), takes_pairs=False)
    if opened.model.method != "boosted":
        raise EpipError(
            "Votes of the paper's method do not add up, so only boosted models can be explained."
        )
    region = None if enhancer is None else parse_region(enhancer)
    if enhancer is not None and region is None:
        raise EpipError(f"--enhancer is {enhancer!r}. Write it as chr1:1000-2000.")
    destination = Destination.of(output, run, opened.files)
    Format.choose(destination.path)
    promoters = find_gene(run.reference.promoters, gene)
    tables, summaries = [], {}
    for sample in run.samples:
        evidence = load_evidence(run, sample)
        enhancers, _ = active_elements(run, evidence, "boosted")
        scorer = BoostedScorer(opened.model, evidence)
        scorer.announce()
        summaries[sample.name] = evidence.summary()
        for pairs in pairs_in_reach(
            run, region.overlapping(enhancers) if region else enhancers, promoters, "boosted"
        ).blocks():
            shown = pairs if region else _notable(scorer, pairs, main_score(opened.model))
            tables += [
                _explained(scorer, shown, sample.name, name)
                for name in sorted(opened.model.targets, reverse=True)
            ]
    if not sum(map(len, tables)):
        raise EpipError(
            f"No enhancer{f' in {region}' if region else ''} is within reach of {gene}. "
            "Give one with -e."
        )
    provenance = run.provenance("explain", {"gene": gene, "enhancer": enhancer}, opened.checksum)
    return destination.deliver(
        pl.concat(tables), lambda: {**provenance.record(), "samples": summaries}
    )


def _notable(scorer: BoostedScorer, pairs: Pairs, score: str) -> Pairs:
    scores = scorer(pairs)
    called = np.any(list(calls(scorer, pairs, scores).values()), axis=0)
    best_first = np.argsort(-scores[score], kind="stable")
    return pairs[best_first[called[best_first] | (np.arange(len(pairs)) < _FEWEST_SHOWN)]]


def _explained(scorer: BoostedScorer, pairs: Pairs, sample: str, score: str) -> pl.DataFrame:
    reading = scorer.readings(pairs.chrom)[score]
    features, calibration = scorer.features(pairs, reading.view), reading.calibration
    moved = {name: np.zeros(len(pairs)) for name in EVIDENCE}
    baseline = np.full(len(pairs), calibration.intercept)
    for member in reading.ensemble.serving(reading.kind):
        scale, rows = calibration.slope * member.weight, member.rows_in(features.names)
        baseline += scale * member.forest.baseline
        for name, row, step in zip(
            member.features, rows, member.forest.contributions(features.values, rows), strict=True
        ):
            # That an assay is missing is no evidence about this link.
            (baseline if np.isnan(features.values[row]).all() else moved[evidence_of(name)])[:] += (
                scale * step
            )
    if reading.view.isdisjoint({"motifs", *BINDERS}):  # Insulated distance is then just distance.
        moved["closeness"] += moved["ctcf_and_insulation"]
        moved["ctcf_and_insulation"] = np.zeros(len(pairs))
    probability = scorer(pairs)[score]
    return pairs.table(sample).with_columns(
        score=pl.lit(score),
        probability=probability,
        call=probability >= calibration.threshold,
        baseline=baseline.round(4),
        **{name: values.round(4) for name, values in moved.items()},
    )
