from typing import Annotated

import epip
from epip.cli.options import option
from epip.cli.terminal import say


def fetch(
    *names: Annotated[
        str,
        option(
            "Built-in samples, hg19, hg38, or benchmarks for everything; by default, all "
            "samples and genes."
        ),
    ],
    output: Annotated[
        str | None,
        option("The folder to fill; by default, the cache.", "--output", "-o", metavar="DIR"),
    ] = None,
) -> None:
    """Download the built-in samples, genes or benchmark data ahead of time."""
    files = epip.fetch([name for group in names for name in group.split(",")], output=output)
    counts = {status: len(files.filter(status=status)) for status in ("downloaded", "present")}
    say(f"{counts['downloaded']} files downloaded, {counts['present']} there already")
    for file, status, source in files.filter(status="no direct download").iter_rows():
        say(f"{status}: {file}, converted from {source}")
