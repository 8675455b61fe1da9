"""Formats that other tools open, and files that appear whole or not at all."""

import errno
import gzip
import hashlib
import json
import os
import signal
import subprocess
import sys
import time

import bioframe
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.io.output.atomic import replacing
from tests.helpers import EPIP, in_subprocess, rows_of, source

COLUMNS = (
    "chrom start end class gene gene_id tss strand distance sample contact contact_call "
    "regulation regulation_call gene_type expressed"
)


def test_called_links_are_the_called_rows_of_all_pairs(atac, links):
    assert links.columns == COLUMNS.split()
    assert_frame_equal(
        epip.predict(all_pairs=True, **atac).filter(
            pl.col("contact_call") | pl.col("regulation_call")
        ),
        links,
    )


@pytest.mark.parametrize("name", ["out.tsv", "out.TSV.GZ", "out.csv", "new/folder/out.parquet"])
def test_the_suffix_picks_the_format(atac, links, tmp_path, name):
    epip.predict(output=(path := tmp_path / name), **atac)
    if "parquet" in name:
        found = pl.read_parquet(path)
    else:
        content = gzip.decompress(path.read_bytes()) if "GZ" in name else path.read_bytes()
        found = pl.read_csv(content, separator="," if "csv" in name else "\t", schema=links.schema)
    assert_frame_equal(found, links, check_exact=True)


def test_bedpe(atac, links, tmp_path):
    epip.predict(output=tmp_path / "out.bedpe", cells="my sample", **atac)
    table = bioframe.read_table(
        tmp_path / "out.bedpe", schema="bedpe", comment="#", usecols=range(10)
    )
    assert (
        list(zip(table.start1, table.end1, table.start2, table.name, table.strand2, strict=True))
        == links.select("start", "end", "tss", "gene", "strand").rows()
    )
    assert (table.end2 - table.start2 == 1).all()
    assert list(table.score) == pytest.approx(links["regulation"].to_list())


def test_ucsc_interact(atac, links, tmp_path):
    epip.predict(output=tmp_path / "out.interact", cells="my sample", **atac)
    track, *lines = (tmp_path / "out.interact").read_text().splitlines()
    assert track.startswith("track type=interact ")
    for line, link in zip(lines, links.iter_rows(named=True), strict=True):
        chrom, low, high, _, score, value, experiment, _, *ends = line.split()
        assert len(ends) == 10
        assert (chrom, *map(int, ends[1:3]), int(ends[6])) == (
            ends[0],
            link["start"],
            link["end"],
            link["tss"],
        )
        assert (int(low), int(high)) == (
            min(int(ends[1]), int(ends[6])),
            max(int(ends[2]), int(ends[7])),
        )
        assert abs(int(score) - 1000 * float(value)) <= 0.501
        assert (experiment, ends[8], ends[9]) == ("my_sample", link["gene"], link["strand"])


def test_e2g(atac, links, tmp_path):
    epip.predict(output=tmp_path / "out.tsv.gz", format="e2g", **atac)
    table = pl.read_csv(tmp_path / "out.tsv.gz", separator="\t")
    assert table.columns[:7] == ["chr", "start", "end", "name", "TargetGene", "CellType", "Score"]
    assert (
        table.select("chr", "start", "TargetGene", "CellType").rows()
        == links.select("chrom", "start", "gene", "sample").rows()
    )


def test_a_name_that_reads_as_a_formula_stays_text(tmp_path):
    genes = source([("chr1", 5_000, 6_000, "=HYPERLINK(1)", 0, "-")])
    epip.predict(
        genes=genes,
        enhancers=source([("chr1", 1, 9)]),
        tracks={"CTCF": genes},
        cells="+dox",
        all_pairs=True,
        output=tmp_path / "o.tsv",
    )
    row = dict(zip(*rows_of(tmp_path / "o.tsv"), strict=True))
    assert (row["gene"], row["strand"], row["sample"]) == ("'=HYPERLINK(1)", "-", "+dox")


def test_provenance_lies_beside_the_result(atac, tmp_path):
    def sha256(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()

    epip.predict(output=tmp_path / "out.tsv", max_distance=9_000, **atac)
    record = json.loads((tmp_path / "out.tsv.provenance.json").read_text())
    assert [entry["sha256"] for entry in record["inputs"]] == [
        sha256(atac["genes"]),
        sha256(atac["tracks"]["ATAC"]),
    ]
    assert record["result_sha256"] == sha256(tmp_path / "out.tsv")
    assert record["options"]["max_distance"] == 9_000
    assert len(record["model_sha256"]) == 64
    paired = epip.predict(all_pairs=True, max_distance=9_000, **atac).n_unique(["chrom", "start"])
    assert (
        record["samples"]["sample"]["dropped"][0]["count"]
        == len({tuple(row[:3]) for row in rows_of(atac["tracks"]["ATAC"])}) - paired
    )


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_earlier_file(atac_options, write, how):
    output = write("out/links.tsv", "earlier")
    many = write("many.bed", [("chr1", at, at + 50) for at in range(0, 12_000_000, 150)])
    with subprocess.Popen(
        [*EPIP, "predict", *atac_options, "-e", many, "-o", output], stderr=subprocess.PIPE
    ) as process:
        while len(list(output.parent.iterdir())) == 1 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(how)
        said = process.stderr.read().decode()
    assert process.returncode == (-how if how == signal.SIGKILL else 130)
    assert "Traceback" not in said
    assert output.read_text() == "earlier"
    assert len(list(output.parent.iterdir())) == (2 if how == signal.SIGKILL else 1)


def test_a_finished_write_clears_dead_leftovers_but_not_a_live_runs(write):
    dead = write(".out.tsv.0123abcd.partial", "from a killed run")
    os.utime(dead, (0, 0))
    path = dead.with_name("out.tsv")
    first, second = replacing(path), replacing(path)
    first.__enter__().write(b"first")
    with second as stream:
        stream.write(b"second")
        first.__exit__(None, None, None)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [
        ("out.tsv", "second")
    ]


@pytest.mark.parametrize("command", ["predict", "update"])
def test_a_full_disk_leaves_the_earlier_file(command, sim, atac, atac_options, tmp_path):
    model, loops = tmp_path / "earlier.epip", sim / "resting.loops.bedpe"
    epip.train(
        method="paper",
        output=model,
        genes=atac["genes"],
        enhancers=sim / "enhancers.bed",
        tracks={"loops": loops},
        cells="first",
    )
    before = model.read_bytes()
    extra = [model, "--track", f"loops={loops}", "--threads", 1] if command == "update" else []
    no_bytecode = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}  # Python would save it cut short.
    done = in_subprocess(
        command, *extra, *atac_options, "-o", model, limit=("RLIMIT_FSIZE", 5_000), env=no_bytecode
    )
    assert done.returncode == 1
    assert b"earlier.epip: cannot be written (File too large)" in done.stderr
    assert model.read_bytes() == before
    assert list(tmp_path.iterdir()) == [model]


def test_a_full_disk_under_unbuffered_output_is_an_error(atac_options, links, tmp_path):
    """The last write is the one that is cut short, so no later one can fail in its place."""
    one = [*atac_options, "-e", tmp_path / "e.bed", "--all"]
    links.filter(chrom="chr1")[:50, :3].write_csv(tmp_path / "e.bed")
    env = {**os.environ, "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with (tmp_path / "out").open("wb") as out:
        done = in_subprocess("predict", *one, limit=("RLIMIT_FSIZE", 5_000), env=env, stdout=out)
    assert done.returncode == 1
    assert b"File too large" in done.stderr


def test_a_full_cache_does_not_stop_a_run(atac_options, tmp_path):
    env = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = in_subprocess("predict", *atac_options, "-d", 0, limit=("RLIMIT_FSIZE", 5_000), env=env)
    assert done.returncode == 0, done.stderr
    assert b"self-promoter" in done.stdout


@pytest.mark.parametrize("module", ["cyclopts", "numpy._core._multiarray_umath"])
def test_ctrl_c_during_start_up(module, atac_options):
    script = (
        "import os, runpy, sys\n"
        "sys.addaudithook(lambda event, about: event == 'import'"
        f" and about[0] == {module!r} and os.kill(os.getpid(), 2))\n"
        "runpy.run_module('epip', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "predict", *atac_options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        130,
        "error: Interrupted. No file was left half written.\n",
    )


def test_threads_bind_libraries_in_python(sim):
    script = (
        "import epip, polars\n"
        "epip.Dataset(genes='genes.bed', enhancers='enhancers.bed', threads=1)\n"
        "assert polars.thread_pool_size() == 1"
    )
    subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "POLARS_MAX_THREADS": "4"},
        cwd=sim,
        check=True,
    )


def test_a_closed_pipe_is_no_error_message(atac_options):
    with subprocess.Popen(
        [*EPIP, "predict", *atac_options, "--all"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().startswith(b"chrom\t")
        process.stdout.close()
        said = process.stderr.read().decode().lower()
    assert "error" not in said
    assert process.returncode == 141


def _modules_after(code):
    script = f"import sys, epip.cli\n{code}\nprint(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_help_loads_no_heavy_library():
    loaded = _modules_after("epip.cli.run(['--help']); epip.cli.run(['predict', '--help'])")
    assert "cyclopts" in loaded
    assert loaded.isdisjoint({"numpy", "polars", "numba", "pandas", "matplotlib", "pydantic"})


def test_a_second_run_compiles_nothing_and_loads_no_training_library(atac, atac_options, links):
    code = (
        "from numba.core import event\n"
        "with event.install_recorder('numba:compile') as seen:\n"
        f"    assert epip.cli.run({['predict', *map(str, atac_options)]}) == 0\n"
        "assert not seen.buffer, seen.buffer[0][1].data"
    )
    assert _modules_after(code).isdisjoint(
        {"sklearn", "lightgbm", "bioframe", "matplotlib", "pandas"}
    )


def test_a_quick_write_spares_a_slow_one_that_has_paused(tmp_path):
    with replacing(path := tmp_path / "out.tsv") as slow:
        (partial,) = tmp_path.iterdir()
        os.utime(partial, (0, 0))
        with replacing(path) as quick:
            quick.write(b"quick")
        slow.write(b"slow")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.tsv", "slow")]


def test_a_commands_files_are_replaced_together(atac, write, tmp_path, monkeypatch):
    output = tmp_path / "out/hits.tsv"
    epip.variants(write("few.bed", [("chr1", 5_000, 5_001)]), output=output, **atac)
    before = {file: file.read_bytes() for file in output.parent.iterdir()}
    fsync, calls = os.fsync, []

    def full_at_the_third_file(descriptor):
        calls.append(descriptor)
        if len(calls) == 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", full_at_the_third_file)
    with pytest.raises(epip.EpipError, match="No space left"):
        epip.variants(write("other.bed", [("chr2", 9_000, 9_001)]), output=output, **atac)
    assert {file: file.read_bytes() for file in output.parent.iterdir()} == before


def test_an_earlier_runs_companions_go_unless_they_were_edited(atac, write, tmp_path):
    output = tmp_path / "out/hits.tsv"
    epip.variants(write("few.bed", [("chr1", 5_000, 5_001)]), output=output, **atac)
    write("out/hits.samples.tsv", "my notes")
    epip.predict(output=output, max_distance=0, **atac)
    assert {file.name for file in output.parent.glob("*.tsv")} == {"hits.tsv", "hits.samples.tsv"}
    assert not (tmp_path / "out/hits.genes.tsv.provenance.json").exists()
