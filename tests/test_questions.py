"""`variants` and `explain`."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.methods.boosted.features.declaration import Group
from tests.helpers import source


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
