"""Bad input gets one message with the file, the line and a remedy, and harms nothing."""

import gzip
import sys

import pytest

import epip
from epip import pairs
from epip.io.tables import text
from tests.helpers import in_subprocess, peak_frame, rows_of, source

GOOD = "chr1\t100\t200\tp\t0\t+\t5\t-1\t-1\t9\n"


@pytest.mark.parametrize(
    ("option", "content", "said"),
    [
        ("ATAC", "", "bad.txt: the file is empty"),
        ("ATAC", "# only a comment\n\n", "bad.txt: the file has no data rows"),
        (
            "ATAC",
            GOOD + "\nchr1\t900\t800\tp\t0\t+\t5\t-1\t-1\t9\n",
            "bad.txt, line 3: start and end are '900-800'",
        ),
        (
            "ATAC",
            GOOD + GOOD.replace("\t5\t", "\tNaN\t"),
            "bad.txt, line 2: column 7 is 'NaN', not a number",
        ),
        ("ATAC", GOOD.replace("\t5\t", "\tnan\t") * 2, "bad.txt, line 1: column 7 is 'nan'"),
        ("ATAC", GOOD + "chr1\t300\t400\n", "bad.txt, line 2: column 7 is ''"),
        ("ATAC", "chr1\tabc\t200\n" + GOOD, "bad.txt, line 1: start is 'abc', not a whole number"),
        ("ATAC", GOOD + "chr1\t-5\t200\n", "bad.txt, line 2: start is '-5'"),
        ("ATAC", "chr1\t1.23E+06\t1.24E+06\n", "a spreadsheet has rounded"),
        ("-e", "chr1\t1\t9\nTotal\t1\t9\n", "bad.txt, line 2: 'Total' is not a chromosome"),
        (
            "-e",
            "chr1\t1\t9\n<b>chr1</b>\t1\t9\n",
            "bad.txt, line 2: '<b>chr1</b>' is not a chromosome",
        ),
        ("ATAC", "chr1\t1\t9\t1,250\nchr1\t11\t19\t2,500\n", "decimals or thousands"),
        ("ATAC", GOOD + 'chr1\t1\t2\t"open\n' + GOOD, "bad.txt, line 2: unbalanced quotes"),
        (
            "ATAC",
            gzip.compress(GOOD.encode() * 500, mtime=0)[:-12],
            "bad.txt: damaged or incomplete gzip",
        ),
        ("ATAC", b"\x7fELF\0\0\0\0\xff\xfe\x81", "bad.txt: this is not a text file"),
        ("ATAC", "scaffold_1\t1\t200\n", "bad.txt: no chromosome in common"),
        ("ATAC", 'chr1\tx\tgene\t1\t9\t.\t+\t.\tgene_id "A";\n', "Give it with -g"),
        ("ATACK", GOOD, "Did you mean ATAC?"),
        ("-g", "chr1\t1\t9\tA\t0\t+\nchr1\t1\t9\tB\t0\t.\n", "bad.txt, line 2: the strand is '.'"),
        ("-g", "chr1\t1\t9\tA\n", "bad.txt, line 1: the strand is ''"),
        (
            "-g",
            "".join(f'chr1\tx\tgene\t1\t9\t.\t{strand}\t.\tgene_id "A";\n' for strand in "+x"),
            "bad.txt, line 2: the strand is 'x'",
        ),
        ("-e", "some words\nand more\n", "bad.txt, line 1: cannot find the columns"),
        ("--pairs", "chr1\t1\t9\t500\n", "a header row that names chrom, start, end, tss"),
        ("-s", "chr1\t5000\n", "past the end of chr1"),
        ("--model", "not a model", "bad.txt: this is not an epip model"),
        ("expression", "gene\tlength\tcounts\nSIM1\t900\t0\n", "no heading says which holds"),
        ("active_promoters", "scaffold_1\t1\t9\n", "bad.txt: no chromosome in common"),
        ("expression", "OTHER1\t5\n", "none of its genes is in the gene file"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isprintable() else "",
)
def test_one_message_and_no_harm(run, sim, write, option, content, said):
    bad, output = write("bad.txt", content), write("out.tsv", "earlier")
    files = {"-g": sim / "genes.bed", "ATAC": sim / "resting.ATAC.narrowPeak", option: bad}
    arguments = [
        word
        for name, path in files.items()
        for word in ((name, path) if name[0] == "-" else ("--track", f"{name}={path}"))
    ]
    done = run("predict", *arguments, "-o", output)
    assert done.status == 1
    assert said in done.err
    assert done.err.count("error:") == 1
    assert output.read_text() == "earlier"
    assert sorted(path.name for path in output.parent.iterdir()) == ["bad.txt", "out.tsv"]


def test_a_sheet_with_several_faults_lists_them_all(sim, write):
    peaks = sim / "resting.ATAC.narrowPeak"
    sheet = write(
        "s.tsv",
        [
            ("sample", "assay", "path"),
            ("A", "H3K27a", peaks),
            ("A", "ATAC", peaks),
            ("", "CTCF", "gone.bed"),
        ],
    )
    with pytest.raises(epip.EpipError) as refusal:
        epip.predict(genes=sim / "genes.bed", samples=sheet)
    _, *faults = str(refusal.value).splitlines()
    expected = [
        "line 2: Unknown assay 'H3K27a'. Did you mean H3K27ac?",
        "line 4: no sample",
        "gone.bed: no such file",
    ]
    assert [part in fault for part, fault in zip(expected, faults, strict=True)] == [True] * 3


def _many_genes(shift=0):
    return source(
        [
            ("chr1", at + shift, at + shift + 900, f"G{at}", 0, "+")
            for at in range(100_000, 100_000_000, 50_021)
        ]
    )


def test_peaks_that_do_not_pile_up_at_the_tss_are_another_assembly():
    at_genes = [("chr1", at - 200, at + 200) for at in range(100_000, 100_000_000, 2 * 50_021)]
    peaks = source([*at_genes, *(("chr1", at, at + 400) for at in range(0, 100_000_000, 7_919))])
    options = {
        "tracks": {"ATAC": peaks},
        "max_distance": 5_000,
        "all_pairs": True,
        "enhancers": source([*at_genes[:9], ("chr1", 112_400, 112_500)]),
    }
    assert len(epip.predict(genes=_many_genes(), **options))
    with pytest.raises(epip.EpipError, match="different assemblies"):
        epip.predict(genes=_many_genes(shift=12_345), **options)
    assert len(epip.predict(genes=_many_genes(shift=12_345), assembly_check=False, **options))


def test_peaks_with_the_promoters_taken_out_are_refused():
    distal = [
        ("chr1", at + step, at + step + 400)
        for at in range(100_000, 100_000_000, 50_021)
        for step in range(2_000, 48_000, 1_000)
    ]
    with pytest.raises(epip.EpipError, match="distal ones with `enhancers`"):
        epip.predict(genes=_many_genes(), tracks={"ATAC": source(distal)})


def test_coordinates_past_a_named_assembly(atac):
    with pytest.raises(epip.EpipError, match="past the end of chr1 in hg38"):
        epip.predict(
            **atac, assembly="GRCh38", enhancers=source([("chr1", 249_000_000, 249_000_100)])
        )


def test_too_many_pairs(atac, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_PAIRS", 1_000)
    with pytest.raises(epip.EpipError, match="the limit is 1,000"):
        epip.predict(**atac)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
@pytest.mark.parametrize("excess", ["size", "expansion", "rows", "line"])
def test_oversized_input_is_refused_under_a_memory_cap(excess, sim, write):
    contents = {
        "size": lambda: GOOD * 5_000,
        "expansion": lambda: gzip.compress(b"chr1\t1\t2" + b" " * (1 << 24) + b"\n") * 300,
        "rows": lambda: b"1\t1\t2\n" * (text.MAX_ROWS + 1),
        "line": lambda: GOOD + "x" * (40 << 20),
    }
    path = write("big.bed", contents[excess]())
    if excess == "size":
        with path.open("r+b") as sparse:
            sparse.truncate(5 << 30)
    done = in_subprocess(
        "predict", "-g", sim / "genes.bed", "-e", path, limit=("RLIMIT_DATA", 2 << 30)
    )
    assert done.returncode == 1
    said = {"rows": "more than 20,000,000 lines", "line": "line 2: the line is longer"}.get(
        excess, "larger than the limit"
    )
    assert said in done.stderr.decode()
    path.unlink()


def test_an_output_never_replaces_an_input(run, sim, write, tmp_path):
    genes = write("genes.bed", rows_of(sim / "genes.bed"))
    (alias := tmp_path / "alias.tsv").symlink_to(genes)
    peaks = write("sample.tsv", peak_frame(sim / "resting.ATAC.narrowPeak").rows())
    before = genes.read_bytes(), peaks.read_bytes()
    for output in (genes, alias, peaks, f"{tmp_path}/"):
        done = run("predict", "-g", genes, "--track", f"ATAC={peaks}", "-o", output)
        assert "would replace an input" in done.err
    assert (genes.read_bytes(), peaks.read_bytes()) == before


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["predict", "peaks.bed"], "give each as --track ATAC=FILE"),
        (["plot", "SIM1"], "--output is missing"),
        (["predict", "-d", "far"], "500kb"),
        (["predict", "--track", "peaks.bed"], "ASSAY=FILE"),
        (["compare", "-c", "K562"], "-c only names the one sample"),
        (["compare", "-o", "folder/"], "only predict writes to a folder"),
        (["compare", "--pairs", "any.tsv"], "finds its own pairs"),
    ],
)
def test_slips_on_the_command_line(run, atac_options, words, said):
    done = run(*words, *atac_options)
    assert done.status != 0
    assert said in done.err


def test_distances_can_have_a_unit(run, atac_options):
    assert (
        run("predict", *atac_options, "-d", "0.02Mb").out
        == run("predict", *atac_options, "-d", "20,000").out
        != ""
    )
