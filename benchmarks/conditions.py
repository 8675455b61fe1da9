"""The tables of docs/comparing.md: K562 against GM12878, and controls."""

from dataclasses import replace

import numpy as np
import polars as pl

import epip
from benchmarks import data
from benchmarks.pages import publish
from epip.analysis.comparison import compare_samples
from epip.genome.promoters import promoters_of
from epip.intervals.overlaps import overlaps_any
from epip.labels.loops import LoopLabels
from epip.pairs import ListedPairs
from epip.samples.assays import ASSAYS

PAGE = "comparing.md"
LINES = ("K562", "GM12878")
LOCI = {"HBG1": "erythroid", "GATA1": "erythroid", "CD19": "B cell", "PAX5": "B cell"}
SCORES = ("regulation", "contact")


def compared(*samples, by="regulation"):
    dataset = epip.Dataset.open(data.dataset(), {"threads": None})
    return compare_samples(dataset, epip.load_model(), [s.with_only(ASSAYS) for s in samples], by)


def agreement(links):
    """Of the specific links whose evidence differs by line, the share on the same side."""
    reference = data.dataset().reference
    listed = ListedPairs.of(links, reference.promoters)
    samples = [data.sample(line) for line in LINES]
    labellers = [LoopLabels(sample.loops) for sample in samples]
    loops = [
        pl.concat(map(label, listed.blocks()))["label"].fill_null(0).to_numpy()[listed.restore] > 0
        for label in labellers
    ]
    active = [overlaps_any(promoters_of(links), s.active_promoters) for s in samples]
    says_first = (links["specific_to"] == LINES[0]).to_numpy()
    return [
        f"{np.mean((says_first == a)[a != b]):.0%} of {np.sum(a != b):,}"
        for a, b in (loops, active)
    ]


def two_lines():
    rows = []
    for score in SCORES:
        found = compared(*(data.sample(line) for line in LINES), by=score)
        specific = found.links.filter(status="specific")
        rows.append(
            (f"`{score}`", f"{len(found.links):,}", f"{len(specific):,}", *agreement(specific))
        )
        if score == "regulation":
            counts = {
                (gene, sample): f"{links} ({gained})"
                for gene, sample, links, gained in found.genes.select(
                    "gene", "sample", "links", "gained"
                ).rows()
            }
            loci = [
                (f"*{gene}*", lineage, *(counts.get((gene, line), "0 (0)") for line in LINES))
                for gene, lineage in LOCI.items()
            ]
            publish(
                PAGE,
                "loci",
                ("Gene", "Lineage", *(f"Links in {line} (specific)" for line in LINES)),
                loci,
            )
    publish(
        PAGE,
        "agreement",
        (
            "Classed by",
            "Called links",
            "Specific",
            "Agree with loops",
            "Agree with active promoters",
        ),
        rows,
    )


def controls():
    original = data.sample("K562")
    tracks = original.tracks
    changes = {
        "Itself": tracks,
        "Signal times 7.3": {
            a: t.with_columns(pl.col("signal", "strength") * 7.3) for a, t in tracks.items()
        },
        "Without H3K27ac": {a: t for a, t in tracks.items() if a != "H3K27ac"},
        "Without the weakest 30% of every assay's peaks": {
            a: t.top_k(round(0.7 * len(t)), by="signal").sort("chrom", "start")
            for a, t in tracks.items()
        },
    }
    rows = []
    for name, changed in changes.items():
        links = compared(
            original,
            replace(original, tracks=changed, name="changed"),
        ).links
        rows.append((name, f"{len(links):,}", f"{(links['status'] == 'specific').mean():.2%}"))
    publish(PAGE, "controls", ("K562 against", "Called links", "Specific"), rows)


if __name__ == "__main__":
    two_lines()
    controls()
