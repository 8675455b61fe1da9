"""Columns of peaks and genes that are known by their values, or that the user names."""

import pytest
from polars.testing import assert_frame_equal

import epip
from epip.io.formats.genes import read_genes
from epip.io.formats.peaks import read_peaks
from epip.samples.columns import cluster_samples
from epip.samples.tracks import read_sample_file
from tests.helpers import peak_frame, source


def clusters(text):
    samples = cluster_samples([("ATAC", source(text))], None, required=True)
    return {
        s.name: read_sample_file(*s.files["ATAC"], s.name).table[:, 1:4].rows() for s in samples
    }


def test_counts_after_a_named_place_are_no_coordinates():
    found = clusters("peak,T,B\nchr1:10-90,3,7\nchr1:100-190,4,9")
    assert found == {"T": [(10, 90, 3), (100, 190, 4)], "B": [(10, 90, 7), (100, 190, 9)]}


def test_true_and_false_are_presence():
    found = clusters("Peaks,T,B\nchr1:10-90,true,FALSE\nchr1:100-190,true,True")
    assert found == {"T": [(10, 90, 1), (100, 190, 1)], "B": [(100, 190, 1)]}


def test_homers_merged_peaks():
    header = ("#name (cmd = mergePeaks)", "chr", "start", "end", "strand", "Stat", "Parent files")
    rows = [header, ("a", "chr1", 11, 90, "+", 2.5, "x"), ("b", "chr1", 101, 190, "+", 4, "x")]
    assert read_peaks(source(rows)).table[:, 1:4].rows() == [(10, 90, 2.5), (100, 190, 4)]


@pytest.mark.parametrize(
    "text",
    [
        "gene_id,chrom,start,end,strand,shown_as,kind\nE1,1,10,90,+,ALB,x\nE2,1,100,190,-,AFP,x",
        "1\tAUGUSTUS\tgene\t11\t90\t.\t+\t.\tALB\n1\tAUGUSTUS\tgene\t101\t190\t.\t-\t.\tAFP\n"
        '1\tAUGUSTUS\texon\t11\t90\t.\t+\t.\ttranscript_id "ALB.t1"; gene_id "ALB";',
    ],
)
def test_genes_keep_their_names(text):
    assert read_genes(source(text)).select("gene", "tss").rows() == [("ALB", 10), ("AFP", 189)]


def test_any_tables_columns_can_be_named(atac, run, tmp_path):
    peaks = peak_frame(atac["tracks"]["ATAC"])
    renamed = peaks.select(height="signal", to="end", seq="chrom", since="start")
    renamed.write_csv(path := tmp_path / "peaks.csv")
    roles = {"chrom": "seq", "start": "since", "end": "to", "signal": "height"}
    shared = {"genes": atac["genes"], "max_distance": 9_000}
    expected = epip.predict(tracks={"ATAC": peaks}, **shared)
    assert_frame_equal(epip.predict(tracks={"ATAC": path}, columns=roles, **shared), expected)
    options = [word for pair in roles.items() for word in ("--column", "=".join(pair))]
    done = run("predict", "-g", atac["genes"], "-d", 9_000, "--track", f"ATAC={path}", *options)
    assert len(done.out.splitlines()) == len(expected) + 1


def test_reads_are_measured_again_at_other_enhancers(atac):
    peaks = peak_frame(atac["tracks"]["ATAC"]).filter(chrom="chr1")
    reads = [(c, s, e) for c, s, e, signal in peaks.rows() for _ in range(int(signal) // 4 + 1)]
    inputs = {
        "genes": atac["genes"],
        "tracks": {"ATAC": source([(*r, "N", 0, "+") for r in reads])},
    }
    first, second = peaks[::2, :3], peaks[1::2, :3]
    held = epip.Dataset(enhancers=first, **inputs)
    assert_frame_equal(
        epip.predict(dataset=held, enhancers=second), epip.predict(enhancers=second, **inputs)
    )
