"""The example in each public function's docstring."""

import doctest
import inspect
import shutil

import polars as pl
import pytest

import epip
from tests.test_downloads import server  # noqa: F401 - a fixture

FUNCTIONS = [name for name in epip.__all__ if inspect.isfunction(getattr(epip, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_runs_as_written(name, sim, tmp_path, monkeypatch, request):
    monkeypatch.chdir(shutil.copytree(sim, tmp_path / "demo"))
    if name == "fetch":
        request.getfixturevalue("server")
    text, names = inspect.getdoc(getattr(epip, name)), {"epip": epip, "pl": pl}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > outcome.failed == 0
