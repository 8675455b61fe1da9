"""Whatever a command is given and does not use, it names."""

import pytest

import epip
from tests.helpers import source

EXPRESSION = source([(f"SIM{i}", 5) for i in range(1, 200)])
STATES = source([("chr1", 0, 9_000_000, "Enh")])
PAIRS = source([("chrom", "start", "end", "tss"), ("chr1", 1, 9, 500)])


def warnings_of(caplog):
    return "\n".join(r.getMessage() for r in caplog.records if r.levelname == "WARNING")


@pytest.mark.parametrize(
    ("command", "tracks", "arguments", "named"),
    [
        ("predict", {"chromhmm": STATES}, {}, "the chromhmm track"),
        ("predict", {"enhancers": STATES}, {"enhancers": STATES}, "the enhancers track"),
        (
            "predict",
            {"expression": EXPRESSION},
            {"activity_filter": False, "model": "paper"},
            "the expression track",
        ),
        ("predict", {}, {"pairs": PAIRS}, "`max_distance`"),
        ("predict", {}, {"format": "bedpe"}, "`format` is not used"),
        ("features", {"loops": "resting.loops.bedpe"}, {}, "features does not use the loops track"),
        ("features", {}, {"method": "paper", "ctcf_motifs": "ctcf_motifs.bed"}, "`ctcf_motifs`"),
        (
            "features",
            {"DNase": "stimulated.ATAC.narrowPeak"},
            {"method": "paper"},
            "not using ATAC",
        ),
        ("label", {"loops": "resting.loops.bedpe", "CTCF": "resting.CTCF.narrowPeak"}, {}, "CTCF"),
        ("label", {"loops": "resting.loops.bedpe"}, {"resolution": 5_000}, "`resolution` is not"),
        ("explain", {}, {"gene": "SIM12", "scheduler": "tcp://127.0.0.1:1"}, "`scheduler`"),
        ("plot", {"active_promoters": STATES}, {"locus": "SIM12"}, "the active_promoters track"),
        ("evaluate", {"loops": "resting.loops.bedpe"}, {"model": "shipped", "folds": 4}, "`folds`"),
    ],
)
def test_an_unused_input_is_named(sim, atac, caplog, command, tracks, arguments, named):
    def found(given):
        return {
            k: sim / v if isinstance(v, str) and (sim / v).is_file() else v
            for k, v in given.items()
        }

    inputs = {**atac, "tracks": atac["tracks"] | found(tracks), "max_distance": 40_000}
    getattr(epip, command)(**inputs | found(arguments))
    assert named in warnings_of(caplog)


def test_one_warning_serves_all_samples_and_used_inputs_get_none(both, atac, caplog):
    epip.predict(
        **atac | {"tracks": atac["tracks"] | {"expression": EXPRESSION}}, max_distance=9_000
    )
    assert "does not use" not in warnings_of(caplog)
    epip.features(**both, max_distance=9_000)
    assert (
        warnings_of(caplog).count("features does not use the loops track of resting, stimulated")
        == 1
    )


def test_an_unknown_split_is_refused_even_where_none_is_used(atac):
    with pytest.raises(epip.EpipError, match="Unknown split 'nonsense'"):
        epip.evaluate(model="shipped", split="nonsense", **atac)
