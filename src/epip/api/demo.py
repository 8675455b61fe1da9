"""`epip demo`."""

import polars as pl

from epip.api.compare import compare
from epip.api.predict import predict
from epip.api.report import report
from epip.dataset.dataset import Dataset
from epip.errors import input_error
from epip.io.output.atomic import replacing
from epip.io.source import PathLike, as_path
from epip.samples.simulation import simulate

_MARKER = "SIMULATED.txt"


def demo(output: PathLike = "epip-demo") -> pl.DataFrame:
    """Simulate a small genome in two conditions, then predict, compare and report on it.

    Returns `what file` for the things that it made in the folder `output`.

    Example:
        >>> epip.demo("tour")["what"].to_list()
        ['links', 'comparison', 'report']
    """
    folder = as_path(output)
    if (
        folder.exists()
        and not (folder / _MARKER).exists()
        and (not folder.is_dir() or any(folder.iterdir()))
    ):
        raise input_error(
            folder,
            "this holds other files, which the demo could replace",
            "Name a new folder as `output`",
        )
    texts = {
        _MARKER: "Everything in this folder comes from epip demo, and is simulated.\n",
        **simulate(),
    }
    for name, text in texts.items():
        with replacing(folder / name) as stream:
            stream.write(text.encode())
    dataset = Dataset(
        genes=folder / "genes.bed",
        samples=folder / "samples.tsv",
        ctcf_motifs=folder / "ctcf_motifs.bed",
    )
    made = {
        "links": folder / "links.tsv",
        "comparison": folder / "comparison.tsv",
        "report": folder / "report.html",
    }
    predict(output=made["links"], dataset=dataset)
    compare(output=made["comparison"], dataset=dataset)
    report(output=made["report"], title="epip demo (simulated data)", dataset=dataset)
    return pl.DataFrame({"what": list(made), "file": list(map(str, made.values()))})
