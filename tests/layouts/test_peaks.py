"""Tables of peaks: which columns are the place, the signal and the samples."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epip
from epip.io.formats.peaks import read_peaks, sample_columns, whole_peaks
from epip.io.source import Source
from epip.samples.tracks import read_sample_file
from tests.helpers import source
from tests.layouts.truth import GENES, PEAKS


def table(header, row):
    return [*([header.split("|")] if header else []), *(row(i, *p) for i, p in enumerate(PEAKS))]


WITH_SIGNAL = {
    "Signac": table("|T", lambda i, c, s, e, v: (f"{c}-{s + 1}-{e}", v)),
    "10x names": table("peak|T", lambda i, c, s, e, v: (f"{c}:{s}-{e}", v)),
    "featureCounts": table(
        "Geneid|Chr|Start|End|Strand|Length|bams/WT.bam",
        lambda i, c, s, e, v: (f"p{i}", c, s + 1, e, "+", e - s, v),
    ),
    "nf-core consensus": table(
        "chr|start|end|interval_id|num_peaks|num_samples|WT.bool|WT.fc|WT.qval",
        lambda i, c, s, e, v: (c, s, e, f"I{i}", i, 1, "TRUE", v, i),
    ),
    "nf-core/cutandrun": table(
        "",
        lambda i, c, s, e, v: (
            c,
            s,
            e,
            f"{s},{s}",
            e,
            "9.5,80",
            f"1.5,{v}",
            f"{c}:{s}-{e}",
            "a",
            2,
        ),
    ),
    "HOMER annotatePeaks": table(
        "PeakID_(cmd=annotatePeaks.pl)|Chr|Start|End|Strand|Peak_Score|Distance_to_TSS",
        lambda i, c, s, e, v: (i, c, s + 1, e, "+", v, -s),
    ),
    "ChIPseeker": table(
        "seqnames|start|end|width|strand|V4|V5|annotation|geneLength|distanceToTSS",
        lambda i, c, s, e, v: (c, s + 1, e, e - s, "*", f"p{i}", v, "Intron", e, -s),
    ),
    "HMMRATAC": table(
        "",
        lambda i, c, s, e, v: (c, s - 400, e + 9, "P", ".", ".", s, e, 0, 1, 1, 0, v, -1, -1),
    ),
    "pandas's index": table("", lambda i, c, s, e, v: (i, c, s, e, "p", 0, ".", v, -1, -1)),
    "pandas's index and header": table(
        "|0|1|2|3|4", lambda i, c, s, e, v: (i, c[3:], s, e, "p", v)
    ),
    "DiffBind": table(
        "Chr|Start|End|Conc|Conc_A|Fold|FDR", lambda i, c, s, e, v: (c, s + 1, e, v, i, -i, 0.5)
    ),
    "a score beside a distance": table(
        "chrom|start|end|dist|score", lambda i, c, s, e, v: (c, s, e, s, v)
    ),
    "BED6 under HOMER's comments": [
        ["#PeakID", "chr", "start", "end", "strand", "Normalized_Tag_Count"],
        *table("", lambda i, c, s, e, v: (c, s, e, f"p{i}", v, "+")),
    ],
}
PRESENCE_ONLY = {
    "names": table("", lambda i, c, s, e, v: (f"{c}_{s}_{e}",)),
    "Cell Ranger": table(
        "chrom|start|end|gene|distance|peak_type", lambda i, c, s, e, v: (c, s, e, "G", s, "distal")
    ),
    "annotations": table(
        "chrom|start|end|distToTSS|gc_content", lambda i, c, s, e, v: (c, s, e, s, v / 20)
    ),
    "SAF": table("GeneID|Chr|Start|End|Strand", lambda i, c, s, e, v: (i, c, s + 1, e, "+")),
}


@st.composite
def untidy(draw, rows):
    separator = draw(st.sampled_from(["\t", ",", ";"]))
    has_header = not any(isinstance(cell, int | float) for cell in rows[0]) and len(rows[0]) > 1
    case = draw(st.sampled_from([str, str.upper, str.lower])) if has_header else str
    cells = [[case(cell) for cell in map(str, rows[0])], *(map(str, row) for row in rows[1:])]
    lines = [separator.join(f'"{c}"' if separator in c else c for c in row) for row in cells]
    lines.insert(draw(st.integers(2, len(lines))), draw(st.sampled_from(["", separator * 2])))
    title = draw(st.sampled_from([[], ["Table S2", ""], ["# made on Monday"]]))
    return source(draw(st.sampled_from(["\n", "\r\n", "\r"])).join([*title, *lines]))


@pytest.mark.parametrize("name", [*WITH_SIGNAL, *PRESENCE_ONLY])
@settings(max_examples=8)
@given(st.data())
def test_each_layout_gives_the_same_peaks_however_it_is_saved(name, data):
    expected = PEAKS if name in WITH_SIGNAL else [(*peak[:3], 1) for peak in PEAKS]
    saved = data.draw(untidy((WITH_SIGNAL | PRESENCE_ONLY)[name]))
    assert whole_peaks(read_peaks(saved).table).rows() == expected


@pytest.mark.parametrize("heading", ["pval", "P.Value", "FDR", "q_value", "log10p", "-log10(q)"])
def test_a_small_p_is_a_strong_peak(heading):
    def value(v):
        return {"log10p": -v, "-log10(q)": v}.get(heading, 10**-v)

    rows = table(f"chr|start|end|{heading}", lambda i, c, s, e, v: (c, s, e, value(v)))
    assert read_peaks(source(rows)).table["signal"].to_list() == pytest.approx(
        [p[3] for p in PEAKS]
    )


@pytest.mark.parametrize(
    ("header", "rest", "said", "choice"),
    [
        (
            "chr|start|end|height|log10q",
            lambda i, v: (v, i),
            "Choose from height, log10q",
            "height",
        ),
        ("chr|start|end|GC|T|B", lambda i, v: (i / 20, v, i), "Choose from GC, T, B", "T"),
        ("chr|start|end|T|B|padj", lambda i, v: (v, i, 0.5), "Choose from T, B, padj", "t"),
        ("chr|start|end|gene|foo", lambda i, v: ("G", v), "Choose from foo", "foo"),
        ("chr|start|end|p_val|avg_log2FC", lambda i, v: (0.1, v), "with `enhancers`", "avg_log2FC"),
        ("", lambda i, v: (v, i + 0.5), "Choose from column 4, column 5", "4"),
        ("", lambda i, v: ("p", 0, "+", v), "Choose from column 7", "column 7"),
    ],
)
def test_otherwise_the_user_chooses(header, rest, said, choice):
    peaks = source(table(header, lambda i, c, s, e, v: (c, s, e, *rest(i, v))))
    inputs = {
        "genes": source(GENES),
        "tracks": {"DNase": peaks},
        "method": "paper",
        "min_distance": 0,
    }
    with pytest.raises(epip.EpipError, match=said):
        epip.features(**inputs)
    found = epip.features(signal_column=choice, **inputs)
    assert set(found.select("start", "DNase_E").rows()) == {(p[1], p[3]) for p in PEAKS}


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        (lambda i, v: ("p", 10.0 ** -(3 * i)), "looks like p-values"),
        (lambda i, v: ("p", 0, "+", i, 2 * i, 3 * i), "column 7, column 8, column 9"),
    ],
)
def test_unheaded_p_values_and_read_counts_are_no_format(rest, said):
    with pytest.raises(epip.EpipError, match=said):
        read_peaks(source(table("", lambda i, c, s, e, v: (c, s, e, *rest(i, v)))))


@pytest.mark.parametrize(
    ("headings", "samples"),
    [
        ("0|1|2", ["0", "1", "2"]),
        ("WT_count|KO_count|HET_count", ["WT_count", "KO_count", "HET_count"]),
        ("GC B cell|GC|NK", ["GC B cell", "GC", "NK"]),
        ("a.read_cnt|b.read_cnt|a.occupancy", ["a", "b"]),
        ("mean|max|n_cells", []),
    ],
)
def test_which_columns_are_samples(headings, samples):
    rows = table(f"chrom|start|end|{headings}", lambda i, c, s, e, v: (c, s, e, i, 2 * i, 3 * i))
    assert sample_columns(source(rows)) == samples


def test_a_sample_takes_the_column_of_its_name_and_gaps_are_closed_sites():
    rows = table("chrom|start|end|WT|KO", lambda i, c, s, e, v: (c, s, e, 9, v if i else "nan"))
    peaks = source(rows)
    assert whole_peaks(read_sample_file(peaks, "ko").table).rows() == PEAKS[1:]
    assert peaks.reading.oddities("line") == ["1 row with a gap, taken as 0 (line 2)"]
    with pytest.raises(epip.EpipError, match="Choose from WT, KO"):
        read_sample_file(peaks, "other")


def test_hmmratacs_unscored_regions_are_the_strongest():
    rows = [
        (*row[:12], -1 if i == 3 else row[12], -1, -1)
        for i, row in enumerate(WITH_SIGNAL["HMMRATAC"])
    ]
    assert read_peaks(source(rows)).table["signal"].arg_max() == 3


def test_a_bigbeds_names_may_have_spaces(tmp_path):
    records = [
        (c, s, e, f"{'a b' if s > 3000 else 'a'}\t0\t.\t{v}\t-1\t-1\t-1") for c, s, e, v in PEAKS
    ]
    pytest.importorskip("pybigtools").open(str(tmp_path / "p.bb"), "w").write(
        {"chr1": 20_000}, records
    )
    assert whole_peaks(read_peaks(Source.of(tmp_path / "p.bb")).table).rows() == PEAKS


def test_a_pandas_index_of_peaks():
    import pandas as pd

    frame = pd.DataFrame({"T": [p[3] for p in PEAKS]}, [f"{c}:{s}-{e}" for c, s, e, _ in PEAKS])
    assert whole_peaks(read_peaks(Source.of(frame)).table).rows() == PEAKS


def test_the_run_and_its_record_say_how_each_file_was_read(run, write, tmp_path):
    peaks, genes = write("p.txt", WITH_SIGNAL["featureCounts"]), write("g.bed", GENES)
    done = run("predict", "-g", genes, "--track", f"ATAC={peaks}", "-o", tmp_path / "o.tsv")
    assert "read as featureCounts; signal: bams/WT.bam; coordinates count from 1" in done.err
    record = json.loads((tmp_path / "o.tsv.provenance.json").read_text())
    facts = {"format": "featureCounts", "signal": "bams/WT.bam", "coordinates": "from 1"}
    assert record["samples"]["sample"]["files"] == [
        {"file": str(peaks), **facts, "unused": "Geneid, Strand, Length"}
    ]
    assert [record["inputs"][0][key] for key in ("format", "coordinates")] == ["BED", "from 0"]


def test_a_table_with_too_many_columns_is_refused_once(tmp_path):
    wide = pl.DataFrame(
        {"chrom": ["chr1"], "start": [1], "end": [9], **{f"c{n}": [1] for n in range(5_001)}}
    )
    with pytest.raises(epip.EpipError, match=r"^input, line 2: more than 5,000 columns"):
        epip.predict(genes=source(GENES), samples=source(wide.write_csv()), output=f"{tmp_path}/")


NAMED = [(f"chr1:{start}-{end}", signal) for _, start, end, signal in PEAKS]


def test_names_of_regions_may_stand_last_under_an_empty_heading():
    found = read_peaks(source([("Tcell", ""), *(row[::-1] for row in NAMED)])).table
    assert found["signal"].to_list() == [signal for _, signal in NAMED]


@pytest.mark.parametrize("first", [("chr1:oops", 3.5), ("", "-")])
def test_a_faulty_first_row_of_named_regions_is_not_taken_for_the_header(first):
    with pytest.raises(epip.EpipError, match="line 2"):
        read_peaks(source([("", "Tcell"), first, *NAMED]))
