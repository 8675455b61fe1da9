"""Genome sequence from FASTA (plain or gzipped, no index needed) or 2bit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from epip.errors import input_error
from epip.intervals.chromosomes import canonical
from epip.io.source import Source
from epip.io.tables.text import byte_blocks, line_blocks

_TWO_BIT = bytes.fromhex("4327411a")
# Some files have each chromosome on one line.
_LONGEST_CHROMOSOME = 1 << 30


@dataclass(frozen=True)
class Sequence:
    chrom: str
    length: int
    fetch: Callable[[int, int], bytes]
    """The bases from start to end."""


def read_sequences(source: Source) -> Iterator[Sequence]:
    """One chromosome at a time."""
    return _from_2bit(source) if source.head(4) == _TWO_BIT else _from_fasta(source)


def _from_2bit(source: Source) -> Iterator[Sequence]:
    from Bio.SeqIO.TwoBitIO import TwoBitIterator

    blamed = partial(source.blamed_for, Exception, kind="2bit file")

    def fetch(bases: Any, start: int, end: int) -> bytes:
        with blamed():
            return bytes(bases[start:end])

    with source.open() as stream:
        with blamed():
            records = list(TwoBitIterator(stream))
        for record in records:
            yield Sequence(canonical(record.id), len(record), partial(fetch, record.seq))


def _from_fasta(source: Source) -> Iterator[Sequence]:
    # Streamed rather than indexed: an index needs a writable folder and rules out plain gzip.
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    if not next(byte_blocks(source, size=1 << 10), b"").startswith(b">"):
        raise input_error(source, "no FASTA header line", "Give a FASTA or 2bit file")
    blocks = line_blocks(source, _LONGEST_CHROMOSOME)
    lines = chain.from_iterable(block["text"].to_list() for block in blocks)
    for title, bases in SimpleFastaParser(line + "\n" for line in lines):
        yield _sequence((title.split() or [""])[0], bases.encode())


def _sequence(name: str, bases: bytes) -> Sequence:
    return Sequence(canonical(name), len(bases), lambda start, end: bases[start:end])
