"""The README's set-up commands in a fresh copy, and the installed package away from it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from benchmarks.speed.install import installed_megabytes
from tests.helpers import ROOT, rows_of

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI"), reason="downloads packages; set CI=true to run it"
)
PLATFORMS = (
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
    *("aarch64-apple-darwin", "x86_64-pc-windows-msvc"),
)
# Python's own hook sees every socket, whichever library opens it.
OFFLINE = (
    "import os, sys; from epip.__main__ import main;"
    "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo')"
    " and os._exit(99)); main()"
)


@pytest.mark.parametrize(
    ("extras", "system"),
    [((), {}), (("--extra", "all"), {"MACOSX_DEPLOYMENT_TARGET": "14.0"})],
    ids=["base", "all"],
)
def test_every_platform_has_wheels(extras, system):
    def resolve(target):
        command = "-m uv pip compile -q pyproject.toml -c constraints.txt --only-binary :all:"
        options = (*extras, "--python-platform", target[0], "--python-version", target[1])
        return subprocess.run(
            [sys.executable, *command.split(), *options],
            cwd=ROOT,
            capture_output=True,
            text=True,
            env={**os.environ, **system},
        )

    targets = list(product(PLATFORMS, ("3.11", "3.12", "3.13", "3.14")))
    with ThreadPoolExecutor(8) as pool:
        for target, done in zip(targets, pool.map(resolve, targets), strict=True):
            assert "numba==" in done.stdout, (target, done.stderr)
            assert ("pysam==" in done.stdout) == bool(extras and "windows" not in target[0])


def test_a_fresh_install_is_small_and_predicts_offline_without_extras(tmp_path):
    clean = {
        name: value
        for name, value in os.environ.items()
        if name not in ("EPIP_DATA", "PYTHONPATH", "MAKEFLAGS")
    }
    copy, environment = tmp_path / "copy", tmp_path / "copy/.venv"

    def call(command, folder):
        path = f"{environment}/bin{os.pathsep}{clean['PATH']}"
        words = command.split() if isinstance(command, str) else command
        return subprocess.run(
            words, cwd=folder, capture_output=True, text=True, env={**clean, "PATH": path}
        )

    left_out = shutil.ignore_patterns(".*", "__pycache__", "epip-demo", "build")
    shutil.copytree(ROOT, copy, ignore=left_out)
    demo = call("make demo", copy)
    assert "epip-demo/report.html" in demo.stdout, demo.stderr
    call("pip install .", copy).check_returncode()
    shutil.rmtree(copy / "src")
    assert installed_megabytes(environment)[0] < 600
    (model,) = environment.glob("lib/*/site-packages/epip/shipped.epip")
    assert model.stat().st_size < 15e6
    inputs, folder = "-g genes.bed --samples samples.tsv", copy / "epip-demo"
    links = call(f"epip predict {inputs} --ctcf-motifs ctcf_motifs.bed", folder)
    assert links.stdout == (folder / "links.tsv").read_text()
    refused = call(f"epip train {inputs} -o model.epip", folder)
    assert refused.returncode == 1
    assert "pip install '.[train]'" in refused.stderr
    if data := os.environ.get("EPIP_DATA"):
        track = f"ATAC={data}/blood/Ery_ATAC.hg19.narrowPeak.gz"
        command = ["python", "-c", OFFLINE, "predict", "--track", track, "-o", "links.tsv"]
        call(command, tmp_path).check_returncode()
        assert "HBB" in (row[4] for row in rows_of(tmp_path / "links.tsv"))
