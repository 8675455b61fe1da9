"""Training examples with assays hidden at random, so that one forest serves any subset."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from epip.arrays import Bools, Floats, Ints
from epip.features.context import context_features, feature_names
from epip.features.meaning import direction
from epip.features.views import KINDS, MARKS, View, least_view, supported_kinds, usable
from epip.model.boosting import Problem
from epip.model.seeds import random_for
from epip.samples.assays import COHESIN
from epip.workflows.training.lessons import Lesson
from epip.workflows.training.thinning import cells

# Up to this many positives, each is shown with every kind of input; above, with one.
_FEW_POSITIVES = 1_000
_NEGATIVES_PER_POSITIVE = 15
_FEWEST_NEGATIVES = 3_000
_OWN_VIEW_SHARE = 0.4
_SHORT_GENE_LIST_SHARE = 0.12
_CONTRAST = 2.0


@dataclass(frozen=True)
class Examples:
    rows: Floats
    """A row of context features for each example."""
    about: pl.DataFrame
    """`pair sample chrom kind label emphasis offset`; for graded labels `percentile cell` too."""

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        rows = np.ascontiguousarray(np.concatenate([part.rows for part in parts]))
        return cls(rows, pl.concat(part.about for part in parts))

    def where(self, condition: pl.Expr | Bools) -> "Examples":
        keep = (
            self.about.select(condition).to_series().to_numpy()
            if isinstance(condition, pl.Expr)
            else condition
        )
        return Examples(self.rows[keep], self.about.filter(keep))

    def of_pairs(self, chosen: Bools) -> "Examples":
        """The examples made from some of the lesson's pairs."""
        return self.where(chosen[self.about["pair"].to_numpy()])

    def problem(self, features: Sequence[str], known: Floats | None = None) -> Problem:
        """`known` is the log odds of a model that this one is to correct."""
        about, directions = self.about, list(map(direction, features))
        rows = self.rows.take([feature_names().index(name) for name in features], axis=1)
        emphasis = about["emphasis"].to_numpy()
        if known is None and "percentile" in about.columns:
            grade, cell = 4 * about["percentile"].to_numpy() - 2, about["cell"].to_numpy()
            return Problem(rows, grade, emphasis, np.zeros(len(about)), directions, cell, _CONTRAST)
        offset = about["offset"].to_numpy() + (0 if known is None else known)
        return Problem(rows, about["label"].to_numpy(), emphasis, offset, directions)


def features_with(lesson: Lesson, view: View) -> Floats:
    """The lesson's context features (rows), using only the inputs in `view`."""
    landscape = partial(lesson.evidence.context.landscape, view=view)
    return lesson.features(lambda pairs: context_features(landscape(pairs.chrom), pairs)).values


def draw_examples(lesson: Lesson, seed: int, kinds: Collection[str] = KINDS) -> Examples:
    """Show the pairs with all of the sample's inputs, and cut down to those `kinds`."""
    about = lesson.pairs.select(
        "chrom", "label", sample=pl.lit(lesson.name), offset=_sampling_offset(lesson)
    ).with_row_index("pair")
    if lesson.is_graded:
        about = about.with_columns(lesson.pairs["percentile"], cell=cells(lesson.pairs))
    parts = []
    for rows, view, emphasis, negative_share in _showings(lesson, seed, kinds):
        shown = about[rows].with_columns(
            pl.col("offset") - np.log(negative_share),
            kind=pl.lit(supported_kinds(view)[0]),
            emphasis=pl.lit(emphasis),
        )
        parts.append(Examples(features_with(lesson[rows], view).T, shown))
    return Examples.joined(parts)


def _showings(
    lesson: Lesson, seed: int, wanted: Collection[str]
) -> Iterator[tuple[Ints, View, float, float]]:
    """Rows of a chromosome, their view, their weight, and the share of negatives kept."""
    own, is_positive = lesson.view, lesson.labels == 1
    kinds = [kind for kind in supported_kinds(own) if kind in wanted] or supported_kinds(own)[:1]
    random = random_for(seed, lesson.name, lesson.labels_from, "dropout")
    numbered = lesson.pairs.with_row_index("row")
    chromosomes = [
        rows.to_numpy()
        for rows in numbered.group_by("chrom", maintain_order=True).agg("row")["row"]
    ]
    if is_positive.sum() <= _FEW_POSITIVES:
        enough = max(_NEGATIVES_PER_POSITIVE * is_positive.sum(), _FEWEST_NEGATIVES)
        share = min(enough / max(np.sum(~is_positive), 1), 1.0)
        for rows in chromosomes:
            views = list(dict.fromkeys([own, *(_with_extras(own, kind, random) for kind in kinds)]))
            for view in views:
                kept = is_positive[rows] | (random.random(len(rows)) < share)
                yield rows[kept], view, 3 / max(len(views), 3), share
        return
    # A view costs a pass over its chromosome, so with many chromosomes each gets only a few.
    count = min(len(kinds), max(3, -(-2 * len(kinds) // len(chromosomes))))
    upcoming = [kinds[i] for _ in chromosomes for i in random.permutation(len(kinds))]
    shares = [_OWN_VIEW_SHARE, *[(1 - _OWN_VIEW_SHARE) / count] * count]
    for rows in chromosomes:
        views = [own, *(_with_extras(own, upcoming.pop(), random) for _ in range(count))]
        chosen = random.choice(len(views), len(rows), p=shares)
        yield from ((rows[chosen == i], view, 1.0, 1.0) for i, view in enumerate(views))


def _with_extras(own: View, kind: str, random: np.random.Generator) -> View:
    """A view of this kind that, as users' do, may have more assays or a short gene list."""
    view = set(least_view(own, kind))
    if random.random() < 0.4:
        view |= {name for name in (*MARKS, *COHESIN) if name in own and random.random() < 0.4}
    if random.random() < 0.15 and not own.isdisjoint(COHESIN):
        view = (view - {"CTCF"}) | (own & set(COHESIN)) if "CTCF" in view else view
    if supported_kinds(usable(view))[0] != kind:
        view = set(least_view(own, kind))
    if random.random() < _SHORT_GENE_LIST_SHARE:
        view.discard("genes")
    return usable(view)


def _sampling_offset(lesson: Lesson) -> Floats:
    """How far thinning raised the log odds of a pair like each one."""
    pairs = lesson.pairs
    negatives, positives = pairs.filter(label=0).sort("distance"), pairs.filter(label=1)
    if lesson.is_graded or negatives.is_empty() or positives.is_empty():
        return np.zeros(len(pairs))
    # The chance of keeping a negative is a smooth function of its distance.
    negative_weight = np.interp(pairs["distance"], negatives["distance"], negatives["weight"])
    return np.asarray(np.log(negative_weight / positives["weight"].to_numpy().mean()))
