"""Rebuild the shipped model: `make model`."""

from dataclasses import replace
from pathlib import Path

import polars as pl

import epip
from benchmarks import data, recipe
from benchmarks.recipe import WORKERS, Materials
from epip.io.provenance import Provenance
from epip.io.source import Source
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import Quota
from epip.methods.boosted.dropout import TrainingPairs
from epip.methods.boosted.ensemble import BoostedEnsemble
from epip.methods.boosted.features.inputs import INPUTS, KINDS
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET
from epip.methods.boosted.training import calibrations, held_out_scores
from epip.methods.model import Model

SHIPPED = Path(epip.__file__).with_name("shipped.epip")
# Each fold tests one line that has every assay, so that every kind of input is measured.
_CONTACT_FOLDS = (
    (("GM12878", "HUVEC"), data.FOLDS[1]),
    (("K562", "NHEK"), data.FOLDS[0] + data.FOLDS[3]),
    (("HeLa", "IMR90"), data.FOLDS[2] + data.FOLDS[4]),
)
_CALIBRATION_QUOTA = Quota(20_000, 400_000, favour_near=True)
_UNUSED = (
    "formats/",
    "epip-2019/",
    "synteny/",
    "dnase-panel/",
    "chia-pet/",
    "chromhmm/",
    "hic/K562_5kb",
    "peaks/HMEC",
    "peaks/MCF7",
    "benchmarks/t",
)


def main(materials: Materials) -> None:
    everywhere = WORKERS.map(lambda fit: fit(materials), [recipe.contact, recipe.regulation])
    contact, regulation = everywhere
    contact_scores = WORKERS.map(lambda fold: _contact_fold(materials, *fold), _CONTACT_FOLDS)
    crispr = data.crispr()
    regulation_scores = WORKERS.map(
        lambda fold: held_out_scores(recipe.regulation(materials, fold), _on(crispr, fold), KINDS),
        data.FOLDS,
    )
    targets = {
        "contact": _calibrated(
            contact, contact_scores, "Hi-C loops of six cell lines; lines and chromosomes held out"
        ),
        "regulation": _calibrated(
            regulation, regulation_scores, "CRISPR screens in K562; chromosomes held out"
        ),
    }
    epip.save_model(
        Model("boosted", NEWEST_FEATURE_SET, targets, (_provenance().record(),)), SHIPPED
    )
    with pl.Config(tbl_rows=-1, tbl_width_chars=200, fmt_str_lengths=50, float_precision=3):
        print(epip.info(SHIPPED).drop("measured_on"))


def _on(labelled: LabelledPairs, chromosomes: tuple[str, ...]) -> TrainingPairs:
    return TrainingPairs(labelled)[labelled.pairs["chrom"].is_in(chromosomes).to_numpy()]


def _contact_fold(
    materials: Materials, lines: tuple[str, ...], chromosomes: tuple[str, ...]
) -> list[pl.DataFrame]:
    ensemble = recipe.contact(materials, set(data.LOOP_LINES) - set(lines), chromosomes)
    samples = (_on(data.own_peak_loops(line, _CALIBRATION_QUOTA), chromosomes) for line in lines)
    return [frame for labelled in samples for frame in held_out_scores(ensemble, labelled, KINDS)]


def _calibrated(ensemble: BoostedEnsemble, folds, measured_on: str) -> BoostedEnsemble:
    scores = [frame for frames in folds for frame in frames]
    return replace(ensemble, inputs=INPUTS, calibrations=calibrations(scores, measured_on))


def _provenance() -> Provenance:
    """Files are named from the data folder, so the model does not depend on where that is."""
    names = sorted(str(path.relative_to(data.folder())) for path in data.folder().rglob("*.gz"))
    inputs = (
        Source(name, data.folder() / name).entry("public data")
        for name in names
        if not name.startswith(_UNUSED)
    )
    return Provenance("make model", {"seed": recipe.SEED}, tuple(inputs))


if __name__ == "__main__":
    main(Materials.draw())
