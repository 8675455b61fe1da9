"""The README's and the tutorial's commands run as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from epip.genome.built_in import built_in_genes
from tests.helpers import ROOT, code_blocks, rows_of


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def readme_commands():
    return [
        line.partition("#")[0].strip()
        for block in code_blocks("README.md", "sh")
        for line in block.splitlines()
    ]


def test_the_tutorial(run, monkeypatch, tmp_path):
    """epip's lines run in this process, which spares a dozen start-ups."""
    monkeypatch.chdir(tmp_path)
    printed = ""
    for line in "".join(code_blocks("docs/tutorial.md", "sh")[1:]).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        if program == "epip":
            done = run(*arguments)
            assert done.status == 0, done.err
            printed += done.out
        elif program == "cd":
            monkeypatch.chdir(*arguments)
        else:
            shell(line, Path.cwd())
    (script,) = code_blocks("docs/tutorial.md", "python")
    exec(script, {})
    assert "SIM12" in printed
    assert [row[4] for row in rows_of(tmp_path / "tutorial/hits.tsv") if row[0] == "rs2"] == [
        "in no enhancer"
    ] * 2


@pytest.mark.usefixtures("data")
def test_the_tutorials_real_sample(run, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for line in code_blocks("docs/tutorial.md", "sh")[0].splitlines():
        assert (done := run(*shlex.split(line)[1:])).status == 0, done.err
    assert "GATA1" in done.out
    assert ["distal", "GATA1"] in (row[3:5] for row in rows_of(tmp_path / "K562.tsv"))


def test_from_peaks_to_a_plot(write, tmp_path):
    """Simulated peaks on hg38's chrX, at its genes' starts and between them."""
    starts = built_in_genes("hg38").filter(chrom="chrX")["tss"].to_numpy()
    random = np.random.default_rng(0)
    at = np.sort(np.concatenate([starts, starts + random.integers(2_000, 40_000, len(starts))]))
    rows = [("chrX", p - 200, p + 200, ".", 0, ".", random.gamma(2), -1, -1, 200) for p in at]
    write("peaks.narrowPeak", rows)
    shell("\n".join(command for command in readme_commands() if "ATAC=" in command), tmp_path)
    assert len(rows_of(tmp_path / "links.tsv")) > 100
    assert (tmp_path / "GATA1.png").stat().st_size > 10_000


@pytest.mark.usefixtures("data")
def test_the_real_example(tmp_path):
    shell("\n".join(command for command in readme_commands() if "K562" in command), tmp_path)
    assert (tmp_path / "HBG1.png").stat().st_size > 10_000


def test_no_other_command_is_in_the_readme():
    """`test_install` runs the first two, and the third runs this."""
    others = [
        command for command in readme_commands() if "ATAC=" not in command and "K562" not in command
    ]
    assert others == ["pip install .", "make demo", "make test"]


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ], (page, anchor)
