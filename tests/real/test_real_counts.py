"""`epip count` on real reads, fragments and matrices, against other libraries' counts."""

import shlex

import bioframe
import mudata
import numpy as np
import pandas as pd
import polars as pl
import pysam
import pytest
from scipy import io

import epip
from epip.genome.recognition import likelier_release
from epip.io.formats.peaks import read_peaks
from epip.io.source import Source
from tests.helpers import code_blocks

PLACE = ["chrom", "start", "end"]


def overlaps(peaks, reads):
    return bioframe.count_overlaps(peaks.to_pandas()[PLACE], reads[PLACE])["count"].tolist()


@pytest.mark.parametrize(
    ("bam", "peaks", "flags"),
    [
        ("scATAC_cell_SRR1779874.hg19", "GM12878_ATAC_Buenrostro2013.hg19", "-f 66"),
        ("GM12878_CTCF_chr21.hg38", "K562_CTCF_ENCFF660GHM.hg38", "-f 0"),
    ],
)
def test_bams_as_samtools_filters_them(data, bam, peaks, flags):
    path = data / f"reads/{bam}.bam"
    found = epip.count(path, peaks=data / f"other-callers/{peaks}.narrowPeak.gz")
    lines = pysam.view(*f"-F 3844 -q 30 {flags}".split(), str(path)).splitlines()
    reads = []
    for _, _, chrom, at, _, _, _, mate, length, bases, *_ in (line.split("\t") for line in lines):
        start = min(int(at), int(mate)) - 1 if int(length) else int(at) - 1
        span = (
            (start + 4, start + abs(int(length)) - 5)
            if int(length)
            else (start, start + len(bases))
        )
        reads.append((chrom, *span))
    expected = np.array(overlaps(found, pd.DataFrame(reads, columns=PLACE)))
    assert expected.sum() > 3_000
    assert found[bam].to_list() == expected.tolist()


@pytest.mark.parametrize("name", ["K562_multiome_chr22p", "muon_test"])
def test_fragments_by_group(data, name):
    path = data / f"single-cell/{name}_fragments.tsv.gz"
    reads = pd.read_csv(path, sep="\t", names=[*PLACE, "barcode", "copies"])
    reads["group"] = reads["barcode"].str[-4]
    peaks = bioframe.merge(reads[::97])[PLACE]
    groups = reads[["barcode", "group"]].drop_duplicates()
    found = epip.count(path, peaks=peaks, groups=groups)
    assert found.columns[3:] == list("ACGT")
    for group, own in reads.groupby("group"):
        assert found[group].to_list() == overlaps(found, own)


@pytest.mark.filterwarnings("ignore")
def test_an_h5mu(data):
    path = data / "single-cell/muon_test_rna_atac.h5mu"
    cells = mudata.read_h5mu(path)
    groups = pd.DataFrame({"barcode": cells.obs_names, "group": cells.obs_names.str[-4]})
    for modality, first in (("atac", 3), ("rna", 1)):
        found = epip.count(path, groups=groups, per_gene=modality == "rna")
        expected = cells[modality].to_df().groupby(lambda barcode: barcode[-4]).sum().T
        np.testing.assert_array_equal(found[:, first:], expected)


def test_the_manuals_two_commands_on_sci_car(data, run, tmp_path, monkeypatch):
    folder = data / "single-cell/A549_sciCAR_ATAC"
    (tmp_path / folder.name).symlink_to(folder)
    monkeypatch.chdir(tmp_path)
    for line in code_blocks("docs/single-cells.md", "sh")[0].splitlines():
        nearby = ["-d", "100kb"] * ("predict" in line)
        assert run(*shlex.split(line)[1:], *nearby).status == 0
    hours = pd.read_csv(folder / "barcodes_time.tsv.gz", sep="\t", header=None)[1].to_numpy()
    expected = io.mmread(folder / "matrix.mtx.gz") @ (hours[:, None] == [0, 1, 3]).astype(float)
    np.testing.assert_allclose(
        pl.read_csv("counts.tsv", separator="\t")[:, 3:], expected, rtol=1e-6
    )
    links = pl.read_csv("links.tsv", separator="\t")
    assert set(links.filter("regulation_call", gene="DUSP1")["sample"]) == {0, 1, 3}


@pytest.mark.parametrize(
    ("path", "right", "wrong"),
    [
        ("other-callers/GM12878_ATAC.hg38.bed.gz", "hg38", "hg19"),
        ("enhancers/fantom5_permissive.bed.gz", "hg19", "hg38"),
    ],
)
def test_each_chromosome_alone_shows_its_release(data, path, right, wrong):
    peaks = read_peaks(Source.of(data / path)).table
    for chrom in (f"chr{name}" for name in (*range(1, 23), "X")):
        own = peaks.filter(chrom=chrom)
        assert (likelier_release(own, right), likelier_release(own, wrong)) == (None, right)
    with pytest.raises(epip.EpipError, match=f"known sites of {right}"):
        epip.Dataset(assembly=wrong, enhancers=peaks.filter(pl.col("end") < 30e6, chrom="chr19"))
