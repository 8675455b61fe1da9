import bioframe
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.stats import chi2

import epip
from epip.analysis.variants.enrichment import _interval, sample_enrichment, strongest_sites
from epip.intervals.overlaps import nearest_rows
from epip.io.formats.variants import read_variants
from epip.io.source import Source
from tests.helpers import source


def test_a_vcf_variant_at_either_end_of_a_wide_enhancer_is_in_it(atac):
    records = [
        (1, at, name, ref, "T", ".", ".", ".")
        for at, name, ref in [
            (103_000, "before", "A"),
            (103_001, "first", "A"),
            (104_200, "last", "A"),
            (104_201, ".", "A"),
            (102_999, "deletion", "ACG"),
        ]
    ]
    vcf = source(
        [
            ["##fileformat=VCFv4.2"],
            ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"],
            *records,
        ]
    )
    found = epip.variants(vcf, enhancers=source([("chr1", 103_000, 104_200)]), **atac).unique(
        "variant", keep="first", maintain_order=True
    )
    assert found.select("variant", "start").rows() == [
        ("before", None),
        ("first", 103_000),
        ("last", 103_000),
        ("chr1:104201", None),
        ("deletion", 103_000),
    ]
    assert found["status"][0] == "in no enhancer"


def test_variants_from_bed_and_gwas_tables_get_the_ranked_links_of_predict(both):
    links = epip.predict(all_pairs=True, **both)
    site = links.filter(pl.col("class") == "distal", "regulation_call").row(0, named=True)
    found = epip.variants(
        source([(site["chrom"], site["start"], site["start"] + 1, "rs1")]), all_pairs=True, **both
    )
    gwas = [
        ("rsid", "chromosome", "base_pair_location", "p_value"),
        ("rs1", site["chrom"][3:], site["start"] + 1, 1e-9),
    ]
    assert_frame_equal(epip.variants(source(gwas), all_pairs=True, **both).drop("p_value"), found)
    expected = links.filter(chrom=site["chrom"], start=site["start"], sample=site["sample"]).sort(
        "regulation", descending=True
    )
    ours = found.filter(sample=site["sample"])
    assert ours["regulation"].equals(expected["regulation"])
    assert ours["rank"].to_list() == list(range(1, len(expected) + 1))
    assert ours["status"][0] == "linked"
    assert set(found["sample"]) == {"resting", "stimulated"}


def test_variants_that_hit_nothing_are_listed(atac):
    found = epip.variants(
        source([("chr1", 5, 6), ("chr9", 15, 16), ("chr2", 5, 6)]),
        enhancers=source([("chr1", 1_000, 1_020), ("chr9", 10, 20)]),
        **atac,
    )
    assert found.select("variant", "status").rows() == [
        ("chr1:6", "in no enhancer"),
        ("chr9:16", "no gene in reach"),
        ("chr2:6", "no enhancer on this chromosome"),
    ]


def test_plinks_chromosome_23_and_variants_without_a_position():
    genes, enhancers = source([("chrX", 5_000, 9_000, "G", 0, "+")]), source([("X", 10, 20)])
    table = source([("SNPS", "CHR_ID", "CHR_POS"), ("rs1", 23, 11), ("rs2", "", "")])
    found = epip.variants(table, genes=genes, enhancers=enhancers)
    assert found.select("variant", "gene").rows() == [("rs1", "G"), ("rs2", None)]
    assert found["status"][1] == "no position"


def test_a_variant_just_outside_a_narrow_peak_counts_and_others_get_what_is_nearest():
    genes = source([("chr1", 5_000, 9_000, "A", 0, "+"), ("chr1", 30_000, 40_000, "B", 0, "-")])
    rows = [
        ("id", "chr", "pos", "gene"),
        *((f"v{at}", 1, at, "mine") for at in (4_500, 8_000, 20_400, 20_401)),
    ]
    found = epip.variants(source(rows), genes=genes, enhancers=source([("chr1", 20_000, 20_150)]))
    columns = (
        "start",
        "enhancer_distance",
        "nearest_gene",
        "gene_distance",
        "in_promoter",
        "in_gene",
    )
    assert found.unique("variant", keep="first", maintain_order=True)[list(columns)].rows() == [
        (None, 15_501, "A", 501, True, False),
        (None, 12_001, "A", 0, False, True),
        (20_000, 250, "B", 9_601, False, False),
        (None, 251, "B", 9_600, False, False),
    ]
    assert found.select("nearest_enhancer", "gene_input").unique().rows() == [
        ("chr1:20001-20150", "mine")
    ]


_SPANS = st.lists(
    st.tuples(st.sampled_from(["chr1", "chr2"]), st.integers(0, 60), st.integers(1, 20)), min_size=1
)


@given(_SPANS, _SPANS)
def test_the_nearest_is_bioframes(these, those):
    ours, theirs = (
        pl.DataFrame([(c, s, s + n) for c, s, n in rows], ["chrom", "start", "end"], orient="row")
        for rows in (these, those)
    )
    found = nearest_rows(ours, theirs, theirs["start"])
    expected = bioframe.closest(
        ours.to_pandas(), theirs.to_pandas(), return_index=True, return_overlap=True
    ).sort_values("index")
    distances = expected["distance"] + (expected["have_overlap"] != 1)
    assert found["distance"].to_list() == pl.from_pandas(distances).to_list()
    for (_, start, end), row, distance in zip(ours.rows(), *found, strict=True):
        assert (
            row is None or max(theirs[row, 1] - end + 1, start - theirs[row, 2] + 1, 0) == distance
        )


NESTED = {
    "studyLocusId": ["a", "b"],
    "locus": [
        [
            {"variantId": "1_11_A_G", "posteriorProbability": 0.7},
            {"variantId": "1_21_A_G", "posteriorProbability": 0.3},
        ],
        [{"variantId": "1_31_A_G", "posteriorProbability": 1.0}],
    ],
}


@pytest.mark.parametrize(
    "content",
    [
        "chr,pos,variable_prob,cs\n1,11,0.7,1\n1,21,0.3,1\n1,31,1,2",
        "trait,region,chromosome,position,prob,cs\nT,r1,01,11,0.7,1\nT,r1,01,21,0.3,1\nT,r2,01,31,1,1",
        "# Post-Pr = 1\nindex cred1 prob1 cred2 prob2\n"
        "1 1:11:A:G 0.7 1:31:A:G 1\n2 1:21:A:G 0.3 NA NA",
        "lead_variant_id,tag_chrom,tag_pos,postprob\n1_11_A_G,1,11,0.7\n1_11_A_G,1,21,0.3\n1_31_A_G,1,31,1",
        "lead_variant_id,tag_variant_id,postprob\n1_11,1_11,0.7\n1_11,1_21,0.3\n1_31,1_31,1",
        "chr1 10 11 region1 0.7\nchr1 20 21 region1 0.3\nchr1 30 31 region2 1",
        NESTED,
    ],
    ids=["susieR", "FinnGen", "FINEMAP", "Open Targets Genetics", "its ids", "BED", "Open Targets"],
)
def test_pips_and_sets_as_each_tool_writes_them(content):
    given = source(content) if isinstance(content, str) else Source.of(pl.DataFrame(content))
    rows = read_variants(given).rows
    assert rows.select("start", "pip", pl.col("set").rank("dense")).rows() == [
        (10, 0.7, 1),
        (20, 0.3, 1),
        (30, 1, 2),
    ]


def test_one_set_number_far_apart_is_several_sets_and_minus_one_is_none():
    text = "chr,pos,pip,cs\n1,11,1,1\n1,9000011,1,1\n2,11,1,1\n2,21,0.01,-1"
    assert read_variants(source(text)).rows["set"].to_list() == [
        "1 (chr1:11)",
        "1 (chr1:9000011)",
        "1 (chr2:11)",
        None,
    ]
    with pytest.raises(epip.EpipError, match="line 2: pip is '70', not a probability"):
        read_variants(source("chr,pos,pip\n1,11,70"))


def test_each_set_gets_ranked_genes_and_the_row_says_on_what(atac, links, run, atac_options, write):
    link = (
        links.filter("regulation_call", pl.col("class") == "distal")
        .top_k(1, by="regulation")
        .row(0, named=True)
    )
    rows = [
        ("rsid", "chr", "pos", "pip", "cs"),
        ("in_enhancer", link["chrom"], link["start"] + 9, 0.9, "a"),
        ("beside_it", link["chrom"], link["start"] + 900_000, 0.1, "a"),
        ("at_start", link["chrom"], link["tss"], 1, "b"),
        ("in_desert", "chr1", 20_000_000, 1, "c"),
    ]
    output = write("hits.tsv", "")
    assert run("variants", write("v.tsv", rows), *atac_options, "-o", output).status == 0
    genes = pl.read_csv(output.with_name("hits.genes.tsv"), separator="\t")
    last = epip.Dataset(**atac).reference.genes.filter(chrom="chr1").top_k(1, by="end")["gene"][0]
    assert genes.filter(rank=1).select("set", "gene", "basis", "variant").rows() == [
        ("a", link["gene"], "enhancer", "in_enhancer"),
        ("b", link["gene"], "promoter", "at_start"),
        ("c", last, "position", "in_desert"),
    ]
    assert genes.row(0, named=True)["regulation"] == pytest.approx(link["regulation"])
    assert genes.group_by("set").agg(pl.sum("support"))["support"].is_between(0.8, 1.001).all()
    assert pl.read_csv(output.with_name("hits.samples.tsv"), separator="\t")[
        "sample"
    ].to_list() == ["sample"]


def test_enrichment_follows_pip_not_depth_and_its_interval_covers_chance():
    random = np.random.default_rng(0)

    def peaks(count):
        start = random.integers(0, 400_000_000, count)
        table = pl.DataFrame(
            {"start": start, "end": start + 300, "strength": np.arange(count, 0, -1.0)}
        )
        return table.with_columns(chrom=pl.lit("chr1"), summit=pl.lit(None, pl.Int64))

    def variants(start, pip):
        return pl.DataFrame({"start": start, "end": start + 1}).with_columns(
            chrom=pl.lit("chr1"), pip=pip
        )

    own, other = peaks(20_000), peaks(60_000)
    listed = pl.concat(
        [
            variants(own["start"][:60].to_numpy() + 150, 0.9),
            variants(other["start"][:300].to_numpy() + 150, 0.001),
            variants(random.integers(0, 400_000_000, 600), 0.5),
        ]
    )
    samples = {"own": own, "other": other, "other, shallow": other.head(20_000)}
    found = sample_enrichment(listed, {name: strongest_sites(p) for name, p in samples.items()})
    best, deep, shallow = found.rows(named=True)
    assert best["sample"] == "own"
    assert best["low"] > 3
    assert {**deep, "sample": ""} == {**shallow, "sample": ""}
    assert deep["low"] < 1 < deep["high"]


@pytest.mark.parametrize("count", [3, 10, 200])
def test_the_interval_of_whole_hits_is_poissons(count):
    found = _interval(np.ones(count), np.arange(count), np.ones(count))
    assert found == pytest.approx(
        chi2.ppf([0.025, 0.975], [2 * count, 2 * count + 2]) / 2, rel=0.03
    )
