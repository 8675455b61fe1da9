"""`contact`, learned from loops, BENGI and contact maps of six cell lines."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

import polars as pl

from benchmarks import copies, data, labels
from benchmarks.recipe.examples import outside
from benchmarks.work import SEED, WORKERS, kept
from epip.labels.labelled import LabelledPairs
from epip.labels.thinning import Quota
from epip.methods.boosted.dropout import Examples, TrainingPairs, draw_examples
from epip.methods.boosted.ensemble import BoostedEnsemble, Term
from epip.methods.boosted.features.inputs import INPUTS, PRIORS
from epip.methods.boosted.training import fit_term
from epip.trees import boosting

LOOP_QUOTA = Quota(15_000, 75_000, favour_near=True)
MATRIX_QUOTA = Quota(10_000, 60_000, favour_near=True)

# Loop lists say which pairs stand out genome-wide, BENGI which gene an anchored enhancer reaches,
# and the matrices how contact varies short of a loop, which is where samples differ.
PARTS = {
    "loops": (0.45, replace(boosting.MANY_POSITIVES, trees=280, rate=0.07), data.LOOP_LINES),
    "BENGI": (0.55, replace(boosting.MANY_POSITIVES, trees=220, leaves=16), data.BENGI_LINES),
    "enriched": (0.8, boosting.GRADED, data.MATRIX_LINES),
}
_CHROMOSOMES = sum(data.FOLDS, ())


def _versions(line: str):
    """The line as its own files show it, and as others might, each for a share of the genome."""
    own = data.sample(line).tracks
    changed = [assay for assay in ("DNase", "H3K27ac", "CTCF") if assay in own]
    shallow = {assay: copies.thinned(own[assay], len(own[assay]) // 3) for assay in changed}
    wide = {
        assay: copies.merged(own[assay], 250, keep_summit=assay != "DNase") for assay in changed
    }
    if line == "GM12878":
        shallow["DNase"], wide["DNase"] = (
            data.peaks(data.GM12878_MACS),
            data.peaks(data.GM12878_ATAC),
        )
    samples = [
        data.sample(line),
        data.sample(line, "gencode"),
        data.sample(line, **shallow),
        data.sample(line, **wide),
    ]
    turns = [0, 1, 2, 0, 1, 3]
    shift = data.LOOP_LINES.index(line)
    for number, sample in enumerate(samples):
        yield sample, [c for i, c in enumerate(_CHROMOSOMES) if turns[(i + shift) % 6] == number]


@kept
def examples(source: str, line: str) -> Examples:
    parts = []
    for sample, chromosomes in _versions(line) if source != "enriched" else ():
        share = len(chromosomes) / len(_CHROMOSOMES)
        if source == "loops":
            quota = replace(
                LOOP_QUOTA,
                positives=int(share * LOOP_QUOTA.positives),
                negatives=int(share * LOOP_QUOTA.negatives),
            )
            parts.append(labels.own_peak_loops(sample, quota, chromosomes))
        else:
            table = labels.bengi(line).filter(pl.col("chrom").is_in(chromosomes))
            parts.append(LabelledPairs.listed(sample, table, source))
    allowed = frozenset(INPUTS) - set(PRIORS)
    return Examples.joined(
        [
            draw_examples(TrainingPairs(part, allowed=allowed), SEED + number, each_once=True)
            for number, part in enumerate(parts or [labels.fantom_enriched(line, MATRIX_QUOTA)])
        ]
    )


@cache
def prepare() -> None:
    keys = [(source, line) for source, (_, _, lines) in PARTS.items() for line in lines]
    list(WORKERS.map(lambda key: examples(*key), keys))


@kept
def term(source: str, lines: tuple[str, ...], without: tuple[str, ...]) -> Term:
    weight, settings, _ = PARTS[source]
    chosen = Examples.joined([outside(examples(source, line), without) for line in lines])
    return replace(fit_term(chosen, source, settings, SEED), weight=weight)


def ensemble(
    lines: Collection[str] = data.LOOP_LINES,
    without: tuple[str, ...] = (),
    parts: Collection[str] = PARTS,
) -> BoostedEnsemble:
    """From these lines, with the chromosomes `without` held out."""
    members = (
        term(source, tuple(line for line in PARTS[source][2] if line in lines), without)
        for source in parts
    )
    return BoostedEnsemble(tuple(members), INPUTS, needs_peak=True, species="human")
