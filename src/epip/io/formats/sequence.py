"""Genome sequence from FASTA (plain or gzipped, no index needed) or 2bit."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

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
    bases: bytes


def read_sequences(source: Source) -> Iterator[Sequence]:
    """One chromosome at a time."""
    return _from_2bit(source) if source.head(4) == _TWO_BIT else _from_fasta(source)


def _from_2bit(source: Source) -> Iterator[Sequence]:
    from Bio.SeqIO.TwoBitIO import TwoBitIterator

    with source.open() as stream, source.blamed_for(Exception, kind="2bit file"):
        for record in TwoBitIterator(stream):
            if len(record) > 4 * source.size:
                raise ValueError(f"{record.id} is longer than the file")
            yield Sequence(canonical(record.id), bytes(record.seq))


def _from_fasta(source: Source) -> Iterator[Sequence]:
    # Streamed rather than indexed: an index needs a writable folder and rules out plain gzip.
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    if not next(byte_blocks(source, size=1 << 10), b"").startswith(b">"):
        raise input_error(source, "no FASTA header line", "Give a FASTA or 2bit file")
    blocks = line_blocks(source, _LONGEST_CHROMOSOME)
    lines = chain.from_iterable(block["text"].to_list() for block in blocks)
    for title, bases in SimpleFastaParser(line + "\n" for line in lines):
        yield Sequence(canonical((title.split() or [""])[0]), bases.encode())
