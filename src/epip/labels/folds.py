"""Ways to hold labelled pairs out of training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.arrays import Bools, Ints
from epip.seeds import random_for

Tables = Mapping[str, pl.DataFrame]
"""Each sample's pairs, with at least `chrom start label`."""


@dataclass(frozen=True)
class Fold:
    """For each sample that takes part on that side, which of its rows do."""

    train: dict[str, Bools]
    test: dict[str, Bools]


def positive_chromosomes(tables: Tables) -> list[str]:
    """Those with a positive, from the most to the fewest."""
    counts = pl.concat(table.filter(label=1).select("chrom") for table in tables.values())[
        "chrom"
    ].value_counts()
    return counts.sort("count", "chrom", descending=[True, False])["chrom"].to_list()


def chromosome_groups(tables: Tables, count: int) -> dict[str, Ints]:
    """Each row's group. Chromosomes are dealt out to and fro, so groups have like positives."""
    chroms = positive_chromosomes(tables)
    count = min(count, len(chroms))
    to_and_fro = [*range(count), *reversed(range(count))]
    group = {chrom: to_and_fro[i % len(to_and_fro)] for i, chrom in enumerate(chroms)}
    return {
        name: table["chrom"].replace_strict(group, default=0, return_dtype=pl.Int64).to_numpy()
        for name, table in tables.items()
    }


def stretch_groups(tables: Tables, count: int) -> dict[str, Ints]:
    """For labels on one chromosome: runs of it with equal numbers of positives."""
    starts = np.concatenate([table.filter(label=1)["start"] for table in tables.values()])
    cuts = np.quantile(starts, np.arange(1, count) / count)
    return {name: np.searchsorted(cuts, table["start"]) for name, table in tables.items()}


def random_groups(tables: Tables, count: int, seed: int) -> dict[str, Ints]:
    return {
        name: random_for(seed, name, "folds").permutation(len(table)) % count
        for name, table in tables.items()
    }


def group_folds(groups: Mapping[str, Ints]) -> list[Fold]:
    """Hold out each group in turn, training on the rest of every sample."""
    count = max(int(group.max()) for group in groups.values()) + 1
    return [
        Fold(
            {name: g != i for name, g in groups.items()},
            {name: g == i for name, g in groups.items()},
        )
        for i in range(count)
    ]


def without_samples(fold: Fold, held_out: Sequence[str]) -> Fold:
    """Test only these samples, and train only on the others."""
    return Fold(
        {name: rows for name, rows in fold.train.items() if name not in held_out},
        {name: fold.test[name] for name in held_out},
    )


def sample_folds(tables: Tables) -> list[Fold]:
    """Leave one sample out, with every chromosome on both sides."""
    everything = {name: np.ones(len(table), bool) for name, table in tables.items()}
    return [without_samples(Fold(everything, everything), [name]) for name in tables]
