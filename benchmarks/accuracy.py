"""The accuracy tables of docs/accuracy.md, retraining the shipped recipe in every fold."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl

import epip
from benchmarks import data, recipe
from benchmarks.pages import publish
from benchmarks.recipe import WORKERS, Materials
from epip.evaluation.baselines import ABC, DISTANCE
from epip.evaluation.cross_validation import with_baselines
from epip.evaluation.metrics import Outcomes, figures, spearman
from epip.methods.boosted.calibration import Calibration
from epip.methods.boosted.ensemble import BoostedEnsemble
from epip.methods.boosted.features.inputs import INPUTS, KINDS, least_inputs
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET, SampleTracks
from epip.methods.boosted.training import fit_term
from epip.trees import boosting

PAGE = "accuracy.md"
BENGI_TRAINED_ON = ("GM12878", "HeLa")
BENGI_TESTED_ON = ("K562", "IMR90", "NHEK")
HALVES = (
    data.FOLDS[0] + data.FOLDS[3] + data.FOLDS[4][:2],
    data.FOLDS[1] + data.FOLDS[2] + data.FOLDS[4][2:],
)
NEVER_USED_TO_CHOOSE = data.FOLDS[3] + data.FOLDS[4]
ALL, NO_MOTIFS, SHORT_LIST = (
    "all assays + motifs",
    "all assays",
    "all assays + motifs, short gene list",
)
INPUT_SETS = (
    ALL,
    NO_MOTIFS,
    "accessibility + H3K27ac + CTCF + motifs",
    "accessibility + H3K27ac + motifs",
    "accessibility + H3K27ac",
    "accessibility + motifs",
    "accessibility",
    "H3K27ac",
    "another active mark",
    SHORT_LIST,
    "no assay",
)
_BIN = 25_000


@cache
def dataset_of(line, inputs, genes):
    """`ALL`, `NO_MOTIFS` and `SHORT_LIST` mean every assay that the line has."""
    sample, given = data.sample(line), data.dataset(genes).inputs
    own = SampleTracks.of(sample).inputs
    kept = {ALL: own, NO_MOTIFS: own - {"motifs"}, SHORT_LIST: own}.get(inputs)
    kept = kept or least_inputs(own, inputs)
    listed = data.dataset(genes).reference.genes.select("chrom", "start", "end", "name", "strand")
    return epip.Dataset(
        tracks={
            a: peaks for a, peaks in sample.tracks.items() if a.replace("DNase", "open") in kept
        },
        genes=listed.gather_every(20) if inputs == SHORT_LIST else given.genes,
        enhancers=data.fantom(),
        ctcf_motifs=given.ctcf_motifs if "motifs" in kept else None,
        assembly_check=False,
        threads=1,
    )


def log_odds(ensemble, labelled, inputs=ALL, genes="gencode"):
    """From `epip.predict` itself, with a calibration that changes nothing."""
    unchanged = Calibration(1, 0, 0.5, *[0] * 5, "")
    ready = replace(ensemble, inputs=INPUTS, calibrations=dict.fromkeys(KINDS, unchanged))
    score = (
        epip.predict(
            model=epip.Model("boosted", NEWEST_FEATURE_SET, {"contact": ready}),
            dataset=dataset_of(labelled.name, inputs, genes),
            pairs=labelled.pairs.select("chrom", "start", "end", "tss", "strand"),
        )["contact"]
        .to_numpy()
        .astype(float)
    )
    return np.log(score) - np.log1p(1e-9 - score)


def held_out(ensembles, folds, labelled, inputs=ALL, genes="gencode"):
    """Each pair's log odds from the ensemble that did not see its chromosome."""
    scores = np.full(len(labelled), np.nan)
    for ensemble, fold in zip(ensembles, folds, strict=True):
        rows = labelled.pairs["chrom"].is_in(fold).to_numpy()
        scores[rows] = log_odds(ensemble, labelled[rows], inputs, genes)
    return scores


def average_precision(labelled, scores):
    """With its interval over chromosomes. chrY is in no fold, and so in no figure."""
    labelled, scores = (
        labelled[rows := labelled.pairs["chrom"].is_in(sum(data.FOLDS, ())).to_numpy()],
        np.asarray(scores)[rows],
    )
    group = (labelled.pairs["chrom"].rank("dense") - 1).cast(pl.Int64).to_numpy()
    return figures(
        Outcomes(labelled.labels, scores, scores > 0, labelled.pairs["weight"].to_numpy(), group)
    )


def shown(found, digits=3):
    return f"{found['ap']:.{digits}f} ({found['ap_low']:.{digits}f}-{found['ap_high']:.{digits}f})"


def mean_ap(found):
    return float(np.mean([each["ap"] for each in found]))


def transepi(line):
    """TransEPI's own published scores for the same pairs."""
    files = sorted(data.folder().glob(f"benchmarks/transepi/results_{line}.*"))
    rows = pl.concat(
        pl.read_csv(f, separator="\t", comment_prefix="#", has_header=False) for f in files
    )
    label, score = rows[:, 0].to_numpy(), rows[:, 1].to_numpy()
    return figures(
        Outcomes(label, score, score > 0.5, np.ones(len(rows)), np.zeros(len(rows), int))
    )


def bengi(materials):
    ensembles = list(
        WORKERS.map(lambda fold: recipe.contact(materials, BENGI_TRAINED_ON, fold), data.FOLDS)
    )
    results, by_input = {}, {}
    for line in BENGI_TESTED_ON:
        labelled = data.bengi(line)

        def measure(inputs, labelled=labelled):
            return average_precision(labelled, held_out(ensembles, data.FOLDS, labelled, inputs))

        wanted = INPUT_SETS if line == "K562" else (ALL, NO_MOTIFS)
        by_input[line] = dict(zip(wanted, WORKERS.map(measure, wanted), strict=True))
        distance = average_precision(labelled, with_baselines(labelled)[DISTANCE])
        results[line] = distance, transepi(line), by_input[line][ALL], by_input[line][NO_MOTIFS]
    rows = [
        (line, f"{a['ap']:.3f}", f"{b['ap']:.3f}", shown(c), shown(d))
        for line, (a, b, c, d) in results.items()
    ]
    publish(PAGE, "BENGI", ("Line", "Distance", "TransEPI", "epip", "epip without motifs"), rows)
    distance, peer, ours, without = map(mean_ap, zip(*results.values(), strict=True))
    headline = [
        (
            "BENGI Hi-C, mean AP of three lines",
            f"{distance:.3f}",
            f"TransEPI {peer:.3f}",
            f"{ours:.3f}",
        ),
        ("The same without motifs", f"{distance:.3f}", "", f"{without:.3f}"),
    ]
    return headline, by_input["K562"]


def crispr(materials):
    ensembles = list(WORKERS.map(lambda fold: recipe.regulation(materials, fold), data.FOLDS))
    labelled = data.crispr()
    scores = dict(
        zip(
            INPUT_SETS,
            WORKERS.map(
                lambda inputs: held_out(ensembles, data.FOLDS, labelled, inputs, "refseq"),
                INPUT_SETS,
            ),
            strict=True,
        )
    )
    by_input = {inputs: average_precision(labelled, each) for inputs, each in scores.items()}
    baselines = with_baselines(labelled)
    distance = f"{average_precision(labelled, baselines[DISTANCE])['ap']:.3f}"
    fresh = labelled.pairs["chrom"].is_in(NEVER_USED_TO_CHOOSE).to_numpy()
    checks = {
        "Distance": baselines[DISTANCE].to_numpy(),
        "ABC from the same DNase and H3K27ac peaks": baselines[ABC].to_numpy(),
        **{f"epip, {inputs}": scores[inputs] for inputs in (ALL, INPUT_SETS[3], INPUT_SETS[5])},
        "epip, all assays + motifs, GENCODE genes": held_out(
            ensembles, data.FOLDS, data.crispr("gencode")
        ),
    }
    rows = [
        (
            name,
            *(
                f"{average_precision(labelled[part], each[part])['ap']:.3f}"
                for part in (~fresh, fresh)
            ),
        )
        for name, each in checks.items()
    ]
    publish(
        PAGE,
        "CRISPR by part",
        ("AP", "Chromosomes used to choose", "Chromosomes never used to choose"),
        rows,
    )
    peers = {
        "K562 CRISPR AP, all assays": (ALL, "ABC with Hi-C 0.62; ENCODE-rE2G Extended 0.74"),
        "The same, DNase and H3K27ac": (INPUT_SETS[3], "ABC power law 0.58"),
        "The same, DNase alone": (
            INPUT_SETS[5],
            "ABC 0.56; ENCODE-rE2G 0.63 (2023 refit), 0.66 (2026)",
        ),
    }
    return [
        (name, distance, peer, f"{by_input[inputs]['ap']:.3f}")
        for name, (inputs, peer) in peers.items()
    ], by_input


def fantom_loops(materials):
    results = {}
    for line in data.LOOP_LINES:
        others = set(data.LOOP_LINES) - {line}
        ensembles = list(
            WORKERS.map(lambda half, others=others: recipe.contact(materials, others, half), HALVES)
        )
        labelled = data.active_fantom_loops(line)
        scores = with_baselines(labelled)[DISTANCE], held_out(ensembles, HALVES, labelled)
        results[line] = [average_precision(labelled, each) for each in scores]
    publish(
        PAGE,
        "FANTOM",
        ("Line", "Distance", "epip"),
        [(line, f"{a['ap']:.4f}", shown(b)) for line, (a, b) in results.items()],
    )
    distance, ours = map(mean_ap, zip(*results.values(), strict=True))
    return [
        (
            "Active FANTOM pairs against loops, mean AP of six lines",
            f"{distance:.4f}",
            "",
            f"{ours:.4f} ({ours / distance:.1f} x distance)",
        )
    ]


def matrix_pairs():
    """The pairs 50 kb to 1 Mb apart that have a contact in all four lines."""
    samples = {line: data.fantom_enriched(line) for line in data.MATRIX_LINES}
    key = pl.concat_str("chrom", "start", "end", "tss", "gene_id", separator=" ")
    keys = {line: labelled.pairs.select(key).to_series() for line, labelled in samples.items()}
    everywhere = pl.concat(keys.values()).value_counts().filter(count=len(samples))[:, 0].implode()
    return {
        line: labelled[
            (
                keys[line].is_in(everywhere)
                & labelled.pairs["distance"].is_between(50_000, 1_000_000)
            ).to_numpy()
        ]
        for line, labelled in samples.items()
    }


def without_trend(labelled, scores):
    step = (labelled.pairs["distance"] // _BIN).to_numpy()
    return scores - (np.bincount(step, scores) / np.maximum(np.bincount(step), 1))[step]


def contact_maps(materials):
    samples = matrix_pairs()
    truth = {
        line: np.log(labelled.pairs["enrichment"].to_numpy() + 0.01)
        for line, labelled in samples.items()
    }
    folds = [(chrom,) for chrom in data.MATRIX_CHROMOSOMES]
    held = [*((line,) for line in samples), *combinations(samples, 2)]

    def predictions(lines):
        """For each line held out, the enriched model's and the whole recipe's scores."""
        others = set(data.LOOP_LINES) - set(lines)
        # Loops and BENGI lose little by leaving out all three chromosomes at once.
        fixed = recipe.contact(materials, others, data.MATRIX_CHROMOSOMES, parts=("loops", "BENGI"))
        graded = [
            BoostedEnsemble(
                (
                    fit_term(
                        materials.of("enriched", others, fold),
                        "enriched",
                        boosting.GRADED,
                        recipe.SEED,
                    ),
                )
            )
            for fold in folds
        ]
        found = {}
        for line in lines:
            enriched = held_out(graded, folds, samples[line])
            whole = log_odds(fixed, samples[line]) + recipe.CONTACT_PARTS["enriched"][0] * enriched
            found[line] = enriched, without_trend(samples[line], whole)
        return found

    within, between = [], []
    for lines, found in zip(held, WORKERS.map(predictions, held), strict=True):
        if len(lines) == 1:
            closeness = -samples[lines[0]].pairs["distance"].to_numpy()
            within.append([spearman(s, truth[lines[0]]) for s in (*found[lines[0]], closeness)])
        else:
            a, b = lines
            between.append(
                [
                    spearman(x - y, truth[a] - truth[b])
                    for x, y in zip(found[a], found[b], strict=True)
                ]
            )
    rows = [
        (" - ".join(lines), *(f"{rho:.2f}" for rho in each[:2]))
        for lines, each in zip(held, [*within, *between], strict=True)
    ]
    publish(
        PAGE,
        "contact maps",
        ("Line, or difference", "Trained with `--labels enriched`", "Shipped recipe"),
        rows,
    )
    (alone, whole, distance), (alone_difference, whole_difference) = (
        np.mean(within, 0),
        np.mean(between, 0),
    )
    return [
        (
            "Spearman with observed/expected contact, `--labels enriched`",
            f"{distance:.2f}",
            "the paper's features 0.10",
            f"{alone:.3f}",
        ),
        (
            "The same, on the difference between two lines",
            "none",
            "the paper's features 0.06",
            f"{alone_difference:.3f}",
        ),
        (
            "Those two for the shipped `contact`, less its trend with distance",
            f"{distance:.2f}, none",
            "loops alone 0.32, 0.00",
            f"{whole:.3f}, {whole_difference:.3f}",
        ),
    ]


def main(materials):
    bengi_rows, bengi_by_input = bengi(materials)
    crispr_rows, crispr_by_input = crispr(materials)
    rows = [
        (inputs, shown(crispr_by_input[inputs]), shown(bengi_by_input[inputs]))
        for inputs in INPUT_SETS
    ]
    publish(PAGE, "inputs", ("Inputs", "`regulation`: CRISPR AP", "`contact`: BENGI K562 AP"), rows)
    headline = [*bengi_rows, *crispr_rows, *fantom_loops(materials), *contact_maps(materials)]
    publish(PAGE, "headline", ("Test", "Distance alone", "Peer", "epip"), headline)


if __name__ == "__main__":
    main(Materials.draw())
