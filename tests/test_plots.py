from xml.etree import ElementTree

import polars as pl
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import epip
from epip.io.formats.exons import with_exons
from epip.io.formats.genes import read_genes
from tests.helpers import peak_frame, source
from tests.test_gene_formats import records


@pytest.mark.parametrize(
    ("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")]
)
def test_a_locus_plot_in_each_format(hostile, tmp_path, suffix, magic):
    drawn = epip.plot(
        "chr1:100,001-900,000", output=(path := tmp_path / f"locus.{suffix}"), **hostile
    )
    assert path.read_bytes().startswith(magic)
    assert drawn["regulation_call"].any()
    assert drawn["tss"].is_between(99_000, 901_000).all()
    if suffix == "svg":
        assert not [
            node for node in ElementTree.parse(path).iter() if node.tag.endswith(("img", "script"))
        ]


def test_a_genes_plot_has_the_links_that_predict_calls(atac, links, tmp_path):
    called = links.filter("regulation_call", links["class"] != "self-promoter")
    gene = called["gene"][0]
    drawn = epip.plot(gene, output=tmp_path / "gene.png", **atac)
    assert drawn.filter("regulation_call").equals(called.filter(gene=gene))


def test_the_demo_says_where_its_results_are_and_spares_other_folders(run, write, tmp_path):
    done = run("demo", "-o", tmp_path / "demo")
    assert f"{tmp_path}/demo/report.html" in done.out
    assert "specific" in (tmp_path / "demo/comparison.tsv").read_text()
    mine = write("mine/genes.bed", "my genes")
    assert run("demo", "-o", mine.parent).status == 1
    assert mine.read_text() == "my genes"


def test_a_plot_has_signal_axes_and_variants_and_cuts_no_label(sim):
    name, peaks = (
        "CD4-positive alpha-beta memory T cell after 48 hours",
        sim / "resting.ATAC.narrowPeak",
    )
    genes = source((sim / "genes.bed").read_text().replace("SIM", "ENSG00000288723.1-long-name-"))
    variants = source("SNP,CHR,BP,PIP\nrs1,1,100100,0.9\nrs2,1,899000,0.4\nrs3,2,100100,1")
    figure = epip.plot(
        "chr1:100,001-900,000", genes=genes, tracks={"ATAC": peaks}, cells=name, variants=variants
    )
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    ticks = {label for axes in figure.axes for label in axes.get_xticklabels()}
    texts = [t for t in figure.findobj(Text) if t.get_visible() and t.get_text() and t not in ticks]
    words = {text.get_text() for text in texts}
    highest = (
        peak_frame(peaks)
        .filter(chrom="chr1")
        .filter(pl.col("start").is_between(1e5, 9e5))["signal"]
        .max()
    )
    assert {name, "ENSG00000288723.1-long-name-1", "rs1", "rs2", "PIP", f"{highest:.3g}"} <= words
    assert "rs3" not in words
    for text in texts:
        assert all(
            figure.bbox.contains(*corner) for corner in text.get_window_extent().corners()
        ), text


@pytest.mark.parametrize(
    "attributes",
    [
        [
            'gene_id "A";',
            *(f'gene_id "A"; tag "{tag}";' for tag in ("MANE_Select",) * 3 + ("basic",)),
        ],
        ["ID=gene:A", "ID=t;Parent=gene:A;tag=MANE Select", "Parent=t", "Parent=t", "Parent=other"],
    ],
    ids=["GTF", "GFF3"],
)
def test_the_exons_are_the_canonical_transcripts(attributes):
    parts = [
        ("gene", 1, 900),
        ("mRNA", 101, 900),
        ("exon", 101, 200),
        ("exon", 801, 900),
        ("exon", 401, 500),
    ]
    file = source(
        records("chr1", *((*part, "+", own) for part, own in zip(parts, attributes, strict=True)))
    )
    assert with_exons(read_genes(file), file)["exons"].to_list() == [[[100, 200], [800, 900]]]
