"""Genome sequence from FASTA (plain or gzipped, no index needed) or 2bit."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from epip.errors import input_error
from epip.intervals.chromosomes import canonical
from epip.io.source import Source
from epip.io.tables.text import byte_blocks

_TWO_BIT = bytes.fromhex("4327411a")


@dataclass(frozen=True)
class Sequence:
    chrom: str
    length: int
    fetch: Callable[[int, int], str]
    """The bases from start to end."""


def read_sequences(source: Source) -> Iterator[Sequence]:
    """One chromosome at a time."""
    return _from_2bit(source) if source.head(4) == _TWO_BIT else _from_fasta(source)


def _from_2bit(source: Source) -> Iterator[Sequence]:
    import py2bit

    with source.blamed_for(RuntimeError, kind="2bit file"):
        file = py2bit.open(source.seekable_path())

    def fetch(name: str, start: int, end: int) -> str:
        with source.blamed_for(RuntimeError, kind="2bit file"):
            return str(file.sequence(name, start, end))

    for name, length in file.chroms().items():
        yield Sequence(canonical(name), length, partial(fetch, name))


def _from_fasta(source: Source) -> Iterator[Sequence]:
    # Streamed rather than indexed: an index needs a writable folder and rules out plain gzip.
    import needletail

    if not next(byte_blocks(source, size=1 << 10), b"").startswith(b">"):
        raise input_error(source, "no FASTA header line", "Give a FASTA or 2bit file")
    with source.blamed_for(needletail.NeedletailError, ValueError, kind="FASTA file"):
        if source.path is None:
            records = needletail.parse_fastx_string(b"".join(byte_blocks(source)).decode())
        else:
            deque(byte_blocks(source), maxlen=0)  # The library knows nothing of our limits.
            records = needletail.parse_fastx_file(source.path)
        for record in records:
            yield _sequence((record.id.split() or [""])[0], record.seq)


def _sequence(name: str, bases: str) -> Sequence:
    return Sequence(canonical(name), len(bases), lambda start, end: bases[start:end])
