"""Human and mouse need no file but the peaks."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import epip
from epip.genome.built_in import ASSEMBLIES, artefact_regions, built_in_genes, built_in_motifs
from epip.genome.priors import priors_of
from epip.genome.recognition import likelier_release
from epip.intervals.overlaps import overlaps_any
from epip.io.formats.genes import read_genes
from tests.helpers import source
from tests.test_gene_formats import records

GENE_FILE = ("chrom", "start", "end", "name", "strand", "gene_id", "gene_type")


def simulated_peaks(assembly, chromosomes=("chr18",)):
    """A peak at every other TSS, and one 20 kb from each of those."""
    genes = built_in_genes(assembly).filter(pl.col("chrom").is_in(chromosomes)).gather_every(2)
    places = pl.concat(genes.select("chrom", start=pl.col("tss") + step) for step in (-200, 20_000))
    signal = np.random.default_rng(0).lognormal(size=len(places))
    return places.with_columns(end=pl.col("start") + 400, signal=signal)


def predict(peaks, **options):
    return epip.predict(tracks={"ATAC": peaks}, max_distance=60_000, **options)


@pytest.mark.parametrize("assembly", ASSEMBLIES)
def test_the_assembly_is_recognised_printed_and_recorded(assembly, run, tmp_path):
    simulated_peaks(assembly, ["chr1"]).write_csv(peaks := tmp_path / "peaks.csv")
    done = run("predict", "--track", f"ATAC={peaks}", "-d", "30kb", "-o", tmp_path / "links.tsv")
    assert f"assembly: {assembly}, recognised from {peaks}" in done.err
    assert ("being transferred" in done.err) == assembly.startswith("mm")
    assert "gene priors" in done.err
    record = json.loads((tmp_path / "links.tsv.provenance.json").read_text())
    assert record["options"]["assembly"] == assembly
    assert set(pl.read_csv(tmp_path / "links.tsv", separator="\t")["gene_type"]) == {
        "protein_coding"
    }


def test_an_uncertain_assembly_is_asked_for(atac):
    for peaks in (atac["tracks"]["ATAC"], simulated_peaks("hg38").head(3)):
        with pytest.raises(epip.EpipError, match=r"Give `assembly` \(hg19, hg38, mm10, mm39\)"):
            predict(peaks)
    assert len(predict(simulated_peaks("hg38").head(3), assembly="GRCh38", all_pairs=True))


def test_a_gene_file_on_a_known_assembly_still_gets_motifs_and_priors():
    peaks, genes = simulated_peaks("hg38"), built_in_genes("hg38").select(GENE_FILE)
    assert_frame_equal(predict(peaks, genes=genes), predict(peaks))


def test_well_known_genes_start_where_they_should():
    """From the genome browsers, counted from 1."""
    for assembly, symbol, chrom, strand, tss in [
        ("hg38", "GATA1", "chrX", "+", 48_786_590),
        ("hg38", "HBB", "chr11", "-", 5_227_071),
        ("hg19", "HBB", "chr11", "-", 5_248_301),
        ("hg19", "HBG2", "chr11", "-", 5_276_011),
    ]:
        (gene,) = (
            built_in_genes(assembly).filter(gene=symbol).select("chrom", "strand", "tss").rows()
        )
        assert gene == (chrom, strand, tss - 1)
    assert len(built_in_motifs("hg38")) > 0.97 * len(built_in_motifs("hg19"))


def test_priors_are_found_by_id_by_symbol_and_by_namesake():
    def medians(rows, by_namesake):
        found = priors_of(pl.DataFrame(rows, ["gene", "gene_id"], orient="row"), by_namesake)
        return found if found is None else found["median"].to_list()

    genes = [("x", "ENSG00000075624.9"), ("ACTB", "x"), ("GATA1", "x"), ("Actb", "x"), ("x", "x")]
    by_id, by_symbol, lineage, namesake, unknown = medians(genes, True)
    assert by_id == by_symbol == namesake > 10 * lineage
    assert unknown is None
    assert medians([("actb", "ENSDARG01"), ("gata1", "ENSDARG02")], False) is None


def test_peaks_in_artefact_regions_are_no_enhancers_unless_asked_for():
    chrom, start, _ = (
        artefact_regions("hg38").filter(pl.col("start") > 20_000_000, chrom="chr18").row(0)
    )
    artefact = pl.DataFrame({"chrom": chrom, "start": start, "end": start + 90, "signal": 99.0})
    tracks = {"ATAC": pl.concat([simulated_peaks("hg38"), artefact])}
    assert start not in epip.predict(tracks=tracks, all_pairs=True)["start"]
    assert start in epip.predict(tracks=tracks, all_pairs=True, activity_filter=False)["start"]


TYPED = records(
    "chr1",
    ("gene", 5000, 9000, "+", 'gene_id "A"; gene_type "protein_coding";'),
    ("gene", 15000, 19000, "+", 'gene_id "B"; gene_biotype "lincRNA";'),
    ("gene", 25000, 29000, "+", 'gene_id "C"; gene_type "processed_pseudogene";'),
)


@pytest.mark.parametrize(
    ("types", "genes"),
    [(None, "A"), ("protein-coding,LNCRNA", "AB"), (["lncRNA"], "B"), ("all", "ABC")],
)
def test_genes_are_protein_coding_unless_others_are_asked_for(types, genes):
    inputs = {"genes": source(TYPED), "enhancers": source([("chr1", 10, 20)]), "all_pairs": True}
    links = epip.predict(gene_types=types, **inputs)
    assert "".join(links["gene"]) == genes
    assert (
        links["gene_type"].to_list()
        == read_genes(source(TYPED))
        .filter(pl.col("gene").is_in(list(genes)))["gene_type"]
        .to_list()
    )
    with pytest.raises(epip.EpipError, match="Unknown gene type 'pseudo'"):
        epip.predict(gene_types="pseudo", **inputs)


def test_the_types_asked_for_change_no_score():
    peaks = simulated_peaks("hg19")
    every = predict(peaks, gene_types="all", all_pairs=True)
    assert every["gene_type"].n_unique() > 1
    assert_frame_equal(every.filter(gene_type="protein_coding"), predict(peaks, all_pairs=True))


def test_the_papers_model_is_built_in(atac):
    links = epip.predict(model="paper", **atac)
    assert epip.load_model("paper").method == "paper"
    assert links["contact"].min() > 0.5
    assert 2_500 <= links["distance"].min() < links["distance"].median() < 500_000


@pytest.mark.parametrize("assembly", ASSEMBLIES)
@pytest.mark.parametrize(("count", "genes_each"), [(20_000, 1), (300, 50)])
def test_regions_that_avoid_promoters_are_not_taken_for_the_other_release(
    assembly, count, genes_each
):
    """They meet the other release's sites by chance, and a table of pairs repeats each."""
    start = np.random.default_rng(0).integers(3_000_000, 55_000_000, count)
    regions = pl.DataFrame({"chrom": "chr19", "start": start, "end": start + 500})
    promoters = built_in_genes(assembly).select(
        "chrom", start=pl.col("tss") - 2_500, end=pl.col("tss") + 2_500
    )
    distal = regions.filter(~overlaps_any(regions, promoters))
    assert likelier_release(pl.concat([distal] * genes_each), assembly) is None
