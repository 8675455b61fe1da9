"""The user's own differential results, turned the same way as the conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from epip.analysis.comparing.changes import Changes
from epip.analysis.comparing.experiment import Experiment
from epip.analysis.comparing.sites import best_overlaps
from epip.analysis.comparing.thresholds import USUAL
from epip.arrays import Floats
from epip.errors import input_error, unknown
from epip.genome.gene_names import gene_key
from epip.intervals.overlaps import overlaps_any
from epip.io.formats.differential import read_differential_genes, read_differential_peaks
from epip.io.roles import answer
from epip.io.source import Source
from epip.samples.expression import by_gene
from epip.samples.sample import name_key

_SIGMAS = 5
_LEAST_SHARED = 0.5
_CLEAR_CHANGE = 1.0
_FEWEST_CLEAR, _LEAST_AGREEMENT = 10, 0.7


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

    def enhancer_changes(self, enhancers: pl.DataFrame, experiment: Experiment) -> Changes:
        own, names, journal = experiment.changes(enhancers), experiment.names, experiment.journal
        if self.peaks is None:
            return own
        table = read_differential_peaks(self.peaks, names).drop_nulls("log2_change")
        journal.read(self.peaks)
        table, is_directed = _towards_the_first(table, names)
        _check_places(self.peaks, table, experiment)
        row = best_overlaps(enhancers, table, (table["end"] - table["start"]).to_numpy())
        if np.all(row < 0):
            raise input_error(self.peaks, "none of its peaks is an enhancer", "Check its assembly")
        change, fdr = (
            np.where(row < 0, np.nan, table[name].to_numpy()[row])
            for name in ("log2_change", "fdr")
        )
        journal.note(f"{self.peaks} stands in for the test, at {np.sum(row >= 0):,} enhancers")
        ours = own.log2_change
        change = change * self._sign(self.peaks, change, ours, experiment, is_directed)
        clear = (fdr <= USUAL.fdr) & (np.abs(ours) > _CLEAR_CHANGE)
        agreeing = np.sum(change[clear] * ours[clear] > 0)
        if clear.sum() >= _FEWEST_CLEAR and agreeing < _LEAST_AGREEMENT * clear.sum():
            problem = (
                f"of {clear.sum():,} significant peaks that clearly differ in the samples too, "
                f"{clear.sum() - agreeing:,} differ the other way"
            )
            remedy = "Check `up_in`, the changes' signs, and that it compares these two conditions"
            raise input_error(self.peaks, problem, remedy)
        levels, asked = np.column_stack([change / 2, -change / 2]), experiment.thresholds
        return Changes.tested(levels, fdr, asked.fdr, float(np.log2(asked.min_fold or 1)))

    def rna_change(self, genes: pl.DataFrame, own: Floats, experiment: Experiment) -> Floats | None:
        """For each gene, as `own` is, with a column for each condition."""
        if self.genes is None:
            return None
        rows = read_differential_genes(self.genes, experiment.names)
        experiment.journal.read(self.genes)
        rows, is_directed = _towards_the_first(rows, experiment.names)
        table = rows.group_by(gene_key("gene")).agg(pl.mean("log2_change"))
        change = by_gene(table, genes, self.genes)["log2_change"].to_numpy()
        change = change * self._sign(self.genes, change, own[:, 0], experiment, is_directed)
        return np.column_stack([change, -change])

    def _sign(
        self,
        source: Source,
        theirs: Floats,
        ours: Floats,
        experiment: Experiment,
        is_directed: bool,
    ) -> int:
        """1 if a positive change is higher in the first condition."""
        names, (correlation, count) = experiment.names, spearman(theirs, ours)
        seen = int(np.sign(correlation)) if abs(correlation) * np.sqrt(count) > _SIGMAS else None
        if is_directed or self.up_in is not None:
            said = 1 if is_directed or name_key(self.up_in or "") == name_key(names[0]) else -1
            if seen == -said:
                problem = (
                    "its changes run against the peaks' own, if each row names the higher "
                    f"condition (if not, give {answer('cluster')})"
                    if is_directed
                    else f"`up_in` is {self.up_in}, but by the peaks a positive change is plainly "
                    f"higher in {names[seen < 0]}"
                )
                raise input_error(source, problem, "Check that, and the samples' conditions")
            return said
        if seen is None:
            problem = "the peaks do not show which way its changes point"
            remedy = "Name the condition in which a positive change is higher as `up_in`"
            raise input_error(source, problem, remedy)
        experiment.journal.note(
            f"a positive change in {source} is taken as higher in {names[seen < 0]}"
        )
        return seen


def _towards_the_first(table: pl.DataFrame, names: Sequence[str]) -> tuple[pl.DataFrame, bool]:
    """If its rows say which condition is higher, a positive change is now higher in the first."""
    turned = pl.when(up_in=names[1]).then(-pl.col("log2_change")).otherwise("log2_change")
    return table.with_columns(log2_change=turned), table["up_in"].count() > 0


def _check_places(source: Source, table: pl.DataFrame, experiment: Experiment) -> None:
    """The samples' peaks may be a part of those that were tested, or the other way round."""
    peaks = pl.concat(sites.places for sites in experiment.assays)
    theirs, ours = (
        first.filter(pl.col("chrom").is_in(second["chrom"].unique().implode()))
        for first, second in ((table, peaks), (peaks, table))
    )
    on_ours, on_theirs = overlaps_any(theirs, ours), overlaps_any(ours, theirs)
    if not len(theirs) or max(on_ours.mean(), on_theirs.mean()) < _LEAST_SHARED:
        problem = f"only {on_ours.sum():,} of its {len(table):,} regions lie on the samples' peaks"
        raise input_error(source, problem, "Give the results for these peaks, on their assembly")


def spearman(first: Floats, second: Floats) -> tuple[float, int]:
    """Over the rows where both are known, and how many those are."""
    known = pl.DataFrame({"first": first, "second": second}).drop_nans()
    found = known.select(pl.corr("first", "second", method="spearman")).item()
    return (np.nan if found is None else found), len(known)
