"""The boosted method, as the rest of epip sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from epip.dataset.candidates import PairRule
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import FOR_BOOSTING
from epip.methods.boosted.calibration import Calibration
from epip.methods.boosted.ensemble import BoostedEnsemble, Gate, Term
from epip.methods.boosted.features.catalogue import FEATURES, FROM_PEAKS, feature_matrix
from epip.methods.boosted.features.evidence import BY_ROLE
from epip.methods.boosted.features.inputs import INPUTS, KINDS, WITHOUT_PRIORS
from epip.methods.boosted.features.sample_tracks import FEATURE_SETS, SampleTracks
from epip.methods.boosted.scoring import BoostedScorer
from epip.methods.boosted.training import fit_boosted
from epip.methods.model import Model
from epip.methods.protocol import Scorer, Training
from epip.pairs import Pairs
from epip.samples.assays import ASSAYS
from epip.samples.loaded import LoadedSample
from epip.samples.sample import Sample
from epip.trees.forest import Forest


@dataclass(frozen=True)
class BoostedMethod:
    name = "boosted"
    pair_rule = PairRule()
    feature_sets = tuple(FEATURE_SETS)
    inputs = frozenset((*ASSAYS, "ctcf_motifs", "fasta"))
    matrix_labels = "enriched"
    quota = FOR_BOOSTING
    libraries = ("sklearn", "lightgbm")

    def evidence(self, model: Model) -> frozenset[str]:
        read = {name for e in model.targets.values() for kind in KINDS for name in e.features(kind)}
        roles = {role for role, feature in BY_ROLE.items() if feature.name in read}
        return frozenset(roles | {"activity_filter"} if "expression" in roles else roles)

    def feature_columns(
        self, sample: LoadedSample, among: Sequence[Sample]
    ) -> Callable[[Pairs], pl.DataFrame]:
        tracks = SampleTracks.of(sample)

        def columns(pairs: Pairs) -> pl.DataFrame:
            found = feature_matrix(tracks.block(pairs), FROM_PEAKS)
            return pl.DataFrame(dict(zip(found.names, found.values, strict=True)), nan_to_null=True)

        return columns

    def fit(
        self, labelled: Sequence[LabelledPairs], training: Training, earlier: BoostedEnsemble | None
    ) -> BoostedEnsemble:
        return fit_boosted(labelled, training, earlier)

    def scorer(self, model: Model, sample: LoadedSample) -> Scorer:
        return BoostedScorer(model, sample)

    def describe(self, model: Model) -> pl.DataFrame:
        return pl.DataFrame(
            {"score": name, "input": kind, **asdict(ensemble.calibrations[kind])}
            for name, ensemble in model.targets.items()
            for kind in (*KINDS, *(kind + WITHOUT_PRIORS for kind in KINDS))
            if kind in ensemble.calibrations
        ).drop("slope", "intercept")

    def stored(self, ensemble: BoostedEnsemble) -> dict[str, Any]:
        return {
            "inputs": ensemble.inputs,
            "calibrations": {kind: asdict(c) for kind, c in ensemble.calibrations.items()},
            "members": [member.stored() for member in ensemble.members],
            "expression": [member.stored() for member in ensemble.expression],
            "silent_below": ensemble.silent_below,
            "needs_peak": ensemble.needs_peak,
            "species": ensemble.species,
            "gates": [gate.stored() for gate in ensemble.gates],
        }

    def restored(self, entry: Mapping[str, Any], forests: Sequence[Forest]) -> BoostedEnsemble:
        remaining = iter(forests)
        ensemble = BoostedEnsemble(
            tuple(map(Term.restored, entry["members"], remaining)),
            entry["inputs"],
            {kind: Calibration(**figures) for kind, figures in entry["calibrations"].items()},
            tuple(map(Term.restored, entry["expression"], remaining)),
            entry["silent_below"],
            entry["needs_peak"],
            entry["species"],
            tuple(map(Gate.restored, entry["gates"], remaining)),
        )
        if not _is_sound(ensemble):
            raise ValueError("it names features, inputs or figures that cannot be")
        return ensemble


def _is_sound(ensemble: BoostedEnsemble) -> bool:
    return (
        all(FEATURES.keys() >= set(term.reads) for term in ensemble.terms)
        and all(FEATURES.keys() >= set(gate.reads) for gate in ensemble.gates)
        and set(INPUTS).issuperset(ensemble.inputs)
        and bool(ensemble.calibrations)
        and all(
            (kind := name.removesuffix(WITHOUT_PRIORS)) in KINDS
            and kind in ensemble.calibrations
            and ensemble.serving(kind)
            and 0 <= c.threshold <= 1
            and abs(c.slope) + abs(c.intercept) < 1e6
            for name, c in ensemble.calibrations.items()
        )
    )
