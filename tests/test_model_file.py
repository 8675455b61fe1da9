import io
import json
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.methods.file import model_bytes

STORED = Path(__file__).with_name("format_1")


@pytest.fixture(scope="module")
def entries():
    with zipfile.ZipFile(STORED / "boosted.epip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(entries):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("method", ["paper", "boosted"])
def test_models_stored_in_format_1_open_whole_and_score_as_they_did(method):
    """These files must never be remade: they stand for what users have saved."""
    model = epip.load_model(STORED / f"{method}.epip")
    expected = pl.read_csv(STORED / f"{method}.tsv", separator="\t")
    found = epip.predict(
        model=model,
        genes=STORED / "genes.txt",
        samples=STORED / "samples.tsv",
        ctcf_motifs=STORED / "motifs.txt",
        pairs=expected.select("chrom", "start", "end", "tss"),
    )
    assert expected["contact"].n_unique() > 10
    np.testing.assert_allclose(found["contact"], expected["contact"], rtol=1e-4)
    assert model.history[0]["options"]["labels"] == "loops"


def test_the_model_that_shipped_with_0_1_0_scores_and_calls_as_it_did():
    stored = pl.read_csv(STORED.with_name("shipped_0.1.0.tsv"), separator="\t")
    for (assays,), expected in stored.group_by("assays"):
        found = epip.predict(
            model=STORED.with_name("shipped_0.1.0.epip"),
            genes=STORED / "genes.txt",
            tracks={assay: STORED / f"{assay}.txt" for assay in assays.split(",")},
            ctcf_motifs=STORED / "motifs.txt",
            pairs=expected.select("chrom", "start", "end", "tss"),
        )
        for column in ("contact", "regulation", "regulation_call"):
            np.testing.assert_allclose(found[column], expected[column], rtol=1e-4)


def test_a_format_1_model_is_saved_whole_in_the_new_format(tmp_path, atac):
    epip.save_model(old := epip.load_model(STORED / "boosted.epip"), tmp_path / "new.epip")
    new = epip.load_model(tmp_path / "new.epip")
    assert (new.feature_set, new.history) == ("context-1", old.history)
    assert_frame_equal(epip.predict(model=new, **atac), epip.predict(model=old, **atac))


def test_saving_and_loading_changes_nothing(tmp_path, atac, links):
    epip.save_model(epip.load_model(), tmp_path / "copy.epip")
    assert model_bytes(epip.load_model(tmp_path / "copy.epip")) == model_bytes(epip.load_model())
    assert_frame_equal(epip.predict(model=tmp_path / "copy.epip", **atac), links, check_exact=True)


@pytest.mark.parametrize(
    ("array", "dtype", "value", "said"),
    [
        ("child", "<i4", 2**31 - 1, "child is out of range"),
        ("child", "<i4", 0, "child is out of range"),
        ("child", "<i4", 2, "no parent, or two"),
        ("feature", "<i4", 10_000, "feature is out of range"),
        ("feature", "<i4", -7, "feature is out of range"),
        ("roots", "<i4", -1, "root is out of range"),
        ("value", "<f8", np.nan, "not a usable number"),
    ],
)
def test_out_of_range_nodes(entries, write, array, dtype, value, said):
    values = np.frombuffer(entries[f"{array}.bin"], dtype).copy()
    values[0] = value
    with pytest.raises(epip.EpipError, match=said):
        epip.load_model(write("m.epip", repacked({**entries, f"{array}.bin": values.tobytes()})))


def _member(manifest):
    return manifest["targets"]["contact"]["members"][0]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda m: m.update(format_version=3, anything="new"), "newer than this epip"),
        (lambda m: m.update(feature_set="context-9"), "Upgrade epip"),
        (lambda m: m.update(method="other"), "damaged"),
        (lambda m: _member(m).update(nodes=10**12), "oversized"),
        (lambda m: _member(m)["features"].__setitem__(0, "unknown"), "damaged"),
        (lambda m: _member(m).update(kinds=[]), "damaged"),
    ],
)
def test_a_manifest_that_cannot_be_trusted(entries, write, change, said):
    change(manifest := json.loads(entries["model.json"]))
    with pytest.raises(epip.EpipError, match=said):
        epip.load_model(write("m.epip", repacked({**entries, "model.json": json.dumps(manifest)})))


@pytest.mark.parametrize("change", [{"features": ["unknown"] * 6}, {"margins": {"CTCF": -1}}])
def test_a_gate_that_cannot_be_trusted(write, change):
    with zipfile.ZipFile(io.BytesIO(model_bytes(epip.load_model()))) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["model.json"])
    manifest["targets"]["contact"]["gates"][0].update(change)
    with pytest.raises(epip.EpipError, match="damaged"):
        epip.load_model(write("m.epip", repacked({**entries, "model.json": json.dumps(manifest)})))


def test_an_oversized_array_is_not_unpacked(entries, write):
    with pytest.raises(epip.EpipError, match=r"value\.bin is oversized"):
        epip.load_model(write("m.epip", repacked({**entries, "value.bin": bytes(50 << 20)})))


def test_a_cut_or_flipped_file(write):
    whole = (STORED / "boosted.epip").read_bytes()
    middle = len(whole) // 2
    for content in (
        whole[:middle],
        whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :],
    ):
        with pytest.raises(epip.EpipError, match="damaged or incomplete model file"):
            epip.load_model(write("m.epip", content))


def test_info_prints_the_provenance(run):
    done = run("info", STORED / "paper.epip")
    assert "method: paper" in done.out
    assert "distance + DNase + H3K27ac + CTCF" in done.out
    assert epip.load_model(STORED / "paper.epip").history[0]["inputs"][0]["sha256"] in done.out
