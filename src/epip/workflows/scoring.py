"""Apply a model to one sample's pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats
from epip.errors import EpipError
from epip.features.context import context_features
from epip.features.landscape import Landscape
from epip.features.matrix import FeatureMatrix
from epip.features.paper import partition_name
from epip.features.views import BINDERS, NO_ASSAY, View, least_view, supported_kinds, usable
from epip.model.calibration import Calibration
from epip.model.ensemble import MAJORITY, Ensemble, Model
from epip.pairs import Pairs
from epip.samples.assays import ACCESSIBILITY
from epip.workflows.evidence import Evidence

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


class PaperScorer:
    def __init__(self, model: Model, evidence: Evidence) -> None:
        self._targets, self._evidence = model.targets, evidence
        self._features = evidence.paper_features
        self.thresholds = dict.fromkeys(
            model.targets, float(np.nextafter(np.float32(MAJORITY), np.float32(1)))
        )
        for ensemble in model.targets.values():
            if not ensemble.partitions(self._features.names):
                needed = [
                    name for name in ensemble.partitions()[0] if name not in self._features.names
                ]
                options = " and ".join(_REFERENCE_OPTIONS.get(name, name) for name in needed)
                raise EpipError(
                    f"This model was trained with {' and '.join(needed)}. Give {options}."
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
        self._evidence = evidence
        self.readings = {name: _reading(name, e, evidence) for name, e in model.targets.items()}
        self.thresholds = {name: r.calibration.threshold for name, r in self.readings.items()}
        self._landscape: Callable[[str, View], Landscape] = lru_cache(4)(evidence.context.landscape)
        self._lock = Lock()

    def announce(self) -> None:
        """Say what is used, what is not, and what accuracy to expect."""
        journal, assays = self._evidence.journal, self._evidence.tracks
        view = frozenset().union(*(reading.view for reading in self.readings.values()))
        used = [a for a in assays if ("open" if a in ACCESSIBILITY else a) in view]
        if all(reading.kind == NO_ASSAY for reading in self.readings.values()):
            journal.warn("no usable assay, so the scores follow from distance alone")
        else:
            journal.note("using " + ", ".join(used + ["CTCF motifs"] * ("motifs" in view)))
        unused = [assay for assay in assays if assay not in used]
        if self._evidence.reference.motifs is not None and "motifs" not in view:
            unused.append("CTCF motifs")
        if unused:
            journal.warn(f"not using {', '.join(unused)}: the model cannot, with these inputs")
        own = self._evidence.context.view
        if "genes" not in own and "genes" in usable({*own, "genes"}):
            journal.warn(
                "the gene list is too short to be a whole annotation, so competition among "
                "genes is "
                "left out and accuracy is lower than stated. Give all genes and filter the result"
            )
        for name, reading in self.readings.items():
            known = reading.calibration
            if name == "contact" and view and view.isdisjoint({"motifs", *BINDERS}):
                journal.warn("contact is weak without CTCF, cohesin or motifs (--fasta)")
            journal.note(
                f"{name} is called from {known.threshold:.2f}; with {reading.kind}, held-out "
                f"precision was {known.precision:.2f} and recall {known.recall:.2f} "
                f"({known.measured_on})"
            )

    def features(self, pairs: Pairs, view: View) -> FeatureMatrix:
        with self._lock:
            landscape = self._landscape(pairs.chrom, view)
        return context_features(landscape, pairs)

    def __call__(self, pairs: Pairs) -> dict[str, Floats]:
        by_view = {
            view: self.features(pairs, view) for view in {r.view for r in self.readings.values()}
        }
        return {
            name: r.calibration.probability(
                r.ensemble.log_odds(r.kind, by_view[r.view].names, by_view[r.view].values)
            )
            for name, r in self.readings.items()
        }


Scorer = PaperScorer | BoostedScorer


def scorer_for(model: Model, evidence: Evidence) -> Scorer:
    return (PaperScorer if model.method == "paper" else BoostedScorer)(model, evidence)


def main_score(model: Model) -> str:
    """The score that ranks links: touching is not regulating, so `regulation` if there is one."""
    return "regulation" if "regulation" in model.targets else "contact"


def called(scorer: Scorer, scores: dict[str, Floats]) -> Bools:
    """The pairs that any score calls."""
    return np.asarray(
        np.any([scores[name] >= at for name, at in scorer.thresholds.items()], axis=0)
    )


def links_table(scorer: Scorer, pairs: Pairs, sample: str, keep_all: bool = True) -> pl.DataFrame:
    """The result columns for a block's pairs, or for those of them that are called."""
    scores = scorer(pairs)
    keep = slice(None) if keep_all else called(scorer, scores)
    columns: dict[str, Floats | Bools] = {}
    for name in sorted(scores):
        columns |= {
            name: scores[name][keep],
            f"{name}_call": scores[name][keep] >= scorer.thresholds[name],
        }
    return pairs[keep].table(sample).with_columns(**columns)


def _reading(name: str, ensemble: Ensemble, evidence: Evidence) -> Reading:
    view = usable(evidence.context.view & set(ensemble.inputs))
    kinds = supported_kinds(view)
    kind = next((kind for kind in kinds if kind in ensemble.calibrations), None)
    if kind is None:
        raise EpipError(
            f"This model's {name} score needs one of: {'; '.join(ensemble.calibrations)}."
        )
    return Reading(ensemble, view if kind == kinds[0] else least_view(view, kind), kind)
