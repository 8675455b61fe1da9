"""What the library offers beyond the command line: types, datasets, figures and its own words."""

import ast
import dataclasses
import hashlib
import json
import re
import shutil
import sys
import tomllib
import typing
from importlib.metadata import packages_distributions

import pytest
from matplotlib.figure import Figure
from mypy import api as mypy
from polars.testing import assert_frame_equal

import epip
from epip.cli.spelling import OPTIONS
from epip.dataset.inputs import InputKeywords
from tests.helpers import ROOT, source

SCRIPT = """import epip
liver = epip.Dataset(genes="g.gtf", tracks={"ATAC": ["a.bed", "b.bed"]})
epip.predict(dataset=liver, max_distance=5).filter(gene="A")
epip.plot("ALB", dataset=liver).savefig("a.png")
epip.plot("ALB", dataset=liver, output="a.png").filter(gene="A")
epip.predict(genez="g.gtf")
epip.compare(threads="two")
epip.evaluate(split="nonsense")
epip.train(genes=3)
"""
SOURCES = sorted((ROOT / "src/epip").rglob("*.py"))


def test_a_type_checker_rejects_wrong_arguments_and_no_others(write):
    config = [
        "--config-file",
        str(ROOT / "pyproject.toml"),
        "--cache-dir",
        str(ROOT / ".mypy_cache"),
    ]
    said, _, _ = mypy.run([*config, str(write("script.py", SCRIPT))])
    assert re.findall(r"script\.py:(\d+): error", said) == ["6", "7", "8", "9"], said


def test_the_typed_keywords_are_the_fields_of_inputs():
    assert typing.get_type_hints(InputKeywords) == typing.get_type_hints(epip.Inputs)
    assert len(dataclasses.fields(epip.Inputs)) > 15
    with pytest.raises(TypeError, match=r"'genez'\. Did you mean genes"):
        epip.predict(genez="genes.gtf")


def test_a_dataset_is_read_once_and_gives_what_its_files_do(sim, both, tmp_path):
    folder = shutil.copytree(sim, tmp_path / "copy")
    dataset = epip.Dataset(**{name: folder / path.name for name, path in both.items()})
    shutil.rmtree(folder)
    enhancers = sim / "enhancers.bed"
    for function, choices in [
        (epip.predict, {"max_distance": 90_000}),
        (epip.predict, {"cells": "stimulated", "enhancers": enhancers}),
        (epip.compare, {"max_distance": 50_000}),
        (epip.label, {"cells": "resting", "enhancers": enhancers}),
    ]:
        assert_frame_equal(function(dataset=dataset, **choices), function(**both, **choices))
    records = []
    for _ in range(2):
        epip.predict(dataset=dataset, max_distance=9_000, output=tmp_path / "links.tsv")
        records.append(json.loads((tmp_path / "links.tsv.provenance.json").read_text()))
    assert records[0] == records[1]
    assert (
        records[0]["inputs"][0]["sha256"] == hashlib.sha256(both["genes"].read_bytes()).hexdigest()
    )
    with pytest.raises(epip.EpipError, match="`genes` is part of the `dataset`"):
        epip.predict(dataset=dataset, genes=both["genes"])


def test_plot_without_an_output_returns_its_figure(atac):
    figure = epip.plot("SIM12", **atac)
    assert isinstance(figure, Figure)
    assert "Links to SIM12" in [text.get_text() for text in figure.texts]


def test_a_message_names_an_argument_as_its_caller_does(run, atac, atac_options):
    with pytest.raises(epip.EpipError, match="`min_distance` <= `max_distance`"):
        epip.predict(max_distance=5, min_distance=9, **atac)
    assert "--min-distance <= -d" in run("predict", *atac_options, "-d", 5, "--min-distance", 9).err
    assert "--track ATAC=peaks.narrowPeak, --samples, -f or -c" in run("predict").err


def test_no_message_of_the_library_names_an_option_and_every_option_exists(run):
    for path in SOURCES:
        if path.parent.name != "cli":
            assert not re.findall(r"[ (\"]--[a-z]+|\s-[cdefgs][ .,\"]", path.read_text()), path
    commands = ("predict", "evaluate", "explain", "compare", "count", "variants")
    helps = "".join(run(command, "--help").out for command in commands)
    assert [option for option in OPTIONS.values() if option not in helps.split()] == []


def test_a_tilde_is_home_everywhere(sim, tmp_path, monkeypatch):
    shutil.copytree(sim, home := tmp_path / "home")
    (work := tmp_path / "work").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(work)
    sheet = source([("sample", "assay", "path"), ("a", "loops", "~/resting.loops.bedpe")])
    inputs = {"genes": "~/genes.bed", "enhancers": "~/enhancers.bed", "max_distance": 200_000}
    model = epip.train(method="paper", samples=sheet, output="~/a.epip", **inputs)
    epip.save_model(model, "~/b.epip")
    epip.predict(model="~/b.epip", samples="~/samples.tsv", output="~/links/", **inputs)
    epip.evaluate(model="~/a.epip", samples=sheet, curves="~/c.svg", output="~/e.tsv", **inputs)
    for name in ("a.epip", "links/resting.tsv", "c.svg", "e.tsv"):
        assert (home / name).is_file()
    with pytest.raises(epip.EpipError, match="holds other files"):
        epip.demo("~")
    monkeypatch.setenv("EPIP_DATA", "~/data")
    with pytest.raises(epip.EpipError, match=f"{home}/data/.* is missing"):
        epip.predict(cells="MCF7")
    assert list(work.iterdir()) == []


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    wanted = [
        *project["dependencies"],
        *(n for name in extras.keys() - {"test"} for n in extras[name]),
    ]
    declared = {re.match(r"[\w-]+", line)[0] for line in wanted}
    imported = set()
    for path in SOURCES:
        imported |= set(re.findall(r'import_extra\("(\w+)', text := path.read_text()))
        for node in ast.walk(ast.parse(text)):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    owners = packages_distributions()
    for module in imported - {"epip", *sys.stdlib_module_names}:
        names = {name.lower().replace("_", "-") for name in owners.get(module, [module])}
        assert names & declared, module
