import gzip
import struct
from itertools import pairwise

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.genome import motifs
from epip.io.formats.sequence import read_sequences
from epip.io.source import Source
from tests.helpers import peak_frame, rows_of, source

SITE = "TGGCCACCAGGGGGCGCTA"


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def fasta(sequences):
    wrapped = (
        "\n".join(bases[at : at + 60] for at in range(0, len(bases), 60))
        for bases in sequences.values()
    )
    return "".join(
        f">{name} description\n{lines}\n" for name, lines in zip(sequences, wrapped, strict=True)
    )


def two_bit(name, bases):
    codes = np.array(["TCAG".index(base) for base in bases + "T" * (-len(bases) % 4)]).reshape(
        -1, 4
    )
    index = bytes([len(name)]) + name.encode() + struct.pack("<I", 21 + len(name))
    packed = (codes @ [64, 16, 4, 1]).astype(np.uint8).tobytes()
    return (
        struct.pack("<4I", 0x1A412743, 0, 1, 0)
        + index
        + struct.pack("<4I", len(bases), 0, 0, 0)
        + packed
    )


def test_the_scan_equals_the_obvious_one(write):
    bases = "".join(np.random.default_rng(0).choice(list("ACGT"), 5_000))
    bases = SITE + bases[:975] + reverse_complement(SITE) + bases[975:] + SITE
    counts = np.array([motifs.CTCF_COUNTS[base] for base in "ACGT"]) + 0.2

    def bits(word):
        codes = ["ACGT".index(base) for base in word]
        chances = [
            motifs.FIRST_BASE[codes[0]],
            *map(motifs.TRANSITIONS.__getitem__, pairwise(codes)),
        ]
        return sum(
            np.log2(counts[c, i] / counts[:, i].sum() / chances[i]) for i, c in enumerate(codes)
        )

    scores = {
        (at, strand): bits(read(bases[at : at + 19]))
        for at in range(len(bases) - 18)
        for strand, read in (("+", str), ("-", reverse_complement))
    }
    expected = {place: score for place, score in scores.items() if score >= motifs.LEAST_BITS}
    assert {(0, "+"), (994, "-"), (len(bases) - 19, "+")} <= set(expected)
    files = (
        source(fasta({"1": bases.lower()})),
        source(gzip.compress(fasta({"chr1": bases}).encode())),
        Source.of(write("g.2bit", two_bit("chr1", bases))),
    )
    for file in files:
        (sequence,) = read_sequences(file)
        found = motifs.scan(sequence).filter(chrom="chr1")
        assert {
            (at, strand): score
            for at, strand, score in found.select("start", "strand", "score").rows()
        } == pytest.approx(expected, abs=1e-3)


def test_a_genome_gives_the_scores_of_its_motif_file(sim):
    sites = [row for row in rows_of(sim / "ctcf_motifs.bed") if row[0] == "chr1"]
    bases = bytearray(b"N" * 13_000_000)
    for _, start, end, _, _, strand in sites:
        bases[int(start) : int(end)] = (
            SITE if strand == "+" else reverse_complement(SITE)
        ).encode()
    inputs = {
        "genes": sim / "genes.bed",
        "tracks": {"ATAC": peak_frame(sim / "resting.ATAC.narrowPeak").filter(chrom="chr1")},
    }
    scanned = epip.predict(fasta=source(b">1\n" + bytes(bases)), **inputs)
    assert_frame_equal(
        scanned,
        epip.predict(ctcf_motifs=source([(*row[:4], 1, row[5]) for row in sites]), **inputs),
    )
    assert not scanned.equals(epip.predict(**inputs))
    with pytest.raises(epip.EpipError, match="another assembly"):
        epip.predict(fasta=source(b">1\n" + bytes(bases[:5_000_000])), **inputs)
