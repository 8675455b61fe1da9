"""`regulation`, learned from the K562 CRISPR screens as many different peak files show them."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from benchmarks import copies, data, labels
from benchmarks.recipe import expression
from benchmarks.recipe.examples import examples_of, outside
from benchmarks.recipe.tiers import TIERS
from benchmarks.work import SEED, WORKERS, kept
from epip.methods.boosted.dropout import Examples
from epip.methods.boosted.ensemble import BoostedEnsemble, Term
from epip.methods.boosted.features import genes
from epip.methods.boosted.features.catalogue import POSITIONAL
from epip.methods.boosted.features.inputs import INPUTS, KINDS
from epip.methods.boosted.training import fit_term
from epip.trees import boosting

SILENT_BELOW = 0.3
SETTINGS = replace(boosting.FEW_POSITIVES, min_rows=300)
_FEATURES = (*POSITIONAL, *(feature.name for feature in genes.BODY))
# Half of the score is one forest for all inputs, and half a forest for the inputs at hand.
SPECIALTIES = [
    tuple(
        kind for kind, needs in KINDS.items() if needs & {"open", "H3K27ac", "marks"} == specialty
    )
    for specialty in (
        {"open", "H3K27ac", "marks"},
        {"open", "H3K27ac"},
        {"open"},
        {"H3K27ac"},
        set(),
    )
]
_VIEWS = 8
_NEGATIVES_KEPT = 0.5


def left_out_tracks() -> dict[str, pl.DataFrame]:
    """Experiments that the held-out models never see, in any form."""
    paths = {"DNase": data.K562_MACS, "H3K27ac": data.K562_CUT_TAG, "CTCF": data.K562_CTCF}
    return {assay: data.peaks(path) for assay, path in paths.items()}


@cache
def _peak_files(every_file: bool) -> dict[str, list[pl.DataFrame]]:
    own, chip = data.sample("K562").tracks, data.peaks(data.K562_CHIP)
    files = {
        "DNase": [
            own["DNase"],
            copies.merged(own["DNase"], 200),
            copies.thinned(own["DNase"], 60_000),
            own["DNase"],
            copies.thinned(copies.merged(own["DNase"], 150, keep_summit=False), 100_000, 0.3),
            copies.without_signal(copies.merged(copies.thinned(own["DNase"], 130_000, 0.2), 250)),
            copies.thinned(own["DNase"], 30_000),
        ],
        "H3K27ac": [
            chip,
            own["H3K27ac"],
            data.peaks(data.K562_CHIP_2M),
            copies.thinned(chip, 15_000),
            data.peaks(data.K562_CHIP_HG38),
            copies.without_signal(copies.merged(chip, 500)),
        ],
        "CTCF": [own["CTCF"], copies.thinned(own["CTCF"], 25_000)],
    }
    if every_file:
        others = left_out_tracks()
        files["DNase"][3:4] = [others["DNase"], copies.merged(others["DNase"], 0)]
        files["H3K27ac"][2:2] = [others["H3K27ac"], data.peaks(data.K562_CUT_TAG_2M)]
        files["CTCF"].append(others["CTCF"])
    return files


@kept
def _view(every_file: bool, specialty: int, number: int) -> Examples:
    """The tested pairs, with one choice of files and of inputs."""
    tracks = {
        assay: tables[(number + specialty) % len(tables)]
        for assay, tables in _peak_files(every_file).items()
    }
    sample = data.sample("K562", "gencode" if number == 5 else None, **tracks)
    kinds = SPECIALTIES[specialty][::-1]
    kind, hidden = kinds[number % len(kinds)], ["genes"] * (number == 6)
    tested = labels.crispr().with_row_index("row")
    drawn = tested.filter(label=0).sample(fraction=_NEGATIVES_KEPT, seed=100 * specialty + number)
    table = pl.concat([tested.filter(label=1), drawn])
    return examples_of(sample, table, kind, hidden)


@cache
def examples(every_file: bool) -> Examples:
    places = [
        (specialty, number) for specialty in range(len(SPECIALTIES)) for number in range(_VIEWS)
    ]
    _peak_files(every_file)
    views = list(WORKERS.map(lambda place: _view(every_file, *place), places))
    tested, offset = Examples.joined(views), -np.log(_NEGATIVES_KEPT)
    return replace(tested, about=tested.about.with_columns(offset=offset, emphasis=3 / _VIEWS))


@kept
def tier_terms(tier_name: str, every_file: bool, without: tuple[str, ...]) -> list[Term]:
    tier = TIERS[tier_name]
    tested = tier.usable(outside(examples(every_file), without))
    features, terms = (*_FEATURES, *tier.priors), []
    for kinds in (tuple(KINDS), *SPECIALTIES):
        chosen = tested.where(pl.col("kind").is_in(kinds))
        if len(kinds) == len(KINDS):  # Every other negative is plenty for the general forest.
            is_kept = (pl.col("label") == 1) | (pl.int_range(pl.len()) % 2 == 0)
            about = chosen.about.with_columns(
                pl.col("offset") + pl.lit(2).log(), pl.col("emphasis") / 2
            )
            chosen = replace(chosen, about=about).where(is_kept)
        term = fit_term(chosen, "CRISPR", SETTINGS, SEED, kinds=kinds, features=features)
        terms.append(replace(term, weight=0.5))
    return [replace(term, needs=tier.needs, lacks=tier.lacks) for term in terms]


def ensemble(
    fold: tuple[str, ...] = (), without_rna_of: str = "K562", tiers=("human", "none")
) -> BoostedEnsemble:
    """With a `fold`, those chromosomes, the left-out files and one sample's RNA are held out."""
    return BoostedEnsemble(
        tuple(term for tier in tiers for term in tier_terms(tier, not fold, fold)),
        INPUTS,
        expression=expression.terms(without_rna_of if fold else "", fold, tiers),
        silent_below=SILENT_BELOW,
        needs_peak=True,
        species="human",
    )
