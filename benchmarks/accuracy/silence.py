"""How many calls go to genes without RNA, and whether lineage genes keep theirs."""

from dataclasses import replace

import polars as pl
from sklearn.metrics import roc_auc_score

import epip
from benchmarks import data
from benchmarks.accuracy.scoring import (
    PAGE,
    dataset_of,
    held_out_links,
    regulation_models,
    tracks_of,
)
from benchmarks.pages import publish
from benchmarks.work import ROOT
from epip.io.formats.regions import read_regions
from epip.samples.expression import MIN_EXPRESSION

LINEAGE_GENES = ("HBE1", "HBG1", "HBG2", "GATA1", "KLF1")
ERYTHROID_SITES = {
    "HS2 of the globin control region": ("chr11", 5_302_000),
    "*BCL11A* +58": ("chr2", 60_722_400),
}
_TITLES = {"Ery": "Erythroblasts, ATAC", "B": "B cells, ATAC", "Mono": "Monocytes, ATAC"}


def distal_calls(links):
    return links.filter("regulation_call", pl.col("class") == "distal")


def silent_share(links, name):
    calls = distal_calls(links).with_columns(pl.col("gene_id").str.replace(r"\..*", ""))
    levels = calls.join(data.rna(name), on="gene_id")["level"]
    return f"{(levels < MIN_EXPRESSION).mean():.1%} of {len(levels):,}"


def own_links(name, tracks, **options):
    peaks = read_regions(data.source(next(iter(tracks.values()))))
    return held_out_links(
        regulation_models(without_rna_of=name), dataset_of(tracks), peaks, **options
    )


def main():
    released = epip.load_model(ROOT / "tests/shipped_0.1.0.epip")
    released = replace(released, targets={"regulation": released.targets["regulation"]})
    samples = {line: tracks_of(line, "accessibility") for line in ("K562", "GM12878")}
    samples |= {name: {"ATAC": data.BLOOD[name]} for name in ("Ery", "B", "Mono")}
    rows, found = [], {}
    for name, tracks in samples.items():
        found[name] = links = own_links(name, tracks, all_pairs=True, max_distance=500_000)
        before = epip.predict(
            model=released, dataset=dataset_of(tracks), max_distance=500_000, threads=None
        )
        genes = links.unique("gene_id").join(data.rna(name), on="gene_id")
        auroc = roc_auc_score(genes["level"] >= MIN_EXPRESSION, genes["expressed"])
        nearest = links.filter(pl.col("distance") == pl.min("distance").over("chrom", "start"))
        baseline = silent_share(nearest.with_columns(regulation_call=True), name)
        rows.append(
            (
                _TITLES.get(name, f"{name}, DNase"),
                baseline,
                silent_share(before, name),
                silent_share(links, name),
                f"{auroc:.3f}",
            )
        )
    publish(
        PAGE,
        "silent",
        ("Sample", "Nearest gene", "The model of 0.1.0", "epip", "AUROC of `expressed`"),
        rows,
    )
    files = {
        "150 bp peaks": found["K562"],
        "MACS2": own_links("K562", {"DNase": data.K562_MACS}, max_distance=500_000),
    }
    rows = [
        (
            f"K562 DNase, {name}",
            *(len(distal_calls(links).filter(gene=gene)) for gene in LINEAGE_GENES),
        )
        for name, links in files.items()
    ]
    publish(PAGE, "lineage", ("Distal calls", *(f"*{gene}*" for gene in LINEAGE_GENES)), rows)
    rows = []
    for name, (chrom, at) in ERYTHROID_SITES.items():
        near = found["Ery"].filter(pl.col("start") <= at, pl.col("end") > at, chrom=chrom)
        best = (
            near.sort("regulation", descending=True)
            .head(3)
            .select("gene", "regulation", "regulation_call")
        )
        rows.append(
            (name, *(f"*{g}* {score:.2f}" + ", called" * call for g, score, call in best.rows()))
        )
    publish(PAGE, "erythroid", ("Erythroblast ATAC", "Best gene", "Second", "Third"), rows)
