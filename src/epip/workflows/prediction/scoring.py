"""Apply a model to one sample's pairs."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats
from epip.errors import EpipError, unknown
from epip.features.context import context_features
from epip.features.matrix import FeatureMatrix
from epip.features.paper import partition_name
from epip.features.views import BINDERS, NO_ASSAY, View, least_view, supported_kinds, usable
from epip.intervals.chromosomes import in_order
from epip.model.calibration import Calibration
from epip.model.ensemble import MAJORITY, Ensemble, Model
from epip.pairs import Pairs
from epip.samples.assays import ACCESSIBILITY
from epip.workflows.runs.evidence import Evidence

_REFERENCE_OPTIONS = {"css": "--synteny", "corr": "--panel"}


@dataclass(frozen=True)
class Reading:
    """How one of a boosted model's scores reads a sample."""

    ensemble: Ensemble
    view: View
    kind: str

    @property
    def calibration(self) -> Calibration:
        return self.ensemble.calibrations[self.kind]

    def probability(self, features: FeatureMatrix) -> Floats:
        return self.calibration.probability(
            self.ensemble.log_odds(self.kind, features.names, features.values)
        )


class PaperScorer:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self._targets, self._evidence = model.targets, evidence
        self._features = evidence.paper_features
        for ensemble in model.targets.values():
            if not ensemble.partitions(self._features.names):
                needed = [
                    name for name in ensemble.partitions()[0] if name not in self._features.names
                ]
                options = " and ".join(_REFERENCE_OPTIONS.get(name, name) for name in needed)
                raise EpipError(
                    f"This model was trained with {' and '.join(needed)}. Give {options}."
                )

    def thresholds(self, chrom: str | None = None) -> dict[str, float]:
        return dict.fromkeys(
            self._targets, float(np.nextafter(np.float32(MAJORITY), np.float32(1)))
        )

    def announce(self) -> None:
        for ensemble in self._targets.values():
            used = ensemble.partitions(self._features.names)
            names = "; ".join(map(partition_name, used))
            self._evidence.journal.note(
                f"{len(used)} of {len(ensemble.partitions())} partitions vote: {names}"
            )

    def __call__(self, pairs: Pairs) -> dict[str, Floats]:
        features = self._features(pairs)
        return {name: e.vote(features.names, features.values) for name, e in self._targets.items()}


class BoostedScorer:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self._evidence, context = evidence, evidence.context
        self._readings = {
            chrom: {
                name: _reading(name, e, context.view_on(chrom)) for name, e in model.targets.items()
            }
            for chrom in (None, *context.gaps)
        }

    def readings(self, chrom: str | None = None) -> dict[str, Reading]:
        """The usual ones, or those of a chromosome that some file leaves out."""
        return self._readings.get(chrom, self._readings[None])

    def thresholds(self, chrom: str | None = None) -> dict[str, float]:
        return {name: r.calibration.threshold for name, r in self.readings(chrom).items()}

    def announce(self) -> None:
        """Say what is used, what is not, and what accuracy to expect."""
        journal, assays = self._evidence.journal, self._evidence.tracks
        view = frozenset().union(*(reading.view for reading in self.readings().values()))
        used = [a for a in assays if ("open" if a in ACCESSIBILITY else a) in view]
        if all(reading.kind == NO_ASSAY for reading in self.readings().values()):
            journal.warn("no usable assay, so the scores follow from distance alone")
        else:
            journal.note("using " + ", ".join(used + ["CTCF motifs"] * ("motifs" in view)))
        unused = [assay for assay in assays if assay not in used]
        if self._evidence.reference.motifs is not None and "motifs" not in view:
            unused.append("CTCF motifs")
        if unused:
            journal.warn(f"not using {', '.join(unused)}: the model cannot, with these inputs")
        own, gaps = self._evidence.context.view, self._evidence.context.gaps
        for name in sorted(frozenset().union(*gaps.values())):
            left_out = ", ".join(in_order(chrom for chrom in gaps if name in gaps[chrom]))
            journal.warn(
                f"no {name.replace('open', 'accessibility')} peak on {left_out}; any pair "
                "there is scored without that assay"
            )
        if "genes" not in own and "genes" in usable({*own, "genes"}):
            journal.warn(
                "the gene list is too short to be a whole annotation, so competition among "
                "genes is "
                "left out and accuracy is lower than stated. Give all genes and filter the result"
            )
        for name, reading in self.readings().items():
            known = reading.calibration
            if name == "contact" and view and view.isdisjoint({"motifs", *BINDERS}):
                journal.warn("contact is weak without CTCF, cohesin or motifs (--fasta)")
            journal.note(
                f"{name} is called at {known.threshold:.2f} or more; with {reading.kind}, held-out "
                f"precision was {known.precision:.2f} and recall {known.recall:.2f} "
                f"({known.measured_on})"
            )

    def features(self, pairs: Pairs, view: View) -> FeatureMatrix:
        return context_features(self._evidence.context.landscape(pairs.chrom, view), pairs)

    def __call__(self, pairs: Pairs) -> dict[str, Floats]:
        readings = self.readings(pairs.chrom)
        features = {
            view: self.features(pairs, view) for view in {r.view for r in readings.values()}
        }
        return {
            name: reading.probability(features[reading.view]) for name, reading in readings.items()
        }


Scorer = PaperScorer | BoostedScorer


def scorer_for(model: Model, evidence: Evidence) -> Scorer:
    return (PaperScorer if model.method == "paper" else BoostedScorer)(model, evidence)


def main_score(model: Model, chosen: str | None = None) -> str:
    """The score that ranks links: touching is not regulating, so `regulation` if there is one."""
    if chosen is not None and chosen not in model.targets:
        raise unknown("score", chosen, model.targets)
    return chosen or ("regulation" if "regulation" in model.targets else "contact")


def calls(scorer: Scorer, pairs: Pairs, scores: dict[str, Floats]) -> dict[str, Bools]:
    return {name: scores[name] >= at for name, at in scorer.thresholds(pairs.chrom).items()}


def links_table(scorer: Scorer, pairs: Pairs, sample: str, keep_all: bool = True) -> pl.DataFrame:
    """The result columns for a block's pairs, or for those of them that any score calls."""
    scores = scorer(pairs)
    called = calls(scorer, pairs, scores)
    keep = slice(None) if keep_all else np.flatnonzero(np.any(list(called.values()), axis=0))
    columns: dict[str, Floats | Bools] = {}
    for name in sorted(scores):
        columns |= {name: scores[name][keep], f"{name}_call": called[name][keep]}
    return pairs[keep].table(sample).with_columns(**columns)


def _reading(name: str, ensemble: Ensemble, offered: View) -> Reading:
    view = usable(offered & set(ensemble.inputs))
    kinds = supported_kinds(view)
    kind = next((kind for kind in kinds if kind in ensemble.calibrations), None)
    if kind is None:
        raise EpipError(
            f"This model's {name} score needs one of: {'; '.join(ensemble.calibrations)}."
        )
    return Reading(ensemble, view if kind == kinds[0] else least_view(view, kind), kind)
