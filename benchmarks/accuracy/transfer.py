"""ATAC-seq, primary cells and mouse, none of which `regulation` learned from."""

from dataclasses import replace

import polars as pl

import epip
from benchmarks import data, labels
from benchmarks.accuracy.contact import BENGI_TRAINED_ON, contact_models
from benchmarks.accuracy.scoring import (
    PAGE,
    ap,
    closeness,
    dataset_of,
    held_out,
    held_out_links,
    regulation_models,
    tracks_of,
)
from benchmarks.pages import publish
from benchmarks.recipe.evidence import lifted_loops
from epip.intervals.overlaps import overlaps_any
from epip.io.formats.loops import read_loops
from epip.io.formats.regions import read_regions
from epip.labels.thinning import Quota

_JAVIERRE = {
    "Ery": ("Erythroblasts", "Ery"),
    "Mega": ("Megakaryocytes", "MK"),
    "Mono": ("Monocytes", "Mon"),
}
_QUOTA = Quota(20_000, 150_000, favour_near=True)


def capture_links(cell_type):
    links = pl.read_csv(data.folder() / "blood/Javierre_ActivePromoterEnhancerLinks.hg38.csv.gz")
    links = links.filter(pl.col("cellTypes").str.split(",").list.contains(cell_type))
    ends = (
        links[column]
        .str.extract_groups(rf"(?<chrom{n}>.+):(?<start{n}>\d+)-(?<end{n}>\d+)")
        .struct.unnest()
        for column, n in (("Tile1", ""), ("Tile2", "2"))
    )
    table = pl.concat(ends, how="horizontal").with_columns(
        pl.exclude("chrom", "chrom2").cast(pl.Int64)
    )
    return lifted_loops(table)


def looped_pairs(dataset, loops):
    """The sample's own distal peaks against its genes, thinned and weighted."""
    sample = replace(dataset.load(dataset.samples[0], quiet=True), loops=loops)
    return labels.own_peak_loops(sample, _QUOTA).pairs.filter(~pl.col("at_promoter"))


def blood():
    contact = contact_models(BENGI_TRAINED_ON, data.FOLDS)
    for name, (title, cell_type) in _JAVIERRE.items():
        dataset = dataset_of({"ATAC": data.BLOOD[name]})
        table = looped_pairs(dataset, capture_links(cell_type))
        regulation = regulation_models(without_rna_of="K562" if name == "Mega" else name)
        scores = (held_out(models, data.FOLDS, dataset, table) for models in (regulation, contact))
        yield (
            f"{title}, ATAC, against capture Hi-C links",
            *(ap(table, s) for s in (closeness(table), *scores)),
        )


def atac_against_dnase():
    """Of the pairs at sites that both assays find, those that DNase calls are the positives."""
    models, dnase = (
        regulation_models(without_rna_of="GM12878"),
        tracks_of("GM12878", "accessibility"),
    )
    sites = read_regions(data.source(dnase["DNase"]))
    for title, path in (("deep", data.GM12878_ATAC), ("30,000 peaks", data.GM12878_SHALLOW_ATAC)):
        peaks = data.peaks(path)
        shared = sites.filter(overlaps_any(sites, peaks)).sample(20_000, seed=0)
        atac = epip.Dataset(tracks={"ATAC": peaks.with_columns(signal="strength")}, threads=1)
        theirs, ours = (
            held_out_links(models, d, shared, all_pairs=True) for d in (dataset_of(dnase), atac)
        )
        distal = (theirs["class"] == "distal").to_numpy()
        table = theirs.with_columns(label=pl.col("regulation_call").cast(pl.Int8)).filter(distal)
        scores = closeness(table), ours["regulation"].to_numpy()[distal]
        yield (
            f"GM12878, ATAC ({title}), against its DNase calls",
            *(ap(table, s) for s in scores),
            "",
        )


def mouse():
    tracks = {assay: f"mouse/mESC_{assay}.mm10.narrowPeak.gz" for assay in ("H3K27ac", "CTCF")}
    dataset = dataset_of(tracks)
    table = looped_pairs(dataset, read_loops(data.source("mouse/mESC_HiCCUPS.mm10.bedpe.gz")))
    links = epip.predict(
        dataset=dataset, pairs=table.select("chrom", "start", "end", "tss", "gene")
    )
    scores = closeness(table), links["regulation"].to_numpy(), links["contact"].to_numpy()
    yield "Mouse ES cells, H3K27ac and CTCF, against Hi-C loops", *(ap(table, s, 4) for s in scores)


def main():
    rows = [*blood(), *atac_against_dnase(), *mouse()]
    publish(PAGE, "transfer", ("AP", "Distance", "`regulation`", "`contact`"), rows)
