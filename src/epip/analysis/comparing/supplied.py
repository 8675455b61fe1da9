"""The user's own differential results, turned the same way as the conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.changes import Changes
from epip.analysis.comparing.sites import best_overlaps
from epip.arrays import Floats
from epip.errors import input_error, unknown
from epip.io.formats.differential import read_differential_genes, read_differential_peaks
from epip.io.source import Source
from epip.progress import Journal
from epip.samples.expression import by_gene, gene_key
from epip.samples.sample import name_key

_SIGMAS = 5


@dataclass(frozen=True)
class Supplied:
    peaks: Source | None = None
    genes: Source | None = None
    up_in: str | None = None
    """The condition in which a positive change is higher."""

    def check(self, names: Sequence[str]) -> None:
        if (source := self.peaks or self.genes) and len(names) != 2:
            problem = f"it compares two conditions, and there are {len(names)}"
            raise input_error(source, problem, "Choose the two with `cells`")
        if self.up_in is not None and name_key(self.up_in) not in map(name_key, names):
            raise unknown("condition", self.up_in, names)

    def enhancer_changes(
        self, enhancers: pl.DataFrame, own: Changes, names: Sequence[str], journal: Journal
    ) -> Changes:
        if self.peaks is None:
            return own
        table = read_differential_peaks(self.peaks).drop_nulls("log2_change")
        row = best_overlaps(enhancers, table, (table["end"] - table["start"]).to_numpy())
        if np.all(row < 0):
            raise input_error(self.peaks, "none of its peaks is an enhancer", "Check its assembly")
        change, fdr = (
            np.where(row < 0, np.nan, table[name].to_numpy()[row])
            for name in ("log2_change", "fdr")
        )
        journal.note(f"{self.peaks} stands in for the test, at {np.sum(row >= 0):,} enhancers")
        change = change * self._sign(self.peaks, change, own.log2_change, names, journal)
        return Changes.tested(np.column_stack([change / 2, -change / 2]), fdr)

    def rna_change(
        self, genes: pl.DataFrame, own: Floats, names: Sequence[str], journal: Journal
    ) -> Floats | None:
        """For each gene, as `own` is, with a column for each condition."""
        if self.genes is None:
            return None
        rows = read_differential_genes(self.genes)
        table = rows.group_by(gene_key("gene")).agg(pl.mean("log2_change"))
        change = by_gene(table, genes, self.genes)["log2_change"].to_numpy()
        change = change * self._sign(self.genes, change, own[:, 0], names, journal)
        return np.column_stack([change, -change])

    def _sign(
        self, source: Source, theirs: Floats, ours: Floats, names: Sequence[str], journal: Journal
    ) -> int:
        """1 if a positive change is higher in the first condition. No such file says so itself."""
        if self.up_in is not None:
            return 1 if name_key(self.up_in) == name_key(names[0]) else -1
        correlation, count = spearman(theirs, ours)
        if not abs(correlation) * np.sqrt(count) > _SIGMAS:
            problem = "the peaks do not show which way its changes point"
            remedy = "Name the condition in which a positive change is higher as `up_in`"
            raise input_error(source, problem, remedy)
        journal.note(
            f"a positive change in {source} is taken as higher in {names[correlation < 0]}"
        )
        return 1 if correlation > 0 else -1


def spearman(first: Floats, second: Floats) -> tuple[float, int]:
    """Over the rows where both are known, and how many those are."""
    known = pl.DataFrame({"first": first, "second": second}).drop_nans()
    found = known.select(pl.corr("first", "second", method="spearman")).item()
    return (np.nan if found is None else found), len(known)
