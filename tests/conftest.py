import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

import epip
from epip import cli
from epip.samples.simulation import simulate
from tests.helpers import MARKUP, rows_of, source

settings.register_profile(
    "quick",
    max_examples=25,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def sim(tmp_path_factory):
    """The folder of the simulated genome. Tests read it and write elsewhere."""
    folder = tmp_path_factory.mktemp("simulated")
    for name, text in simulate().items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="session")
def atac(sim):
    """The least that `epip.predict` needs."""
    return {"genes": sim / "genes.bed", "tracks": {"ATAC": sim / "resting.ATAC.narrowPeak"}}


@pytest.fixture(scope="session")
def both(sim):
    """Both conditions, with all their assays."""
    return {
        "genes": sim / "genes.bed",
        "samples": sim / "samples.tsv",
        "ctcf_motifs": sim / "ctcf_motifs.bed",
    }


@pytest.fixture(scope="session")
def atac_options(sim):
    return ["-g", sim / "genes.bed", "--track", f"ATAC={sim}/resting.ATAC.narrowPeak"]


@pytest.fixture(scope="session")
def links(atac):
    return epip.predict(**atac)


@pytest.fixture(scope="session")
def hostile(sim, both, tmp_path_factory):
    """The simulated inputs, with markup in every gene's name and in a sample's."""
    folder = tmp_path_factory.mktemp("hostile")
    (folder / "genes.bed").write_text((sim / "genes.bed").read_text().replace("SIM", MARKUP))
    _, *rows = rows_of(sim / "samples.tsv")
    lines = (
        f"{name.replace('resting', '<b>{{7*7}}</b>')}\t{assay}\t{sim / path}\n"
        for name, assay, path in rows
    )
    (folder / "samples.tsv").write_text("sample\tassay\tpath\n" + "".join(lines))
    return {**both, "genes": folder / "genes.bed", "samples": folder / "samples.tsv"}


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("EPIP_DATA"):
        pytest.skip("set EPIP_DATA to test on real data")
    return Path(os.environ["EPIP_DATA"])


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or rows of cells to a file in the test's folder."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source(content).content)
        return path

    return write


@pytest.fixture
def run(capfd, monkeypatch):
    """Run a command line in this process."""
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")

    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
