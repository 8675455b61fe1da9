"""Tell which of the built-in assemblies some peaks or genes are on."""

from collections.abc import Mapping
from math import lgamma, log, sqrt

import numpy as np
import polars as pl

from epip.arrays import Bools
from epip.genome.assemblies import named_assembly
from epip.genome.built_in import (
    ASSEMBLIES,
    HUMAN,
    built_in_genes,
    built_in_motifs,
    common_sites,
    known_variants,
    other_release,
)
from epip.genome.pileup import MOTIF_MARGIN, TSS_MARGIN, pileup
from epip.intervals.overlaps import PLACE, overlaps_any

# A lenient list has a peak near most positions, so only this many on a chromosome count.
_STRONGEST = 4_000
_SIGMAS = 6
_LEAST_ENRICHMENT = 2.5
# Stretches of some chromosomes have the same coordinates in two releases.
_LEAD = 2
_SAME_TSS = 100
_FEWEST_GENES = 10
_FEWEST_SHARE = 0.1
_SIGMAS_APART = 4
_WIDEST_TELLING = 20_000
_ENOUGH = 30_000
_ELSEWHERE = 250_000
# Three times what it is for a random base, as variants of any study gather in the same regions.
_CHANCE_OF_A_KNOWN_VARIANT = 4e-4
_MOST_DOUBT = 1e-6


def assembly_of_peaks(peaks: pl.DataFrame, at_motifs: bool = False) -> str | None:
    """The one at whose TSSs (or CTCF motifs) the peaks clearly pile up, if there is one."""
    excess, fitting = {}, _fitting(peaks)
    peaks = _strongest(peaks)
    for name in fitting:
        if not at_motifs:
            found = pileup(peaks, built_in_genes(name).select("chrom", position="tss"), TSS_MARGIN)
        elif (motifs := built_in_motifs(name)) is not None:
            found = pileup(peaks, motifs.select("chrom", position="start"), MOTIF_MARGIN)
        else:
            continue
        above = found.observed - found.expected
        is_clear = (
            above > _SIGMAS * sqrt(found.expected + 1) and found.enrichment > _LEAST_ENRICHMENT
        )
        excess[name] = (above, is_clear)
    if (leader := _clear_leader(excess)) is not None:
        return leader
    # One chromosome can pile up in both releases, or be too little for TSSs alone to tell.
    ahead = {likelier_release(peaks, name) for name in ASSEMBLIES} & set(fitting)
    return ahead.pop() if len(ahead) == 1 else None


def assembly_of_genes(genes: pl.DataFrame) -> str | None:
    """The one that has TSSs where these genes do, if there is one."""
    theirs, shared = genes.select("chrom", "strand", "tss").sort("tss"), {}
    for name in _fitting(genes):
        ours = built_in_genes(name).select("chrom", "strand", "tss", is_near=True).sort("tss")
        count = theirs.join_asof(
            ours,
            on="tss",
            by=["chrom", "strand"],
            strategy="nearest",
            tolerance=_SAME_TSS,
            check_sortedness=False,
        )["is_near"].count()
        shared[name] = (
            count,
            count >= max(_FEWEST_GENES, _FEWEST_SHARE * min(len(genes), len(ours))),
        )
    return _clear_leader(shared)


def assembly_of_sizes(sizes: Mapping[str, int]) -> str | None:
    """The one that has a chromosome of a length that a file states."""
    for name in ASSEMBLIES:
        known = named_assembly(name).sizes
        if any(known.get(chrom) == size for chrom, size in sizes.items() if chrom != "chrM"):
            return name
    return None


def assembly_of_variants(variants: pl.DataFrame) -> str | None:
    """The human one at whose known variants these lie far more often than chance would have it."""
    hits, starts = {}, variants.select("chrom", "start", end=pl.col("start") + 1)
    for name in HUMAN:
        # Some files that look like BED count from 1.
        known = known_variants(name).select("chrom", start="position", end=pl.col("position") + 2)
        hits[name] = int(overlaps_any(known, starts).sum())
    other, best = sorted(hits, key=hits.__getitem__)
    chance = max(_CHANCE_OF_A_KNOWN_VARIANT * len(variants), _LEAD * hits[other], 1e-9)
    log_poisson = hits[best] * log(chance) - lgamma(hits[best] + 1) - chance
    return best if hits[best] > chance and log_poisson < log(_MOST_DOUBT) else None


def likelier_release(regions: pl.DataFrame, name: str) -> str | None:
    """The species' other release, if the regions clearly lie at more of its known sites.

    Stretches of a chromosome can have nearly the same coordinates in both, so that regions of the
    wrong release still pile up, but less. Regions that pile up in neither pass.
    """
    if (other := other_release(name)) is None:
        return None
    narrow = regions.filter(pl.col("end") - pl.col("start") <= _WIDEST_TELLING)
    # A table of pairs names an enhancer once for each gene, which is no more evidence.
    narrow = narrow.unique(PLACE, keep="first", maintain_order=True)
    # The fullest chromosome tells as much as all of them, and sooner.
    if len(narrow) > _ENOUGH:
        narrow = narrow.filter(chrom=narrow["chrom"].mode().min())
    if "strength" in narrow:
        narrow = _strongest(narrow)
    ours, theirs = (_at_known_sites(narrow, assembly) for assembly in (name, other))
    gained, lost = int(np.sum(theirs & ~ours)), int(np.sum(ours & ~theirs))
    # Distal enhancers avoid their own release's TSSs, and meet the other's by chance.
    moved = narrow.filter(~ours).with_columns(pl.col("start", "end") + _ELSEWHERE)
    lost = max(lost, int(np.sum(_at_known_sites(moved, other))))
    is_clear = gained - lost > _SIGMAS_APART * sqrt(gained + lost) and gained > _LEAD * lost
    return other if is_clear else None


def _at_known_sites(regions: pl.DataFrame, assembly: str) -> Bools:
    sites = built_in_genes(assembly).select("chrom", position="tss")
    if (open_sites := common_sites(assembly)) is not None:
        sites = pl.concat([sites, open_sites.select("chrom", "position")])
    position = pl.col("position")
    near = sites.filter(pl.col("chrom").is_in(regions["chrom"].unique().implode()))
    return overlaps_any(
        regions, near.select("chrom", start=position - _SAME_TSS, end=position + _SAME_TSS)
    )


def _strongest(peaks: pl.DataFrame) -> pl.DataFrame:
    return peaks.filter(pl.col("strength").rank("min", descending=True).over("chrom") <= _STRONGEST)


def _fitting(regions: pl.DataFrame) -> list[str]:
    return [name for name in ASSEMBLIES if named_assembly(name).holds(regions)]


def _clear_leader(found: Mapping[str, tuple[float, bool]]) -> str | None:
    """Each assembly comes with its count, and whether that would be enough by itself."""
    if not found:
        return None
    best, *others = sorted(found, key=found.__getitem__, reverse=True)
    count, is_enough = found[best]
    return best if is_enough and all(count > _LEAD * found[name][0] for name in others) else None
