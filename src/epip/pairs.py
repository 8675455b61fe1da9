"""Enhancer-promoter pairs, made a block at a time so that memory does not follow their number."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from epip.arrays import Bools, Ints
from epip.errors import EpipError
from epip.genome.matching import match_genes
from epip.genome.promoters import UPSTREAM, promoters_of
from epip.intervals.chromosomes import in_order
from epip.intervals.overlaps import Intervals, by_chromosome, expand_runs, overlaps_any

MAX_DISTANCE = 2_000_000
MAX_PAIRS = 2_000_000_000
BLOCK_PAIRS = 1 << 16
GATED_BLOCK_PAIRS = 1 << 19
"""For blocks of which few pairs get all their features."""
# A TSS this near to its gene's is the same base, counted from 1 or from the other edge.
_COUNTING_SLIP = 2
_CLASSES = pl.Series("class", ["distal", "promoter", "self-promoter"])
_GENE_COLUMNS = ("gene", "gene_id", "tss", "strand")
_GENE_FACTS = (*_GENE_COLUMNS, "name", "length", "gene_type", "gene_row")
PAIR_COLUMNS = ("chrom", "start", "end", "at_promoter", *_GENE_FACTS)


@dataclass(frozen=True)
class Pairs:
    """Some pairs of one chromosome, as rows of a table of enhancers and one of promoters."""

    chrom: str
    enhancers: pl.DataFrame
    """`chrom start end at_promoter`."""
    promoters: pl.DataFrame
    """`chrom start end tss strand gene gene_id name length gene_type`, and `gene_row`: the
    gene's row in the reference, null for a TSS that is not there."""
    enhancer: Ints
    promoter: Ints

    @classmethod
    def none(cls) -> "Pairs":
        """No pairs, to learn the columns of a result."""
        places = {"chrom": pl.String(), "start": pl.Int64(), "end": pl.Int64()}
        names = dict.fromkeys(("strand", "gene", "gene_id", "name", "gene_type"), pl.String())
        enhancers = pl.DataFrame(schema={**places, "at_promoter": pl.Boolean()})
        promoters = pl.DataFrame(
            schema={
                **places,
                "tss": pl.Int64(),
                "length": pl.Int64(),
                "gene_row": pl.UInt32(),
                **names,
            }
        )
        return cls("", enhancers, promoters, np.zeros(0, np.int64), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.enhancer)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Pairs":
        return Pairs(
            self.chrom, self.enhancers, self.promoters, self.enhancer[rows], self.promoter[rows]
        )

    def only(self, rows: Ints | slice) -> "Pairs":
        """As indexing, but without the enhancers and promoters that are left in no pair."""
        enhancers, enhancer = _renumbered(self.enhancer[rows], len(self.enhancers))
        promoters, promoter = _renumbered(self.promoter[rows], len(self.promoters))
        return Pairs(
            self.chrom, self.enhancers[enhancers], self.promoters[promoters], enhancer, promoter
        )

    def blocks_of(self, chosen: Bools) -> Iterator["Pairs"]:
        """The chosen pairs, in at least one block."""
        rows = np.flatnonzero(chosen)
        return map(self.only, np.array_split(rows, len(rows) // BLOCK_PAIRS + 1))

    @cached_property
    def one_for_each_gene(self) -> tuple["Pairs", Ints]:
        """A pair for each promoter in use, and the row of those that goes with each pair here."""
        used, number = _renumbered(self.promoter, len(self.promoters))
        enhancer = np.zeros(len(used), np.int64)
        return Pairs(self.chrom, self.enhancers[:1], self.promoters, enhancer, used), number

    @cached_property
    def enhancer_spans(self) -> Intervals:
        return Intervals.of(self.enhancers)

    @cached_property
    def promoter_spans(self) -> Intervals:
        return Intervals.of(self.promoters)

    @cached_property
    def gap(self) -> Ints:
        """Between the nearest edges; negative where the two overlap."""
        ours, theirs = self.enhancer_spans[self.enhancer], self.promoter_spans[self.promoter]
        return np.asarray(np.maximum(theirs.start - ours.end, ours.start - theirs.end))

    @property
    def distance(self) -> Ints:
        return np.maximum(self.gap, 0)

    def rows(self) -> pl.DataFrame:
        """The `PAIR_COLUMNS` and `distance`."""
        genes = self.promoters.select(_GENE_FACTS)[self.promoter]
        return self.enhancers[self.enhancer].hstack([*genes, pl.Series("distance", self.distance)])

    @property
    def gene_types(self) -> pl.Series:
        return self.promoters["gene_type"].gather(self.promoter)

    def table(self, sample: str) -> pl.DataFrame:
        """The result columns up to `sample`, and `_name`, the gene as its file spells it."""
        rows = self.rows()
        kind = _CLASSES.gather(np.where(self.gap < 0, 2, rows["at_promoter"].to_numpy()))
        return rows.select(
            "chrom",
            "start",
            "end",
            kind,
            *_GENE_COLUMNS,
            "distance",
            sample=pl.lit(sample),
            _name="name",
        )


@dataclass(frozen=True)
class NearbyPairs:
    """Every enhancer with every promoter in a range of distances, in genome order."""

    enhancers: dict[str, pl.DataFrame]
    promoters: dict[str, pl.DataFrame]
    min_distance: int
    max_distance: int
    block_pairs: int = BLOCK_PAIRS

    @classmethod
    def of(
        cls,
        enhancers: pl.DataFrame,
        promoters: pl.DataFrame,
        all_promoters: pl.DataFrame,
        distances: tuple[int, int],
    ) -> "NearbyPairs":
        """Both tables are sorted by position. `all_promoters` decides the enhancers' class."""
        classed = enhancers.with_columns(at_promoter=overlaps_any(enhancers, all_promoters))
        pairs = cls(by_chromosome(classed), by_chromosome(promoters), *distances)
        if (count := pairs.most_pairs) > MAX_PAIRS:
            raise EpipError(
                f"These files make {count:,} pairs, and the limit is {MAX_PAIRS:,} a sample. "
                "Lower `max_distance`, or give fewer enhancers."
            )
        return pairs

    @property
    def most_pairs(self) -> int:
        """The number of pairs, or a little more."""
        return sum(int((stop - first).sum()) for first, stop in self._windows.values())

    def for_gating(self) -> "NearbyPairs":
        return replace(self, block_pairs=GATED_BLOCK_PAIRS)

    @property
    def block_count(self) -> int:
        return sum(len(cuts) - 1 for cuts in self._cuts.values())

    def blocks(self) -> Iterator[Pairs]:
        for chrom, (first, stop) in self._windows.items():
            cuts = self._cuts[chrom]
            for low, high in pairwise(cuts):
                yield self._block(chrom, int(low), first[low:high], stop[low:high])

    def paired(self) -> tuple[int, int]:
        """How many enhancers and how many promoters are in at least one pair."""
        enhancers = promoters = 0
        for chrom in self._windows:
            ours, theirs = Intervals.of(self.enhancers[chrom]), Intervals.of(self.promoters[chrom])
            enhancers += self._with_partner(ours, theirs)
            promoters += self._with_partner(theirs, ours)
        return enhancers, promoters

    def _with_partner(self, these: Intervals, those: Intervals) -> int:
        within = those.count(these.padded(self.max_distance + 1))
        too_near = those.count(these.padded(self.min_distance)) if self.min_distance else 0
        return int(np.count_nonzero(within - too_near))

    def _block(self, chrom: str, offset: int, first: Ints, stop: Ints) -> Pairs:
        low, high = int(first.min()), int(stop.max())
        pairs = Pairs(
            chrom,
            self.enhancers[chrom].slice(offset, len(first)),
            self.promoters[chrom].slice(low, high - low),
            *expand_runs(first - low, stop - low),
        )
        distance = pairs.distance
        return pairs[(distance >= self.min_distance) & (distance <= self.max_distance)]

    @cached_property
    def _windows(self) -> dict[str, tuple[Ints, Ints]]:
        """For each enhancer, the run of promoters that could be near enough."""
        windows: dict[str, tuple[Ints, Ints]] = {}
        for chrom in in_order(self.enhancers.keys() & self.promoters.keys()):
            tss = self.promoters[chrom]["tss"].to_numpy()
            reach = Intervals.of(self.enhancers[chrom]).padded(self.max_distance + UPSTREAM + 1)
            windows[chrom] = np.searchsorted(tss, reach.start), np.searchsorted(tss, reach.end)
        return windows

    @cached_property
    def _cuts(self) -> dict[str, Ints]:
        cuts = {}
        for chrom, (first, stop) in self._windows.items():
            block = np.cumsum(stop - first) // self.block_pairs
            cuts[chrom] = np.concatenate([[0], np.flatnonzero(np.diff(block)) + 1, [len(block)]])
        return cuts


@dataclass(frozen=True)
class ListedPairs:
    """The rows of a table, exactly. Blocks come in genome order, which `restore` undoes."""

    rows: pl.DataFrame
    """`row` and the `PAIR_COLUMNS`, by chromosome and start."""

    @classmethod
    def of(cls, table: pl.DataFrame, promoters: pl.DataFrame) -> "ListedPairs":
        """From `chrom start end tss`, and `strand`, `gene` and `gene_id` where they are known."""
        genes = promoters.select(pl.col(_GENE_FACTS).gather(match_genes(table, promoters)))
        theirs = table.get_column("strand", default=pl.lit(None, pl.String))
        return cls.named(
            table.select("chrom", "start", "end")
            .hstack(genes)
            .with_columns(
                at_promoter=overlaps_any(table, promoters),
                strand=pl.coalesce(theirs, "strand"),
                tss=pl.when((pl.col("tss") - table["tss"]).abs() <= _COUNTING_SLIP)
                .then("tss")
                .otherwise(table["tss"]),
            )
        )

    @classmethod
    def named(cls, table: pl.DataFrame) -> "ListedPairs":
        """From rows that have the `PAIR_COLUMNS` already."""
        rank = {chrom: place for place, chrom in enumerate(in_order(table["chrom"].unique()))}
        place = pl.col("chrom").replace_strict(rank, return_dtype=pl.Int64)
        return cls(table.select(PAIR_COLUMNS).with_row_index("row").sort(place, "start", "row"))

    @property
    def block_count(self) -> int:
        return sum(-(-count // BLOCK_PAIRS) for count in self.rows["chrom"].unique_counts())

    def blocks(self) -> Iterator[Pairs]:
        for chrom, rows in by_chromosome(self.rows).items():
            for block in rows.iter_slices(BLOCK_PAIRS):
                enhancer, first_enhancer = _distinct(block, "start", "end")
                promoter, first_promoter = _distinct(block, "tss", "strand", "gene_row")
                yield Pairs(
                    chrom,
                    block.select("chrom", "start", "end", "at_promoter")[first_enhancer],
                    promoters_of(block.select("chrom", *_GENE_FACTS)[first_promoter]),
                    enhancer,
                    promoter,
                )

    @cached_property
    def restore(self) -> Ints:
        """Index the joined results of all blocks with this to get the table's own order."""
        return np.argsort(self.rows["row"].to_numpy())


def _renumbered(numbers: Ints, count: int) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, for numbers under `count`, without a sort."""
    is_used = np.zeros(count, bool)
    is_used[numbers] = True
    return np.flatnonzero(is_used), (np.cumsum(is_used) - 1).take(numbers)


def _distinct(table: pl.DataFrame, *columns: str) -> tuple[Ints, Ints]:
    """For each row its number among the distinct rows, and for each of those a row."""
    firsts = table.with_row_index("at").select(pl.first("at").over(columns)).to_series().to_numpy()
    rows, numbers = np.unique(firsts, return_inverse=True)
    return numbers, rows


PairSet = NearbyPairs | ListedPairs
