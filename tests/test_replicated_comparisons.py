"""`compare` with replicates, on simulated counts whose truth is known."""

import logging

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import f_oneway, spearmanr

import epip
from benchmarks.conditions import simulated
from epip.analysis.comparing.conditions import Replicate
from epip.analysis.comparing.design import Design, either
from tests.helpers import peak_frame

PLACE = ["chrom", "start", "end"]


@pytest.fixture(scope="module")
def peaks(sim):
    return peak_frame(sim / "resting.ATAC.narrowPeak")


@pytest.fixture(scope="module")
def compare(sim):
    return lambda sheet, **options: epip.compare(
        genes=sim / "genes.bed", samples=sheet, max_distance=60_000, **options
    )


@pytest.fixture(scope="module")
def table(peaks):
    return simulated.counts(peaks, 3, seed=0)


@pytest.fixture(scope="module")
def sheet(table, tmp_path_factory):
    return simulated.sheet(table, tmp_path_factory.mktemp("counts"))


@pytest.fixture(scope="module")
def links(compare, sheet):
    return compare(sheet)


@pytest.fixture(scope="module")
def genes(compare, sheet):
    return compare(sheet, per_gene=True).filter(sample="A")


@pytest.mark.parametrize(
    ("replicates", "as_peaks", "least_found"),
    [(2, False, 0.3), (3, False, 0.5), (12, False, 0.9), (3, True, 0.1), (12, True, 0.5)],
)
def test_the_fdr_holds(compare, peaks, tmp_path, replicates, as_peaks, least_found):
    outcomes = []
    for seed in range(3):
        table = simulated.counts(peaks, replicates, seed)
        links = compare(simulated.sheet(table, tmp_path, as_peaks))
        outcomes.append(simulated.outcome(links, table))
    false, found = np.mean(outcomes, axis=0)
    assert false < 0.07  # 0.05, and the chance error of three small experiments.
    assert found > least_found


def test_the_change_is_the_true_one_and_names_its_side(links, table):
    found = links.join(table, on=PLACE)
    assert np.polyfit(found["change"], found["log2_change"], 1)[0] == pytest.approx(1, abs=0.1)
    specific = found.filter(status="specific")
    assert (specific["fdr"] <= 0.05).all()
    assert ((specific["log2_change"] > 0) == (specific["specific_to"] == "A")).all()


def test_the_leading_genes_are_changed_ones_with_their_drivers(genes, table):
    assert set(genes.head(30)["chrom"]) == {"chr1"}
    assert (genes.head(30)["fdr"] <= 0.05).all()
    truth = dict(table.select(pl.format("{}:{}-{}", *PLACE), "change").rows())
    for change, drivers in genes.head(30).select("change", "drivers").rows():
        assert truth[drivers.split(",")[0]] * change > 0


def test_swapped_labels_find_nothing_and_are_named(compare, peaks, tmp_path, caplog):
    sheet = simulated.sheet(simulated.counts(peaks, 2, seed=1), tmp_path)
    assert (
        "specific" not in compare(sheet.with_columns(condition=pl.Series(list("ABBA"))))["status"]
    )
    assert "A1 is most like A2, of another condition" in caplog.text


def test_batches_take_the_donors_out(compare, peaks, tmp_path):
    table = simulated.counts(peaks, 3, seed=0, donor_sd=1.0)
    unpaired, paired = (
        simulated.outcome(compare(simulated.sheet(table, tmp_path, paired=paired)), table)
        for paired in (False, True)
    )
    assert paired[1] > 0.5 > 2 * unpaired[1]
    assert paired[0] < 0.1


def test_files_within_a_sample_are_its_replicates(compare, sheet, links):
    assert_frame_equal(compare(sheet.drop("sample").rename({"condition": "sample"})), links)


def test_a_sheet_as_people_type_it(compare, sheet, links, write):
    rows = [("Sample", "Condition ", "ASSAY", "Path", "Column")] + [
        (name, condition.lower() if name[1] == "2" else condition, assay, path, column.lower())
        for name, condition, assay, path, column, _ in sheet.rows()
    ]
    assert_frame_equal(compare(write("sheet.tsv", rows)), links)


@pytest.mark.parametrize("as_peaks", [False, True])
def test_three_conditions(compare, peaks, tmp_path, as_peaks):
    table = simulated.counts(peaks, 6, seed=0)
    sheet = simulated.sheet(table, tmp_path, as_peaks).filter(
        ~pl.col("sample").str.contains("A[456]")
    )
    third = (
        pl.when(pl.col("sample").str.contains("B[456]")).then(pl.lit("C")).otherwise("condition")
    )
    links = compare(sheet.with_columns(condition=third)).join(table, on=PLACE)
    specific = links.filter(pl.col("change").abs() > 1.5, status="specific")
    assert len(specific) > 30
    assert (specific.filter(pl.col("change") > 0)["specific_to"] == "A").all()
    assert (specific.filter(pl.col("change") < 0)["absent_from"] == "A").mean() > 0.9


def test_a_peak_that_only_the_deeper_files_see_is_no_change(compare, peaks, tmp_path):
    same = simulated.counts(peaks.filter(pl.col("chrom") != "chr1"), 3, seed=0)
    sheet = simulated.sheet(same, tmp_path, as_peaks=True)
    for path in sheet.filter(condition="B")["path"]:
        deep = pl.read_csv(path, separator="\t", has_header=False)
        deep.top_k(len(deep) // 3, by=pl.nth(3)).write_csv(
            path, separator="\t", include_header=False
        )
    assert (compare(sheet)["status"] == "specific").mean() < 0.005


def in_r_layouts(table):
    """B over A, as three packages' results are saved."""
    rows = table.select(*PLACE, -pl.col("change"), fdr=0.9 - 0.89 * (pl.col("change").abs() > 2))
    rows = rows.rows()
    return {
        "DESeq2 write.table": [("baseMean", "log2FoldChange", "pvalue", "padj")]
        + [(f"{c}:{s}-{e}", 50, x, 0.5, "NA" if q > 0.5 else q) for c, s, e, x, q in rows],
        "edgeR write.csv": [("", "logFC", "logCPM", "PValue", "FDR")]
        + [(f"{c}_{s}_{e}", x, 3, 0.5, q) for c, s, e, x, q in rows],
        "DiffBind": [("seqnames", "start", "end", "width", "strand", "Conc", "Fold", "FDR")]
        + [(c, s + 1, e, e - s, "*", 7, x, q) for c, s, e, x, q in rows],
    }


@pytest.mark.parametrize("layout", ["DESeq2 write.table", "edgeR write.csv", "DiffBind"])
def test_the_users_own_test_stands_in(compare, sheet, table, write, layout):
    given = write("results.tsv", in_r_layouts(table)[layout])
    found = compare(sheet, differential_peaks=given).join(table, on=PLACE)
    assert found["log2_change"].to_numpy() == pytest.approx(found["change"].to_numpy(), abs=1e-4)
    assert found.filter(status="specific")["change"].abs().min() > 2
    if layout == "DiffBind":
        said = compare(sheet, differential_peaks=given, up_in="b")
        assert_frame_equal(said.join(table, on=PLACE), found)
        with pytest.raises(epip.EpipError, match="plainly higher in B"):
            compare(sheet, differential_peaks=given, up_in="a")


def test_rna_stands_beside_the_change(compare, sheet, genes, write, caplog, tmp_path):
    caplog.set_level(logging.INFO)
    rna = genes["change"].to_numpy() + np.random.default_rng(0).normal(0, 0.3, len(genes))
    results = write("de.tsv", [("gene", "log2FoldChange"), *zip(genes["gene"], -rna, strict=True)])
    found = compare(sheet, differential_genes=results, per_gene=True, plot=tmp_path / "c.svg")
    assert found.filter(sample="A")["rna_change"].to_numpy() == pytest.approx(rna, abs=1e-4)
    agreement = f"Spearman {spearmanr(genes['change'], rna).statistic:.2f}"
    assert agreement in caplog.text
    assert agreement in (tmp_path / "c.svg").read_text()

    rows = zip(genes["gene"], 1e3 * 2**rna, [1e3] * len(rna), strict=True)
    matrix = str(write("tpm.tsv", [("Genes", "first", "second"), *rows]))
    more = [("A1", "A", "RNA", matrix, "first", None), ("B1", "B", "RNA", matrix, "second", None)]
    found = compare(sheet.vstack(pl.DataFrame(more, sheet.schema, orient="row")), per_gene=True)
    both = found.filter(sample="A").join(genes.with_columns(rna=rna - np.median(rna)), on="gene")
    assert both["rna_change"].to_numpy() == pytest.approx(both["rna"].to_numpy(), abs=0.01)


def test_a_table_that_does_not_show_its_direction_is_refused(compare, sheet, genes, write):
    noise = np.random.default_rng(0).normal(size=len(genes))
    results = write("de.tsv", [("gene", "logFC"), *zip(genes["gene"], noise, strict=True)])
    with pytest.raises(epip.EpipError, match="`up_in`"):
        compare(sheet, differential_genes=results)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"condition": pl.lit("A")}, "Every sample is in condition A"),
        ({"condition": pl.Series([None, *"BABAB"])}, "A1 has no condition"),
        ({"sample": pl.lit("same")}, "row 2: 'same' is in condition 'B', but earlier in 'A'"),
        ({"column": pl.col("column") + "x"}, "no column is headed 'A1x'. Choose from change, A1"),
        ({"batch": "condition"}, "batches cannot be told from the conditions"),
        ({"batch": pl.Series([None, *"12233"])}, "A1 has no batch"),
        ({"assay": pl.lit("loops")}, "no column to choose"),
    ],
)
def test_a_faulty_design_is_refused(compare, sheet, change, said):
    with pytest.raises(epip.EpipError, match=said):
        compare(sheet.with_columns(**change))


def test_shuffling_gives_the_p_values_of_an_f_test_for_normal_noise():
    values = np.random.default_rng(0).normal(size=(3_000, 9))
    design = Design.of([[Replicate("", None, None, None)] * 3] * 3)
    expected = f_oneway(*np.split(values, 3, axis=1), axis=1).pvalue
    assert design.test_by_shuffling(values, usual_sd=0) == pytest.approx(expected, abs=0.02)


def test_either_of_two_assays():
    found = either([np.array([0.01, 0.04, np.nan, np.nan]), np.array([0.5, 0.05, 0.3, np.nan])])
    assert found == pytest.approx([0.02, 0.05, 0.3, np.nan], nan_ok=True)
