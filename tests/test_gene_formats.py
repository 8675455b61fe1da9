import polars as pl
import pytest

import epip
from epip.genome.gene_names import gene_key
from epip.genome.promoters import promoters_of
from epip.io.formats.genes import read_genes
from tests.helpers import source

EXPECTED = [("chr1", 4999, "+", "ONE"), ("chr1", 29999, "-", "TWO")]


def records(chrom, *rows):
    return [
        (chrom, "src", kind, start, end, ".", strand, ".", attributes)
        for kind, start, end, strand, attributes in rows
    ]


FILES = {
    "BED6": [("chr1", 4999, 9000, "ONE", 0, "+"), ("chr1", 20000, 30000, "TWO", 0, "-")],
    "BED with ids": [
        ("1", 4999, 9000, "ENSG01.4_ONE", 0, "+"),
        ("1", 20000, 30000, "ENSG02.1_TWO", 0, "-"),
    ],
    "BioMart-like table": [
        ("Gene", "Chromosome", "Strand", "Start", "End"),
        ("ONE", 1, 1, 4999, 9000),
        ("TWO", 1, -1, 20000, 30000),
    ],
    "GENCODE GTF": [
        ["##description: an annotation"],
        *records(
            "chr1",
            (
                "gene",
                3000,
                9000,
                "+",
                'gene_id "ENSG01.4"; gene_type "protein_coding"; gene_name "ONE";',
            ),
            (
                "transcript",
                3000,
                9000,
                "+",
                'gene_id "ENSG01.4"; transcript_id "T1"; gene_name "ONE"; tag "basic";',
            ),
            (
                "transcript",
                5000,
                9000,
                "+",
                'gene_id "ENSG01.4"; transcript_id "T2"; gene_name "ONE"; tag "Ensembl_canonical";',
            ),
            (
                "exon",
                7000,
                7100,
                "+",
                'gene_id "ENSG01.4"; transcript_id "T2"; gene_name "ONE"; tag "Ensembl_canonical";',
            ),
            ("gene", 20001, 30000, "-", 'gene_id "ENSG02.1"; gene_name "TWO"; havana_gene "OTT1";'),
        ),
    ],
    "Ensembl GFF3": [
        ["##gff-version 3"],
        *records(
            "1",
            ("chromosome", 1, 99999, ".", "ID=chromosome:1"),
            ("biological_region", 10, 20, ".", "logic_name=cpg"),
            (
                "gene",
                3000,
                9000,
                "+",
                "ID=gene:ENSG01;Name=ONE;biotype=protein_coding;gene_id=ENSG01",
            ),
            (
                "mRNA",
                5000,
                9000,
                "+",
                "ID=transcript:T2;Parent=gene:ENSG01;Name=ONE-201;tag=basic,Ensembl_canonical",
            ),
            ("ncRNA_gene", 20001, 30000, "-", "ID=gene:ENSG02;Name=TWO;gene_id=ENSG02"),
        ),
        ["###"],
        ["##FASTA"],
        [">1"],
        ["ACGT"],
    ],
    "RefSeq GFF3": records(
        "NC_000001.11",
        ("region", 1, 99999, "+", "ID=NC_000001.11:1..99999;Name=1"),
        ("gene", 5000, 9000, "+", "ID=gene-ONE;Dbxref=GeneID:1;Name=ONE;gene=ONE"),
        ("mRNA", 6000, 9000, "+", "ID=rna-NM_1.1;Parent=gene-ONE;Name=NM_1.1;gene=ONE"),
        ("pseudogene", 20001, 30000, "-", "ID=gene-TWO;Name=TW%4F;gene=TWO"),
    ),
    "RefSeq GTF": records(
        "NC_000001.10",
        (
            "gene",
            5000,
            9000,
            "+",
            'gene_id "ONE"; transcript_id ""; db_xref "GeneID:1"; gene "ONE"; ',
        ),
        ("gene", 20001, 30000, "-", 'gene_id "TWO"; transcript_id ""; gene "TWO"; '),
    ),
    "GTF of exons only": records(
        "chr1",
        ("exon", 8000, 9000, "+", 'gene_id "ONE"; transcript_id "a";'),
        ("exon", 5000, 5100, "+", 'gene_id "ONE"; transcript_id "a";'),
        ("exon", 20001, 20100, "-", 'gene_id "TWO"; transcript_id "b";'),
        ("exon", 29000, 30000, "-", 'gene_id "TWO"; transcript_id "b";'),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_genes(name):
    assert (
        read_genes(source(FILES[name])).select("chrom", "tss", "strand", "gene").rows() == EXPECTED
    )


def test_a_gtf_with_spaces_for_tabs():
    text = "\n".join(" ".join(map(str, row)) for row in FILES["GENCODE GTF"])
    assert read_genes(source(text)).select("chrom", "tss", "strand", "gene").rows() == EXPECTED


def test_promoters_run_1000_upstream_and_100_downstream():
    promoters = promoters_of(read_genes(source(FILES["BED6"])))
    assert promoters.select("start", "end").rows() == [(3999, 5099), (29900, 31000)]


def test_shared_tss_several_tss_and_repeated_symbols_all_stay():
    genes = [
        ("chr1", 5000, 9000, "ENSG01_A", 0, "+"),
        ("chr1", 5000, 9500, "ENSG02_B", 0, "+"),
        ("chr1", 7000, 9000, "ENSG01_A", 0, "+"),
        ("chr1", 7000, 9000, "ENSG01_A", 0, "+"),
        ("chr1", 50000, 59000, "ENSG03_A", 0, "+"),
    ]
    links = epip.predict(
        genes=source(genes), enhancers=source([("chr1", 20000, 20300)]), all_pairs=True
    )
    assert links.select("gene", "gene_id", "tss").rows() == [
        ("A", "ENSG01", 5000),
        ("B", "ENSG02", 5000),
        ("A", "ENSG01", 7000),
        ("A", "ENSG03", 50000),
    ]


@pytest.mark.parametrize(
    ("spelled", "key"),
    [
        *((f"ENSG00000102145{end}", "ENSG00000102145") for end in (".9", ".9_2", ".9_PAR_Y")),
        ("NM_002049.4", "NM_002049"),
        ("Ac092835.1", "AC092835.1"),
    ],
)
def test_ids_lose_their_versions_and_symbols_keep_their_dots(spelled, key):
    assert pl.DataFrame({"gene": [spelled]}).select(gene_key("gene")).item() == key
