"""Print a benchmark's table, and put it in its place in the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

_DOCS = Path(__file__).parents[1] / "docs"


def publish(page: str, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Replace what lies between `<!-- name -->` and `<!-- end -->` in the page."""
    lines = [header, ["---"] * len(header), *rows]
    table = "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)
    print(f"\n{name}\n\n{table}", flush=True)
    path = _DOCS / page
    place = re.compile(rf"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, count = place.subn(lambda found: f"{found[1]}\n{table}\n{found[2]}", path.read_text())
    if count != 1:
        raise SystemExit(f"docs/{page} has no place marked '{name}'.")
    path.write_text(text)
