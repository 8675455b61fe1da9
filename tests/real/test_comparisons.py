"""`compare` on real replicates."""

import polars as pl
import pytest

import epip
from benchmarks.conditions import experiments

pytestmark = pytest.mark.usefixtures("data")


def test_mouse_tissues_differ_and_their_replicates_do_not():
    brain, kidney = ([experiments.mouse(t, n) for n in (1, 2)] for t in ("Hindbrain", "Kidney"))

    def specific(first, second):
        links = epip.compare(
            samples=experiments.files("ATAC", A=first, B=second), max_distance=20_000
        )
        return (links["status"] == "specific").mean()

    assert (
        specific(brain, kidney) > 0.01 > 5 * specific([brain[0], kidney[0]], [brain[1], kidney[1]])
    )
    assert specific(kidney[:1], kidney[1:]) < 0.05


def test_the_change_in_macrophages_follows_their_rna(data):
    genes = epip.compare(
        samples=experiments.thp1(),
        differential_genes=data / experiments.THP1_RNA,
        up_in="PMA",
        max_distance=50_000,
        per_gene=True,
    ).filter(pl.col("rna_change").is_not_null(), sample="PMA")
    assert genes.select(pl.corr("change", "rna_change", method="spearman")).item() > 0.38
