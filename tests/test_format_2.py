"""Models that 0.2.0 stored, on simulated peaks. `tests/format_2` must never be remade."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import epip

STORED = Path(__file__).with_name("format_2")
SCORES = pl.read_csv(STORED / "scores.tsv", separator="\t").partition_by(
    "model", "assembly", "assays", as_dict=True
)


def scored(case, model=None):
    name, assembly, assays = case
    return epip.predict(
        model=model or STORED / f"{name}.epip",
        assembly=assembly,
        assembly_check=False,
        tracks={assay: STORED / f"{assembly}.{assay}.txt" for assay in assays.split(",")},
        pairs=SCORES[case].select("chrom", "start", "end", "tss"),
    )


def assert_as_stored(case, model=None):
    found, expected = scored(case, model), SCORES[case][:, 7:]
    assert expected["contact"].n_unique() > 10
    for column in (column for column in expected if column.count()):
        np.testing.assert_allclose(found[column.name], column, rtol=1e-4)


@pytest.mark.parametrize("case", SCORES, ids=" ".join)
def test_they_score_and_call_as_they_did(case):
    assert_as_stored(case)


@pytest.mark.parametrize("name", ["shipped", "trained"])
def test_they_are_saved_whole(name, tmp_path):
    epip.save_model(old := epip.load_model(STORED / f"{name}.epip"), tmp_path / "new.epip")
    assert epip.load_model(tmp_path / "new.epip").history == old.history
    assert_as_stored((name, "hg38", "ATAC"), tmp_path / "new.epip")
