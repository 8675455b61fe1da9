"""`explain`."""

import numpy as np
import polars as pl
import pytest

import epip
from epip.methods.boosted.features.declaration import Group


def test_evidence_adds_up_to_the_score_that_predict_gives(atac, links):
    link = links.filter(pl.col("class") == "distal", "regulation_call").row(0, named=True)
    region = f"{link['chrom']}:{link['start'] + 1:,}-{link['end']:,}"
    table = epip.explain(link["gene"].lower(), enhancer=region, **atac)
    assert table.select("score", "probability").rows() == [
        ("regulation", link["regulation"]),
        ("contact", link["contact"]),
    ]
    log_odds = table.select(pl.sum_horizontal("baseline", *map(str, Group))).to_series().to_numpy()
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), table["probability"], rtol=2e-3)
    with pytest.raises(epip.EpipError, match="Did you mean SIM"):
        epip.explain("SIMM12", **atac)
