"""`python -m benchmarks.speed [part ...]`; by default, every part."""

import sys

from benchmarks.speed import commands, counting, gate, growth, kernel, report

PARTS = {
    part.__name__.rpartition(".")[2]: part
    for part in (commands, gate, report, counting, growth, kernel)
}

for name in sys.argv[1:] or PARTS:
    PARTS[name].main()
