"""The built wheel, installed outside the checkout with no extras."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages; set CI=true to run it")
def test_the_wheel_predicts_without_extras_and_names_the_one_that_training_needs(sim, tmp_path):
    def call(*command):
        return subprocess.run(
            list(map(str, command)),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            env={**os.environ, "PYTHONPATH": ""},
        )

    call(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT).check_returncode()
    (wheel,) = tmp_path.glob("*.whl")
    assert zipfile.ZipFile(wheel).getinfo("epip/shipped.epip").file_size < 15e6
    call(sys.executable, "-m", "venv", "--without-pip", "env").check_returncode()
    install = [
        "install",
        "--no-compile",
        "--only-binary",
        ":all:",
        "-c",
        ROOT / "constraints.txt",
        wheel,
    ]
    call(sys.executable, "-m", "pip", "--python", "env/bin/python", *install).check_returncode()
    inputs = ["-g", sim / "genes.bed", "--samples", sim / "samples.tsv"]
    assert call("env/bin/epip", "predict", *inputs).stdout.count("\n") > 100
    assert call("env/bin/epip", "report", *inputs, "-o", "report.html").returncode == 0
    refused = call("env/bin/epip", "train", *inputs, "-o", "model.epip")
    assert refused.returncode == 1
    assert "'train' extra" in refused.stderr
