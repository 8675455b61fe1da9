"""What a command costs."""

import subprocess
import sys
import time
from typing import NamedTuple

_PARENT = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
)


class Used(NamedTuple):
    seconds: float
    cpu: float
    gib: float


def measured(command) -> Used:
    """It runs under a small parent, because a child inherits its parent's peak memory."""
    start = time.perf_counter()
    line = [sys.executable, "-c", _PARENT, *map(str, command)]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    cpu, peak = map(float, done.stdout.split()[-2:])
    return Used(time.perf_counter() - start, cpu, peak / 2**20)
