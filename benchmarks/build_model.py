"""Rebuild the two models that come with epip: `make model`."""

from dataclasses import replace
from pathlib import Path

import polars as pl

import epip
from benchmarks import data, paper
from benchmarks.recipe import (
    calibration,
    contact,
    evidence,
    expression,
    gates,
    gene_ranking,
    regulation,
)
from benchmarks.recipe.tiers import TIERS
from benchmarks.work import SEED, WORKERS
from epip.io.provenance import Provenance
from epip.io.source import Source
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET

PACKAGE = Path(epip.__file__).parent
_USED = (
    *("benchmarks/bengi", "benchmarks/crispr", "blood/", "chains/hg38", "chia-pet/K562"),
    *("dnase-panel/", "enhancers/", "expression/57", "genes/genes_hg19"),
    *("hic/", "loops/", "other-callers/", "peaks/"),
)


def shipped() -> epip.Model:
    contact.prepare()
    regulation.examples(True)
    expression.all_examples()
    fits = [
        *(lambda part=part: contact.ensemble(parts=[part]) for part in contact.PARTS),
        *(lambda tier=tier: regulation.ensemble(tiers=[tier]) for tier in TIERS),
    ]
    list(WORKERS.map(lambda fit: fit(), fits))
    targets = {
        "contact": replace(
            contact.ensemble(), expression=expression.terms(), calibrations=calibration.of_contact()
        ),
        "regulation": replace(
            regulation.ensemble(tiers=TIERS), calibrations=calibration.of_regulation()
        ).with_members(evidence.terms()),
    }
    targets = {name: gates.gated(ensemble) for name, ensemble in targets.items()}
    return epip.Model("boosted", NEWEST_FEATURE_SET, targets, (_record(_USED),))


def published() -> epip.Model:
    """The paper's method on its own kind of labels. Without `corr`, it needs no reference data."""
    cutoffs = {
        line: (paper.matched(line, 30), paper.matched(line, 5)) for line in data.MATRIX_LINES
    }
    model = epip.train(
        method="paper", cutoffs=cutoffs, seed=SEED, **paper.inputs() | {"panel": None}
    )
    used = (
        *("enhancers/", "genes/genes_hg19_gencode", "chromhmm/"),
        *(f"{part}/{line}" for part in ("peaks", "hic", "active-promoters") for line in cutoffs),
    )
    return replace(model, history=(_record(used),))


def _record(used: tuple[str, ...]) -> dict:
    """Files are named from the data folder, so that a model does not depend on where that is."""
    names = sorted(str(path.relative_to(data.folder())) for path in data.folder().rglob("*.gz"))
    inputs = (
        Source(n, data.folder() / n).entry("public data") for n in names if n.startswith(used)
    )
    return Provenance("make model", {"seed": SEED}, tuple(inputs)).record()


def main() -> None:
    for name, build in (("shipped", shipped), ("paper", published)):
        epip.save_model(model := build(), PACKAGE / f"{name}.epip")
        with pl.Config(tbl_rows=-1, tbl_width_chars=200, fmt_str_lengths=60, float_precision=3):
            print(epip.info(model).drop("measured_on", strict=False))
    gene_ranking.main()


if __name__ == "__main__":
    main()
