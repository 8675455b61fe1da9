"""`epip count` on simulated fragments and on a simulated matrix of cells."""

import gzip
import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
import polars as pl

from benchmarks.pages import publish
from benchmarks.timing import measured

FRAGMENTS, PEAKS, CELLS, GROUPS = 100_000_000, 200_000, 100_000, 30
_CHROMOSOMES, _SPACING, _OPEN_IN_A_CELL = 20, 15_000, 2_000


def _peaks() -> pl.DataFrame:
    number = pl.int_range(PEAKS)
    start = (number % (PEAKS // _CHROMOSOMES) + 1) * _SPACING
    chrom = pl.format("chr{}", number // (PEAKS // _CHROMOSOMES) + 1)
    return pl.select(chrom=chrom, start=start, end=start + 500)


def _cells(random: np.random.Generator) -> pl.DataFrame:
    bases = np.array(list("ACGT"))[random.integers(0, 4, (2 * CELLS, 16))]
    barcodes = pl.Series("barcode", ["".join(row) + "-1" for row in bases]).unique(
        maintain_order=True
    )
    return (
        barcodes.head(CELLS)
        .to_frame()
        .with_columns(group=pl.format("g{}", pl.int_range(CELLS) % GROUPS))
    )


def write_fragments(path: Path, cells: pl.DataFrame, random: np.random.Generator) -> int:
    """Half of them start inside a peak, and the rest touch none. Returns that half."""
    count, per_chromosome = FRAGMENTS // _CHROMOSOMES, PEAKS // _CHROMOSOMES
    peak = random.integers(1, per_chromosome + 1, count) * _SPACING
    offset = np.where(
        np.arange(count) % 2, random.integers(0, 500, count), random.integers(500, 14_000, count)
    )
    start = np.sort(peak + offset)
    rows = pl.DataFrame({"start": start, "end": start + random.integers(30, 600, count)})
    rows = rows.with_columns(cells["barcode"].gather(random.integers(0, CELLS, count)), copies=1)
    with path.open("wb") as file:
        for number in range(1, _CHROMOSOMES + 1):
            text = io.BytesIO()
            rows.select(pl.lit(f"chr{number}"), pl.all()).write_csv(
                text, separator="\t", include_header=False
            )
            file.write(gzip.compress(text.getbuffer(), compresslevel=1))
    return FRAGMENTS // 2


def write_matrix(path: Path, cells: pl.DataFrame, random: np.random.Generator) -> int:
    import anndata

    names = _peaks().select(pl.format("{}:{}-{}", "chrom", "start", "end")).to_series().to_list()
    empty = anndata.AnnData(
        obs=cells.to_pandas().set_index("barcode"), var=pd.DataFrame(index=names)
    )
    empty.write_h5ad(path)
    stride, step, entries = PEAKS // _OPEN_IN_A_CELL, 5_000, CELLS * _OPEN_IN_A_CELL
    with h5py.File(path, "r+") as file:
        matrix = file.create_group("X")
        matrix.attrs.update({"encoding-type": "csr_matrix", "shape": (CELLS, PEAKS)})
        matrix["indptr"] = np.arange(CELLS + 1) * _OPEN_IN_A_CELL
        matrix.create_dataset("data", (entries,), np.float32, fillvalue=1)
        indices = matrix.create_dataset("indices", (entries,), np.int32)
        for first in range(0, CELLS, step):
            open_peaks = np.arange(0, PEAKS, stride) + random.integers(
                0, stride, (step, _OPEN_IN_A_CELL)
            )
            indices[first * _OPEN_IN_A_CELL : (first + step) * _OPEN_IN_A_CELL] = open_peaks.ravel()
    return entries


def main() -> None:
    random, rows = np.random.default_rng(0), []
    with TemporaryDirectory() as name:
        folder, cells = Path(name), _cells(random)
        _peaks().write_csv(folder / "peaks.bed", separator="\t", include_header=False)
        cells.write_csv(folder / "groups.csv")
        for what, file, write, options in (
            (
                f"{FRAGMENTS:,} gzipped fragments",
                "fragments.tsv.gz",
                write_fragments,
                ["--peaks", folder / "peaks.bed", "--groups", folder / "groups.csv"],
            ),
            (
                f"An h5ad with {_OPEN_IN_A_CELL:,} open peaks a cell",
                "cells.h5ad",
                write_matrix,
                ["--groups", "group"],
            ),
        ):
            expected = write(folder / file, cells, random)
            cost = measured(
                [
                    sys.executable,
                    "-m",
                    "epip",
                    "count",
                    folder / file,
                    *options,
                    "-o",
                    folder / "counts.tsv",
                ]
            )
            counts = pl.read_csv(folder / "counts.tsv", separator="\t")[:, 3:]
            if counts.shape != (PEAKS, GROUPS) or counts.to_numpy().sum() != expected:
                raise SystemExit(f"The counts of {file} are wrong.")
            rows.append((what, f"{cost.seconds:.0f}", f"{cost.cpu:.0f}", f"{cost.gib:.2f}"))
            (folder / file).unlink()
    publish("speed.md", "counting", ("Simulated input", "Seconds", "CPU seconds", "GiB"), rows)
