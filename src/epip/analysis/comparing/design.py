"""Who is compared with whom, and the tests between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from epip.analysis.comparing.conditions import Replicate
from epip.analysis.comparing.edger import edgepython
from epip.arrays import Floats, Ints
from epip.errors import EpipError, import_extra

# Fewer rows than this do not show how much replicates vary.
FEWEST_ROWS = 50
_LEAST_SD = 0.02
# Neighbouring genes share enhancers, so their variances agree more than their number warrants.
_MOST_BORROWED = 20
_SHUFFLES, _SHUFFLES_TRIED = 20, 300
_library = partial(import_extra, extra="replicates")


@dataclass(frozen=True)
class Design:
    names: tuple[str, ...]
    """Of the replicates."""
    condition: Ints
    """The number of each one's condition."""
    matrix: Floats
    """A column for the intercept, then for each condition and each batch but the first."""
    batch: Ints

    @classmethod
    def of(cls, groups: Sequence[Sequence[Replicate]]) -> "Design":
        replicates = [replicate for group in groups for replicate in group]
        condition = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
        factors = [condition]
        if len(replicates) > len(groups) and any(r.batch for r in replicates):
            if lacking := [r.name for r in replicates if r.batch is None]:
                raise EpipError(f"{lacking[0]} has no batch, though others do. Fill it in.")
            factors.append(np.unique([str(r.batch) for r in replicates], return_inverse=True)[1])
        columns = (np.eye(factor.max() + 1)[factor][:, 1:] for factor in factors)
        matrix = np.column_stack([np.ones(len(replicates)), *columns])
        if len(factors) > 1 and not np.linalg.matrix_rank(matrix) == matrix.shape[1] < len(matrix):
            raise EpipError(
                "The batches cannot be told from the conditions. A batch is a donor or a day "
                "that several conditions share; if there is none, remove the column."
            )
        return cls(
            tuple(r.name for r in replicates), condition, matrix, factors[-1] * (len(factors) > 1)
        )

    @cached_property
    def count(self) -> int:
        """Of conditions."""
        return int(self.condition.max()) + 1

    @property
    def freedom(self) -> int:
        return int(self.matrix.shape[0] - self.matrix.shape[1])

    @property
    def has_batches(self) -> bool:
        return bool(self.matrix.shape[1] > self.count)

    def levels(self, values: Floats) -> Floats:
        """From a column for each replicate to one for each condition, with batches taken out."""
        effects = values @ np.linalg.pinv(self.matrix).T
        batches = effects[:, self.count :] @ self.matrix[:, self.count :].mean(axis=0)
        found = np.column_stack([np.zeros(len(values)), effects[:, 1 : self.count]])
        return np.asarray(found + (effects[:, 0] + batches)[:, None])

    def test_logs(self, values: Floats) -> Floats:
        """P-values for rows of logarithms, from limma's F-test with a trend in the variance."""
        library, f = edgepython(), _library("scipy.stats").f
        between, within = self._variances(values)
        trend = values.mean(axis=1)
        shrunk = library.squeeze_var(within + _LEAST_SD**2, self.freedom, covariate=trend)
        ratio = between / shrunk["var_post"]
        freedom = self.freedom + np.minimum(shrunk["df_prior"], _MOST_BORROWED)
        return np.asarray(f.sf(ratio, self.count - 1, freedom))

    def test_by_shuffling(self, values: Floats, usual_sd: float) -> Floats | None:
        """The same for values of any distribution, against all rows with the labels shuffled.

        As in SAM, a constant in the variance keeps small, tidy differences from leading. None if
        the conditions cannot be mixed.
        """

        def ratio(order: Ints) -> Floats:
            between, within = self._variances(values[:, order])
            return (between / (within + usual_sd**2)).astype(np.float32)

        if not (orders := self._mixed_orders()):
            return None
        chance = np.sort(np.concatenate(list(map(ratio, orders))))
        found = ratio(np.arange(len(self.names)))
        return np.asarray((len(chance) - np.searchsorted(chance, found) + 1) / (len(chance) + 1))

    def _variances(self, values: Floats) -> tuple[Floats, Floats]:
        """Between the conditions and within them, with batches taken out."""
        without = np.delete(self.matrix, np.s_[1 : self.count], axis=1)
        left, left_without = (
            np.sum((values - values @ (m @ np.linalg.pinv(m))) ** 2, axis=1)
            for m in (self.matrix, without)
        )
        return (left_without - left) / (self.count - 1), left / self.freedom

    def _mixed_orders(self) -> Sequence[Ints]:
        """Shuffles within batches that leave no condition whole, since its changes would remain."""

        def groups(order: Ints) -> frozenset[frozenset[int]]:
            return frozenset(frozenset(order[self.condition == c]) for c in range(self.count))

        random, count = np.random.default_rng(0), len(self.names)
        true, by_batch, found = groups(np.arange(count)), np.argsort(self.batch), {}
        for _ in range(_SHUFFLES_TRIED):
            order = np.empty(count, np.int64)
            order[by_batch] = np.lexsort((random.random(count), self.batch))
            if groups(order).isdisjoint(true):
                found[groups(order)] = order
        return list(found.values())[:_SHUFFLES]


def false_discovery_rates(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's; NaN for a row that was not tested."""
    rates, tested = np.full(len(p_values), np.nan), ~np.isnan(p_values)
    rates[tested] = _library("scipy.stats").false_discovery_control(p_values[tested])
    return rates


def either(p_values: Sequence[Floats]) -> Floats:
    """Simes's p-value for a change in any of several assays, which need not be independent."""
    ordered = np.sort(np.column_stack(p_values), axis=1)
    scaled = ordered * np.sum(~np.isnan(ordered), axis=1, keepdims=True)
    return np.asarray(np.fmin.reduce(scaled / np.arange(1, len(p_values) + 1), axis=1))
