"""What pipelines write is read by its layout or its headings, and no column is guessed."""

import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epip
from epip.io.formats.expression import read_expression
from epip.io.formats.genes import read_genes
from epip.io.formats.loops import read_loops
from epip.io.formats.peaks import read_peaks, sample_columns, whole_peaks
from epip.io.formats.variants import read_variants
from epip.io.source import Source
from epip.samples.tracks import read_sample_file
from tests.helpers import source

PEAKS = [("chr1", 1000 * i, 1000 * i + 300 + i, 2.5 + 7 * i % 11) for i in range(1, 13)]
GENES = [("chr1", 900 * i, 2000 * i, f"G{i}", 0, "+-"[i % 2]) for i in range(1, 13)]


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
    assert record["samples"]["sample"]["files"] == [{"file": str(peaks), **facts}]
    assert [record["inputs"][0][key] for key in ("format", "coordinates")] == ["BED", "from 0"]


def _tss(gene):
    return gene[1] if gene[5] == "+" else gene[2] - 1


def _transcripts(*rows):
    return [("chr1", "x", "transcript", s + 1, e, ".", strand, ".", a) for s, e, strand, a in rows]


GENE_FILES = {
    "BioMart": [
        (
            "Gene stable ID",
            "Chromosome/scaffold name",
            "Gene start (bp)",
            "Gene end (bp)",
            "Strand",
            "Gene name",
        ),
        *((n, 1, s + 1, e, f"{d}1", "" if n == "G3" else n) for _, s, e, n, _, d in GENES),
    ],
    "HGNC": [
        ("chrom", "start", "end", "strand", "hgnc_symbol"),
        *((*g[:3], g[5], g[3]) for g in GENES),
    ],
    "TSSs alone": [("gene", "chr", "TSS", "strand"), *((g[3], g[0], _tss(g), g[5]) for g in GENES)],
    "TSSs from 1, inside the genes": [
        ("chr", "start", "end", "strand", "gene", "Transcription_Start_Site"),
        *(
            (c, s - 9 * (n == "G2"), e, d, n, _tss(g) + 1)
            for g in GENES
            for c, s, e, n, _, d in [g]
        ),
    ],
    "windows": [
        (g[0], edge - 250, edge + 250, *g[3:]) for g in GENES for edge in [g[1 + (g[5] == "-")]]
    ],
    "one strandless row": [*GENES, ("chr1", 5, 9, "X", 0, ".")],
    "StringTie's shared ids": _transcripts(
        *((s, e, d, f'gene_id "M.1"; gene_name "{n}";') for _, s, e, n, _, d in GENES),
        (5, 90_000, "+", 'gene_id "M.1";'),
        (5, 90, ".", 'gene_id "M.2";'),
    ),
    "FlyBase": _transcripts(
        *((s, e, d, f'gene_id "F{n}"; gene_symbol "{n}";') for _, s, e, n, _, d in GENES)
    ),
}


@pytest.mark.parametrize("name", GENE_FILES)
def test_no_gene_vanishes_or_takes_anothers_tss(name):
    found = read_genes(source(GENE_FILES[name])).select("gene", "tss", "strand")
    assert sorted(found.rows()) == sorted((g[3], _tss(g), g[5]) for g in GENES)


def test_copies_of_a_gene_and_transcripts_without_a_gene_line_keep_their_starts():
    rows = _transcripts(*((s, s + 900, "+", 'gene_id "A";') for s in (1_000, 1_500, 700_000)))
    rows.append(("chr1", "x", "gene", 5_001, 6_000, ".", "+", ".", 'gene_id "B";'))
    assert read_genes(source(rows)).select("gene", "tss").rows() == [
        ("A", 1_000),
        ("B", 5_000),
        ("A", 700_000),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "gene_id,gene_name,kidney,liver\nE1,A,9,1.5\nE2,B,9,0",
        "Gene ID,Gene Name,Start,Coverage,FPKM,TPM\nE1,A,5,7,7,1.5\nE2,B,5,7,7,0",
        "transcript_id,gene_id,length,TPM\nt1,A,900,1\nt2,A,900,0.5\nt3,B,900,0",
        "Name,Length,TPM\nENST1|E1|-|-|A-1|A|,9,1\nENST2|E1|-|-|A-2|A|,9,0.5\nENST3|E2|-|-|B-1|B|,9,0",
        "Gene,Tissue,nTPM\nA,brain,9\nA,Liver,1.5\nB,brain,9\nB,Liver,0",
    ],
)
def test_a_samples_own_levels_are_found(text):
    levels = dict(read_expression(source(text), "liver").select("gene", "level").rows())
    assert (levels["A"], levels["B"]) == (1.5, 0)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("gene,log2FoldChange\nG1,1.5\nG2,2", "changes between conditions"),
        ("G1,1.5\nG2,-2", "below 0"),
        ("gene,tissue,TPM\nG1,brain,9\nG1,lung,0", "Choose from brain, lung"),
        ("gene,brain,lung\nG1,9,0\nG2,1,1", "Choose from brain, lung"),
        ("target_id,est_counts,tpm\nENST01.1,9,9", "lists transcripts"),
    ],
)
def test_what_is_not_one_samples_levels_is_refused(text, said):
    with pytest.raises(epip.EpipError, match=said):
        epip.Dataset(genes=source(GENES), tracks={"expression": source(text)})


def test_genes_that_became_dates_and_ids_in_column_7_are_matched():
    names = {"G1": "SEPTIN5", "G2": "MARCH1", "G3": "DEC1"}
    genes = [(*g[:3], names.get(g[3], g[3]), *g[4:], f"ENSG0{g[3][1:]}") for g in GENES[:4]]
    levels = source("gene,TPM\n5-Sep,1\nMar-01,2\n2026-12-01,3\nENSG04.7,4")
    dataset = epip.Dataset(genes=source(genes), tracks={"expression": levels})
    found = dataset.load(dataset.samples[0]).expression["level"]
    assert dict(zip(dataset.reference.genes["gene"], found, strict=True)) == {
        "SEPTIN5": 1,
        "MARCH1": 2,
        "DEC1": 3,
        "G4": 4,
    }


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("CHR_ID\tCHR_POS\tSNPS\n1\t11\ta\n1;1\t5;6\tb\n1 x 2\t5 x 6\tc", [(10, 11), None, None]),
        ("SNP,CHR,BP\na,1.0,11.0\nb,NA,NA", [(10, 11), None]),
        ("1 a 0 11 A G\n0 b 0 0 A G", [(10, 11), None]),
        ("chromosome,start,end,position\nchr1,10,11,10", [(10, 11)]),
        ("chromosome,start,end,position\nchr1,5000,9000,11", [(10, 11)]),
        ("variantId,beta\n1_11_ACG_A,0.5", [(10, 13)]),
        (
            "##fileformat=VCFv4.3\n1 11 a A <DEL> . . END=90\n1 11 b A <DUP> . . SVLEN=30",
            [(10, 90), (10, 41)],
        ),
    ],
)
def test_where_variants_lie(text, spans):
    found = read_variants(source(text)).rows.select("chrom", "start", "end").rows()
    assert found == [("chr1", *span) if span else (None,) * 3 for span in spans]


@pytest.mark.parametrize(
    "header", ["##reference=file:///ref/GRCh38_full.fa", "##contig=<ID=1,length=248956422>"]
)
def test_a_vcf_of_another_assembly(header):
    vcf = source(f"##fileformat=VCFv4.2\n{header}\n1\t11\ta\tA\tG\n")
    with pytest.raises(epip.EpipError, match=r"its header says .*hg38"):
        epip.variants(vcf, assembly="hg19", enhancers=source(PEAKS))


def test_fit_hi_cs_significant_bins_are_loops():
    text = "chr1 fragmentMid1 chr2 fragmentMid2 q-value\n1 15000 1 85000 0.01\n1 15000 1 25000 0.9"
    assert read_loops(source(text)).rows() == [("chr1", 10_000, 20_000, "chr1", 80_000, 90_000)]


@pytest.mark.parametrize(
    ("file", "names", "kept"),
    [
        ("encode.bed", (5, 9), 1_000),
        ("E003_18_core_K27ac_segments.bed", ("E5", "E9"), 2_000),
        ("dense.bed", ("5_Tx", "9_EnhA1"), 2_000),
        ("my_model.bed", ("E5", "E9"), None),
    ],
)
def test_states_4_to_7_are_enhancers_only_in_encodes_model(file, names, kept):
    states = source([(*peak[:3], name) for peak, name in zip(PEAKS, names, strict=False)], file)
    inputs = {"genes": source(GENES), "enhancers": source(PEAKS), "tracks": {"chromhmm": states}}
    if kept is None:
        with pytest.raises(epip.EpipError, match="differ from model to model"):
            epip.features(method="paper", **inputs)
    else:
        assert set(epip.features(method="paper", **inputs)["start"]) == {kept}


def test_abcs_pairs_with_headings_that_read_as_patterns(run, write):
    pairs = write(
        "p.tsv",
        [("chr", "start", "end", "TargetGeneTSS", "^a.*$", "*"), ("chr1", 5, 90, 1800, "x", 7)],
    )
    done = run("predict", "-g", write("g.bed", GENES), "--pairs", pairs)
    assert [line.split("\t")[-2:] for line in done.out.splitlines()] == [["^a.*$", "*"], ["x", "7"]]


def test_square_storage_is_not_damage(tmp_path):
    import cooler
    import pandas as pd

    bins = cooler.binnify(pd.Series({"chr1": 20_000}), 5_000)
    pixels = pd.DataFrame({"bin1_id": [0, 1], "bin2_id": [1, 0], "count": [3, 3]})
    cooler.create_cooler(str(tmp_path / "m.cool"), bins, pixels, symmetric_upper=False)
    with pytest.raises(epip.EpipError, match="square storage"):
        epip.label(
            genes=source(GENES), enhancers=source(PEAKS), tracks={"contacts": tmp_path / "m.cool"}
        )


def test_a_table_with_too_many_columns_is_refused_once(tmp_path):
    wide = pl.DataFrame(
        {"chrom": ["chr1"], "start": [1], "end": [9], **{f"c{n}": [1] for n in range(5_001)}}
    )
    with pytest.raises(epip.EpipError, match=r"^input, line 2: more than 5,000 columns"):
        epip.predict(genes=source(GENES), samples=source(wide.write_csv()), output=f"{tmp_path}/")


SIGNED = ("1.0", "-1.0", "\u22121")
NAMED = [(f"chr1:{start}-{end}", signal) for _, start, end, signal in PEAKS]


def test_names_of_regions_may_stand_last_under_an_empty_heading():
    found = read_peaks(source([("Tcell", ""), *(row[::-1] for row in NAMED)])).table
    assert found["signal"].to_list() == [signal for _, signal in NAMED]


@pytest.mark.parametrize("first", [("chr1:oops", 3.5), ("", "-")])
def test_a_faulty_first_row_of_named_regions_is_not_taken_for_the_header(first):
    with pytest.raises(epip.EpipError, match="line 2"):
        read_peaks(source([("", "Tcell"), first, *NAMED]))


@pytest.mark.parametrize(("above", "below"), [("Report\t\t\n", ""), ("", "Total\t\t450\n")])
def test_a_title_or_a_total_does_not_hide_an_expression_tables_header(above, below):
    rows = "".join(f"ID{n}\tGENE{n}\t{n}\n" for n in range(30))
    found = read_expression(source(f"{above}gene_id\tgene_name\tliver\n{rows}{below}"))
    assert found.filter(gene="GENE7")["level"].to_list() == [7]


def test_strands_as_pandas_and_word_processors_write_them():
    rows = [("chr1", 1000 * n, 1000 * n + 700, f"G{n}", 0, s) for n, s in enumerate(SIGNED, 1)]
    assert read_genes(source(rows))["strand"].to_list() == ["+", "-", "-"]
