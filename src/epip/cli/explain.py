from typing import Annotated

import epip
from epip.cli.options import NO_INPUTS, InputOptions, ModelFile, Output, option
from epip.cli.terminal import is_terminal, say, show_table

_SHOWN = 5
_BAR = 6
"""Characters for one unit of log odds."""


def explain(
    gene: Annotated[str, option("The gene's symbol or id.")],
    *,
    enhancer: Annotated[
        str | None,
        option("Only the enhancers here, as in chr11:5,301,800-5,302,200.", metavar="REGION"),
    ] = None,
    output: Output = None,
    model: ModelFile = None,
    inputs: InputOptions = NO_INPUTS,
) -> None:
    """Show which evidence raised or lowered the scores of a gene's links."""
    keywords = inputs.keywords()
    table = epip.explain(
        gene, enhancer=enhancer, output=None if output == "-" else output, model=model, **keywords
    )
    if output is None and is_terminal():
        evidence = table.columns[table.columns.index("baseline") + 1 :]
        links = table.filter(score=table["score"][0])
        if (distal := links["class"] != "self-promoter").any():
            links = links.filter(distal)
        say(
            f"The best of {len(links)} links; -o writes all. Evidence is in log odds, and + "
            "raises the score."
        )
        for link in (
            links.group_by("sample", maintain_order=True).head(_SHOWN).iter_rows(named=True)
        ):
            say(
                f"\n{link['sample']}: {link['chrom']}:{link['start'] + 1}-{link['end']} to "
                f"{link['gene']}, "
                f"{link['distance']:,} bp; {link['score']} {link['probability']:.2f}"
                + ", called"
                * link["call"]
            )
            for name in sorted(evidence, key=lambda name: -link[name]):
                bar = "+-"[link[name] < 0] * round(_BAR * abs(link[name]))
                say(f"  {name.replace('_', ' '):<22} {link[name]:+.2f} {bar}")
    elif output in (None, "-"):
        show_table(table)
