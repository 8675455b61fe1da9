"""`compare` checks what a sheet and its tables mean against their values. All is simulated."""

import logging

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import epip
from benchmarks.conditions import simulated
from epip.io.formats.differential import read_differential_peaks
from epip.io.formats.scale import Scale, on_a_linear_scale
from tests.helpers import ROOT, peak_frame, source

PLACE = ["chrom", "start", "end"]
SAMPLES = ["A1", "B1", "A2", "B2", "A3", "B3"]


@pytest.fixture(scope="module")
def table(sim):
    return simulated.counts(peak_frame(sim / "resting.ATAC.narrowPeak"), 3, seed=0)


@pytest.fixture(scope="module")
def compare(sim, table, tmp_path_factory):
    def compare(counts=table, edit=lambda sheet: sheet, as_peaks=False, **options):
        sheet = edit(simulated.sheet(counts, tmp_path_factory.mktemp("counts"), as_peaks))
        return epip.compare(genes=sim / "genes.bed", samples=sheet, max_distance=60_000, **options)

    return compare


@pytest.fixture(scope="module")
def links(compare):
    return compare()


def specific(links):
    return set(links.filter(status="specific").select(*PLACE, "gene", "specific_to").rows())


@pytest.mark.parametrize(
    ("design", "names", "paired"),
    [("two", "AB", False), ("paired", "AB", True), ("three", "ABC", False)],
)
def test_the_fdr_is_edgers(sim, design, names, paired):
    path = ROOT / "tests/edger/reference.tsv"
    rows = [(f"{c}{n}", c, "ATAC", str(path), n if paired else None) for c in names for n in "123"]
    sheet = pl.DataFrame(rows, ["sample", "condition", "assay", "path", "batch"], orient="row")
    links = epip.compare(
        genes=sim / "genes.bed",
        samples=sheet.head(8).with_columns(column="sample"),
        assembly_check=False,
    )
    found = links.unique(PLACE).join(pl.read_csv(path, separator="\t"), on=PLACE)
    ours, theirs = found["fdr"].to_numpy(), found[f"fdr_{design}"].to_numpy()
    assert np.sum(theirs < 0.05) > 10
    assert np.log10(ours) == pytest.approx(np.log10(theirs), abs=0.01, rel=0.01, nan_ok=True)


COUNT = pl.col(SAMPLES)
SCALES = {
    "counts per million": (COUNT / COUNT.sum() * 1e6, "normalised counts"),
    "small ratios": (COUNT / COUNT.median(), "ratios"),
    "log2(x + 1)": ((COUNT + 1).log(2), "base 2"),
    "log2(x + 30)": ((COUNT + 30).log(2), "base 2"),
    "centred logarithms": (((COUNT + 0.5) / COUNT.median()).log(2), "base 2"),
    "log10(x + 1)": ((COUNT + 1).log10(), "base 10"),
    "ln(x + 1)": (COUNT.log1p(), "natural"),
}


@pytest.mark.parametrize("scale", SCALES)
def test_a_table_on_another_scale_finds_the_same_changes(compare, table, links, scale, caplog):
    caplog.set_level(logging.INFO)
    values, said = SCALES[scale]
    found = compare(table.with_columns(values.round(3)))
    assert any(said in line and "limma" in line for line in caplog.messages)
    assert len(specific(found) & specific(links)) > 0.7 * len(specific(links))
    assert simulated.outcome(found, table)[0] < 0.1


@given(st.integers(0, 99), st.sampled_from([2, np.e, 10]), st.sampled_from([1, 2, 4]))
def test_logarithms_of_counts_are_undone(seed, base, offset):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.lognormal(2, 1.5, (300, 1)), (300, 4)).astype(float)
    assert on_a_linear_scale("", counts)[1] == Scale.COUNTS
    undone, _ = on_a_linear_scale("", np.log(counts + offset) / np.log(base))
    assert undone == pytest.approx(counts, abs=1e-6)


def test_z_scores_are_refused(compare, table):
    values = table[SAMPLES].to_numpy()
    scores = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    with pytest.raises(epip.EpipError, match="z-scores"):
        compare(table.with_columns(pl.DataFrame(scores, SAMPLES, orient="row")))


@pytest.mark.parametrize("as_peaks", [False, True])
@pytest.mark.parametrize("factor", [1, 0.37, 3])
def test_a_copy_of_a_replicate_is_refused(compare, table, factor, as_peaks):
    copied = table.with_columns(A3=(pl.col("A1") * factor).round().cast(pl.Int64))
    with pytest.raises(epip.EpipError, match="A1 and A3 are the same data"):
        compare(copied, as_peaks=as_peaks)


def test_an_unused_column_that_could_be_the_conditions(compare, links, caplog):
    def edit(sheet):
        return sheet.rename({"condition": "genotype"})

    with pytest.raises(epip.EpipError, match=r"'genotype' could hold the conditions"):
        compare(edit=edit)
    assert_frame_equal(compare(edit=edit, columns={"condition": "genotype"}), links)
    assert "regulation_A1" in compare(edit=edit, columns={"condition": None}).columns
    with pytest.raises(epip.EpipError, match="Did you mean genotype"):
        compare(edit=edit, columns={"condition": "genotpye"})


def test_an_unused_column_that_could_be_the_batches(compare, links, caplog):
    caplog.set_level(logging.INFO)
    number = pl.col("sample").str.slice(1)
    with pytest.raises(epip.EpipError, match="'litter' could hold donors"):
        compare(edit=lambda sheet: sheet.with_columns(litter=number))
    harmless = {"replicate": number, "genotype": "condition", "library": "sample"}
    assert_frame_equal(compare(edit=lambda sheet: sheet.with_columns(**harmless)), links)
    assert "unused: replicate, genotype, library" in caplog.text


@pytest.fixture(scope="module")
def degron(sim):
    """70% of peaks fall fourfold in B, whose libraries are sequenced three times as deeply."""
    peaks, random = peak_frame(sim / "resting.ATAC.narrowPeak"), np.random.default_rng(0)
    falls = random.random(len(peaks)) < 0.7
    usual = 8 * peaks["signal"].to_numpy()
    means = {"A": usual, "B": 3 * np.where(falls, usual / 4, usual)}
    counts = {n: random.negative_binomial(50, 50 / (50 + means[n[0]])) for n in SAMPLES}
    return peaks.select(PLACE).with_columns(change=2.0 * falls, **counts)


def assert_only_losses(links, degron):
    assert (links["specific_to"].drop_nulls() == "A").mean() > 0.99
    false, found = simulated.outcome(links, degron)
    assert false < 0.02
    assert found > 0.7


def test_a_global_shift_needs_size_factors(compare, degron):
    with pytest.raises(epip.EpipError, match="size_factor"):
        compare(degron)
    sizes = pl.when(condition="B").then(3).otherwise(1)
    assert_only_losses(compare(degron, lambda s: s.with_columns(size_factor=sizes)), degron)
    with pytest.raises(epip.EpipError, match="in one table"):
        compare(degron, lambda s: s.with_columns(size_factor=sizes), as_peaks=True)


def test_reads_outside_peaks_settle_a_global_shift(sim, degron, tmp_path):
    peaks = degron.filter(chrom="chr1")
    for name in SAMPLES:
        inside = peaks.select(pl.col(PLACE).repeat_by(name).explode(empty_as_null=False))
        outside = pl.DataFrame(
            [("chr9", 0, 50)] * (3_000 if "B" in name else 1_000), PLACE, orient="row"
        )
        pl.concat([inside, outside]).write_csv(tmp_path / f"{name}.bed", include_header=False)
    files = [tmp_path / f"{name}.bed" for name in SAMPLES]
    epip.count(files, peaks=peaks[PLACE], output=(counts := tmp_path / "counts.tsv"))
    rows = [("sample", "condition", "assay", "path"), *((n, n[0], "ATAC", counts) for n in SAMPLES)]
    links = epip.compare(genes=sim / "genes.bed", samples=source(rows), max_distance=60_000)
    assert_only_losses(links, degron)


@pytest.fixture(scope="module")
def results(table):
    return table.select(*PLACE, logFC="change", FDR=0.9 - 0.89 * (pl.col("change").abs() > 1))


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (pl.col("start", "end") + 5_000, "lie on the samples' peaks"),
        (2 ** pl.col("logFC"), "never below 0"),
        (pl.col("logFC") * pl.col("start").mod(2).mul(2).sub(1), "differ the other way"),
    ],
)
def test_results_that_are_not_about_these_changes(compare, results, edit, said):
    edited = results.with_columns(edit.alias("logFC") if "0" in said else edit)
    with pytest.raises(epip.EpipError, match=said):
        compare(differential_peaks=edited, up_in="A")


def test_markers_take_their_direction_from_their_cluster(compare, results):
    significant = results.filter(pl.col("FDR") < 0.05)
    markers = significant.select(
        avg_log2FC=pl.col("logFC").abs(),
        p_val_adj="FDR",
        cluster=pl.when(pl.col("logFC") > 0).then(pl.lit("a")).otherwise(pl.lit("b")),
        gene=pl.format("{}-{}-{}", "chrom", pl.col("start") + 1, "end"),
    )
    expected = specific(compare(differential_peaks=significant))
    assert {row[-1] for row in expected} == {"A", "B"}
    assert specific(compare(differential_peaks=markers)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "baseMean,log2FoldChange,lfcSE,padj,peak\n9,-2.5,0.1,0.01,chr1:10-90\n9,Inf,1,1,chr1:100-190",
        "logFC;baseMean;FDR;peak\n\u22122,5;#DIV/0!;0,01;chr1:10-90\n30;9;1;chr1:100-190",
        "seqnames,start,end,num.up.logFC,FDR,rep.logFC\n1,10,90,0,0.01,-2.5\n1,100,190,3,1,30",
        "feature name,log2(fold_change),p-value,adjusted p-value\n"
        "chr1:10-90,-2.5,0,0.01\nchr1:100-190,30,1,1",
    ],
)
def test_changes_are_found_by_their_words_and_values(text):
    found = read_differential_peaks(source(text))
    assert found[:, :5].rows() == [("chr1", 10, 90, -2.5, 0.01), ("chr1", 100, 190, 30, 1)]


def test_two_contrasts_in_one_table_need_a_choice():
    text = "peak,logFC.early,logFC.late,FDR\nchr1:10-90,-1,2,0.1\nchr1:100-190,1,-2,0.1"
    with pytest.raises(epip.EpipError, match=r"several columns hold the log2 fold change"):
        read_differential_peaks(source(text))


def test_a_gene_or_a_reference_with_a_conditions_name_is_no_cluster(results):
    nearest = pl.when(pl.int_range(pl.len()) < 3).then(pl.lit("A")).otherwise(pl.lit("B2M"))
    given = source(results.with_columns(SYMBOL=nearest, reference=pl.lit("B")).write_csv())
    found = read_differential_peaks(given, ["A", "B"])
    assert (len(found), found["up_in"].count()) == (len(results), 0)


@pytest.mark.parametrize("values", [COUNT.clip(0, 1), COUNT.clip(0, 30)])
def test_replicates_whose_strongest_peaks_tie_are_no_copies(compare, table, values):
    thinned = table.with_columns(pl.when(COUNT > 8).then(COUNT).otherwise(0))
    assert len(compare(thinned.with_columns(values)))


def test_logarithms_of_mostly_weak_peaks():
    random = np.random.default_rng(0)
    per_million = random.poisson(random.lognormal(1.5, 1.3, (2_000, 1)), (2_000, 4)) / 7.3
    assert on_a_linear_scale("", per_million)[1] == Scale.RATIOS
    assert on_a_linear_scale("", np.log2(per_million + 1))[0] == pytest.approx(per_million)


def test_the_thresholds_are_arguments(compare, links):
    strict = (pl.col("fdr") <= 0.001) & (pl.col("log2_change").abs() > np.log2(3))
    assert 0 < len(expected := specific(links.filter(strict))) < len(specific(links))
    assert specific(compare(fdr=0.001, min_fold=3)) == expected
    assert specific(compare(min_fold=1)) > specific(links)
    for wrong in ({"fdr": 5}, {"min_fold": 0.585}):
        with pytest.raises(epip.EpipError, match=f"`{next(iter(wrong))}` is"):
            compare(**wrong)
