"""Tell which of the built-in assemblies some peaks or genes are on."""

from collections.abc import Mapping
from math import sqrt

import polars as pl

from epip.genome.assemblies import named_assembly
from epip.genome.built_in import ASSEMBLIES, built_in_genes, built_in_motifs
from epip.genome.pileup import MOTIF_MARGIN, TSS_MARGIN, pileup

# A lenient list has a peak near most positions, so only this many on a chromosome count.
_STRONGEST = 4_000
_SIGMAS = 6
_LEAST_ENRICHMENT = 2.5
# Stretches of some chromosomes have the same coordinates in two releases.
_LEAD = 2
_SAME_TSS = 100
_FEWEST_GENES = 10
_FEWEST_SHARE = 0.1


def assembly_of_peaks(peaks: pl.DataFrame, at_motifs: bool = False) -> str | None:
    """The one at whose TSSs (or CTCF motifs) the peaks clearly pile up, if there is one."""
    excess, fitting = {}, _fitting(peaks)
    peaks = peaks.filter(
        pl.col("strength").rank("min", descending=True).over("chrom") <= _STRONGEST
    )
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
    return _clear_leader(excess)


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


def _fitting(regions: pl.DataFrame) -> list[str]:
    return [name for name in ASSEMBLIES if named_assembly(name).holds(regions)]


def _clear_leader(found: Mapping[str, tuple[float, bool]]) -> str | None:
    """Each assembly comes with its count, and whether that would be enough by itself."""
    if not found:
        return None
    best, *others = sorted(found, key=found.__getitem__, reverse=True)
    count, is_enough = found[best]
    return best if is_enough and all(count > _LEAD * found[name][0] for name in others) else None
