"""Genome sequence from FASTA (plain or gzipped, no index needed) or 2bit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from epip.errors import input_error
from epip.formats.source import Source
from epip.formats.text import byte_blocks
from epip.intervals.chromosomes import canonical

_TWO_BIT = bytes.fromhex("4327411a")
_MAX_CHROMOSOME_BYTES = 1 << 31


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
    record: bytearray | None = None
    for block in byte_blocks(source):
        continuation, *openings = block.split(b">")
        if record is None and not openings:
            break
        if record is not None:
            record += continuation
            if len(record) > _MAX_CHROMOSOME_BYTES:
                raise input_error(source, "a sequence is longer than 2 Gb", "Split it")
        for opening in openings:
            if record is not None:
                yield _sequence(record)
            record = bytearray(opening)
    if record is None:
        raise input_error(source, "no FASTA header line", "Give a FASTA or 2bit file")
    yield _sequence(record)


def _sequence(record: bytearray) -> Sequence:
    header, _, lines = record.partition(b"\n")
    bases = lines.translate(None, b"\r\n ")
    name = (header.decode("latin-1").split() or [""])[0]
    return Sequence(canonical(name), len(bases), lambda a, b: bases[a:b].decode("latin-1"))
