"""The accuracy of `epip.predict` itself, so that no step between file and score can spoil it."""

import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import epip
from benchmarks import labels
from benchmarks.data import files
from benchmarks.speed.gate import gate_losses
from epip.genome.recognition import assembly_of_peaks
from epip.io.formats.peaks import read_peaks
from epip.io.source import Source


@pytest.mark.parametrize(
    ("assays", "least"), [(["DNase"], 0.68), (["DNase", "H3K27ac", "CTCF"], 0.76)]
)
def test_regulation_ranks_crispr_pairs(data, assays, least):
    """The shipped model has seen these labels, so the figures guard the code and claim nothing."""
    sheet = pl.read_csv(data / "samples.tsv", separator="\t").filter(sample="K562")
    links = epip.predict(
        genes=data / "genes/genes_hg19_refseq.bed.gz",
        ctcf_motifs=data / "ctcf/motifs_hg19.bed.gz",
        tracks={assay: data / path for _, assay, path in sheet.rows() if assay in assays},
        pairs=labels.crispr(),
    )
    assert average_precision_score(links["label"], -links["distance"]) == pytest.approx(
        0.44, abs=0.01
    )
    found = average_precision_score(links["label"], links["regulation"])
    assert found >= least


def test_another_callers_file_on_hg38_ranks_them_nearly_as_well(data):
    tracks = {"DNase": data / "other-callers/K562_DNase_IDR.hg38.narrowPeak.gz"}
    links = epip.predict(tracks=tracks, pairs=labels.crispr("hg38"))
    assert average_precision_score(links["label"], links["regulation"]) >= 0.68


def test_erythroblast_enhancers_find_their_known_genes(data):
    sites = pl.DataFrame({"chrom": ["chr11", "chr2"], "start": [5_301_900, 60_722_300]})
    links = epip.predict(
        tracks={"ATAC": data / "blood/Ery_ATAC.hg19.narrowPeak.gz"},
        enhancers=sites.with_columns(end=pl.col("start") + 200),
        all_pairs=True,
    )
    best = dict(links.sort("regulation").select("chrom", "gene").rows())
    assert best["chr11"] in ("HBB", "HBD", "HBG1", "HBG2", "HBE1")
    assert best["chr2"] == "BCL11A"


def test_lineage_genes_keep_their_links_in_k562(data):
    dataset = epip.Dataset(
        tracks={"DNase": data / "peaks/K562/wgEncodeAwgDnaseUwdukeK562UniPk.narrowPeak.gz"}
    )
    for gene in ("HBE1", "HBG1", "HBG2", "GATA1", "KLF1"):
        links = epip.explain(gene, dataset=dataset).filter("call", score="regulation")
        assert "distal" in links["class"], gene


def test_every_peak_file_shows_its_assembly(data):
    for path in (*data.glob("other-callers/*Peak.gz"), *data.glob("mouse/*Peak.gz")):
        peaks = read_peaks(Source.of(path)).table
        found = assembly_of_peaks(peaks, at_motifs="CTCF" in path.name)
        assert found == path.name.split(".")[1], path.name


def test_the_gates_lose_next_to_no_call_in_a_primary_cell_type(data):
    path = data / "blood/Mega_ATAC.hg19.narrowPeak.gz"
    peaks = read_peaks(Source.of(path)).table.filter(pl.col("chrom").is_in(["chr2", "chr6"]))
    dataset = epip.Dataset(tracks={"ATAC": path}, enhancers=peaks.select("chrom", "start", "end"))
    found = gate_losses(dataset, epip.load_model())
    assert found["calls"] > 5_000
    assert found["lost"] <= 0.001 * found["calls"]
    assert found["scored"] < 0.25 * found["pairs"]


def test_the_gates_keep_the_loops_between_k562s_histone_clusters(data):
    peaks = read_peaks(Source.of(data / files("K562")["DNase"])).table
    near = peaks.filter(pl.col("start").is_between(26_000_000, 26_400_000), chrom="chr6")
    inputs = {"cells": "K562", "enhancers": near.select("chrom", "start", "end")}
    found = gate_losses(epip.Dataset(min_distance=500_000, **inputs), epip.load_model())
    assert found["contact"] > 50
    assert found["lost"] == 0
