"""The ways to name a sample's files, and the filters that its files drive."""

import json
import shutil

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import epip
from epip.io.source import Source
from epip.samples.assays import parse_role
from epip.samples.sheet import read_sheet
from tests.helpers import peak_frame, source

NAME = "Müller glia 2"


@pytest.mark.parametrize(
    ("spelling", "role"),
    [
        ("H3k27ac", "H3K27ac"),
        ("DNase-seq", "DNase"),
        ("DNaseI", "DNase"),
        ("POLR2A", "POL2"),
        (" ATAC_seq ", "ATAC"),
        ("H3k04me1", "H3K4me1"),
        ("H4k20me1", "H4K20me1"),
        ("CTCF ChIP-seq", "CTCF"),
        ("Active Promoters", "active_promoters"),
    ],
)
def test_assay_spellings(spelling, role):
    assert parse_role(spelling) == role


def _excel(path, rows):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Our samples"], [], *rows]):
            sheet.write_row(number, 0, row)
    return path


@pytest.mark.parametrize("form", ["csv", "semicolons", "r", "windows", "xlsx"])
def test_sheets_from_excel_and_r(form, write, tmp_path):
    files = [write("peak files/a.bed", "x"), write("b.bed", "x")]
    rows = [
        [" Sample", "ASSAY ", "Path"],
        [f"{NAME} ", "atac-seq", "peak files/a.bed"],
        [NAME.upper(), "h3k27AC", " b.bed"],
    ]
    texts = {
        "csv": "\r\n".join(map(",".join, rows)).encode("utf-8-sig"),
        "semicolons": "sep=;\n" + "\n".join(";".join(row) + ";;" for row in rows),
        "r": "\n".join(
            ",".join(f'"{cell}"' for cell in [i or "", *row]) for i, row in enumerate(rows)
        ),
        "windows": "\r\n".join(map(",".join, rows)).replace("/", "\\").encode("cp1252"),
    }
    path = _excel(tmp_path / "s.xlsx", rows) if form == "xlsx" else write("s.csv", texts[form])
    (sample,) = read_sheet(Source.of(path))
    assert sample.name == NAME
    assert {role: found[0].path for role, found in sample.files.items()} == {
        "ATAC": files[0],
        "H3K27ac": files[1],
    }


def test_a_sample_named_with_a_hash_is_no_comment(write):
    write("a.bed", "x")
    rows = [
        "sample,assay,path",
        "#1,ATAC,a.bed",
        "#2 failed its checks",
        "#old,ATAC,a.bed",
        "#3b,ATAC,a.bed",
    ]
    assert [s.name for s in read_sheet(Source.of(write("s.csv", "\n".join(rows))))] == ["#1", "#3b"]


def test_a_2019_command_line_with_stray_files_in_its_folder(run, sim, write, tmp_path):
    folder = write("features/notes.txt", "stray").parent
    write("features/._feature_HELA_H3k27ac_peaks.bed", b"\0\5")
    write("features/feature_HELA_H2az_peaks.bed", "a mark that epip does not use")
    shutil.copy(sim / "resting.ATAC.narrowPeak", folder / "feature_HELA_DNaseI_peaks.narrowPeak")
    shutil.copy(sim / "resting.H3K27ac.narrowPeak", folder / "feature_HELA_H3k27ac_peaks.broadPeak")
    genes = write("genes.bed", (sim / "genes.bed").read_text().replace("SIM", "ENSG07.1_SIM"))
    sizes = write("sizes", [(f"chr{n}", 14_000_000) for n in (1, 2, 3)])
    done = run(
        "predict",
        "-e",
        sim / "enhancers.bed",
        "-g",
        genes,
        "-c",
        "hela",
        "-s",
        sizes,
        "-d",
        50_000,
        "-f",
        folder,
        "--format",
        "epip2019",
    )
    tracks = {
        "DNase": sim / "resting.ATAC.narrowPeak",
        "H3K27ac": sim / "resting.H3K27ac.narrowPeak",
    }
    expected = epip.predict(
        genes=genes, enhancers=sim / "enhancers.bed", tracks=tracks, max_distance=50_000
    )
    assert set(expected["chrom"]) == {"chr1", "chr2", "chr3"}
    lines = [
        f"{c}_{s}_{e}\tENSG07.1_{gene}"
        for c, s, e, gene in expected.select("chrom", "start", "end", "gene").rows()
    ]
    assert done.out.splitlines() == lines


def test_a_table_of_clusters_is_that_many_atac_samples(sim):
    first, second = (
        peak_frame(sim / f"{name}.ATAC.narrowPeak") for name in ("resting", "stimulated")
    )
    table = (
        first.rename({"signal": "T cell"})
        .join(
            second.rename({"signal": "0"}), on=["chrom", "start", "end"], how="full", coalesce=True
        )
        .fill_null(0)
    )
    genes = sim / "genes.bed"
    expected = pl.concat(
        epip.predict(genes=genes, tracks={"ATAC": peaks}, cells=name)
        for name, peaks in (("T cell", first), ("0", second))
    )
    assert_frame_equal(epip.predict(genes=genes, samples=table), expected)
    assert_frame_equal(epip.predict(genes=genes, tracks={"ATAC": table}), expected)


@pytest.mark.parametrize(
    ("headings", "samples"),
    [
        ("peak B T", ["B", "T"]),
        ("baseMean log2FoldChange padj", ["sample"]),
        ("name score other", ["sample"]),
    ],
)
def test_clusters_are_told_from_statistics(headings, samples):
    rows = [
        ["chrom", "start", "end", *headings.split()],
        ("chr1", 10, 90, 1, 2, 3),
        ("chr1", 110, 190, 6, 5, 4),
    ]
    found = epip.predict(genes=source(GENES), tracks={"ATAC": source(rows)}, all_pairs=True)
    assert found["sample"].unique(maintain_order=True).to_list() == samples


GENES = [("chr1", 10_000 * i, 10_000 * i + 500, f"ENSG0{i}.7_G{i}", 0, "+") for i in range(1, 6)]
ENHANCERS = [("chr1", 100_000 + 1000 * i, 100_200 + 1000 * i) for i in range(4)]


def _paper_pairs(output=None, **tracks):
    files = {role: source(rows) for role, rows in tracks.items()}
    return epip.features(
        method="paper",
        genes=source(GENES),
        enhancers=source(ENHANCERS),
        tracks=files,
        output=output,
    )


def test_expression_matches_symbols_and_ids_and_heeds_idr():
    rows = [
        ("gene", "RPKM", "IDR"),
        ("g1", 0.3, 0.1),
        ("ENSG02", 5, "NA"),
        ("ENSG03.9", 5, 0.11),
        ("G4", 0.29, 0),
    ]
    assert set(_paper_pairs(expression=rows)["gene"]) == {"G1", "G2"}
    inputs = {"genes": source(GENES), "enhancers": source(ENHANCERS), "all_pairs": True}
    links = epip.predict(tracks={"expression": source(rows)}, **inputs)
    assert dict(links.select("gene", "expressed").rows()) == {"G1": 1, "G2": 1, "G5": None}


def test_the_filters_of_the_paper_and_their_counts(tmp_path):
    tracks = {
        "chromhmm": [
            ("chr1", 100_000, 101_100, "4_Strong_Enhancer"),
            ("chr1", 102_000, 102_100, "7_Weak_Enhancer"),
            ("chr1", 103_000, 103_100, "8_Insulator"),
        ],
        "H3K27ac": [
            ("chr1", 100_199, 100_300),
            ("chr1", 101_200, 101_300),
            ("chr1", 102_000, 104_000),
        ],
        "active_promoters": [("chr1", 19_000, 19_001), ("chr1", 30_100, 30_200)],
    }
    assert _paper_pairs(**tracks).select("start", "gene").rows() == [
        (100_000, "G2"),
        (102_000, "G2"),
    ]
    _paper_pairs(tmp_path / "out.tsv", **tracks)
    dropped = json.loads((tmp_path / "out.tsv.provenance.json").read_text())["samples"]["sample"][
        "dropped"
    ]
    assert [tuple(entry.values()) for entry in dropped[:3]] == [
        ("enhancers", 1, "outside ChromHMM's enhancer states"),
        ("enhancers", 1, "without an H3K27ac peak"),
        ("genes", 4, "not on an active promoter"),
    ]
