"""How time and memory grow with samples, contigs and variants, all simulated."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.pages import publish
from benchmarks.timing import measured
from epip.genome.assemblies import named_assembly
from epip.io.formats.peaks import whole_peaks

_PEAKS_IN_THE_TABLE = ["chr1", "chr2", "chr3", "chr4"]
_CONTIG_BP, _GENES_A_CONTIG, _PEAKS_A_CONTIG = 200_000, 4, 20


def samples(folder: Path, count: int) -> list:
    """A sheet over one table of counts, in two conditions."""
    random = np.random.default_rng(0)
    peaks = whole_peaks(data.peaks(data.BLOOD["Ery"]))
    peaks = peaks.filter(pl.col("chrom").is_in(_PEAKS_IN_THE_TABLE))
    mean = (peaks["signal"] * 80 / peaks["signal"].median()).to_numpy()
    columns = {f"s{n}": random.negative_binomial(20, 20 / (20 + mean)) for n in range(count)}
    peaks.drop("signal").with_columns(**columns).write_csv(folder / "counts.csv")
    rows = [(name, "AB"[n % 2], "ATAC", "counts.csv") for n, name in enumerate(columns)]
    sheet = pl.DataFrame(rows, ["sample", "condition", "assay", "path"], orient="row")
    sheet.write_csv(folder / "sheet.csv")
    return ["compare", "--samples", folder / "sheet.csv"]


def contigs(folder: Path, count: int) -> list:
    """A draft assembly, with a peak at each gene's start."""
    random = np.random.default_rng(0)

    def regions(each: int, width: int) -> pl.DataFrame:
        start = random.integers(0, _CONTIG_BP - 2 * width, count * each)
        chrom = pl.format("scaffold{}", pl.int_range(count * each) // each)
        end = start + random.integers(width, 2 * width, len(start))
        return pl.select(chrom=chrom, start=start, end=end)

    genes = regions(_GENES_A_CONTIG, 5_000).with_columns(
        gene=pl.format("g{}", pl.int_range(pl.len())), strand=pl.lit("+")
    )
    starts = genes.select("chrom", (pl.col("start") - 200).clip(0), end=pl.col("start") + 200)
    peaks = pl.concat([starts, regions(_PEAKS_A_CONTIG - _GENES_A_CONTIG, 300)])
    genes.write_csv(folder / "genes.csv")
    peaks.with_columns(signal=random.lognormal(2, 1, len(peaks))).write_csv(folder / "peaks.csv")
    return ["predict", "-g", folder / "genes.csv", "--track", f"ATAC={folder}/peaks.csv"]


def variants(folder: Path, count: int) -> list:
    """A table with names and alleles, against the erythroblasts' peaks."""
    random, sizes = np.random.default_rng(0), named_assembly("hg19").sizes
    lengths = np.array([sizes[f"chr{number}"] for number in range(1, 23)])
    edges = np.append(0, np.cumsum(lengths))
    at = np.sort(random.integers(0, edges[-1], count))
    chrom = np.searchsorted(edges, at, "right")
    pl.select(
        CHR=chrom,
        BP=at - edges[chrom - 1] + 1,
        SNP=pl.format("rs{}", pl.int_range(count)),
        A1=pl.lit("A"),
        A2=pl.lit("G"),
        BETA=random.normal(0, 0.1, count).round(4),
    ).write_csv(folder / "variants.tsv", separator="\t")
    track = f"ATAC={data.folder() / data.BLOOD['Ery']}"
    return ["variants", folder / "variants.tsv", "--track", track]


def main() -> None:
    rows = []
    for what, write, largest in (
        ("`compare`: samples in one table of 22,000 peaks", samples, 400),
        ("`predict`: contigs", contigs, 5_000),
        ("`variants`: variants, with all three tables", variants, 10_000_000),
    ):
        costs = []
        for count in (largest // 4, largest):
            with TemporaryDirectory() as name:
                arguments = [*write(Path(name), count), "-o", Path(name, "result.tsv")]
                costs.append(cost := measured([sys.executable, "-m", "epip", *arguments]))
            growth = f"{cost.cpu / costs[0].cpu:.1f}" if count == largest else ""
            figures = (f"{cost.seconds:.0f}", f"{cost.cpu:.0f}", growth, f"{cost.gib:.2f}")
            rows.append((what, f"{count:,}", *figures))
    header = (
        "Simulated input",
        "Count",
        "Seconds",
        "CPU seconds",
        "Times the CPU of a quarter",
        "GiB",
    )
    publish("speed.md", "growth", header, rows)
