"""The chance that a gene is expressed, learned from eleven samples that have peaks and RNA."""

from dataclasses import replace
from functools import cache

import polars as pl

from benchmarks import copies, data
from benchmarks.build_references import common_sites
from benchmarks.labels import default_promoters
from benchmarks.recipe.examples import examples_of, outside
from benchmarks.recipe.tiers import GENE_PRIORS, TIERS
from benchmarks.work import SEED, WORKERS, kept
from epip.methods.boosted.dropout import Examples
from epip.methods.boosted.ensemble import Term
from epip.methods.boosted.features import genes
from epip.methods.boosted.features.inputs import KINDS, MARKS
from epip.samples.expression import MIN_EXPRESSION
from epip.trees import boosting

WITH_ACTIVITY = tuple(k for k, needs in KINDS.items() if needs & {"open", "H3K27ac", "stand-in"})
SETTINGS = boosting.Boosting(150, 16, 0.1, 100, monotone=True, feature_share=0.5)
_GENES_A_VIEW = 7_000
_RAISING = (
    *(f"activity_{scale}kb_P" for scale in (0.5, 5, 25, 150)),
    *(feature.name for feature in genes.BODY[:3]),
    *(f"{kind}_{scale}kb_P" for kind in ("specific", "unusual") for scale in (0.6, 5, 30)),
    "rival_activity",
    *GENE_PRIORS[:3],
)
# These may be missing, and a monotone forest would take that for their lowest value.
_FREE = (
    *("promoters_5kb_P", "promoters_150kb_P", "enhancers_25kb_P"),
    *("open_0.4kb_P", "open_5kb_P", "H3K27ac_1kb_P", "H3K27ac_5kb_P"),
    *(f"{mark}_2kb_P" for mark in MARKS),
    *(feature.name for feature in genes.BODY[3:]),
    *("open_elsewhere_P", "weight_elsewhere_P", *GENE_PRIORS[3:]),
)
# Most genes that are silent in most tissues are silent here too, so the whole prior would silence
# the lineage genes that users care about. One of the two forests knows only how high a gene can go.
_USUAL_LEVEL = set(GENE_PRIORS) - {"tissues_high_P"}


def _views(name: str):
    """Each is some tracks in place of the sample's own, and the kind to cut it down to."""
    own, path = data.sample(name).tracks, data.BLOOD.get(name) or data.PANEL.get(name)
    accessible = (
        [own["DNase"] if "DNase" in own else data.peaks(path)] if path or "DNase" in own else []
    )
    if name == "GM12878":
        accessible += map(
            data.peaks, (data.GM12878_MACS, data.GM12878_ATAC, data.GM12878_SHALLOW_ATAC)
        )
    for peaks in accessible[:1]:
        accessible += [copies.thinned(peaks, 35_000), copies.merged(peaks, 250, keep_summit=False)]
    yield from (({"DNase": peaks}, "accessibility") for peaks in accessible)
    if "H3K27ac" in own:
        marked = [own["H3K27ac"], copies.thinned(own["H3K27ac"], 20_000)]
        if name == "K562":
            marked[1:] = map(data.peaks, (data.K562_CHIP, data.K562_CUT_TAG, data.K562_CHIP_2M))
        yield from (({"H3K27ac": peaks}, "H3K27ac") for peaks in marked)
        yield {}, None
        yield {}, "another active mark"
        if "DNase" in own:
            yield from (({"H3K27ac": peaks}, "accessibility + H3K27ac") for peaks in marked[:2])


def genes_of(sample) -> pl.DataFrame:
    """Each gene that has a measured RNA level, as a pair with itself."""
    measured = default_promoters(sample).join(
        data.rna(sample.name), on="gene_id", maintain_order="left"
    )
    return measured.select(
        *("chrom", "tss", "strand", "gene_id"),
        start="tss",
        end=pl.col("tss") + 1,
        label=pl.col("level") >= MIN_EXPRESSION,
    )


@kept
def examples(name: str) -> Examples:
    reference = replace(data.dataset().reference)
    if name in data.PANEL:  # Or none of its sites would look particular to it.
        vars(reference)["common_sites"] = common_sites(without=name)
    parts = []
    for number, (tracks, kind) in enumerate(_views(name)):
        sample = replace(data.sample(name, **tracks), reference=reference)
        table = genes_of(sample).sample(_GENES_A_VIEW, seed=number)
        parts.append(examples_of(sample, table, kind, hidden=["genes"] * (number == 2)))
    return Examples.joined(parts)


@cache
def all_examples() -> Examples:
    return Examples.joined(list(WORKERS.map(examples, [*data.ROADMAP_IDS, "Ery", "B", "Mono"])))


@kept
def tier_terms(tier_name: str, without_sample: str, without: tuple[str, ...]) -> list[Term]:
    tier = TIERS[tier_name]
    chosen = tier.usable(outside(all_examples(), without).where(pl.col("sample") != without_sample))
    unknown = set(TIERS["human"].priors) - set(tier.priors)
    names = tuple(name for name in (*_RAISING, *_FREE) if name not in unknown)
    forests = dict.fromkeys([names, tuple(name for name in names if name not in _USUAL_LEVEL)])
    samples = tuple(sorted(chosen.about["sample"].unique()))
    terms = []
    for features in forests:
        problem = replace(chosen.problem(features), directions=[n in _RAISING for n in features])
        forest = boosting.fit_forest(problem, SETTINGS, SEED)
        weight = 1 / len(forests)
        terms.append(
            Term(forest, features, samples, "RNA", WITH_ACTIVITY, weight, tier.needs, tier.lacks)
        )
    return terms


def terms(
    without_sample: str = "", fold: tuple[str, ...] = (), tiers=tuple(TIERS)
) -> tuple[Term, ...]:
    """To save fits, a `fold` is held out with about half of all chromosomes."""
    halves = (sum(data.FOLDS[1:3], ()), sum(data.FOLDS[:1] + data.FOLDS[3:], ()))
    without = next(half for half in halves if set(fold) <= set(half)) if fold else ()
    return tuple(term for tier in tiers for term in tier_terms(tier, without_sample, without))
