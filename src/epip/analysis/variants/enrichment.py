"""The samples whose peaks hold more of the variants' PIP than places nearby would."""

from collections.abc import Mapping
from math import sqrt
from statistics import NormalDist

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.intervals.overlaps import PLACE, Intervals, by_chromosome, shared_chromosomes

MOST_SITES = 50_000
_HALF_WIDTH = 250
# Variants cluster near genes in any sample, so chance is what the same loci hold a little way off.
_SHIFTS = np.concatenate([sign * np.arange(10_000, 250_001, 4_000) for sign in (-1, 1)])
_LOCUS_GAP = 250_000
_TAIL = 0.025


def strongest_sites(peaks: pl.DataFrame) -> pl.DataFrame:
    """`chrom start end`, strongest first: the same width around the best summit of each peak."""
    width = pl.col("end") - pl.col("start")
    ordered = peaks.sort(-pl.col("strength"), -width, pl.struct(PLACE).hash(0))
    summit = pl.col("summit").fill_null((pl.col("start") + pl.col("end")) // 2)
    best = ordered.unique(PLACE, keep="first", maintain_order=True)
    return best.select("chrom", start=summit - _HALF_WIDTH, end=summit + _HALF_WIDTH)


def sample_enrichment(placed: pl.DataFrame, sites: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Every sample brings as many sites as the shallowest has, so that depth gives none a lead."""
    shared = set.intersection(*(set(own["chrom"].unique()) for own in sites.values()))
    sites = {name: own.filter(pl.col("chrom").is_in(shared)) for name, own in sites.items()}
    count = min(MOST_SITES, *map(len, sites.values()))
    # A variant of several sets, or traits, is still one chance to lie in a peak.
    parts = by_chromosome(placed)
    variants = pl.concat(
        [placed.select(*PLACE, "pip").clear()]
        + [
            parts.pop(c).group_by(PLACE).agg(pl.max("pip")).sort(PLACE[1:])
            for c in sorted(shared & parts.keys())
        ]
    )
    is_new = (pl.col("start").diff() > _LOCUS_GAP) | (pl.col("chrom") != pl.col("chrom").shift())
    locus = variants.select(is_new.fill_null(False).cum_sum()).to_series().to_numpy()
    pip, rows = variants["pip"].to_numpy(), []
    for name, own in sites.items():
        inside, nearby = _in_sites(variants, own.head(count))
        observed, expected = float(pip @ inside), float(pip @ nearby)
        low, high = _interval(pip * inside, locus, pip)
        ratios = [value / expected if expected else None for value in (observed, low, high)]
        rows.append((name, *ratios, observed, expected, int(inside.sum()), count))
    names = ("enrichment", "low", "high", "pip_in_sites", "pip_by_chance")
    schema = {
        "sample": pl.String,
        **dict.fromkeys(names, pl.Float64),
        "variants": pl.Int64,
        "sites": pl.Int64,
    }
    table = pl.DataFrame(rows, schema, orient="row").with_columns(pl.col(names).round(3))
    return table.sort("enrichment", descending=True, nulls_last=True, maintain_order=True)


def _in_sites(variants: pl.DataFrame, sites: pl.DataFrame) -> tuple[Floats, Floats]:
    """Whether each variant is in a site, and how often it would be if it were moved."""
    inside, nearby = np.zeros((2, len(variants)))
    for numbers, rows, own in shared_chromosomes(variants, sites):
        spans, at = Intervals.of(own), Intervals.of(rows)
        inside[numbers] = spans.count(at) > 0
        for shift in _SHIFTS:
            nearby[numbers] += spans.count(Intervals(at.start + shift, at.end + shift)) > 0
    return inside, nearby / len(_SHIFTS)


def _interval(hits: Floats, locus: Ints, pip: Floats) -> tuple[float, float]:
    """Fay and Feuer's, for a weighted count. A locus is one event, as its variants go together."""
    events = np.bincount(locus, hits)
    total, variance, most = float(events.sum()), float(events @ events), float(pip.max(initial=0))

    def quantile(mean: float, variance: float, share: float) -> float:
        """Of the gamma distribution, by Wilson and Hilferty's cube root."""
        spread = variance / (9 * mean**2) if mean else 0.0
        return mean * (1 - spread + NormalDist().inv_cdf(share) * sqrt(spread)) ** 3

    return quantile(total, variance, _TAIL), quantile(total + most, variance + most**2, 1 - _TAIL)
