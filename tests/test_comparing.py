"""`compare` without replicates."""

import numpy as np
import polars as pl
import pytest

import epip
from benchmarks.conditions.simulated import noisy_copies
from epip.analysis.comparing.changes import Changes
from tests.helpers import peak_frame

PLACE = ["chrom", "start", "end"]
LINK = [*PLACE, "gene"]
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


def test_shared_links_are_called_on_every_side(comparison, both, sim):
    places = comparison.select(PLACE).unique()
    calls = epip.predict(enhancers=places, **both).filter("regulation_call")
    sides = comparison.join(calls.group_by(LINK).len(), on=LINK, how="left")
    statuses = dict(sides.group_by("len").agg(pl.col("status").unique().sort()).rows())
    assert statuses[1] == ["specific", "undetermined"]
    assert "undetermined" not in statuses[2]
    assert None not in statuses
    assert comparison["fdr"].is_null().all()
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
    statuses = epip.compare(genes=sim / "genes.bed", samples=write("s.tsv", rows))["status"]
    assert "specific" not in statuses
    assert (statuses == "shared").mean() > 2 / 3


def test_more_samples_do_not_mean_more_false_calls(sim, tmp_path):
    peaks = peak_frame(sim / "resting.ATAC.narrowPeak")
    shares = []
    for count in (2, 24):
        sheet = noisy_copies(peaks, count, tmp_path)
        links = epip.compare(genes=sim / "genes.bed", samples=sheet, max_distance=30_000)
        shares.append((links["status"] == "specific").mean())
    assert shares[1] <= shares[0] < 0.05


def test_two_groups_of_samples_are_found_and_a_gradient_is_not():
    found = Changes.untested(np.array([[3, 3.2, 0, 0.4], [0, 1, 2, 3], [0, 0.1, 0.2, 2.3]]), 2)
    assert found.higher.tolist() == [[1, 1, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    assert found.lower.tolist() == [[0, 0, 1, 1], [0, 0, 0, 0], [1, 1, 1, 0]]


def test_the_columns_of_the_enhancers_are_carried(both, sim, write):
    places = pl.read_csv(sim / "enhancers.bed", separator="\t", has_header=False).rows()
    rows = [(*place, f"00{place[1]}", "mine") for place in places]
    for header, added in (
        ([(*PLACE, "peak", "status")], "peak status_input"),
        ([], "name column_5"),
    ):
        links = epip.compare(enhancers=write("e.tsv", header + rows), max_distance=20_000, **both)
        assert links.columns[-2:] == added.split()
        assert (links[:, -2] == "00" + links["start"].cast(pl.String)).all()


def test_a_locus_plot_marks_the_specific_links(both, comparison):
    distal = comparison.filter(pl.col("class") != "self-promoter")
    gene = distal.filter(specific_to="resting")["gene"].mode().min()
    figure = epip.plot(gene, **both)
    marked = [
        line.get_xdata()[0]
        for axes in figure.axes
        for line in axes.lines
        if line.get_marker() == "D"
    ]
    expected = distal.filter(gene=gene, status="specific")
    assert sorted(marked) == sorted((expected["start"] + expected["end"]) / 2)
