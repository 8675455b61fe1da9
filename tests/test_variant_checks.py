"""Variants' columns, sets and assembly are checked against their values."""

import polars as pl
import pytest

import epip
from epip.genome.built_in import known_variants
from epip.io.formats.variants import read_variants
from epip.io.roles import ColumnRoles
from epip.io.source import Source
from tests.helpers import source

ENHANCERS = source([("chr22", 20_000_000, 20_000_500)])


def read(text, assembly=None, **roles):
    return read_variants(Source.of(source(text), ColumnRoles.of(roles)), assembly)


@pytest.mark.parametrize(
    ("text", "role", "heading", "expected"),
    [
        ("chr,pos,cs,weight\n1,11,a,0.9\n1,21,a,0.1", "pip", "weight", {"pip": [0.9, 0.1]}),
        (
            "chr,pos,pip,clump\n1,11,0.9,x\n1,21,0.1,x\n1,31,1,y",
            *("set", "clump", {"set": ["x", "x", "y"]}),
        ),
        (
            "chr,pos,pip,cs,tissue\n1,11,0.9,1,gut\n1,21,0.1,1,gut\n1,11,1,1,skin",
            *("study", "tissue", {"set": ["gut 1", "gut 1", "skin 1"]}),
        ),
        (
            "chr,pos,cs,gene\n1,11,1,G\n1,21,1,G\n1,900011,1,H\n1,900021,1,H",
            *("study", "gene", {"set": ["G 1", "G 1", "H 1", "H 1"]}),
        ),
        ("chr,where,n\n1,11,5000\n1,21,5000", "position", "where", {"start": [10, 20]}),
        ("chr,pos,new_bp\n1,11,511\n1,21,521", "position", "new_bp", {"start": [510, 520]}),
        ("id,chr,new_bp\n1:11,1,511\n1:21,1,521", "position", "new_bp", {"start": [510, 520]}),
    ],
)
def test_a_column_that_could_fill_a_role_is_asked_about(text, role, heading, expected):
    with pytest.raises(epip.EpipError, match=rf"{heading}.*`columns=\{{'{role}'"):
        read(text)
    assert read(text, **{role: heading}).rows[list(expected)].to_dict(as_series=False) == expected


def test_other_fractions_and_labels_are_carried_without_a_question():
    found = read("chr,pos,cs,maf,pval,se,gene\n1,11,a,0.4,1e-9,0.3,G\n1,21,a,0.5,1e-8,0.4,H")
    assert found.carried.columns == ["cs", "maf", "pval", "se", "gene"]
    assert not found.has_pips


@pytest.mark.parametrize(("assembly", "start"), [("hg19", 10), ("hg38", 510)])
def test_of_two_positions_the_runs_own_is_taken(assembly, start):
    assert read("chr,pos_hg19,pos_GRCh38\n1,11,511", assembly).rows["start"].to_list() == [start]


@pytest.mark.parametrize(
    "text",
    [
        "Chr\tStart\tEnd\tRef\tAlt\n1\t11\t11\tA\tG",
        "varID\tchr\tstart\tend\nchr1_11_A_G\tchr1\t11\t12",
        "1 11 rs1 A G -0.08 0.01 3e-9",
        "1:11 0.5 0.7",
        "Locus,SNP,Chr_b37,Pos_b37\n7,rs1,1,11.0",
        "SNP,CHR,BP,locus_start_bp,locus_end_bp\nrs1,1,11,2,900",
        'STUDY\tCHR_ID\tCHR_POS\n"Quoted" words\t1\t11',
    ],
)
def test_the_same_base_in_other_shapes(text):
    assert read(text).rows.select("chrom", "start", "end").rows() == [("chr1", 10, 11)]


def test_plink_2_is_no_vcf():
    found = read("#CHROM\tPOS\tID\tREF\tALT\tBETA\tPIP\tCS\n1\t11\trs1\tA\tG\t0.1\t0.9\t1")
    assert found.rows.select("pip", "set").rows() == [(0.9, "1")]
    assert "BETA" in found.carried.columns


def test_a_variant_counts_once_in_a_set_and_other_alleles_count_too(atac):
    header, rest = ("variant", "rsid", "cs", "pip"), [("1_90000_A_T", "rs4", 1, 0.3)]
    once = [header, ("1_90000_A_G", "rs1", 1, 0.3), *rest]
    thrice = [header, *(("1_90000_A_G", f"rs{n}", 1, 0.3) for n in (1, 2, 3)), *rest]
    first, second = (epip.variants(source(r), per_gene=True, **atac) for r in (once, thrice))
    assert first["support"].equals(second["support"])
    assert read(thrice).rows["is_repeat"].to_list() == [False, True, True, False]


def test_na_is_no_name():
    assert read("snp,chr,pos\nNA,1,11\nNA,1,21").rows["set"].to_list() == ["chr1:11", "chr1:21"]


@pytest.mark.parametrize(
    ("heading", "rest", "zero"),
    [("CREDIBLE_SET", 0.9, None), ("cs", 0.1, None), ("cs", 0.95, "r:0")],
)
def test_set_0_is_one_only_if_its_pips_add_up(heading, rest, zero):
    found = read(f"chr,pos,pip,{heading}\n1,11,0.97,r:1\n1,21,{rest},r:0")
    assert found.rows["set"].to_list() == ["r:1", zero]


def test_whole_summary_statistics_are_no_findings():
    rows = [("chr", "pos", "P"), *((1, at, at / 101) for at in range(1, 100))]
    with pytest.raises(epip.EpipError, match="whole summary statistics"):
        read(rows)
    assert len(read(rows, p_value=None).rows) == 99
    assert len(read([("chr", "pos", "HWE_pval", "P"), *((*r, 1e-9) for r in rows[1:])]).rows) == 99


def test_a_folder_of_parquet_parts(tmp_path):
    for number in (1, 2):
        locus = [{"variantId": f"1_{number}1_A_G", "posteriorProbability": 1.0}]
        part = pl.DataFrame({"studyLocusId": [f"s{number}"], "locus": [locus]})
        part.write_parquet(tmp_path / f"part-{number}.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert read_variants(Source.of(tmp_path)).rows["set"].to_list() == ["s1", "s2"]


@pytest.mark.parametrize(
    ("text", "by"),
    [
        ("variant_id\nchr22_20000100_A_G_b38", "its ids say"),
        ("CHR_ID\tCHR_POS\n22\t20000100", "GWAS Catalog"),
        ("chr,pos_hg38\n22,20000100", "its heading"),
        ("chr,pos,build\n22,20000100,GRCh38", "its column"),
    ],
)
def test_a_stated_assembly_must_be_the_runs(text, by):
    with pytest.raises(epip.EpipError, match=f"{by}.* hg38, but the other files are on hg19"):
        epip.variants(source(text), assembly="hg19", enhancers=ENHANCERS)
    found = epip.variants(
        source(text), variants_assembly="GRCh37", assembly="hg19", enhancers=ENHANCERS
    )
    assert found["start"][0] == 20_000_000


def test_known_positions_tell_the_assembly_and_others_say_what_is_assumed(caplog):
    known = known_variants("hg38").filter(chrom="chr22").gather_every(300)
    table = known.with_columns(pl.col("position") + 1)
    with pytest.raises(epip.EpipError, match="known variants on hg38"):
        epip.variants(table, assembly="hg19", enhancers=ENHANCERS)
    epip.variants(table, assembly="hg38", enhancers=ENHANCERS)
    assert "does not show its assembly" not in caplog.text
    epip.variants(table.with_columns(pl.col("position") + 77), assembly="hg19", enhancers=ENHANCERS)
    assert "taken to be on hg19" in caplog.text


def test_a_chain_lifts_variants():
    head = "chain 1 chr22 50818468 + 1000 2000 chr22 51304566 + 20000000 20001000 1"
    chain, table = source(f"{head}\n1000\n"), source("snp,chr,pos\na,22,1101\nb,22,5000")
    found = epip.variants(table, chain=chain, assembly="hg19", enhancers=ENHANCERS)
    assert set(found.select("variant", "position").rows()) == {("a", 20_000_101), ("b", None)}
    with pytest.raises(epip.EpipError, match="it lifts to hg19"):
        epip.variants(table, chain=chain, assembly="hg38", enhancers=ENHANCERS)


def test_tables_written_in_parts_are_the_whole_ones(atac, tmp_path, monkeypatch):
    rows = [("chr", "pos", "cs"), *((1, 50_000 + 900 * n, n % 7) for n in range(60))]
    whole = [epip.variants(source(rows), per_gene=genes, **atac) for genes in (False, True)]
    monkeypatch.setattr("epip.analysis.variants.study._VARIANTS_AT_ONCE", 11)
    monkeypatch.setattr("epip.analysis.variants.study._FEWEST_AT_ONCE", 1)
    epip.variants(source(rows), output=tmp_path / "hits.parquet", stream=True, **atac)
    for name, expected in zip(("hits", "hits.genes"), whole, strict=True):
        assert pl.read_parquet(tmp_path / f"{name}.parquet").equals(expected)


def test_naming_another_tables_column_leaves_a_beds_sets_alone():
    rows = [("chr1", 10, 11, "a", 0.9), ("chr1", 20, 21, "a", 0.1), ("chr1", 30, 31, "b", 1)]
    assert read(rows, condition="group").rows["pip"].to_list() == [0.9, 0.1, 1]
    assert not read(rows, pip=None).has_pips
