"""The shipped model's gates. K562, the blood cells and mouse are kept out, to test them on."""

from benchmarks import data
from benchmarks.recipe import regulation
from benchmarks.work import SEED, WORKERS
from epip.methods.boosted.ensemble import BoostedEnsemble
from epip.methods.boosted.features.sample_tracks import NEWEST_FEATURE_SET
from epip.methods.boosted.gating import Ground, with_gates
from epip.samples.elements import own_enhancers

_DRAWS_PER_KIND = 48


def _grounds() -> list[Ground]:
    samples = [
        data.sample("GM12878", "gencode"),
        data.sample("GM12878", DNase=data.peaks(data.GM12878_MACS)),
        data.sample("GM12878", DNase=data.peaks(data.GM12878_ATAC)),
        data.sample("HeLa"),
        data.sample("HeLa", "gencode"),
        data.sample("HUVEC"),
        data.sample("IMR90"),
        data.sample("NHEK", "gencode"),
    ]
    return [Ground(sample, own_enhancers(sample), NEWEST_FEATURE_SET) for sample in samples]


def gated(ensemble: BoostedEnsemble) -> BoostedEnsemble:
    """Kinds that show activity by the same assays share their gates."""
    grounds = _grounds()
    for kinds in regulation.SPECIALTIES:
        draws = _DRAWS_PER_KIND * max(len(kinds), 4)
        ensemble = with_gates(ensemble, grounds, kinds, draws, SEED, WORKERS)
    return ensemble
