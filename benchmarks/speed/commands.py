"""Whole commands in fresh installs. Every ratio is measured side by side in this one run."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks import data
from benchmarks.conditions import experiments
from benchmarks.pages import publish
from benchmarks.speed.install import RELEASED, installed, installed_megabytes
from benchmarks.timing import Used, measured
from epip.io.formats.peaks import whole_peaks

PAGE = "speed.md"
_HEADER = ("Run", "Pairs", "Seconds", "CPU seconds", "Peak GiB")
_FEW_PEAKS = 100


@dataclass(frozen=True)
class Run:
    used: Used
    pairs: int = 0
    checksum: str = ""

    def cells(self):
        seconds, cpu, gib = self.used
        return f"{self.pairs:,}" if self.pairs else "", f"{seconds:.1f}", f"{cpu:.1f}", f"{gib:.2f}"


@dataclass(frozen=True)
class Program:
    environment: Path
    scratch: Path

    def run(self, *arguments, output="links.tsv") -> Used:
        return measured([self.environment / "bin/epip", *arguments, "-o", self.scratch / output])

    def predict(self, *arguments, output="links.tsv", times=1) -> Run:
        """Of several times, the middle one."""
        used = sorted(self.run("predict", *arguments, output=output) for _ in range(times))
        record = json.loads((self.scratch / f"{output}.provenance.json").read_text())
        pairs = sum(sample["pairs"] for sample in record["samples"].values())
        return Run(used[times // 2], pairs, record["result_sha256"])


def _table(name, runs):
    publish(PAGE, name, _HEADER, [(title, *run.cells()) for title, run in runs.items()])


def first_command(epip: Program):
    path = data.folder() / data.BLOOD["Ery"]
    few = data.peaks(data.BLOOD["Ery"]).head(_FEW_PEAKS).select("chrom", "start", "end", "signal")
    few.write_csv(epip.scratch / "few.tsv", separator="\t")
    compiling = epip.predict("--track", f"ATAC={path}")
    whole = epip.predict("--track", f"ATAC={path}", times=5)
    start = epip.predict("--track", f"ATAC={epip.scratch}/few.tsv", "--assembly", "hg19", times=5)
    runs = {
        "The whole genome": whole,
        "The whole genome, `--score regulation`": epip.predict(
            "--track", f"ATAC={path}", "--score", "regulation", times=3
        ),
        f"Start-up, which is {start.used.seconds / whole.used.seconds:.0%} of the first row": start,
        "The first run after an install, which compiles": compiling,
    }
    _table("first", runs)


def _tenfold_enhancers(path: Path) -> Path:
    peaks = data.sample("K562").tracks["DNase"].select("chrom", "start", "end")
    copies = (peaks.with_columns(pl.col("start", "end") + 17 * step) for step in range(10))
    pl.concat(copies).write_csv(path, separator="\t")
    return path


def _clusters(path: Path, count: int) -> Path:
    """Simulated counts on the erythroblasts' peaks, drawn from ten profiles of activity.

    With a profile for each, a larger table would leave each cluster far fewer of its peaks.
    """
    peaks, random = whole_peaks(data.peaks(data.BLOOD["Ery"])), np.random.default_rng(0)
    usual = 30 * peaks["signal"].to_numpy() / peaks["signal"].mean()
    profiles = usual * random.lognormal(0, 0.7, (10, len(peaks)))
    counts = {f"cluster{number}": random.poisson(profiles[number % 10]) for number in range(count)}
    peaks.select("chrom", "start", "end", **counts).write_csv(path, separator="\t")
    return path


def whole_genome(epip: Program, released: Program):
    inputs = ["-c", "K562", "-g", data.folder() / "genes/genes_hg19_gencode.bed.gz"]
    released.predict(*inputs, "-d", 1)  # Compiles.
    before = released.predict(*inputs)
    inputs += ["--gene-types", "all"]
    epip.predict(*inputs, "-d", 1)
    two, one = epip.predict(*inputs, times=3), epip.predict(*inputs, "--threads", 1)
    tenfold = epip.predict(*inputs, "-e", _tenfold_enhancers(epip.scratch / "tenfold.bed"))
    ten, hundred = (
        epip.predict("--samples", _clusters(epip.scratch / "counts.tsv", count))
        for count in (10, 100)
    )
    runs = {
        "K562, release 0.1.0": before,
        "K562": two,
        "K562 on one thread": one,
        "K562, `--all` to Parquet": epip.predict(*inputs, "--all", output="all.parquet"),
        "K562 with ten times the enhancers": tenfold,
        "A count table of 10 clusters": ten,
        "A count table of 100 clusters": hundred,
    }
    _table("genome", runs)
    if one.checksum != two.checksum:
        raise SystemExit("One thread and two wrote different files.")
    ratios = {
        "K562, to release 0.1.0": two.used.cpu / before.used.cpu,
        "Ten times the enhancers, to K562's own": tenfold.used.cpu / two.used.cpu,
        "100 clusters, to 10": hundred.used.cpu / ten.used.cpu,
    }
    publish(PAGE, "ratios", ("CPU time of", "Ratio"), [(k, f"{v:.2f}") for k, v in ratios.items()])


def other_commands(epip: Program):
    experiments.thp1().write_csv(sheet := epip.scratch / "sheet.tsv", separator="\t")
    epip.run("compare", "--samples", sheet, "-d", 1)  # Compiles.
    folder = data.folder()
    inputs = [
        *("--samples", folder / "samples.tsv", "--panel", folder / "dnase-panel"),
        *("-g", folder / "genes/genes_hg19_gencode.bed.gz", "--gene-types", "all"),
        *("-e", folder / "enhancers/fantom5_permissive.bed.gz"),
    ]
    runs = {
        "`compare`: THP-1 counts on 116,000 peaks, two against two": Run(
            epip.run("compare", "--samples", sheet)
        ),
        "`train --method paper`: seven lines' loops": Run(
            epip.run("train", "--method", "paper", "--labels", "loops", *inputs, output="own.epip")
        ),
        "`predict` with that model: HMEC": epip.predict(
            "--model", epip.scratch / "own.epip", "-c", "HMEC", *inputs
        ),
    }
    _table("others", runs)


def main():
    with TemporaryDirectory() as name:
        scratch = Path(name)
        base, released = installed(scratch / "base"), installed(scratch / "released", RELEASED)
        rows = [
            (title, *(f"{size:.0f}" for size in installed_megabytes(environment)))
            for title, environment in (("This release", base), ("Release 0.1.0", released))
        ]
        publish(PAGE, "install", ("Base install", "MB of files", "MB of bytecode"), rows)
        first_command(Program(base, scratch))
        whole_genome(Program(base, scratch), Program(released, scratch))
        other_commands(Program(Path(sys.prefix), scratch))
