"""Tables of expression: one sample's levels are found and matched to the genes."""

import pytest

import epip
from epip.io.formats.expression import read_expression
from tests.helpers import source
from tests.layouts.truth import GENES


@pytest.mark.parametrize(
    "text",
    [
        "gene_id,gene_name,kidney,liver\nE1,A,9,1.5\nE2,B,9,0",
        "Gene ID,Gene Name,Start,Coverage,FPKM,TPM\nE1,A,5,7,7,1.5\nE2,B,5,7,7,0",
        "transcript_id,gene_id,length,TPM\nt1,A,900,1\nt2,A,900,0.5\nt3,B,900,0",
        "Name,Length,TPM\nENST1|E1|-|-|A-1|A|,9,1\nENST2|E1|-|-|A-2|A|,9,0.5\nENST3|E2|-|-|B-1|B|,9,0",
        "Gene,Tissue,nTPM\nA,brain,9\nA,Liver,1.5\nB,brain,9\nB,Liver,0",
    ],
)
def test_a_samples_own_levels_are_found(text):
    levels = dict(read_expression(source(text), "liver").select("gene", "level").rows())
    assert (levels["A"], levels["B"]) == (1.5, 0)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("gene,log2FoldChange\nG1,1.5\nG2,2", "changes between conditions"),
        ("G1,1.5\nG2,-2", "below 0"),
        ("gene,tissue,TPM\nG1,brain,9\nG1,lung,0", "Choose from brain, lung"),
        ("gene,brain,lung\nG1,9,0\nG2,1,1", "Choose from brain, lung"),
        ("target_id,est_counts,tpm\nENST01.1,9,9", "lists transcripts"),
    ],
)
def test_what_is_not_one_samples_levels_is_refused(text, said):
    with pytest.raises(epip.EpipError, match=said):
        epip.Dataset(genes=source(GENES), tracks={"expression": source(text)})


def test_genes_that_became_dates_and_ids_in_column_7_are_matched():
    names = {"G1": "SEPTIN5", "G2": "MARCH1", "G3": "DEC1"}
    genes = [(*g[:3], names.get(g[3], g[3]), *g[4:], f"ENSG0{g[3][1:]}") for g in GENES[:4]]
    levels = source("gene,TPM\n5-Sep,1\nMar-01,2\n2026-12-01,3\nENSG04.7,4")
    dataset = epip.Dataset(genes=source(genes), tracks={"expression": levels})
    found = dataset.load(dataset.samples[0]).expression["level"]
    assert dict(zip(dataset.reference.genes["gene"], found, strict=True)) == {
        "SEPTIN5": 1,
        "MARCH1": 2,
        "DEC1": 3,
        "G4": 4,
    }


@pytest.mark.parametrize(("above", "below"), [("Report\t\t\n", ""), ("", "Total\t\t450\n")])
def test_a_title_or_a_total_does_not_hide_an_expression_tables_header(above, below):
    rows = "".join(f"ID{n}\tGENE{n}\t{n}\n" for n in range(30))
    found = read_expression(source(f"{above}gene_id\tgene_name\tliver\n{rows}{below}"))
    assert found.filter(gene="GENE7")["level"].to_list() == [7]
