"""`epip count` checks barcodes, reads and matrices against their values."""

import subprocess
import sys

import anndata
import h5py
import hdf5plugin
import mudata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import epip
from epip.samples.barcodes import Barcodes
from tests.helpers import source

PEAK = source([("chr1", 1_000, 1_500)])
X, Y, Z, W, SHARED = (f"ACGTACGTACGTAC{end}" for end in ("AA", "CC", "GG", "TT", "AT"))
RUNS = {"liver": {X: 1, Y: 2, SHARED: 1}, "gut": {Z: 100, W: 200, SHARED: 100}}
GROUPS = {"liver": {X: "T", Y: "B", SHARED: "T"}, "gut": {Z: "T", W: "B", SHARED: "B"}}
FRAGMENTS = [
    source(
        [("chr1", 1_100, 1_200, f"{b}-1", 1) for b, count in cells.items() for _ in range(count)],
        f"{run}_fragments.tsv",
    )
    for run, cells in RUNS.items()
]
RENAMINGS = ["{b}-{n}", "{b}-1_{n}", "{b}-1-{n}", "{run}#{b}-1", "s{n}_{b}-1", "{b}___{run}"]


@given(st.sampled_from(RENAMINGS), st.permutations([1, 2]), st.booleans())
def test_a_barcode_belongs_to_one_run_however_it_was_renamed(form, numbers, has_files):
    rows = [
        (form.format(b=barcode, n=number, run=run), group, run)[: 2 + has_files]
        for (run, cells), number in zip(GROUPS.items(), numbers, strict=True)
        for barcode, group in cells.items()
    ]
    groups = source([("barcode", "group", "file")[: 2 + has_files], *rows])
    assert epip.count(FRAGMENTS, peaks=PEAK, groups=groups)[:, 3:].rows() == [(302, 102)]
    assert epip.count(FRAGMENTS[1], peaks=PEAK, groups=groups)[:, 3:].rows() == [(300, 100)]


@pytest.mark.parametrize(
    "listed",
    [
        [(f"{SHARED}-1", "T"), (f"{SHARED}-2", "B")],
        [(f"{b}-1", "T") for b in (X, Y, Z, W, SHARED)],
    ],
)
def test_runs_that_cannot_be_told_apart_need_a_column_of_files(listed):
    with pytest.raises(epip.EpipError, match="a column `file`"):
        epip.count(FRAGMENTS, peaks=PEAK, groups=source(listed))


def test_columns_of_a_table_of_cells():
    rows = [("", "type", "patient", "clusters2"), (X, "None", "p1", 0), (Y, "None", "p2", 1)]

    def count(**columns):
        return epip.count(FRAGMENTS[0], peaks=PEAK, groups=source(rows), columns=columns)

    with pytest.raises(epip.EpipError, match="which column holds the groups"):
        count()
    with pytest.raises(epip.EpipError, match="the column 'patient' could hold the donors"):
        count(group="type")
    assert count(group="type", donor=None)[:, 3:].to_dicts() == [{"None": 3}]
    assert count(group="type", donor="patient")[:, 3:].to_dicts() == [{"None_p1": 1, "None_p2": 2}]


def test_fragments_in_other_shapes():
    mates = [
        ("chr1", 900, 950, "chr1", 1_100, 1_150, "a"),
        ("chr1", 1_600, 1_650, "chr1", 1_400, 1_450, "b"),
    ]
    with_lengths = [("chr1", 1_100 + n, 1_200, 100 - n) for n in range(2)]
    for rows in (mates, with_lengths):
        assert epip.count(source(rows), peaks=PEAK)[0, 3] == 2
    with pytest.raises(epip.EpipError, match="line 2: the row overlaps another"):
        epip.count(source([("chr1", 1_000, 1_200, 1.5), ("chr1", 1_100, 1_300, 2)]), peaks=PEAK)


def sam(write, flags, starts, genome="@SQ\tSN:chr1\tLN:9000\n"):
    lines = (f"r\t{flags}\tchr1\t{at}\t60\t50M\t=\t{at + 50}\t100\t*\t*\n" for at in starts)
    return write("reads.sam", f"@HD\tVN:1.6\n{genome}{''.join(lines)}")


def test_unmarked_duplicates_are_named_and_can_be_dropped(write, caplog, monkeypatch):
    reads = sam(write, 99, [1_100, 1_200, 1_100, 1_100])
    assert epip.count(reads, peaks=PEAK)[0, 3] == 4
    assert "2 of 4 fragments (50%)" in caplog.text
    assert epip.count(reads, peaks=PEAK, drop_duplicates=True)[0, 3] == 2
    monkeypatch.setattr("epip.io.formats.alignments._READS_AT_ONCE", 1)
    assert epip.count(reads, peaks=PEAK, drop_duplicates=True)[0, 3] == 2


def test_reads_that_are_all_left_out_say_why(write):
    with pytest.raises(epip.EpipError, match=r"all 2 .* left out: 2 in no proper pair"):
        epip.count(sam(write, 97, [1_100, 1_200]), peaks=PEAK)
    with pytest.raises(epip.EpipError, match="not aligned"):
        epip.count(sam(write, 77, [], genome=""), peaks=PEAK)


def cells(features, value):
    obs = pd.DataFrame({"type": ["T", "T"]}, index=[X, Y])
    values = np.full((2, len(features)), value, np.float32)
    return anndata.AnnData(values, obs=obs, var=pd.DataFrame(index=features))


def test_h5ad_that_is_packed_with_blosc_has_no_raw_or_is_open_elsewhere(tmp_path):
    cells(["chr1:1000-1500"], 2).write_h5ad(path := tmp_path / "cells.h5ad")
    with h5py.File(path, "r+") as file:
        del file["X"]
        file.create_dataset("X", data=np.full((2, 1), 2.0), **hdf5plugin.Blosc())
        file.pop("raw", None)
        anndata.io.write_elem(file, "raw", None)
    script = f"import h5py; file = h5py.File({str(path)!r}, 'r+'); print(flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        other.stdout.readline()
        with pytest.raises(epip.EpipError, match="open in another program"):
            epip.count(path)
        other.communicate(b"\n")
    assert epip.count(path, groups="type")["T"].to_list() == [4]


@pytest.mark.filterwarnings("ignore")
def test_one_modality_of_each_kind_is_counted():
    peaks = ["chr1:1000-1500"]
    parts = {"k27": cells(peaks, 1), "open": cells(peaks, 10), "scRNA": cells(["G"], 3)}
    both = mudata.MuData(parts | {"activity": cells(["G"], 100)})
    with pytest.raises(epip.EpipError, match="several modalities hold peaks: k27, open"):
        epip.count(both, groups="type")
    options = {"groups": "type", "columns": {"modality": "open"}}
    assert epip.count(both, **options)["T"].to_list() == [20]
    assert epip.count(both, per_gene=True, **options)["T"].to_list() == [6]


def test_a_folders_files_are_taken_by_their_documented_names(write):
    write("run/barcodes.tsv", f"{X}\n")
    write("run/all_cells.csv", "a\nb\n")
    write("run/called_peaks.bed", "chr2\t5\t50\n")
    write("run/peaks.bed", "chr1\t1000\t1500\n")
    matrix = write("run/matrix.mtx", "%%MatrixMarket\n1 1 1\n1 1 7\n")
    assert epip.count(matrix.parent).rows() == [("chr1", 1_000, 1_500, 7)]


def test_a_run_that_the_table_lacks_takes_no_other_runs_cells():
    groups = source([(f"{run}#{b}-1", "T") for run, b in (("x", SHARED), ("x", Z), ("y", W))])
    rows = [("chr1", 1_100, 1_200, f"{b}-1", 1) for b in [SHARED, *[X] * 9, *[Y] * 9]]
    with pytest.raises(epip.EpipError, match="no one run is clearly this file's"):
        epip.count(source(rows), peaks=PEAK, groups=groups)


def test_runs_that_were_joined_end_to_end_all_count():
    listed = pl.DataFrame({"barcode": [f"s1_{X}-1", f"s2_{X}-1"], "number": [0, 1]})
    known = Barcodes.of("", "joined", listed["barcode"][:1], listed.with_row_index("cell"), False)
    assert list(known.numbers[known.rows(listed["barcode"])]) == [0, 1]
