from typing import Annotated, Any

import epip
from epip.cli.options import option
from epip.cli.terminal import say, show_aligned


def info(
    model: Annotated[
        str | None, option("A model file; by default, the shipped model.", metavar="FILE")
    ] = None,
) -> None:
    """Print what a model scores, how accurately, and how it was made."""
    loaded = epip.load_model(model)
    table = epip.info(loaded)
    say(f"method: {loaded.method}\nfeatures: {loaded.feature_set}")
    for name, ensemble in loaded.targets.items():
        trees = sum(len(member.forest) for member in ensemble.members)
        sources = ", ".join(dict.fromkeys(member.labels for member in ensemble.members))
        say(
            f"\n{name}: {len(ensemble.members)} members, {trees:,} trees; labels: "
            f"{sources}; samples: {', '.join(ensemble.samples)}"
        )
        rows = table.filter(score=name)
        for measured_on in dict.fromkeys(rows.get_column("measured_on", default=())):
            say(f"measured on: {measured_on}")
        rows = rows.drop("score", "measured_on", strict=False)
        show_aligned(
            rows.rename(
                {"average_precision": "AP", "distance_average_precision": "AP of distance"},
                strict=False,
            )
        )
    for number, record in enumerate(loaded.history, start=1):
        say(f"\nprovenance {number}:")
        for key in ("command", "versions", "options", "inputs"):
            _say_entry(key, record.get(key))


def _say_entry(key: str, value: Any) -> None:
    if isinstance(value, list):
        say(f"  {key}:")
        for item in value:
            say("    " + "  ".join(map(str, item.values() if isinstance(item, dict) else [item])))
    else:
        text = ", ".join(f"{k} {v}" for k, v in value.items()) if isinstance(value, dict) else value
        say(f"  {key}: {text}")
