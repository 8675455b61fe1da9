"""The reference tables are versioned, and a model keeps to the version that it learned from."""

import hashlib
import json
from dataclasses import replace

import polars as pl
import pytest

import epip
from epip.genome import manifest
from epip.io.source import Source
from epip.methods.boosted.features.sample_tracks import FEATURE_SETS
from tests.test_format_2 import assert_as_stored

CHANGES = {
    "priors": pl.col("low", "median", "high", "spread", "variation").reverse(),
    "hg38.sites": pl.col("position") + 5_000,
    "hg38.motifs": pl.col("start") + 5_000,
}


def test_the_manifest_lists_every_table_with_its_checksum():
    listed = {
        e["file"]: e["sha256"] for v in manifest.versions().values() for e in v.tables.values()
    }
    assert listed == {
        path.relative_to(manifest.FOLDER).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in manifest.FOLDER.rglob("*.parquet")
    }


@pytest.mark.parametrize("name", CHANGES)
def test_a_newer_table_changes_no_stored_models_scores(name, tmp_path, monkeypatch):
    newest = manifest.references()
    newest.table(name).with_columns(CHANGES[name]).write_parquet(path := tmp_path / "new.parquet")
    tables = {**newest.tables, name: {"file": str(path), "sha256": Source.of(path).sha256}}
    monkeypatch.setitem(manifest.versions(), 99, replace(newest, version=99, tables=tables))
    for model in ("shipped", "trained"):
        assert_as_stored((model, "hg38", "ATAC"))
    # The control: a model that did read the new table would score otherwise.
    monkeypatch.setitem(
        FEATURE_SETS, "context-2", replace(FEATURE_SETS["context-2"], references=99)
    )
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_as_stored(("shipped", "hg38", "ATAC"))


def test_a_table_that_was_changed_in_place_is_refused():
    newest = manifest.references()
    swapped = {"priors": {**newest.tables["priors"], "file": newest.tables["hg38.sites"]["file"]}}
    with pytest.raises(epip.EpipError, match="the table was changed"):
        replace(newest, tables=swapped).table("priors")


def test_provenance_names_the_version(atac, tmp_path):
    epip.predict(output=tmp_path / "links.tsv", max_distance=0, **atac)
    record = json.loads((tmp_path / "links.tsv.provenance.json").read_text())
    assert record["options"]["references"] == max(manifest.versions())
