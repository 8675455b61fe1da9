from typing import Annotated

import epip
from epip.cli.options import option
from epip.cli.terminal import say


def demo(
    *,
    output: Annotated[
        str, option("The folder to fill; epip-demo by default.", "--output", "-o", metavar="DIR")
    ] = "epip-demo",
) -> None:
    """Predict, compare and report on a small simulated genome, offline."""
    made = epip.demo(output)
    say("\nMade from simulated data:")
    for what, file in made.iter_rows():
        say(f"  {what + ':':<12}{file}")
