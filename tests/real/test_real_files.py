"""Every real format is read, and assemblies are told apart."""

import json

import polars as pl
import pytest

import epip
from epip.genome.assemblies import named_assembly
from epip.genome.motifs import scan
from epip.genome.reference import Reference
from epip.io.formats.annotations import read_motifs
from epip.io.formats.genes import read_genes
from epip.io.formats.matrices import BinaryMatrix
from epip.io.formats.peaks import read_peaks
from epip.io.formats.sequence import read_sequences
from epip.io.source import Source
from epip.samples import catalogue
from epip.samples.assays import AT_PROMOTERS
from epip.samples.checks import check_assay, check_regions
from epip.samples.sheet import read_sheet
from tests.helpers import peak_frame

K562_DNASE = "peaks/K562/wgEncodeAwgDnaseUwdukeK562UniPk.narrowPeak.gz"


@pytest.mark.parametrize("assembly", [None, "hg38", "hg19"])
def test_hg19_peaks_with_hg38_genes_are_refused(data, assembly):
    with pytest.raises(epip.EpipError, match="assembl"):
        epip.predict(
            genes=data / "genes/genes_hg38_refseq.bed.gz",
            tracks={"DNase": data / K562_DNASE},
            assembly=assembly,
        )


def test_no_matching_files_are_refused_and_every_active_mark_tells_hg38_apart(data):
    matching = [
        *data.glob("genes/*hg19*"),
        data / "genes/K562_5kb_covered_tss.bed",
        data / "epip-2019/test_genes.bed.gz",
    ]
    references = [
        Reference(read_genes(Source.of(path)), named_assembly("hg19")) for path in matching
    ]
    other = Reference(read_genes(Source.of(data / "genes/genes_hg38_refseq.bed.gz")))
    for sample in read_sheet(Source.of(data / "samples.tsv")):
        for assay in sample.assays:
            peaks = read_peaks(source := sample.files[assay][0])
            for reference in references:
                assert check_assay(assay, source, peaks, reference, strict=True).peaks > 5_000
            if assay in AT_PROMOTERS:
                with pytest.raises(epip.EpipError, match="do not pile up"):
                    check_assay(assay, source, peaks, other, strict=True)
    for path in [*data.glob("enhancers/*"), *data.glob("dnase-panel/*")]:
        check_regions(path, read_peaks(Source.of(path)).table, references[0])


def test_the_real_gtf(data):
    genes = read_genes(Source.of(data / "formats/gencode_human.gtf.gz"))
    records = pl.read_csv(
        data / "formats/gencode_human.gtf.gz",
        separator="\t",
        has_header=False,
        comment_prefix="#",
        quote_char=None,
    )
    expected = [
        (start if strand == "+" else end) - 1
        for _, _, kind, start, end, _, strand, *_ in records.rows()
        if kind == "gene"
    ]
    assert sorted(genes["tss"]) == sorted(expected)
    assert genes.row(0, named=True)["gene"] == "DDX11L1"


def test_the_real_bigbed_and_bigwig(data):
    pybigtools = pytest.importorskip("pybigtools")
    peaks = read_peaks(Source.of(data / "formats/wgEncodeUWDukeDnaseGM12878.fdr01peaks.hg19.bb"))
    assert peaks.table.row(0)[:4] == ("chr1", 237_640, 237_790, 15)
    bigwig = data / "formats/bigwig_chr9_4000000_6000000_K562_H3K27ac.bigwig"
    called = peak_frame(data / K562_DNASE).filter(
        pl.col("start").is_between(4_600_000, 4_900_000), chrom="chr9"
    )
    table = epip.features(method="paper", assembly="hg19", tracks={"H3K27ac": [called, bigwig]})
    start, end, signal = table.select("start", "end", "H3K27ac_E").row(0)
    assert signal == pytest.approx(pybigtools.open(str(bigwig)).values("chr9", start, end).mean())


@pytest.mark.parametrize(
    ("name", "chrom", "resolution"),
    [("straw_test.hic", "chr1", 2_500_000), ("test_chr22.hic", "chr22", 25_000)],
)
def test_the_real_hic_files_keep_the_scale_of_counts(data, name, chrom, resolution):
    source = Source.of(data / "formats" / name)
    balanced, raw = (
        BinaryMatrix(source, resolution, method).band(chrom, 10_000_000)
        for method in (None, "none")
    )
    assert balanced.value.sum() == pytest.approx(raw.value.sum(), rel=0.35)


def test_a_chromosome_without_contacts_or_a_vector_is_unlabelled(data, caplog):
    def labelled(**options):
        enhancers = data / "enhancers/fantom5_permissive.bed.gz"
        tracks = {"contacts": data / "formats/test_chr22.hic"}
        table = epip.label(
            labels="cutoffs",
            assembly="hg19",
            enhancers=enhancers,
            tracks=tracks,
            max_distance=50_000,
            **options,
        )
        return set(table.drop_nulls("label")["chrom"])

    assert labelled(normalization="VC") == {"chr22"}
    assert labelled() == set()
    assert "chr22 has contacts but no KR vector" in caplog.text


def test_the_motif_scan_finds_the_published_hits_in_their_order(data):
    (sequence,) = read_sequences(Source.of(data / "sequence/chr20.GRCh37.fa.gz"))
    found = scan(sequence)
    hits = read_motifs(Source.of(data / "ctcf/motifs_hg19.bed.gz")).filter(chrom="chr20")
    both = found.join(hits, on=["start", "strand"])
    assert len(both) > 0.95 * max(len(found), len(hits))
    assert both.select(pl.corr("score", "score_right", method="spearman")).item() > 0.99


def test_the_catalogue_is_the_data_folders(data):
    sources = pl.read_csv(data / "SOURCES.tsv", separator="\t")
    listed = {row[0]: (row[3], row[4], row[1] == "gzipped") for row in sources.rows() if row[4]}
    assert {
        path: tuple(vars(entry).values()) for path, entry in catalogue.downloads().items()
    } == listed


def test_a_built_in_line_links_the_globin_control_region_to_hbg1(data, tmp_path):
    enhancers = peak_frame(data / K562_DNASE).filter(
        pl.col("start").is_between(5_296_000, 5_313_000), chrom="chr11"
    )
    epip.predict(cells="k562,GM12878", enhancers=enhancers, output=tmp_path / "out.tsv")
    links = pl.read_csv(tmp_path / "out.tsv", separator="\t").filter("regulation_call", gene="HBG1")
    assert set(links["sample"]) == {"K562"}
    assert len(json.loads((tmp_path / "out.tsv.provenance.json").read_text())["inputs"]) > 28
