"""`epip demo`."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from epip.errors import input_error
from epip.formats.atomic import replacing
from epip.samples.simulation import simulate
from epip.workflows.compare import compare
from epip.workflows.predict import predict
from epip.workflows.report import report

_MARKER = "SIMULATED.txt"


def demo(output: "str | os.PathLike[str]" = "epip-demo") -> pl.DataFrame:
    """Simulate a small genome in two conditions, then predict, compare and report on it.

    Returns `what file` for the things that it made in the folder `output`.
    """
    folder = Path(output)
    if (
        folder.exists()
        and not (folder / _MARKER).exists()
        and (not folder.is_dir() or any(folder.iterdir()))
    ):
        raise input_error(
            folder,
            "this holds other files, which the demo could replace",
            "Name a new folder with -o",
        )
    texts = {
        _MARKER: "Everything in this folder comes from epip demo, and is simulated.\n",
        **simulate(),
    }
    for name, text in texts.items():
        with replacing(folder / name) as stream:
            stream.write(text.encode())
    inputs: dict[str, Any] = {
        "genes": folder / "genes.bed",
        "samples": folder / "samples.tsv",
        "ctcf_motifs": folder / "ctcf_motifs.bed",
    }
    made = {
        "links": folder / "links.tsv",
        "comparison": folder / "comparison.tsv",
        "report": folder / "report.html",
    }
    predict(output=made["links"], **inputs)
    compare(output=made["comparison"], **inputs)
    report(output=made["report"], title="epip demo (simulated data)", **inputs)
    return pl.DataFrame({"what": list(made), "file": list(map(str, made.values()))})
