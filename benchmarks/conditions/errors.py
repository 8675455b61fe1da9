"""How many links are called specific where nothing differs, and where something does."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import epip
from benchmarks import data
from benchmarks.conditions import experiments, simulated
from benchmarks.pages import publish
from epip.io.formats.peaks import whole_peaks

_SEEDS = range(5)


def share(links):
    return f"{(links['status'] == 'specific').mean():.2%}"


def controls(folder):
    cases = list(experiments.controls())
    peaks = whole_peaks(data.peaks(data.BLOOD["Mega"])).filter(
        pl.col("chrom").is_in(["chr19", "chr20"])
    )
    cases += [
        (
            f"{count} copies of one ATAC file, with simulated noise",
            False,
            simulated.noisy_copies(peaks, count, folder),
        )
        for count in (2, 6, 24)
    ]
    rows = []
    for name, differs, sheet in cases:
        links = epip.compare(samples=sheet)
        fresh = links.filter(pl.col("chrom").is_in(experiments.NEVER_USED_TO_CHOOSE))
        rows.append(
            (name, "yes" if differs else "no", f"{len(links):,}", share(links), share(fresh))
        )
    header = ("Comparison", "Truly differ", "Called links", "Specific", "On even chromosomes")
    publish(experiments.PAGE, "controls", header, rows)


def error_rates(folder):
    """On real peaks' places and strengths, for a realistic number of rows."""
    peaks = whole_peaks(data.peaks(data.BLOOD["Ery"]))
    peaks = peaks.filter(pl.col("chrom").is_in(["chr1", "chr2", "chr3", "chr4"]))
    peaks = peaks.with_columns(signal=pl.col("signal") * 20 / pl.median("signal"))
    rows = []
    for as_peaks in (False, True):
        for replicates in (2, 3, 12):
            found = []
            for seed in _SEEDS:
                table = simulated.counts(peaks, replicates, seed)
                sheet, output = simulated.sheet(table, folder, as_peaks), folder / "links.parquet"
                links = epip.compare(samples=sheet, output=output, max_distance=100_000)
                genes = pl.read_parquet(folder / "links.genes.parquet").filter(
                    pl.col("fdr") <= 0.05
                )
                found.append(
                    (*simulated.outcome(links, table), (genes["chrom"] != "chr1").mean() or 0)
                )
            kind = "Peak files" if as_peaks else "Counts"
            rows.append((kind, replicates, *(f"{mean:.1%}" for mean in np.mean(found, axis=0))))
    header = (
        "Simulated",
        "Replicates",
        "Specific links that are false",
        "Changed links found",
        "Significant genes that are false",
    )
    publish(experiments.PAGE, "simulated", header, rows)


def main():
    with TemporaryDirectory() as folder:
        controls(Path(folder))
        error_rates(Path(folder))
