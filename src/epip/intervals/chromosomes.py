"""One spelling and one order for chromosome names."""

import json
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import polars as pl

_SHORT_NAME = re.compile(r"(?:chr)?(\d{1,3}[abLR]?|[XYZWM]|MT|[IVX]{1,5})", re.IGNORECASE)
# pandas makes floats of a column of numbers that has a gap.
_AS_FLOAT = re.compile(r"^(\d{1,2})\.0$")
_ACCESSION = re.compile(r"([A-Z]{2}_?\d{6,9})\.\d+")
_HUMAN_REFSEQ = {f"NC_{n:06}": f"chr{n}" for n in range(1, 23)} | {
    "NC_000023": "chrX",
    "NC_000024": "chrY",
    "NC_012920": "chrM",
}


def canonical(name: str) -> str:
    """UCSC's spelling (`1`, `Chr1` and `NC_000001.11` are `chr1`); other contigs keep theirs."""
    if short := _SHORT_NAME.fullmatch(_AS_FLOAT.sub(r"\1", name)):
        stem = short[1].upper().replace("A", "a").replace("B", "b")
        return "chrM" if stem == "MT" else "chr" + (stem.lstrip("0") or "0")
    if accession := _ACCESSION.fullmatch(name.upper()):
        return _HUMAN_REFSEQ.get(accession[1]) or _accessions().get(name.upper(), name)
    return name


def canonical_names(names: pl.Series) -> pl.Series:
    changes = {old: new for old in names.unique() if (new := canonical(old)) != old}
    return names.replace(changes) if changes else names


def in_order(names: Iterable[str]) -> list[str]:
    """chr1, chr2, ... chr10, chrX, then the other contigs."""

    def key(name: str) -> tuple[bool, str, str]:
        padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
        return not _SHORT_NAME.fullmatch(name), padded, name

    return sorted(names, key=key)


@cache
def _accessions() -> dict[str, str]:
    """`make references` derives the file."""
    names: dict[str, str] = json.loads(files(__package__).joinpath("accessions.json").read_text())
    return names
