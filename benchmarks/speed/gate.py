"""The calls that the gates lose, on samples and callers that they were not fitted on."""

from collections import Counter

import polars as pl

import epip
from benchmarks import data, labels
from benchmarks.conditions import experiments
from benchmarks.pages import publish
from epip.dataset.candidates import candidate_pairs
from epip.methods.registry import method_named, scorer_for


def gate_losses(dataset: epip.Dataset, model: epip.Model) -> Counter:
    """`pairs`, those `scored`, `calls` and those `lost`, and each score's calls."""
    sample = dataset.load(dataset.samples[0], quiet=True)
    scorer = scorer_for(model, sample)

    def of_block(pairs):
        found, hopeful = scorer(pairs), scorer.hopeful(pairs)
        counts = {"scored": hopeful, "calls": found.called, "lost": found.called & ~hopeful}
        counts = {name: int(flags.sum()) for name, flags in (counts | found.calls).items()}
        return Counter(counts, pairs=len(pairs))

    blocks = candidate_pairs(dataset, sample, method_named(model.method).pair_rule).blocks()
    return sum(dataset.workers.map(of_block, blocks), Counter())


def _trials():
    def of(**paths):
        return epip.Dataset(tracks={assay: data.folder() / path for assay, path in paths.items()})

    shipped, k562 = epip.load_model(), data.files("K562")
    yield "K562, 14 assays and loops", epip.Dataset(cells="K562"), shipped
    yield "K562, MACS2 DNase on hg38", of(DNase=data.K562_MACS), shipped
    yield "K562, CUT&Tag H3K27ac", of(H3K27ac=data.K562_CUT_TAG), shipped
    hg38 = of(DNase=data.K562_MACS, H3K27ac=data.K562_CHIP_HG38, CTCF=data.K562_CTCF)
    yield "K562, DNase, H3K27ac and CTCF on hg38", hg38, shipped
    yield "Mammary epithelium, eight ChIP-seq assays", epip.Dataset(cells="HMEC"), shipped
    yield "Erythroblasts, ATAC", of(ATAC=data.BLOOD["Ery"]), shipped
    yield "Monocytes, ATAC", of(ATAC=data.BLOOD["Mono"]), shipped
    yield "Mouse kidney, ATAC", of(ATAC=experiments.mouse("Kidney", 1)), shipped
    hela = {role: data.folder() / data.files("HeLa")[role] for role in ("DNase", "loops")}
    trained = epip.train(tracks=hela)
    yield "Monocytes, ATAC; a model trained on HeLa's loops", of(ATAC=data.BLOOD["Mono"]), trained
    screen = labels.crispr().select(pl.col("chrom", "start", "end", "tss", "label"))
    updated = epip.update("shipped", dataset=of(DNase=k562["DNase"]), pairs=screen)
    yield (
        "Monocytes, ATAC; `regulation` updated on K562's screens",
        of(ATAC=data.BLOOD["Mono"]),
        updated.only("regulation"),
    )


def main():
    rows = []
    for name, dataset, model in _trials():
        found = gate_losses(dataset, model)
        lost = f"{found['lost']} ({found['lost'] / found['calls']:.3%})"
        scored = f"{found['scored'] / found['pairs']:.1%}"
        rows.append((name, f"{found['pairs']:,}", scored, f"{found['calls']:,}", lost))
    publish("speed.md", "gate", ("Sample", "Pairs", "Scored in full", "Calls", "Lost"), rows)
