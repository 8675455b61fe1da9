"""`compare`, `variants` and `explain`."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.methods.boosted.features.declaration import Group
from tests.helpers import peak_frame, source

ASSAYS = ("ATAC", "H3K27ac", "CTCF")


@pytest.fixture(scope="module")
def comparison(both):
    return epip.compare(**both)


def test_specific_links_point_to_the_condition_with_the_activity(comparison, sim):
    def marked_sites(name):
        peaks = peak_frame(sim / f"{name}.H3K27ac.narrowPeak")
        return set(peaks.select("chrom", (pl.col("start") + pl.col("end")) // 2).rows())

    for name, other in (("resting", "stimulated"), ("stimulated", "resting")):
        here, there = marked_sites(name), marked_sites(other)
        genes = comparison.filter(specific_to=name, absent_from=other).select("chrom", "tss").rows()
        # Activity is simulated by domain, so the nearest marked site tells a gene's condition.
        nearest = [
            min(here | there, key=lambda site: (site[0] != chrom, abs(site[1] - tss)))
            for chrom, tss in genes
        ]
        assert len(genes) > 20
        assert np.mean([site not in there for site in nearest]) > 0.8


def test_a_link_that_only_straddles_the_threshold_is_shared(comparison):
    threshold = epip.info().filter(
        score="regulation", input="accessibility + H3K27ac + CTCF + motifs, no priors"
    )["threshold"][0]
    scores = pl.col("regulation_resting", "regulation_stimulated")
    straddling = comparison.filter(
        pl.min_horizontal(scores).is_between(threshold / 2, threshold, closed="left")
    )
    assert set(straddling["status"]) == {"shared"}
    assert comparison.select(pl.max_horizontal(scores) >= threshold).to_series().all()
    assert comparison["difference"].equals(
        comparison["regulation_resting"] - comparison["regulation_stimulated"]
    )


def test_the_per_gene_summary_is_written_beside_the_links(both, comparison, tmp_path):
    genes = epip.compare(per_gene=True, output=tmp_path / "c.tsv.gz", **both)
    assert pl.read_csv(tmp_path / "c.genes.tsv.gz", separator="\t").rows() == genes.rows()
    gained = dict(
        genes.filter(pl.col("gained") > 0, sample="resting").select("gene", "gained").rows()
    )
    assert gained == dict(comparison.filter(specific_to="resting")["gene"].value_counts().rows())
    assert genes.filter(sample="stimulated")["lost"].sum() == sum(gained.values())


@pytest.mark.parametrize(
    "change",
    [
        lambda assay, peaks: peaks,
        lambda assay, peaks: peaks.with_columns(pl.col("signal") * 37.5),
        lambda assay, peaks: None if assay == "H3K27ac" else peaks,
        lambda assay, peaks: peaks.top_k(int(0.7 * len(peaks)), by="signal"),
        lambda assay, peaks: peaks.drop("signal"),
        lambda assay, peaks: peaks.filter(chrom="chr2"),
        lambda assay, peaks: peaks.filter(chrom="chr2") if assay == "ATAC" else peaks,
    ],
    ids=[
        "itself",
        "scaled",
        "assay removed",
        "shallower",
        "no signal",
        "one chromosome",
        "one cut file",
    ],
)
def test_how_a_sample_was_measured_is_not_biology(sim, write, change):
    rows = [("sample", "assay", "path")]
    for assay in ASSAYS:
        rows.append(("A", assay, path := sim / f"resting.{assay}.narrowPeak"))
        if (peaks := change(assay, peak_frame(path))) is not None:
            rows.append(("B", assay.replace("ATAC", "DNase"), write(f"{assay}.bed", peaks.rows())))
    assert set(epip.compare(genes=sim / "genes.bed", samples=write("s.tsv", rows))["status"]) == {
        "shared"
    }


def test_a_vcf_variant_at_either_end_of_an_enhancer_is_in_it(atac):
    records = [
        (1, at, name, ref, "T", ".", ".", ".")
        for at, name, ref in [
            (103_000, "before", "A"),
            (103_001, "first", "A"),
            (103_200, "last", "A"),
            (103_201, ".", "A"),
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
    found = epip.variants(vcf, enhancers=source([("chr1", 103_000, 103_200)]), **atac).unique(
        "variant", keep="first", maintain_order=True
    )
    assert found.select("variant", "start").rows() == [
        ("before", None),
        ("first", 103_000),
        ("last", 103_000),
        ("chr1:103201", None),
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
    assert_frame_equal(epip.variants(source(gwas), all_pairs=True, **both), found)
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
        enhancers=source([("chr1", 10, 20), ("chr9", 10, 20)]),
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


def test_evidence_adds_up_to_the_score_that_predict_gives(atac, links):
    link = links.filter(pl.col("class") == "distal", "regulation_call").row(0, named=True)
    region = f"{link['chrom']}:{link['start'] + 1:,}-{link['end']:,}"
    table = epip.explain(link["gene"].lower(), enhancer=region, **atac)
    assert table.select("score", "probability").rows() == [
        ("regulation", link["regulation"]),
        ("contact", link["contact"]),
    ]
    log_odds = table.select(pl.sum_horizontal("baseline", *map(str, Group))).to_series().to_numpy()
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), table["probability"], rtol=2e-3)
    with pytest.raises(epip.EpipError, match="Did you mean SIM"):
        epip.explain("SIMM12", **atac)
