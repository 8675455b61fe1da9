"""`python -m benchmarks.accuracy [part ...]`; by default, every part."""

import sys

from benchmarks.accuracy import contact, crispr, robustness, silence, transfer, variants

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (crispr, silence, contact, transfer, robustness, variants)
}

for name in sys.argv[1:] or PARTS:
    PARTS[name].main()
