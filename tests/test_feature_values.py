"""Each of the boosted method's features, on a locus small enough to work out by hand."""

from math import exp, log, sqrt
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import epip
from epip.genome.priors import STATISTICS
from epip.intervals.overlaps import Intervals
from epip.intervals.points import Points
from epip.io.formats.matrices import Band
from epip.labels.labelled import LabelledPairs
from epip.methods.boosted.dropout import TrainingPairs
from epip.methods.boosted.features.block import Block
from epip.methods.boosted.features.catalogue import FEATURES, feature_matrix
from epip.methods.boosted.features.chromosome_tracks import ChromosomeTracks
from epip.methods.boosted.features.inputs import INPUTS, MARKS, is_met
from epip.methods.boosted.features.measured import ContactMap, Measured
from epip.methods.boosted.features.ranks import Ranked
from epip.methods.boosted.features.stretch import Stretch
from epip.pairs import ListedPairs
from epip.samples.loops import Loops

# In kb. The enhancer is at 100 and its gene starts at 200, with a rival gene at 150. A forward
# anchor at 98 faces a reverse one at 202, and one of each lies between, at 130 and 170.
E, RIVAL, P = 100, 150, 200
OPEN = {E: 0.5, RIVAL: 0.25, P: 1.0}
ACETYL = {E: 0.3, RIVAL: 0.7, P: 1.98}
CTCF = {98: 0.8, 130: 0.2, 170: 0.1, 202: 0.6}
STRANDS = {98: "+", 130: "+", 170: "-", 202: "-"}
COHESIN = {at: weight / 2 for at, weight in CTCF.items()}


def mark(assay):
    """A different height for each, so that no two marks can be mistaken."""
    return {E + 2: 0.1 * (MARKS.index(assay) + 1), RIVAL: 0.6, P - 1: 0.05}


GENE_PRIORS = {name: [9.0, i + 1.0] for i, name in enumerate(STATISTICS)}
SITE_PRIORS = {"position": [100_300, 199_900], "share": [0.2, 0.8], "weight": [0.1, 0.6]}
LOOP = pl.DataFrame(
    [("chr1", 90_000, 98_000, "chr1", 200_000, 205_000)],
    ["chrom", "start", "end", "chrom2", "start2", "end2"],
    orient="row",
)


class Map:
    """Bins of 50 kb. Of the three pixels two bins apart, the pair's is 4 and the others are 1."""

    resolution = 50_000

    def band(self, chrom, reach):
        rows = np.arange(3)
        return Band(50_000, np.ones(5, bool), rows, rows + 2, np.array([1.0, 1, 4]))


def ranked(weights):
    at = 1_000 * np.array(list(weights))
    return Ranked(Points(at, np.array(list(weights.values()))), np.full(len(at), 200))


def block(inputs=INPUTS):
    weights = {"open": OPEN, "H3K27ac": ACETYL, "CTCF": CTCF, "RAD21": COHESIN, "SMC3": COHESIN}
    weights |= {assay: mark(assay) for assay in MARKS}
    motifs = pl.DataFrame(
        [(1_000 * at - 9, 1_000 * at + 10, 9.0, strand) for at, strand in STRANDS.items()],
        ["start", "end", "score", "strand"],
        orient="row",
    )
    tracks = ChromosomeTracks(
        {assay: ranked(found) for assay, found in weights.items() if assay in inputs},
        motifs if "motifs" in inputs else None,
        1_000 * np.array([RIVAL, P]) if "genes" in inputs else None,
        pl.DataFrame(GENE_PRIORS) if "gene priors" in inputs else None,
        pl.DataFrame(SITE_PRIORS) if "site priors" in inputs else None,
        Measured(pl.Series([False, True]), Loops.of(LOOP), ContactMap(Map())),
    )
    pair = {"chrom": "chr1", "start": 99_900, "end": 100_100, "at_promoter": False, "tss": 200_000}
    names = {"gene": "G", "gene_id": "G", "name": "G", "strand": "+", "length": 9_000}
    names |= {"gene_type": "protein_coding", "gene_row": 1}
    (pairs,) = ListedPairs.named(pl.DataFrame([pair | names])).blocks()
    return Block(tracks, pairs)


def near(weights, at, scale):
    return sum(weight * exp(-abs(site - at) / scale) for site, weight in weights.items())


def both(name, at_enhancer, at_promoter):
    return {f"{name}_E": at_enhancer, f"{name}_P": at_promoter}


def around(name, weights, scale):
    return both(f"{name}_{scale}kb", near(weights, E, scale), near(weights, P, scale))


def weaker(name, weights, scale):
    return {f"{name}_{scale}kb_weaker": min(near(weights, E, scale), near(weights, P, scale))}


PER_100KB = 100 / 110  # The pair's 100 kb, and 10 kb more.
# The geometric mean of accessibility and half of H3K27ac, with 0.01 added to that.
ACTIVITY = {E: sqrt(0.5 * 0.16), RIVAL: sqrt(0.25 * 0.36), P: 1.0}
PROMOTERS = {RIVAL: 0.5, P: 1.0}  # The root of accessibility.
# A tenth of CTCF and nine tenths of cohesin.
ANCHORS = {98: 0.44, 130: 0.11, 170: 0.055, 202: 0.33}
FORWARD, REVERSE = {98: 0.44, 130: 0.11}, {170: 0.055, 202: 0.33}


def signals():
    expected = around("open", OPEN, 0.4) | around("open", OPEN, 5)
    expected |= around("H3K27ac", ACETYL, 1) | around("H3K27ac", ACETYL, 5)
    for assay in MARKS:
        expected |= around(assay, mark(assay), 2) | {f"{assay}_density": 0.6 * PER_100KB}
    return expected


def activity():
    expected = {}
    for scale in (0.5, 5, 25, 150, 600):
        expected |= around("activity", ACTIVITY, scale)
    compartments = [log(near(ACTIVITY, at, 100) / 2 + 0.03) for at in (E, P)]
    return expected | {
        **weaker("activity", ACTIVITY, 25),
        **weaker("activity", ACTIVITY, 150),
        "activity_between": 0.3,
        "activity_density": 0.3 * PER_100KB,
        "activity_strongest_between": 0.3,
        **both("activity_outside", 0, 0),  # The case with sites outside is a test of its own.
        "activity_mismatch": compartments[1] - compartments[0],
        "activity_dip": log(0.3 * PER_100KB + 0.03) - sum(compartments) / 2,
    }


def shares(suffix, enhancer_to_rival, rival_to_gene):
    """Contact is 5 kb over the distance, and 1 within 5 kb."""
    contact, own = 5 / (enhancer_to_rival + rival_to_gene), ACTIVITY[E]
    rivals = own * contact + 0.3 * 5 / rival_to_gene + 1.0 + 0.01
    nearness = contact / (0.5 * 5 / enhancer_to_rival + 1.0 * contact + 0.01)
    return {
        f"activity_by_contact{suffix}": own * contact,
        f"activity_share{suffix}": own * contact / rivals,
        f"cluster_share{suffix}": near(ACTIVITY, E, 3) * contact / rivals,
        f"rival_activity{suffix}": rivals,
        f"gene_nearness{suffix}": nearness,
        f"gene_share{suffix}": nearness * 1.1,
        f"distal_share{suffix}": own * contact / (own * contact + 0.01),
        f"rival_promoters{suffix}": 0.5 * 5 / rival_to_gene + 1.0 + 0.01,
    }


def competition():
    # An anchor of weight 1 counts as 100 kb, so those between add 11 and 5.5 kb.
    return {
        **shares("", 50, 50),
        **shares("_insulated", 61, 55.5),
        "closeness_insulated": 5 / 116.5,
        "promoters_between": 0.5,
        "promoters_density": 0.5 * PER_100KB,
        **around("promoters", PROMOTERS, 5),
        **around("promoters", PROMOTERS, 150),
        **weaker("promoters", PROMOTERS, 150),
        "enhancers_5kb_E": ACTIVITY[E],
        "enhancers_25kb_P": ACTIVITY[E] * exp(-4),
    }


def extrusion():
    expected = {
        "ctcf_0.4kb_E": 0.44 * exp(-5),
        **around("ctcf", ANCHORS, 5),
        **weaker("ctcf", ANCHORS, 5),
        **weaker("ctcf", ANCHORS, 25),
        "ctcf_between": 0.165,
        "ctcf_density": 0.165 * PER_100KB,
        "ctcf_boundary": 0,  # No loop ends to the left of where one begins.
        "ctcf_bound_between": 0.3,
        "ctcf_bound_density": 0.3 * PER_100KB,
        **weaker("cohesin", COHESIN, 5),
    }
    for scale in (2.5, 25, 8):
        facing = near(FORWARD, E, scale), near(REVERSE, P, scale)
        expected |= both(f"ctcf_facing_{scale}kb", *facing)
        expected[f"ctcf_convergent_{scale}kb"] = facing[0] * facing[1]
    (own_e, own_p), averted = facing, (near(REVERSE, E, 8), near(FORWARD, P, 8))
    expected |= {
        **both("ctcf_averted", *averted),
        "ctcf_preference_E": (own_e + 0.02) / (own_e + averted[0] + 0.04),
        "ctcf_preference_P": (own_p + 0.02) / (own_p + averted[1] + 0.04),
        "ctcf_prominence_E": (own_e + 0.01) / (near(FORWARD, E, 40) + 0.1),
        "ctcf_prominence_P": (own_p + 0.01) / (near(REVERSE, P, 40) + 0.1),
        **both("ctcf_rivals_past_25kb", 0.11, 0.055),
        **both("ctcf_rivals_past_6kb", 0.11, 0.055),
        # The strongest single peak: a cohesin's, which has 0.45 of the anchor.
        **both("ctcf_strongest_rival", 0.45 * 0.1, 0.45 * 0.05),
        **both("ctcf_lead", (own_e + 0.02) / 0.095, (own_p + 0.02) / 0.0725),
        "loop_strength": (own_e + 0.02) * (own_p + 0.02) * exp(-0.165 / 2),
        "loop_dominance": own_e / (own_e + 0.31) * own_p / (own_p + 0.255),
    }
    for scale in (30, 150):
        # What is outside starts 1.75 kb from an end, so 0.25 kb from these anchors.
        outside = 0.44 * exp(-0.25 / scale), 0.33 * exp(-0.25 / scale)
        expected |= both(f"ctcf_enclosing_{scale}kb", *outside)
        expected[f"loop_enclosing_{scale}kb"] = outside[0] * outside[1]
        expected[f"ctcf_direction_{scale}kb_E"] = near(FORWARD, E, scale) - near(REVERSE, E, scale)
        expected[f"ctcf_direction_{scale}kb_P"] = near(REVERSE, P, scale) - near(FORWARD, P, scale)
    return expected


def loop_share(genes, scale, floor, power, barrier, reach):
    """The pair's share, and the total. Both genes lie to the right, from 25 kb on."""

    def grip(anchors, at):
        return (near(anchors, at, scale) + floor) ** power

    apart = {RIVAL: 50 + 0.11 * barrier, P: 100 + 0.165 * barrier}
    partners = sum(
        w * grip(REVERSE, at) * exp(-(apart[at] - 25) / reach) for at, w in genes.items()
    )
    total = grip(FORWARD, E) * partners + floor**power / 1_000
    return grip(FORWARD, E) * grip(REVERSE, P) * exp(-apart[P] / reach) / total, total


def loop_shares():
    genes = dict.fromkeys((RIVAL, P), 1 / (1 + exp(-10)))
    active = {at: weight / (near(PROMOTERS, at, 5) + 0.3) for at, weight in PROMOTERS.items()}
    share, total = loop_share(active, 8, 0.02, 1, 100, 300)
    return {
        "loop_share": loop_share(genes, 8, 0.02, 1, 150, 500)[0],
        "loop_share_sharp": loop_share(genes, 8, 0.05, 2, 200, 400)[0],
        "loop_share_wide": loop_share(genes, 20, 0.1, 1, 100, 300)[0],
        "loop_share_active": share,
        "ctcf_partners_E": total,
    }


def gene():
    # The body, with 1 kb to either side, runs from 199 to 210 and holds the promoter's sites.
    expected = {"gene_body_P": 1.0, "activity_strongest_P": 1.0, "activity_on_body_P": 10 / 11}
    expected |= {f"{m}_on_body_P": 0.5 / 11 for m in ("H3K36me3", "H3K79me2", "H3K27me3", "POL2")}
    return expected | {f"tissues_{name}_P": values[1] for name, values in GENE_PRIORS.items()}


def specificity():
    expected = both("open_elsewhere", 0.2, 0.8) | both("weight_elsewhere", 0.1, 0.6)
    for scale in (0.6, 5, 30):
        expected |= around("specific", {E: 0.8 * ACTIVITY[E], RIVAL: 0.3, P: 0.2}, scale)
        expected |= around("unusual", {E: ACTIVITY[E] - 0.1, RIVAL: 0.3, P: 0.4}, scale)
    return expected


MEASURED = {
    "at_peak_E": 1,
    "has_rna_P": 1,
    "in_own_loop": 1,
    "own_contact_enrichment": log((4 / 2 + 0.25) / 1.25),
}
BY_HAND = (
    gene()
    | specificity()
    | MEASURED
    | {"separation": 100_000}
    | signals()
    | activity()
    | competition()
    | extrusion()
    | loop_shares()
)


@pytest.mark.parametrize("name", FEATURES)
def test_each_feature_has_the_value_worked_out_by_hand(name):
    assert feature_matrix(block(), [name])[name][0] == pytest.approx(BY_HAND[name], 1e-4, 1e-9)


def test_activity_outside_and_a_boundary_between():
    tracks = ChromosomeTracks(
        {"open": ranked({50: 0.4, 300: 0.8}), "CTCF": ranked({140: 1.0})}, None, None
    )
    found = feature_matrix(Block(tracks, block().pairs))
    assert found["activity_outside_E"][0] == pytest.approx(0.4 * exp(-48.25 / 50))
    assert found["activity_outside_P"][0] == pytest.approx(0.8 * exp(-98.25 / 50))
    # Without motifs, a site holds half of a loop to either side.
    assert found["ctcf_boundary"][0] == pytest.approx(0.25, 1e-4)


@pytest.mark.parametrize(
    "inputs", [(), *((name,) for name in INPUTS), ("open", "motifs"), ("POL2", "SMC3", "genes")]
)
def test_a_feature_needs_no_more_than_it_declares(inputs):
    found = feature_matrix(block(inputs))
    for name, feature in FEATURES.items():
        assert np.isfinite(found[name][0]) == is_met(feature.needs, frozenset(inputs)), name


def test_features_are_those_that_stored_models_were_trained_on():
    """The matrix was written by 0.1.0, from the simulated files of `format_1`. Never remake it."""
    stored = Path(__file__).with_name("format_1")
    expected = pl.read_parquet(Path(__file__).with_name("features_0.1.0.parquet"))
    # The other assays get one of the three files each, so that every feature has values.
    files = ("ATAC", "H3K27ac", "CTCF")
    tracks = {name: stored / f"{name}.txt" for name in files}
    others = ("RAD21", "SMC3", *MARKS)
    tracks |= {name: stored / f"{files[(i + 2) % 3]}.txt" for i, name in enumerate(others)}
    dataset = epip.Dataset(
        genes=stored / "genes.txt", ctcf_motifs=stored / "motifs.txt", tracks=tracks
    )
    listed = LabelledPairs.listed(
        dataset.load(dataset.samples[0]), expected.with_columns(label=0), ""
    )
    pairs = TrainingPairs(listed, "context-1")
    found = pairs.features(pairs.inputs)
    names = expected.columns[4:]
    assert len(names) == 133
    for name in names:
        assert expected[name].n_unique() > 1, name
        np.testing.assert_allclose(found[name], expected[name], 1e-5, 1e-30, err_msg=name)


def test_what_lies_beyond_a_stretch_is_filled_in_at_its_own_density():
    everywhere = np.arange(-6_000_000, 6_000_000, 100)
    seen = everywhere[(everywhere >= 0) & (everywhere <= 300_000)]
    whole, part = (Points(at, np.ones(len(at))) for at in (everywhere, seen))
    stretch, at = Stretch.of([part]), np.array([-80_000, 0, 1_000, 150_000, 400_000])
    filled = part.around(at, 150_000) + stretch.unseen_around(part, at, 150_000)
    assert filled == pytest.approx(whole.around(at, 150_000), rel=0.01)
    filled = part.pull(at, 5_000_000, 5_000) + stretch.unseen_pull(part, at, 5_000_000, 5_000)
    assert filled == pytest.approx(whole.pull(at, 5_000_000, 5_000), rel=0.01)


def test_a_region_is_at_a_peak_if_it_comes_within_250_bases():
    start = np.array([0, 99_400, 99_500, 100_440, 100_460, 500_000])
    found = block().tracks.has_peak(Intervals(start, start + 100))
    assert list(found) == [False, False, True, True, False, False]
