"""`epip count`, and reads or cells given straight to `predict`, against slow and obvious counts."""

import gzip

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import polars as pl
import pysam
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import io, sparse

import epip
from epip.io.formats import cell_matrices
from tests.helpers import peak_frame, source

PEAKS = [("chr1", 1000, 1400), ("chr1", 1300, 1500), ("chr1", 5000, 5200), ("chr2", 100, 300)]
BARCODES = [f"ACGTACG{base}-1" for base in "ACGT"]
GROUPS = source([("barcode", "group"), *zip(BARCODES, ["T", "B", "T"], strict=False)])
GENES = [("chr1", 9000, 9900, "G", 0, "+")]


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["chr1", "1", "chr2", "chr3"]),
            st.sampled_from([0, 99, 100, 900, 999, 1299, 1399, 1400, 5199]),
            st.integers(1, 300),
            st.sampled_from(BARCODES),
        ),
    ),
    st.sampled_from(["\t", ","]),
)
def test_each_fragment_counts_once_on_every_peak_that_it_touches(drawn, separator):
    rows = [(c, s, s + n, b, 3) for c, s, n, b in drawn] + [
        ("chr2", 0, 200, b, 1) for b in BARCODES
    ]
    text = "# id=run\r\n" + "\r\n".join(separator.join(map(str, row)) for row in rows)
    found = epip.count(source(gzip.compress(text.encode())), peaks=source(PEAKS), groups=GROUPS)
    assert found.columns == ["chrom", "start", "end", "B", "T"]
    for group, own in (("B", BARCODES[1:2]), ("T", BARCODES[0:3:2])):
        assert found[group].to_list() == [
            sum(c[-1] == chrom[-1] and s < end and e > start and b in own for c, s, e, b, _ in rows)
            for chrom, start, end in PEAKS
        ]


def _pair(start, end, flags=0, quality=60, swapped=False):
    first, second = (0x80, 0x40) if swapped else (0x40, 0x80)
    return [
        (0x23 ^ flags | first, start, end - 50, end - start, quality),
        (0x13 ^ flags | second, end - 50, start, start - end, quality),
    ]


def alignments(path, reads):
    header = {"HD": {"VN": "1.6"}, "SQ": [{"SN": "1", "LN": 20_000}]}
    mode, options = {".bam": ("wb", None), ".cram": ("wc", [b"no_ref=1"])}[path.suffix]
    with pysam.AlignmentFile(path, mode, header=header, format_options=options) as file:
        for number, (flag, start, mate, length, quality) in enumerate(reads):
            line = [number // 2, flag, 1, start + 1, quality, "50M", "=", mate + 1, length]
            text = "\t".join(map(str, [*line, "A" * 50, "*", f"CB:Z:{BARCODES[start > 4000]}"]))
            file.write(pysam.AlignedSegment.fromstring(text, file.header))
    return path


@pytest.mark.parametrize("suffix", ["bam", "cram"])
def test_pairs_duplicates_quality_and_the_shift(suffix, tmp_path):
    reads = [
        *_pair(1010, 1200),
        *_pair(900, 1600, swapped=True),  # Neither read is on a peak, but the fragment is.
        *_pair(1010, 1200, flags=0x400),
        *_pair(1010, 1200, flags=0x100),
        *_pair(1010, 1200, flags=0x2),
        *_pair(1010, 1200, quality=29),
        *_pair(4800, 5005),  # Shifted, these two stop just short of the peak.
        *_pair(5196, 5400, swapped=True),
        *_pair(4800, 5006),
    ]
    file, peaks = alignments(tmp_path / f"liver.{suffix}", reads), source(PEAKS)
    assert epip.count(file, peaks=peaks)["liver"].to_list() == [2, 1, 1, 0]
    assert epip.count(file, peaks=peaks, assay="H3K27ac")["liver"].to_list() == [2, 1, 3, 0]
    assert epip.count(file, peaks=peaks, groups=GROUPS)[:, 3:].rows() == [
        (0, 2),
        (0, 1),
        (1, 0),
        (0, 0),
    ]
    with pytest.raises(epip.EpipError, match="past the end of chr1"):
        epip.count(file, peaks=source([("chr1", 90_000, 90_100)]))
    file.write_bytes(file.read_bytes()[:-60])
    with pytest.raises(epip.EpipError, match="damaged or incomplete"):
        epip.count(file, peaks=peaks)


READS = [("chr1", 1350, 1450), ("chr1", 1000, 1100), ("chr1", 1000, 1100), ("chr1", 8900, 9100)]
STEPS = [
    ("chr1", 1000, 1100, 2),
    ("chr1", 1350, 1400, 1),
    ("chr1", 1400, 1450, 1),
    ("chr1", 8900, 9000, 1),
    ("chr1", 9000, 9100, 1),
]


@pytest.mark.parametrize("form", ["BAM", "tagAlign", "fragments", "bedGraph without zeros"])
def test_reads_give_the_signal_as_coverage_does(form, tmp_path):
    signal = {
        "BAM": lambda: alignments(
            tmp_path / "r.bam", [r for _, s, e in READS for r in _pair(s, e)]
        ),
        "tagAlign": lambda: source([(*read, "N", 1000, "+") for read in READS]),
        "fragments": lambda: source([(*read, BARCODES[0], 2) for read in READS]),
        "bedGraph without zeros": lambda: source(STEPS),
    }[form]()
    inputs = {"method": "paper", "genes": source(GENES)}
    beside = epip.features(tracks={"DNase": [signal, source(PEAKS[:2])]}, **inputs)
    assert beside["DNase_E"].to_list() == [(250 / 400 + 100 / 200) / 2] * 2
    alone = epip.features(tracks={"DNase": signal}, enhancers=source(PEAKS[:1]), **inputs)
    assert alone.select("DNase_E", "DNase_P").row(0) == pytest.approx((250 / 400, 200 / 500))
    with pytest.raises(epip.EpipError, match="signal but no peaks"):
        epip.predict(tracks={"ATAC": signal}, genes=source(GENES))


def test_files_become_columns_that_read_back_as_samples(write, run, tmp_path):
    files = [
        write("a/outs/fragments.tsv", [(*read, BARCODES[0], 2) for read in READS]),
        write("total.tagAlign", [(*read, "N", 1000, "-") for read in READS[:1]]),
        write("c.bedGraph", STEPS),
    ]
    table = tmp_path / "counts.tsv"
    assert run("count", *files, "--peaks", write("p.bed", PEAKS[:2]), "-o", table).status == 0
    assert table.read_text().splitlines() == [
        "chrom\tstart\tend\ta\ttotal_sample\tc",
        "chr1\t1000\t1400\t3\t1\t0.625",
        "chr1\t1300\t1500\t1\t1\t0.5",
    ]
    assert len(epip.Dataset(genes=source(GENES), samples=table).samples) == 3


def test_runs_that_share_barcodes_are_told_apart_by_file(write):
    files = [
        write(f"{name}_fragments.tsv", [(*PEAKS[0], BARCODES[0], 1)] * n)
        for name, n in (("a", 1), ("b", 2))
    ]
    for rows in (
        [("barcode", "group", "file"), (BARCODES[0], "T", "a"), (BARCODES[0], "B", "b")],
        [("cell", "cluster"), (f"a_{BARCODES[0]}", "T"), (f"b#{BARCODES[0][:-2]}", "B")],
    ):
        assert epip.count(files, peaks=source(PEAKS), groups=source(rows)).row(0)[3:] == (2, 1)
    with pytest.raises(epip.EpipError, match="none of its barcodes"):
        epip.count(files, peaks=source(PEAKS), groups=source([("x", "T"), ("y", "B")]))


@pytest.fixture(scope="module")
def cells():
    """Twelve cells of two types and two donors, with four peaks and then two genes."""
    obs = pd.DataFrame(
        {"type": pd.Categorical(["T", "B", None] * 4), "donor": ["d1"] * 6 + ["d2"] * 6},
        [f"cell{n}" for n in range(12)],
    )
    names = [*(f"{c}:{s}-{e}" for c, s, e in PEAKS), "G", "H"]
    var = pd.DataFrame({"feature_types": ["Peaks"] * 4 + ["Gene Expression"] * 2}, names)
    counts = np.random.default_rng(0).poisson([2, 1, 2, 1, 30, 0], (12, 6)).astype(np.float32)
    return anndata.AnnData(sparse.csr_matrix(counts), obs, var)


def _saved(cells, form, folder):
    path, data = folder / f"cells.{form}", cells.copy()
    if form == "10x":
        with h5py.File(path, "w") as file:
            for key in ("data", "indices", "indptr"):
                file[f"matrix/{key}"] = getattr(data.X, key)
            for key, names in {
                "barcodes": data.obs_names,
                "features/name": data.var_names,
                "features/feature_type": data.var["feature_types"],
            }.items():
                file[f"matrix/{key}"] = np.array(list(names), "S")
    elif form == "folder":
        path.mkdir()
        io.mmwrite(path / "matrix.mtx", data.X.T)
        (path / "barcodes.tsv").write_text("\n".join(data.obs_names))
        data.var.assign(name=data.var_names).iloc[:, ::-1].to_csv(
            path / "features.tsv.gz", sep="\t", header=False
        )
    elif form == "h5mu":
        del data.var["feature_types"]
        atac = anndata.AnnData(data.X[:, :4], data.obs[[]], data.var[:4])
        mudata.MuData({"atac": atac, "rna": data[::-1, 4:].copy()}).write(path)
    elif form == "object":
        return data
    else:
        data.layers = {"counts": data.X.tocsc()} if form == "layer" else {}
        data.X = data.X.toarray() - 0.5 * (form == "layer")
        data.write_h5ad(path)
    return path


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("form", ["object", "dense", "layer", "h5mu", "10x", "folder"])
def test_every_kind_of_matrix_gives_the_sums_of_its_groups(cells, form, tmp_path, monkeypatch):
    monkeypatch.setattr(cell_matrices, "_ENTRIES_AT_ONCE", 7)
    table = cells.obs["type"].rename_axis("barcode").rename("group").reset_index()
    given = {
        "files": _saved(cells, form, tmp_path),
        "groups": table if form in ("10x", "folder") else "type",
    }
    sums = cells.to_df().groupby(cells.obs["type"], observed=True).sum().T.to_numpy().tolist()
    assert epip.count(**given).rows() == [(*p, *n) for p, n in zip(PEAKS, sums, strict=False)]
    assert epip.count(per_gene=True, **given).rows() == [("G", *sums[4]), ("H", 0, 0)]


def test_donors_and_rna_come_with_a_sheet(cells, tmp_path):
    epip.count(cells, groups=["type", "donor"], output=tmp_path / "counts.tsv")
    inputs = {"genes": source([*GENES, ("chr1", 9500, 9900, "H", 0, "+")])}
    for dataset in (
        epip.Dataset(samples=tmp_path / "counts.samples.tsv", **inputs),
        epip.Dataset(tracks={"ATAC": cells}, groups="type,donor", **inputs),
    ):
        assert [(s.name, s.condition, *set(s.batches.values())) for s in dataset.samples] == [
            (f"{group}_{donor}", group, donor) for group in "BT" for donor in ("d1", "d2")
        ]
        assert set(epip.predict(dataset=dataset, all_pairs=True)["gene"]) == {"G"}


def test_matrices_that_hold_no_counts_and_groups_that_hold_too_few(cells, caplog):
    changed = cells.copy()
    changed.X = changed.X.log1p()
    changed.X.data[0] = np.nan
    epip.count(changed, groups="type")
    assert "does not hold counts" in caplog.text
    assert "1 entries of the AnnData are not numbers" in caplog.text
    epip.count(cells)
    assert "too few reads" not in caplog.text
    epip.count(cells[:2], groups="type")
    assert "too few reads to rank 4 peaks" in caplog.text
    changed.X = -cells.X
    with pytest.raises(epip.EpipError, match="negative values"):
        epip.count(changed)
    with pytest.raises(epip.EpipError, match="Choose from: type, donor"):
        epip.count(cells, groups="leiden")


def test_another_mark_stands_in_for_a_missing_h3k27ac(sim, caplog):
    peaks = peak_frame(sim / "resting.H3K27ac.narrowPeak")
    inputs = {"genes": sim / "genes.bed", "max_distance": 50_000}
    found = epip.predict(tracks={"p300": peaks}, **inputs)
    assert "EP300 stands in for H3K27ac. That is untested" in caplog.text
    assert_frame_equal(found, epip.predict(tracks={"H3K27ac": peaks, "MED1": peaks[:9]}, **inputs))
    assert "does not use the MED1 track" in caplog.text
    path = str(sim / "resting.H3K27ac.narrowPeak")
    sheet = pl.DataFrame({"sample": ["a", "b"], "assay": ["H3K27ac", "CAGE"], "path": [path] * 2})
    with pytest.raises(epip.EpipError, match="no assay in common"):
        epip.compare(samples=sheet, **inputs)


def test_groups_that_differ_only_in_their_spaces_are_one():
    groups = source([("barcode", "group"), (BARCODES[0], "T cell"), (BARCODES[1], "T\u00a0cell")])
    fragments = source([("chr1", 1000, 1100, barcode, 1) for barcode in BARCODES])
    counts = epip.count(fragments, peaks=source(PEAKS), groups=groups)
    assert (counts.columns[3:], counts["T cell"][0]) == (["T cell"], 2)
