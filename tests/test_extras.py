"""What the base install does without the extras' libraries, and what it says where it cannot."""

import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

import epip
from benchmarks.conditions import simulated
from epip.io.output import links as link_formats
from tests.helpers import peak_frame

HDF5 = b"\x89HDF\r\n\x1a\n" + bytes(100)


@pytest.fixture
def base(monkeypatch):
    for name in ("edgepython", "scipy.stats", "hictkpy", "h5py", "pysam"):
        monkeypatch.setitem(sys.modules, name, None)


@pytest.mark.usefixtures("base")
def test_each_missing_extra_is_named_with_its_command(atac, sim, write, tmp_path):
    counts = simulated.counts(peak_frame(sim / "resting.ATAC.narrowPeak"), 2, seed=0)
    sheet = simulated.sheet(counts, tmp_path)
    matrix = {"tracks": {**atac["tracks"], "contacts": write("map.cool", HDF5)}}
    for extra, call in {
        "replicates": lambda: epip.compare(genes=atac["genes"], samples=sheet),
        "hic": lambda: epip.predict(**atac | matrix),
        "cells": lambda: epip.count(write("cells.h5", HDF5), groups="type"),
    }.items():
        with pytest.raises(epip.EpipError, match=rf"pip install '\.\[{extra}\]'"):
            call()


@pytest.mark.usefixtures("base")
def test_samples_without_replicates_are_compared_without_an_extra(both):
    assert "specific" in epip.compare(max_distance=50_000, **both)["status"]


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="only hictkpy 1.4.0 has a wheel")
def test_the_matrix_library_leaves_no_thread_running():
    count = "print(psutil.Process().num_threads())"
    script = f"import psutil; {count}; import hictkpy; {count}"
    before, after = subprocess.check_output([sys.executable, "-c", script]).split()
    assert after == before


def test_parquet_written_in_parts_is_what_arrow_reads(atac, links, tmp_path, monkeypatch):
    monkeypatch.setattr(link_formats, "_ROWS_PER_GROUP", 100)
    epip.predict(output=tmp_path / "links.parquet", **atac)
    assert_frame_equal(pl.DataFrame(pq.read_table(tmp_path / "links.parquet")), links)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_pandas_columns_of_any_backend(atac, backend):
    peaks = peak_frame(atac["tracks"]["ATAC"])
    frame = pd.DataFrame(peaks.to_dict(as_series=False)).convert_dtypes(dtype_backend=backend)
    ours, theirs = (
        epip.predict(genes=atac["genes"], tracks={"ATAC": table}, max_distance=20_000)
        for table in (peaks, frame)
    )
    assert_frame_equal(ours, theirs)


def test_threads_bound_the_kernels_of_other_libraries(atac):
    script = (
        "import epip, numba, sys;"
        "epip.Dataset(genes=sys.argv[1], tracks={'ATAC': sys.argv[2]}, threads=1);"
        "print(numba.get_num_threads())"
    )
    command = [sys.executable, "-c", script, atac["genes"], atac["tracks"]["ATAC"]]
    assert subprocess.check_output(command, env={"NUMBA_NUM_THREADS": "4"}) == b"1\n"
