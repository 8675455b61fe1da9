"""Each extra, installed alone, runs a command that needs it: read-only and without a home."""

import os
import subprocess
import sys
import tomllib

import anndata
import cooler
import numpy as np
import pandas as pd
import pytest

from benchmarks.conditions import simulated
from tests.helpers import ROOT, peak_frame

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI"), reason="downloads packages; set CI=true to run it"
)
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
CLUSTER = (
    "import sys, distributed; from epip.cli import run;"
    "cluster = distributed.LocalCluster(n_workers=1, processes=False, host='127.0.0.1',"
    "protocol='tcp://', dashboard_address=None);"
    "sys.exit(run([*sys.argv[1:], '--scheduler', cluster.scheduler_address]))"
)


def command(extra, sim, folder):
    """The arguments of Python, and a word of the result."""
    peaks = sim / "resting.ATAC.narrowPeak"
    sample = ["-g", sim / "genes.bed", "--track", f"ATAC={peaks}", "-d", "100kb"]
    if extra == "replicates":
        simulated.sheet(simulated.counts(peak_frame(peaks), 2, 0), folder).write_csv(folder / "s")
        return ["-m", "epip", "compare", *sample[:2], "--samples", "s", "--threads", 1], "specific"
    if extra == "cells":
        obs = pd.DataFrame({"type": pd.Categorical(["T", "B"])}, index=["a", "b"])
        var = pd.DataFrame(index=["chr1:10-90"])
        anndata.AnnData(np.array([[3.0], [5.0]]), obs=obs, var=var).write_h5ad(folder / "c.h5ad")
        return ["-m", "epip", "count", "c.h5ad", "--groups", "type"], "10\t90\t5\t3"
    if extra == "reads":
        (folder / "r.sam").write_text("@SQ\tSN:1\tLN:900\nr\t0\t1\t20\t60\t9M\t*\t0\t0\t*\t*\n")
        (folder / "p.bed").write_text("1\t10\t90\n")
        return ["-m", "epip", "count", "r.sam", "--peaks", "p.bed"], "10\t90\t1"
    if extra == "hic":
        bins = cooler.binnify(pd.Series({"chr1": 13_000_000}), 10_000)
        first = np.repeat(np.arange(len(bins) - 20), 20)
        second = first + np.tile(np.arange(20), len(bins) - 20)
        pixels = pd.DataFrame({"bin1_id": first, "bin2_id": second, "count": 40 - second + first})
        cooler.create_cooler(str(folder / "m.cool"), bins, pixels)
        return ["-m", "epip", "predict", *sample, "--track", "contacts=m.cool"], "distal"
    if extra == "train":
        loops = f"loops={sim}/resting.loops.bedpe"
        return ["-m", "epip", "evaluate", *sample[:-2], "--track", loops, "--folds", 2], "boosted"
    assert extra == "cluster"
    return ["-c", CLUSTER, "predict", *sample], "distal"


@pytest.mark.parametrize("extra", sorted(EXTRAS.keys() - {"all", "test"}))
def test_an_extra_alone_runs_its_command(extra, sim, tmp_path):
    python = tmp_path / "environment/bin/python"
    uv = [sys.executable, "-m", "uv", "-q"]
    subprocess.run([*uv, "venv", "--python", sys.executable, python.parents[1]], check=True)
    install = ["pip", "install", "--python", python, "-c", "constraints.txt", f".[{extra}]"]
    subprocess.run([*uv, *install, "--reinstall-package", "epip"], cwd=ROOT, check=True)
    # Root may write anywhere, but no one can make a folder where a file has its name.
    for package in ("epip", "edgepython"):
        for file in python.parents[1].glob(f"lib/*/site-packages/{package}/**/__init__.py"):
            file.with_name("__pycache__").touch()
    arguments, expected = command(extra, sim, tmp_path)
    done = subprocess.run(
        [python, *map(str, arguments)],
        cwd=tmp_path,
        env={"HOME": os.devnull, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert expected in done.stdout
