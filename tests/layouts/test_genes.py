"""Tables of genes: every gene keeps its name, strand and TSS."""

import pytest

from epip.io.formats.genes import read_genes
from tests.helpers import source
from tests.layouts.truth import GENES


def _tss(gene):
    return gene[1] if gene[5] == "+" else gene[2] - 1


def _transcripts(*rows):
    return [("chr1", "x", "transcript", s + 1, e, ".", strand, ".", a) for s, e, strand, a in rows]


GENE_FILES = {
    "BioMart": [
        (
            "Gene stable ID",
            "Chromosome/scaffold name",
            "Gene start (bp)",
            "Gene end (bp)",
            "Strand",
            "Gene name",
        ),
        *((n, 1, s + 1, e, f"{d}1", "" if n == "G3" else n) for _, s, e, n, _, d in GENES),
    ],
    "HGNC": [
        ("chrom", "start", "end", "strand", "hgnc_symbol"),
        *((*g[:3], g[5], g[3]) for g in GENES),
    ],
    "TSSs alone": [("gene", "chr", "TSS", "strand"), *((g[3], g[0], _tss(g), g[5]) for g in GENES)],
    "TSSs from 1, inside the genes": [
        ("chr", "start", "end", "strand", "gene", "Transcription_Start_Site"),
        *(
            (c, s - 9 * (n == "G2"), e, d, n, _tss(g) + 1)
            for g in GENES
            for c, s, e, n, _, d in [g]
        ),
    ],
    "windows": [
        (g[0], edge - 250, edge + 250, *g[3:]) for g in GENES for edge in [g[1 + (g[5] == "-")]]
    ],
    "one strandless row": [*GENES, ("chr1", 5, 9, "X", 0, ".")],
    "StringTie's shared ids": _transcripts(
        *((s, e, d, f'gene_id "M.1"; gene_name "{n}";') for _, s, e, n, _, d in GENES),
        (5, 90_000, "+", 'gene_id "M.1";'),
        (5, 90, ".", 'gene_id "M.2";'),
    ),
    "FlyBase": _transcripts(
        *((s, e, d, f'gene_id "F{n}"; gene_symbol "{n}";') for _, s, e, n, _, d in GENES)
    ),
}


@pytest.mark.parametrize("name", GENE_FILES)
def test_no_gene_vanishes_or_takes_anothers_tss(name):
    found = read_genes(source(GENE_FILES[name])).select("gene", "tss", "strand")
    assert sorted(found.rows()) == sorted((g[3], _tss(g), g[5]) for g in GENES)


def test_copies_of_a_gene_and_transcripts_without_a_gene_line_keep_their_starts():
    rows = _transcripts(*((s, s + 900, "+", 'gene_id "A";') for s in (1_000, 1_500, 700_000)))
    rows.append(("chr1", "x", "gene", 5_001, 6_000, ".", "+", ".", 'gene_id "B";'))
    assert read_genes(source(rows)).select("gene", "tss").rows() == [
        ("A", 1_000),
        ("B", 5_000),
        ("A", 700_000),
    ]


SIGNED = ("1.0", "-1.0", "\u22121")


def test_strands_as_pandas_and_word_processors_write_them():
    rows = [("chr1", 1000 * n, 1000 * n + 700, f"G{n}", 0, s) for n, s in enumerate(SIGNED, 1)]
    assert read_genes(source(rows))["strand"].to_list() == ["+", "-", "-"]
