"""`compare` on real replicates, cut to a few chromosomes."""

from pathlib import Path

import polars as pl
import pytest

import epip
from benchmarks.conditions import experiments


def cut(sheet, folder):
    """The sheet, with its files cut to chr1 and chr11."""
    for path in sheet["path"].unique():
        rows = pl.read_csv(path, separator="\t", has_header=False, infer_schema=False)
        rows = rows.filter(pl.nth(0).is_in(["chrom", "chr1", "chr11"]))
        rows.write_csv(short := folder / Path(path).stem, separator="\t", include_header=False)
        sheet = sheet.with_columns(pl.col("path").replace(path, str(short)))
    return sheet


def test_mouse_tissues_differ_and_their_replicates_do_not(data, tmp_path):
    brain, kidney = ([experiments.mouse(t, n) for n in (1, 2)] for t in ("Hindbrain", "Kidney"))

    def specific(first, second):
        sheet = cut(experiments.files("ATAC", A=first, B=second), tmp_path)
        return (epip.compare(samples=sheet, max_distance=20_000)["status"] == "specific").mean()

    mixed = specific([brain[0], kidney[0]], [brain[1], kidney[1]])
    assert specific(brain, kidney) > 0.01 > 5 * mixed
    assert specific(kidney[:1], kidney[1:]) < 0.05


def test_the_change_in_macrophages_follows_their_rna(data, tmp_path):
    genes = epip.compare(
        samples=cut(experiments.thp1(), tmp_path),
        differential_genes=data / experiments.THP1_RNA,
        up_in="PMA",
        max_distance=50_000,
        per_gene=True,
    ).filter(pl.col("rna_change").is_not_null(), sample="PMA")
    assert genes.select(pl.corr("change", "rna_change", method="spearman")).item() > 0.38


def test_distal_elements_are_not_blamed_on_the_assembly(data):
    with pytest.raises(epip.EpipError, match="avoid the genes' TSSs"):
        epip.compare(samples=data / "conditions/A549_dex_PROseq_elements.hg38.tsv.gz")


def test_brain_cell_types_are_not_taken_for_a_global_shift(data):
    cells = {name: [f"{name}_{n}" for n in (1, 2, 3)] for name in ("neuron", "microglia")}
    sheet = experiments.columns("conditions/Brain_H3K27ac_counts.hg38.tsv.gz", **cells)
    genes = epip.compare(samples=sheet, max_distance=20_000, per_gene=True)
    change = dict(genes.filter(sample="microglia").select("gene", "change").rows())
    assert change["SPI1"] > 1 > -1 > change["MYT1L"]
