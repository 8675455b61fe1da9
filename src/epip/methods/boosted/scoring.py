"""Apply a boosted model to one sample's pairs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from epip.arrays import Bools, Floats, Ints
from epip.errors import EpipError
from epip.intervals.chromosomes import in_order
from epip.methods.boosted.calibration import NO_CALLS, Calibration
from epip.methods.boosted.ensemble import BoostedEnsemble
from epip.methods.boosted.features.catalogue import FEATURES, feature_matrix
from epip.methods.boosted.features.declaration import Group
from epip.methods.boosted.features.evidence import BY_ROLE
from epip.methods.boosted.features.inputs import (
    BINDERS,
    NO_ASSAY,
    PRIORS,
    InputSet,
    least_inputs,
    supported_kinds,
    usable,
)
from epip.methods.boosted.features.sample_tracks import SampleTracks
from epip.methods.model import Model
from epip.methods.protocol import Expected, Verdicts
from epip.pairs import Pairs
from epip.samples.assays import ACCESSIBILITY
from epip.samples.loaded import LoadedSample
from epip.trees.matrix import FeatureMatrix


@dataclass(frozen=True)
class _Score:
    """One of the model's scores, with the inputs that it can use and the kind that they make."""

    ensemble: BoostedEnsemble
    inputs: InputSet
    kind: str

    @classmethod
    def of(cls, name: str, ensemble: BoostedEnsemble, offered: InputSet) -> "_Score":
        inputs = usable(offered & set(ensemble.inputs))
        kinds = supported_kinds(inputs)
        kind = next((kind for kind in kinds if kind in ensemble.calibrations), None)
        if kind is None:
            raise EpipError(
                f"This model's {name} score needs one of: {'; '.join(ensemble.calibrations)}."
            )
        return cls(ensemble, inputs if kind == kinds[0] else least_inputs(inputs, kind), kind)

    @property
    def calibration(self) -> Calibration:
        return self.ensemble.calibrations[self.ensemble.calibration_name(self.kind, self.inputs)]

    @property
    def expected(self) -> Expected:
        known, kind = self.calibration, self.ensemble.calibration_name(self.kind, self.inputs)
        return Expected(kind, known.precision, known.recall, known.measured_on)

    @property
    def knows_anchors(self) -> bool:
        return not self.inputs.isdisjoint({"motifs", *BINDERS})


class BoostedScorer:
    def __init__(self, model: Model, sample: LoadedSample) -> None:
        self._sample, self._tracks = sample, SampleTracks.of(sample, model.feature_set)
        self._by_chromosome = {
            chrom: {
                name: _Score.of(name, ensemble, self._tracks.inputs_on(chrom))
                for name, ensemble in model.targets.items()
            }
            for chrom in (None, *self._tracks.gaps)
        }

    def __call__(self, pairs: Pairs) -> Verdicts:
        chosen = self._scores(pairs.chrom)
        matrices = {
            inputs: self._features(pairs, [s for s in chosen.values() if s.inputs == inputs])
            for inputs in {score.inputs for score in chosen.values()}
        }
        scores, calls, shown = {}, {}, None
        for name, score in chosen.items():
            matrix, calibration = matrices[score.inputs], score.calibration
            expressed = score.ensemble.expressed(score.kind, matrix, pairs.promoter)
            shown = expressed if score.ensemble.expression else shown
            heeded = self._heeded(expressed)
            scores[name] = calibration.probability(
                score.ensemble.log_odds(score.kind, matrix, heeded)
            )
            support = score.ensemble.support(matrix, heeded) if self._sample.activity_filter else 1
            calls[name] = scores[name] * support >= calibration.threshold
        return Verdicts(scores, calls, shown)

    def hopeful(self, pairs: Pairs, reach: float = 0.0) -> Bools:
        found = np.zeros(len(pairs), bool)
        for score in self._scores(pairs.chrom).values():
            if score.calibration.threshold < NO_CALLS and len(pairs):
                found[self._through_gates(score, pairs, reach)] = True
        return found

    def thresholds(self, chrom: str | None = None) -> dict[str, float]:
        return {name: score.calibration.threshold for name, score in self._scores(chrom).items()}

    def expected(self) -> Mapping[str, Expected]:
        return {name: score.expected for name, score in self._scores().items()}

    def explain(self, pairs: Pairs, score: str) -> dict[str, Floats]:
        chosen = self._scores(pairs.chrom)[score]
        ensemble, calibration = chosen.ensemble, chosen.calibration
        matrix = self._features(pairs, [chosen])
        moved = {str(group): np.zeros(len(pairs)) for group in Group}
        baseline = np.full(len(pairs), calibration.intercept)
        for term in ensemble.serving(chosen.kind):
            scale = calibration.slope * term.weight * term.applies(matrix)
            baseline += scale * term.forest.baseline
            steps = term.forest.contributions(matrix.values, matrix.rows_of(term.features))
            for name, step in zip(term.features, steps, strict=True):
                # That an assay is missing is no evidence about this link.
                is_missing = np.isnan(matrix[name]).all()
                (baseline if is_missing else moved[FEATURES[name].group])[:] += scale * step
        expressed = self._heeded(ensemble.expressed(chosen.kind, matrix))
        moved[Group.GENE_EXPRESSION] += calibration.slope * ensemble.silencing(expressed)
        if not chosen.knows_anchors:  # Insulated distance is then just distance.
            moved[Group.CLOSENESS] += moved[Group.CTCF_AND_INSULATION]
            moved[Group.CTCF_AND_INSULATION][:] = 0
        return {"baseline": baseline, **moved}

    def announce(self, chromosomes: Collection[str]) -> None:
        self._announce_inputs(chromosomes)
        journal, scores = self._sample.journal, self._scores()
        if not self._sample.reference.is_human and any(
            score.ensemble.species == "human" for score in scores.values()
        ):
            journal.warn(
                "a model that learned from human cells is being transferred to this genome, so its "
                "figures are only a guide"
            )
        for name, score in scores.items():
            known, threshold = score.expected, score.calibration.threshold
            figures = f"with {known.kind}, held-out precision was {known.precision:.2f}"
            if threshold >= NO_CALLS:
                journal.note(f"{name} makes no call: {figures}")
            else:
                journal.note(
                    f"{name} is called from {threshold:.2f}; {figures} and recall "
                    f"{known.recall:.2f} ({known.measured_on})"
                )
            if name == "contact" and score.inputs and not score.knows_anchors:
                journal.note("contact is weak without CTCF, cohesin or motifs (`fasta`)")

    def _through_gates(self, score: _Score, pairs: Pairs, reach: float) -> Ints:
        ensemble, kind, rows = score.ensemble, score.kind, np.arange(len(pairs))
        if ensemble.expression and self._sample.activity_filter and not reach:
            # A call needs the score times `expressed` to reach the threshold.
            genes, gene = pairs.one_for_each_gene
            chance = ensemble.expressed(
                kind, self._some(genes, score, ensemble.gene_features(kind))
            )
            rows = np.flatnonzero(~(chance < np.float32(score.calibration.threshold)).take(gene))
        has_measured = self._sample.loops is not None or self._sample.contacts is not None
        measured = [term for term in ensemble.serving(kind) if term.is_measured and has_measured]
        read = [name for term in measured for name in term.reads]
        for gate in ensemble.gates:
            if kind in gate.margins and len(rows):
                matrix = self._some(pairs.only(rows), score, [*gate.reads, *read])
                lift = sum(np.maximum(term.log_odds(matrix), 0) for term in measured)
                slack = max(gate.margins[kind], reach) + score.calibration.slope * lift
                rows = rows[gate.passes(matrix, -slack)]
        return rows

    def _heeded(self, expressed: Floats) -> Floats:
        return expressed if self._sample.activity_filter else np.ones_like(expressed)

    def _announce_inputs(self, chromosomes: Collection[str]) -> None:
        journal, assays, scores = self._sample.journal, self._sample.tracks, self._scores().values()
        inputs = frozenset().union(*(score.inputs for score in scores))
        used = [a for a in assays if ("open" if a in ACCESSIBILITY else a) in inputs]
        if all(score.kind == NO_ASSAY for score in scores):
            journal.warn("no usable assay, so the scores follow from distance alone")
        else:
            extras = ["CTCF motifs"] * ("motifs" in inputs) + [p for p in PRIORS if p in inputs]
            own = [f"its {role}" for role in BY_ROLE if getattr(self._sample, role) is not None]
            journal.note("using " + ", ".join(used + extras + own))
        unused = [assay for assay in assays if assay not in used]
        if self._sample.reference.motifs is not None and "motifs" not in inputs:
            unused.append("CTCF motifs")
        if unused:
            journal.warn(f"not using {', '.join(unused)}: the model cannot, with these inputs")
        offered = self._tracks.inputs
        gaps = {chrom: gap for chrom, gap in self._tracks.gaps.items() if chrom in chromosomes}
        for name in sorted(frozenset().union(*gaps.values())):
            left_out = ", ".join(in_order(chrom for chrom in gaps if name in gaps[chrom]))
            journal.warn(
                f"no {name.replace('open', 'accessibility')} peak on {left_out}; any pair "
                "there is scored without that assay"
            )
        if "genes" not in offered and "genes" in usable({*offered, "genes"}):
            journal.warn(
                "the gene list is too short to be a whole annotation, so competition among genes "
                "is left out and accuracy is lower than stated. Give all genes and "
                "filter the result"
            )

    def _scores(self, chrom: str | None = None) -> dict[str, _Score]:
        """The usual ones, or those of a chromosome that some file leaves out."""
        return self._by_chromosome.get(chrom, self._by_chromosome[None])

    def _features(self, pairs: Pairs, scores: list[_Score]) -> FeatureMatrix:
        """Those that any of these scores reads. They all have the same inputs."""
        names = [name for score in scores for name in score.ensemble.features(score.kind)]
        return self._some(pairs, scores[0], names)

    def _some(self, pairs: Pairs, score: _Score, names: Sequence[str]) -> FeatureMatrix:
        return feature_matrix(self._tracks.block(pairs, score.inputs), tuple(dict.fromkeys(names)))
