"""The accuracy of `epip.predict` itself, so that no step between file and score can spoil it."""

import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import epip
from benchmarks import data as benchmarks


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
        pairs=benchmarks.crispr_table().drop("row"),
    )
    assert average_precision_score(links["label"], -links["distance"]) == pytest.approx(
        0.44, abs=0.01
    )
    found = average_precision_score(links["label"], links["regulation"])
    assert found >= least
