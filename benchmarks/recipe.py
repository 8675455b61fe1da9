"""How the shipped model is made. The accuracy benchmark runs the same recipe inside each fold."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from benchmarks import data
from epip.execution.workers import Workers, available_cores
from epip.labels.thinning import Quota
from epip.methods.boosted.dropout import Examples, TrainingPairs, draw_examples
from epip.methods.boosted.ensemble import BoostedEnsemble, Term
from epip.methods.boosted.features.activity import GENE_BODY
from epip.methods.boosted.features.inputs import KINDS
from epip.methods.boosted.training import fit_term, log_odds_of
from epip.trees import boosting

SEED = 0
WORKERS = Workers(available_cores())
LOOP_QUOTA = Quota(15_000, 75_000, favour_near=True)
MATRIX_QUOTA = Quota(10_000, 60_000, favour_near=True)

# Loop lists say which pairs stand out genome-wide, BENGI which gene an anchored enhancer reaches,
# and the matrices how contact varies short of a loop, which is where samples differ.
CONTACT_PARTS = {
    "loops": (0.45, replace(boosting.MANY_POSITIVES, trees=280, rate=0.07)),
    "BENGI": (0.55, replace(boosting.MANY_POSITIVES, trees=220, leaves=16)),
    "enriched": (0.8, boosting.GRADED),
}
# Half of `regulation` is one forest for all inputs, and half a forest for the inputs at hand.
SPECIALTIES = {
    specialty: tuple(
        kind
        for kind, needs in KINDS.items()
        if needs & {"open", "H3K27ac", "marks"} == set(specialty)
    )
    for specialty in (
        ("open", "H3K27ac", "marks"),
        ("open", "H3K27ac"),
        ("open",),
        ("H3K27ac",),
        (),
    )
}
# A last small forest lowers the score where the gene or the enhancer shows no activity.
SILENCE_FEATURES = (GENE_BODY.name, "activity_0.5kb_E")
SILENCE = boosting.Boosting(
    trees=80, leaves=4, rate=0.2, min_rows=40, monotone=True, feature_share=0.5
)
PRESUMED_WEIGHT = 0.2


@dataclass(frozen=True)
class Materials:
    """Training examples by source of labels and cell line."""

    examples: dict[tuple[str, str], Examples]

    @classmethod
    def draw(cls) -> "Materials":
        keys = [
            ("CRISPR", "K562"),
            ("presumed", "K562"),
            *(("loops", line) for line in data.LOOP_LINES),
            *(("BENGI", line) for line in data.BENGI_LINES),
            *(("enriched", line) for line in data.MATRIX_LINES),
        ]
        return cls(dict(zip(keys, WORKERS.in_processes(_draw, None, keys), strict=True)))

    def of(self, source: str, lines: Collection[str], without: Collection[str]) -> Examples:
        """`without` are the chromosomes to hold out."""
        kept = ~pl.col("chrom").is_in(list(without))
        return Examples.joined(
            [
                e.where(kept)
                for (name, line), e in self.examples.items()
                if name == source and line in lines
            ]
        )


def _draw(_: None, key: tuple[str, str]) -> Examples:
    source, line = key
    labelled = {
        "CRISPR": data.crispr,
        "presumed": partial(data.presumed_negatives, silent=2_000, closed=1_000),
        "loops": partial(data.own_peak_loops, line, LOOP_QUOTA),
        "BENGI": partial(data.bengi, line),
        "enriched": partial(data.fantom_enriched, line, MATRIX_QUOTA),
    }[source]()
    return draw_examples(TrainingPairs(labelled), SEED)


def contact(
    materials: Materials,
    lines: Collection[str] = data.LOOP_LINES,
    without: Collection[str] = (),
    parts: Collection[str] = CONTACT_PARTS,
) -> BoostedEnsemble:
    members = []
    for source in parts:
        weight, settings = CONTACT_PARTS[source]
        examples = materials.of(source, lines, without)
        members.append(replace(fit_term(examples, source, settings, SEED), weight=weight))
    return BoostedEnsemble(tuple(members))


def regulation(materials: Materials, without: Collection[str] = ()) -> BoostedEnsemble:
    tested = materials.of("CRISPR", ["K562"], without)
    ensemble = BoostedEnsemble(
        tuple(
            replace(
                fit_term(
                    tested.where(pl.col("kind").is_in(kinds)),
                    "CRISPR",
                    boosting.FEW_POSITIVES,
                    SEED,
                    kinds=kinds,
                ),
                weight=0.5,
            )
            for kinds in (tuple(KINDS), *SPECIALTIES.values())
        )
    )
    return ensemble.with_members(
        [_silence(ensemble, tested, materials.of("presumed", ["K562"], without))]
    )


def _silence(ensemble: BoostedEnsemble, tested: Examples, presumed: Examples) -> Term:
    kinds = tuple(kind for kind, needs in KINDS.items() if needs & {"open", "H3K27ac", "stand-in"})
    lighter = Examples(
        presumed.rows, presumed.about.with_columns(pl.col("emphasis") * PRESUMED_WEIGHT)
    )
    examples = Examples.joined([tested, lighter]).where(pl.col("kind").is_in(kinds))
    problem = examples.problem(SILENCE_FEATURES, log_odds_of(ensemble, examples))
    problem = replace(problem, directions=[1] * len(SILENCE_FEATURES))
    forest = boosting.fit_forest(problem, SILENCE, SEED)
    return Term(forest, SILENCE_FEATURES, ("K562",), "silent genes and closed sites", kinds=kinds)
