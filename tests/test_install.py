"""The README's set-up commands in a fresh copy, and the installed package away from it."""

import os
import shutil
import subprocess

import pytest

from tests.helpers import ROOT


@pytest.mark.skipif(not os.environ.get("CI"), reason="downloads packages; set CI=true to run it")
def test_a_fresh_install_predicts_without_extras_and_names_the_one_for_training(tmp_path):
    clean = {
        name: value
        for name, value in os.environ.items()
        if name not in ("EPIP_DATA", "PYTHONPATH", "MAKEFLAGS")
    }
    copy, environment = tmp_path / "copy", tmp_path / "copy/.venv"

    def call(command, folder):
        path = f"{environment}/bin{os.pathsep}{clean['PATH']}"
        return subprocess.run(
            command.split(), cwd=folder, capture_output=True, text=True, env={**clean, "PATH": path}
        )

    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "epip-demo"))
    demo = call("make demo", copy)
    assert "epip-demo/report.html" in demo.stdout, demo.stderr
    call("pip install .", copy).check_returncode()
    shutil.rmtree(copy / "src")
    (model,) = environment.glob("lib/*/site-packages/epip/shipped.epip")
    assert model.stat().st_size < 15e6
    inputs = "-g genes.bed --samples samples.tsv"
    links = call(f"epip predict {inputs} --ctcf-motifs ctcf_motifs.bed", copy / "epip-demo")
    assert links.stdout == (copy / "epip-demo/links.tsv").read_text()
    refused = call(f"epip train {inputs} -o model.epip", copy / "epip-demo")
    assert refused.returncode == 1
    assert "'train' extra" in refused.stderr
