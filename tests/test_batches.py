"""Many samples into a folder, on this machine and on a Dask scheduler on loopback."""

import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import epip
from epip.methods.file import model_bytes
from tests.helpers import EPIP, peak_frame


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def sheet(sim, write, tmp_path):
    for name in "abc":
        shutil.copy(sim / "resting.ATAC.narrowPeak", tmp_path / f"{name}.bed")
    return write(
        "s.tsv", [("sample", "assay", "path"), *((name, "ATAC", f"{name}.bed") for name in "abc")]
    )


def test_only_unchanged_samples_are_skipped(sim, sheet, tmp_path, links):
    def redone(**options):
        summary = epip.predict(
            genes=sim / "genes.bed", samples=sheet, output=f"{tmp_path}/out/", **options
        )
        return "".join(summary.filter(status="written")["sample"])

    assert redone() == "abc"
    assert_frame_equal(
        pl.read_csv(tmp_path / "out/b.tsv", separator="\t", schema=links.schema),
        links.with_columns(sample=pl.lit("b")),
    )
    sheet.write_text(sheet.read_text() + "d\tATAC\ta.bed\n")
    assert redone(threads=1) == "d"
    shutil.copy(sim / "stimulated.ATAC.narrowPeak", tmp_path / "b.bed")
    (tmp_path / "out/c.tsv").write_text("edited")
    assert redone() == "bc"
    assert redone(max_distance=50_000) == "abcd"
    model = epip.load_model()
    one_score = epip.Model(model.method, model.feature_set, {"contact": model.targets["contact"]})
    assert redone(max_distance=50_000, model=one_score) == "abcd"


def test_a_failing_sample_is_named_and_stops_no_other(run, sim, sheet, tmp_path):
    (tmp_path / "b.bed").write_text("chr1\t9\t1\n")
    done = run(
        "predict",
        "-g",
        sim / "genes.bed",
        "--samples",
        sheet,
        "-o",
        f"{tmp_path}/out/",
        "--format",
        "parquet",
    )
    assert done.status == 1
    assert "1 of 3 samples failed" in done.err
    assert "b: " + str(tmp_path / "b.bed, line 1") in done.err
    assert sorted(path.name for path in tmp_path.glob("out/*.parquet")) == [
        "a.parquet",
        "c.parquet",
    ]


def test_a_name_cannot_steer_a_path_out_of_the_folder(sim, write, tmp_path):
    names = ["../../up", str(tmp_path / "absolute"), "a/b", "a\\b", "..", "Müller glia"]
    sheet = write(
        "s.tsv",
        [
            ("sample", "assay", "path"),
            *((n, "ATAC", sim / "resting.ATAC.narrowPeak") for n in names),
        ],
    )
    epip.predict(
        genes=sim / "genes.bed", samples=sheet, output=f"{tmp_path}/deep/out/", max_distance=5_000
    )
    written = set(tmp_path.rglob("*.tsv")) - {sheet}
    assert {path.parent for path in written} == {tmp_path / "deep/out"}
    assert {pl.read_csv(path, separator="\t")["sample"][0] for path in written} == set(names)
    assert tmp_path / "deep/out/Müller glia.tsv" in written


@contextmanager
def _process(*command):
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, and a function that starts one more worker process."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    common = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        file,
    ]
    with ExitStack() as stack:
        stack.enter_context(
            _process(sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", 0, *common)
        )
        client = stack.enter_context(
            Client(scheduler_file=str(file), set_as_default=False, timeout=60)
        )

        def add_worker():
            return stack.enter_context(
                _process(
                    sys.executable,
                    "-m",
                    "distributed.cli.dask_worker",
                    "--no-nanny",
                    "--nthreads",
                    1,
                    *common,
                )
            )

        workers = [add_worker(), add_worker()]
        client.wait_for_workers(2, timeout=60)
        yield client.scheduler.address, workers, add_worker


def _wait_for_results(folder, count, process):
    while len(list(folder.glob("*.tsv"))) < count:
        assert process.poll() is None
        time.sleep(0.03)


def test_fifty_samples_give_the_same_files_on_a_cluster_whatever_is_killed(
    cluster, sim, write, tmp_path
):
    address, workers, add_worker = cluster
    peaks = peak_frame(sim / "resting.ATAC.narrowPeak")
    rows = [
        (f"s{i}", "ATAC", write(f"{i}.bed", peaks.sample(fraction=0.8, seed=i).rows()))
        for i in range(50)
    ]
    sheet = write("s.tsv", [("sample", "assay", "path"), *rows])
    epip.predict(
        genes=sim / "genes.bed", samples=sheet, output=f"{tmp_path}/local/", max_distance=40_000
    )
    expected = contents(tmp_path / "local")

    def client(folder):
        return _process(
            *EPIP,
            "predict",
            "-g",
            sim / "genes.bed",
            "--samples",
            sheet,
            "-d",
            40_000,
            "--scheduler",
            address,
            "-o",
            f"{tmp_path}/{folder}/",
        )

    with client("worker killed") as process:
        _wait_for_results(tmp_path / "worker killed", 10, process)
        workers[0].kill()
        assert len(list((tmp_path / "worker killed").glob("*.tsv"))) < 50
        workers[0] = add_worker()
        assert process.wait(200) == 0
    assert contents(tmp_path / "worker killed") == expected

    with client("client killed") as process:
        _wait_for_results(tmp_path / "client killed", 10, process)
    assert len(list((tmp_path / "client killed").glob("*.tsv"))) < 50
    with client("client killed") as process:
        assert process.wait(200) == 0
    assert contents(tmp_path / "client killed") == expected


def test_predicting_training_and_evaluating_give_the_same_on_a_cluster(cluster, both, sim):
    sheet = pl.read_csv(both["samples"], separator="\t").filter(
        pl.col("assay").is_in(["ATAC", "loops"])
    )
    inputs = {
        "genes": both["genes"],
        "samples": sheet.with_columns(path=f"{sim}/" + pl.col("path")),
    }
    inputs |= {"enhancers": sim / "enhancers.bed", "max_distance": 300_000, "threads": 1}
    there = {**inputs, "scheduler": cluster[0]}
    assert_frame_equal(epip.predict(**there), epip.predict(**inputs), check_exact=True)
    for method in ("paper", "boosted"):
        assert model_bytes(epip.train(method=method, **there)) == model_bytes(
            epip.train(method=method, **inputs)
        )
    assert_frame_equal(
        epip.evaluate(methods="paper", **there), epip.evaluate(methods="paper", **inputs)
    )
