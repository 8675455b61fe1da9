"""`epip fetch`."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from epip.genome.assemblies import standard_name
from epip.io.output.atomic import replacing
from epip.io.source import PathLike, as_path
from epip.progress import tracked
from epip.samples import catalogue


def fetch(names: str | Sequence[str] = (), *, output: PathLike | None = None) -> pl.DataFrame:
    """Download public data ahead of time; returns `file status source`.

    `names` are built-in samples, `hg19`, `hg38`, or `benchmarks` for everything. By default it
    gets all samples and genes, into the cache or `EPIP_DATA`; `output` names another folder.

    Example:
        >>> epip.fetch("hg38", output="public")["status"].to_list()
        ['downloaded']
    """
    folder = catalogue.data_folder() if output is None else as_path(output)
    names = (
        [names]
        if isinstance(names, str)
        else names or [*catalogue.sample_files(), *catalogue.GENES]
    )
    downloads, converted = catalogue.downloads(), catalogue.without_download()
    paths = list(dict.fromkeys(path for name in names for path in _paths(name)))
    rows = []
    for path in tracked(paths, "files", len(paths)):
        status = "present"
        if not (folder / path).exists():
            status = "downloaded" if path in downloads else "no direct download"
            if path in downloads:
                catalogue.download(downloads[path], folder / path)
        rows.append(
            (
                str(folder / path),
                status,
                downloads[path].url if path in downloads else converted[path],
            )
        )
    if not (folder / "samples.tsv").exists() and "benchmarks" in map(str.lower, names):
        _write_sheet(folder)
    return pl.DataFrame(rows, ["file", "status", "source"], orient="row")


def _paths(name: str) -> list[str]:
    if name.lower() == "benchmarks":
        return [*catalogue.downloads(), *catalogue.without_download()]
    if standard_name(name) in catalogue.GENES:
        return [catalogue.GENES[standard_name(name)]]
    sample = catalogue.sample_name(name, also=["benchmarks", *catalogue.GENES])
    return [*catalogue.sample_paths(sample).values(), catalogue.FANTOM]


def _write_sheet(folder: Path) -> None:
    rows = [
        (sample, role, path)
        for sample, files in catalogue.sample_files().items()
        for role, path in files.items()
        if (folder / path).exists()
    ]
    with replacing(folder / "samples.tsv") as stream:
        pl.DataFrame(rows, ["sample", "assay", "path"], orient="row").write_csv(
            stream, separator="\t"
        )
