"""Public data that epip can fetch: built-in samples, genes, and the benchmarks' files."""

import gzip
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from epip.errors import EpipError, unknown
from epip.io.output.atomic import UnwritableError, replacing
from epip.io.source import Source, as_path
from epip.progress import log
from epip.samples.assays import ACTIVITY, ASSAYS
from epip.samples.sample import Sample

GENES = {"hg19": "genes/genes_hg19_gencode.bed.gz", "hg38": "genes/genes_hg38_refseq.bed.gz"}
FANTOM = "enhancers/fantom5_permissive.bed.gz"
_OTHER_NAMES = {"helas3": "HeLa"}
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    gzip: bool = False
    """The file is plain at its URL and kept gzipped."""


def downloads() -> dict[str, Download]:
    """By each file's path in the data folder."""
    return {
        path: Download(base + entry["at"], entry["sha256"], entry.get("gzip", False))
        for base, entries in _catalogue()["downloads"].items()
        for path, entry in entries.items()
    }


def without_download() -> dict[str, str]:
    """Files that were converted from another form, with where that form is."""
    return dict(_catalogue()["converted_from"])


def sample_files() -> dict[str, dict[str, str]]:
    """For each built-in sample, the path of each of its files by role."""
    return dict(_catalogue()["samples"])


def data_folder() -> Path:
    if given := os.environ.get("EPIP_DATA"):
        return as_path(given)
    import pooch

    return as_path(os.environ.get("EPIP_CACHE") or pooch.os_cache("epip"))


def obtain(path: str) -> Source:
    """A file of the data folder. With `EPIP_DATA` set, nothing is downloaded."""
    local = data_folder() / path
    if not local.exists():
        if os.environ.get("EPIP_DATA"):
            raise EpipError(
                f"{local} is missing. Run 'epip fetch -o {data_folder()}', or unset EPIP_DATA."
            )
        try:
            download(downloads()[path], local)
        except UnwritableError as error:
            log.warning("%s It is kept for this run only", error)
            download(downloads()[path], local := Path(_scratch().name, path))
    return Source.of(local)


@cache
def _scratch() -> "TemporaryDirectory[str]":
    """Removed when Python ends."""
    return TemporaryDirectory()


def download(entry: Download, local: Path) -> None:
    """The file takes its name only once it is whole and verified."""
    import pooch
    import requests

    log.info("downloading %s", local.name)
    pooch.get_logger().setLevel("ERROR")
    with replacing(local) as stream, TemporaryDirectory() as scratch:
        try:
            downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
            got = pooch.retrieve(
                entry.url, f"sha256:{entry.sha256}", "file", scratch, downloader=downloader
            )
        except requests.exceptions.ChunkedEncodingError as error:
            raise EpipError(
                f"The download of {entry.url} was cut off. Run the command again."
            ) from error
        except requests.HTTPError as error:
            raise EpipError(
                f"The server would not send {entry.url} ({str(error)[:3]}). Try later."
            ) from error
        except requests.RequestException as error:
            raise EpipError(
                f"Cannot reach {entry.url}. Check the network, or run 'epip fetch -o DIR' on a "
                "machine that has one and set EPIP_DATA to a copy of DIR."
            ) from error
        except ValueError as error:
            raise EpipError(
                f"{entry.url} does not have the expected checksum, so it was discarded. "
                "A proxy may have changed it; try again from another network."
            ) from error
        with Path(got).open("rb") as content:
            if entry.gzip:
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                    shutil.copyfileobj(content, packed)
            else:
                shutil.copyfileobj(content, stream)


def sample_name(spelling: str, also: Iterable[str] = ()) -> str:
    """`HELA`, `HeLa-S3` and `MCF-7` are `HeLa` and `MCF7`."""
    names = {name.lower(): name for name in sample_files()} | _OTHER_NAMES
    if (name := names.get("".join(filter(str.isalnum, spelling)).lower())) is None:
        raise unknown("sample", spelling, [*also, *sample_files()])
    return name


def sample_paths(name: str) -> dict[str, str]:
    """What a built-in sample is made of: its peaks, and its loops to train on."""
    return {role: path for role, path in sample_files()[name].items() if role in (*ASSAYS, "loops")}


def sample(spelling: str, also: Iterable[str] = ()) -> Sample:
    name = sample_name(spelling, also)
    files = [(role, obtain(path)) for role, path in sample_paths(name).items()]
    return replace(Sample.of(name, files), is_built_in=True)


def with_default_enhancers(sample: Sample) -> Sample:
    """A sample with no peaks to take enhancers from gets the paper's, FANTOM5."""
    if sample.files.keys() & {*ACTIVITY, "enhancers"}:
        return sample
    return replace(sample, files={**sample.files, "enhancers": (obtain(FANTOM),)})


@cache
def _catalogue() -> dict[str, Any]:
    catalogue: dict[str, Any] = json.loads(
        files(__package__).joinpath("catalogue.json").read_text()
    )
    return catalogue
