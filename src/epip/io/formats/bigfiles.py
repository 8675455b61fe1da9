"""bigWig and bigBed, through pybigtools."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import input_error
from epip.intervals.chromosomes import canonical
from epip.intervals.overlaps import by_chromosome
from epip.io.source import Source
from epip.io.tables.layout import is_number

_BIGWIG = bytes.fromhex("26fc8f88")
_BIGBED = bytes.fromhex("ebf28987")


def is_bigwig(source: Source) -> bool:
    return not source.is_folder and source.head(4) in (_BIGWIG, _BIGWIG[::-1])


def is_big(source: Source) -> bool:
    return is_bigwig(source) or (
        not source.is_folder and source.head(4) in (_BIGBED, _BIGBED[::-1])
    )


def with_bigbed_as_text(source: Source) -> Source:
    """Any other file stays as it is."""
    if not is_big(source):
        return source
    if is_bigwig(source):
        raise input_error(source, "a bigWig holds signal, not regions", "Give a BED or peak file")
    with _opened(source, "bigBed file") as file:
        records = [(chrom, *record) for chrom in file.chroms() for record in file.records(chrom)]
    width = min(map(len, records), default=0)
    rows = ("\t".join(map(str, _with_whole_name(record, width))) for record in records)
    return replace(source, path=None, content="\n".join(rows).encode())


def _with_whole_name(record: tuple[Any, ...], width: int) -> tuple[Any, ...]:
    """pybigtools splits at spaces too, so a name runs up to the score and strand, if any."""
    strands = (at for at in range(5, len(record)) if record[at] in ("+", "-", "."))
    scored = (at - 1 for at in strands if is_number(record[at - 1]))
    stop = next(scored, 4 + len(record) - width)
    return record if stop <= 4 else (*record[:3], " ".join(record[3:stop]), *record[stop:])


def mean_signal(source: Source, regions: pl.DataFrame) -> Floats:
    """The bigWig's mean over each region, counting uncovered bases as 0."""
    means = np.zeros(len(regions))
    with _opened(source, "bigWig file") as file:
        contigs = {canonical(name): (name, size) for name, size in file.chroms().items()}
        for chrom, rows in by_chromosome(regions.with_row_index("row")).items():
            name, size = contigs.get(chrom, ("", 0))
            inside = rows.filter(pl.col("start") < size)
            for row, start, end in inside.select("row", "start", "end").iter_rows():
                means[row] = np.nansum(file.values(name, start, min(end, size), fillna=None)) / (
                    end - start
                )
    return means


def bigwig_sizes(source: Source) -> dict[str, int]:
    with _opened(source, "bigWig file") as file:
        return {canonical(name): size for name, size in file.chroms().items()}


@contextmanager
def _opened(source: Source, kind: str) -> Iterator[Any]:
    try:
        import pybigtools
    except ImportError as error:
        problem = f"a {kind} needs pybigtools, which has no wheel for this Python"
        raise input_error(source, problem, "Use Python 3.11 to 3.13, or give text") from error
    # A Rust panic is not an Exception.
    with source.open() as stream, source.blamed_for(BaseException, kind=kind):
        yield pybigtools.open(stream)
