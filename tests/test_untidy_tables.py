"""Clean files, rewritten as people and programs save them, must read the same."""

import gzip
import os
import threading

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import epip
from epip.io.formats.annotations import read_motifs, read_named_regions
from epip.io.formats.differential import read_differential_genes
from epip.io.formats.expression import read_expression
from epip.io.formats.genes import read_genes
from epip.io.formats.loops import read_loops
from epip.io.formats.pair_table import read_pair_table
from epip.io.formats.peaks import read_peaks
from epip.io.formats.regions import read_regions
from epip.io.formats.variants import read_variants
from epip.io.tables import text
from tests.helpers import in_subprocess, rows_of, source

_PLACES = [
    ("chr1", 100_000, 100_400),
    ("chr1", 2_000_000, 2_000_350),
    ("chr2", 5, 300),
    ("chrX", 77, 99),
    ("chrUn_gl000220", 8, 90),
]
# For each reader: the function, its header, whether it needs the header, and its rows.
READERS = {
    "peaks": (
        lambda s: read_peaks(s).table,
        "chrom chromStart chromEnd name score strand signalValue pValue qValue peak",
        False,
        [(*place, f"peak{i}", 1000, ".", 2.5 + i, -1, -1, 7) for i, place in enumerate(_PLACES)],
    ),
    "enhancers": (read_regions, "chr start end", False, _PLACES),
    "genes": (
        read_genes,
        "chrom start end name score strand",
        False,
        [(*p, f"G{i}", 0, "+-"[i % 2]) for i, p in enumerate(_PLACES)],
    ),
    "states": (
        read_named_regions,
        "chrom start end state",
        False,
        [(*p, "4_Strong_Enhancer") for p in _PLACES],
    ),
    "motifs": (
        read_motifs,
        "chrom start end name score strand",
        False,
        [(*p, "m", 5.5 + i, "-") for i, p in enumerate(_PLACES)],
    ),
    "expression": (
        read_expression,
        "gene TPM",
        False,
        [("GATA1", 120.5), ("PAX5", 0), ("CD19", 0.25)],
    ),
    "loops": (
        read_loops,
        "chr1 x1 x2 chr2 y1 y2 color",
        False,
        [(*p, p[0], 9_000_000, 9_010_000, "0,255,255") for p in _PLACES],
    ),
    "pairs": (
        lambda s: read_pair_table(s).pairs,
        "chrom start end tss strand",
        True,
        [(*p, 300_000, "+") for p in _PLACES],
    ),
    "gwas": (
        lambda s: read_variants(s).rows,
        "SNP CHR BP P",
        True,
        [(f"rs{i}", p[0], p[1], "1e-08") for i, p in enumerate(_PLACES)],
    ),
}
_SPELLINGS = {
    "chr1": ["chr1", "1", "NC_000001.11", "Chr1"],
    "chr2": ["chr2", "2"],
    "chrX": ["chrX", "X", "x"],
}


@st.composite
def saved(draw, header, needs_header, rows):
    separator = draw(st.sampled_from(["\t", ",", ";", " ", "   ", ", "]))
    quoting = draw(st.sampled_from(["needed", "all"]))

    def line(cells):
        return separator.join(
            f'"{c}"' if quoting == "all" or (separator.strip() in c and separator.strip()) else c
            for c in cells
        )

    def spelled(cell):
        if cell in (100_000, 2_000_000) and draw(st.booleans()):
            return f"{cell:.0e}"
        return draw(st.sampled_from(_SPELLINGS.get(cell, [str(cell)])))

    lines = [line(map(spelled, row)) for row in draw(st.permutations(rows))]
    if needs_header or draw(st.booleans()):
        case = draw(st.sampled_from([str, str.upper, str.title]))
        mark = draw(st.sampled_from(["", "#"])) if quoting != "all" else ""
        lines.insert(0, mark + line(case(header).split()))
    for filler in draw(
        st.lists(
            st.sampled_from(["", "  ", "# a comment, with; separators", separator * 3]), max_size=3
        )
    ):
        lines.insert(draw(st.integers(1, len(lines))), filler)
    above = [
        'track name="my peaks" useScore=1',
        "browser position chr1:1-100",
        "Supplementary table of results",
        "",
    ]
    lines = draw(st.lists(st.sampled_from(above), max_size=3)) + lines
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    content = (ending.join(lines) + draw(st.sampled_from([ending, ""]))).encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    )
    cut = draw(st.integers(0, len(content)))
    # bgzip writes several gzip members.
    return draw(
        st.sampled_from(
            [
                content,
                gzip.compress(content),
                gzip.compress(content[:cut]) + gzip.compress(content[cut:]),
            ]
        )
    )


@pytest.mark.parametrize("kind", READERS)
@given(st.data())
def test_untidy_file_reads_as_the_clean_one(kind, data):
    read, header, needs_header, rows = READERS[kind]
    clean = read(source([header.split(), *rows] if needs_header else rows))
    assert len(clean) == len(rows)
    assert_frame_equal(
        read(source(data.draw(saved(header, needs_header, rows)))), clean, check_row_order=False
    )


@settings(max_examples=6)
@given(st.data())
def test_untidy_files_give_the_same_links(sim, links, data):
    def resaved(name, header):
        rows = rows_of(sim / name)
        separator = data.draw(st.sampled_from(["\t", ",", " "]))
        shuffled = data.draw(st.randoms(use_true_random=True)).sample(rows, len(rows))
        prefix = data.draw(st.sampled_from(["chr", ""]))
        lines = [header.split(), *([prefix + row[0][3:], *row[1:]] for row in shuffled)]
        return source("\r\n".join(separator.join(line) for line in lines))

    found = epip.predict(
        genes=resaved("genes.bed", READERS["genes"][1]),
        tracks={"atac-seq": resaved("resting.ATAC.narrowPeak", READERS["peaks"][1])},
    )
    assert_frame_equal(found, links, check_exact=True)


def test_numeric_chromosomes_for_150000_rows_and_then_x():
    rows = [*((1, 10 * i, 10 * i + 5) for i in range(150_000)), ("X", 1, 2)]
    assert read_regions(source(rows))["chrom"].value_counts().sort("chrom").rows() == [
        ("chr1", 150_000),
        ("chrX", 1),
    ]


@pytest.mark.parametrize(
    "content",
    [
        '"chrom" "start" "end"\n"1" "chr1" 1e+05 100400\n"2" "chr2" 1500 2500\n',
        '"","chrom","start","end"\n"1","chr1",1e+05,100400\n"2","chr2",1500,2500\n',
        "seqnames\tstart\tend\twidth\tstrand\nchr1\t100001\t100400\t400\t*\nchr2\t1501\t2500\t1000\t*\n",
        "chr1\t100,000\t100,400\nchr2\t1,500\t2,500\n",
        "chr1;100.000;100.400\nchr2;1.500;2.500\n",
        "chr1\t1.00E+05\t1.004E+05\nchr2\t1500\t2.5E+03\n",
        "chr1\t100000.0\t100400.0\nchr2\t1500.0\t2500.0\n",
        "end,chrom,start\n100400,chr1,100000\nend,chrom,start\n2500,chr2,1500\n",
        "Chromosom Anfang Ende\nchr1 100000\t100400\nchr2  1500 2500\n",
    ],
)
def test_ways_of_writing_coordinates(content):
    assert read_regions(source(content)).rows() == [
        ("chr1", 100_000, 100_400),
        ("chr2", 1_500, 2_500),
    ]


def test_decimal_commas():
    assert read_expression(source("gene;TPM\nA;0,25\nB;1.200,5\nC;7\n"))["level"].to_list() == [
        0.25,
        1200.5,
        7,
    ]


def test_lines_are_whole_and_numbered_across_blocks(monkeypatch):
    lines = [f"line {i} " + "x" * (i % 17) for i in range(200)]
    content = "\r\n".join(lines).encode()
    blocks = (content[at : at + 7] for at in range(0, len(content), 7))
    monkeypatch.setattr(text, "byte_blocks", lambda *_: blocks)
    assert pl.concat(text.line_blocks(source(content))).rows() == list(enumerate(lines, start=1))


def test_a_named_pipe(sim, atac, links, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(
        target=pipe.write_bytes, args=[(sim / "genes.bed").read_bytes()], daemon=True
    ).start()
    assert_frame_equal(epip.predict(**{**atac, "genes": pipe}), links)


def test_standard_input_to_standard_output(sim, links):
    packed = gzip.compress((sim / "resting.ATAC.narrowPeak").read_bytes())
    done = in_subprocess("predict", "-g", sim / "genes.bed", "--track", "ATAC=-", input=packed)
    assert_frame_equal(pl.read_csv(done.stdout, separator="\t", schema=links.schema), links)


def test_data_frames_and_parquet_serve_as_files(sim, links, tmp_path):
    genes = pl.read_csv(sim / "genes.bed", separator="\t", has_header=False)
    peaks = pl.read_csv(
        sim / "resting.ATAC.narrowPeak", separator="\t", has_header=False
    ).to_pandas()
    genes.write_parquet(tmp_path / "genes.parquet")
    assert_frame_equal(
        epip.predict(genes=tmp_path / "genes.parquet", tracks={"ATAC": peaks}), links
    )
    assert_frame_equal(epip.predict(genes=genes, tracks={"ATAC": peaks}), links)


def test_an_empty_cell_does_not_shift_its_row():
    table = source("gene\tlog2FoldChange\tpadj\nA\t\t0.01\nB\t-0.5\t0.4\n")
    assert read_differential_genes(table).rows() == [("B", -0.5, None)]
