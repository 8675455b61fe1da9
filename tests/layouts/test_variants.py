"""Tables of variants: where each lies, and on which assembly."""

import pytest

import epip
from epip.io.formats.variants import read_variants
from tests.helpers import source
from tests.layouts.truth import PEAKS


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("CHR_ID\tCHR_POS\tSNPS\n1\t11\ta\n1;1\t5;6\tb\n1 x 2\t5 x 6\tc", [(10, 11), None, None]),
        ("SNP,CHR,BP\na,1.0,11.0\nb,NA,NA", [(10, 11), None]),
        ("1 a 0 11 A G\n0 b 0 0 A G", [(10, 11), None]),
        ("chromosome,start,end,position\nchr1,10,11,10", [(10, 11)]),
        ("chromosome,start,end,position\nchr1,5000,9000,11", [(10, 11)]),
        ("variantId,beta\n1_11_ACG_A,0.5", [(10, 13)]),
        (
            "##fileformat=VCFv4.3\n1 11 a A <DEL> . . END=90\n1 11 b A <DUP> . . SVLEN=30",
            [(10, 90), (10, 41)],
        ),
    ],
)
def test_where_variants_lie(text, spans):
    found = read_variants(source(text)).rows.select("chrom", "start", "end").rows()
    assert found == [("chr1", *span) if span else (None,) * 3 for span in spans]


@pytest.mark.parametrize(
    "header", ["##reference=file:///ref/GRCh38_full.fa", "##contig=<ID=1,length=248956422>"]
)
def test_a_vcf_of_another_assembly(header):
    vcf = source(f"##fileformat=VCFv4.2\n{header}\n1\t11\ta\tA\tG\n")
    with pytest.raises(epip.EpipError, match=r"its header says .*hg38"):
        epip.variants(vcf, assembly="hg19", enhancers=source(PEAKS))
