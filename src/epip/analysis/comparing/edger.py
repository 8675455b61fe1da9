"""edgeR's steps, through edgePython. Its options are those that edgeR 3.40 can confirm."""

from types import ModuleType

import numpy as np

from epip.arrays import Bools, Floats
from epip.compiled import provide_cache
from epip.errors import import_extra

_FEWEST_READS = 5


def edgepython() -> ModuleType:
    provide_cache()
    return import_extra("edgepython", "replicates")


def rows_with_reads(counts: Floats, design: Floats, sizes: Floats | None = None) -> Bools:
    """`filterByExpr`, which does not look at which replicates have the reads."""
    kept = edgepython().filter_by_expr(counts, design, lib_size=sizes, min_count=_FEWEST_READS)
    return np.asarray(kept, bool)


def effective_depths(counts: Floats) -> Floats:
    """Library sizes, corrected by TMM so that a few large changes do not shift the rest."""
    return np.asarray(counts.sum(axis=0) * edgepython().calc_norm_factors(counts))


def count_p_values(
    counts: Floats, depths: Floats, design: Floats, conditions: int, log2_null: float
) -> Floats:
    """From a robust quasi-likelihood fit: `glmTreat` for two conditions, an F-test for more."""
    library = edgepython()
    listed = library.estimate_disp(
        library.make_dgelist(counts, lib_size=depths),
        design=design,
        tagwise=False,
        legacy_span=True,
    )
    fit = library.glm_ql_fit(listed, design, robust=True, legacy=True)
    if conditions == 2:
        tested = library.glm_treat(fit, coef=1, lfc=log2_null, legacy=True)
    else:
        tested = library.glm_ql_ftest(fit, coef=list(range(1, conditions)))
    return np.asarray(tested["table"]["PValue"], float).clip(0, 1)
