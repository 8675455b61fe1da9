"""The tables of docs/comparing.md: `python -m benchmarks.conditions [part ...]`."""

import sys

from benchmarks.conditions import errors, rna

PARTS = {"rna": rna, "errors": errors}

for name in sys.argv[1:] or PARTS:
    PARTS[name].main()
