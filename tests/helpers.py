"""Small things that several test files need."""

import re
import subprocess
import sys
from pathlib import Path

import polars as pl

from epip.io.source import Source

ROOT = Path(__file__).parents[1]
MARKUP = "<img/src=x/onerror=alert(1)>$\\frac$</script>"
EPIP = [sys.executable, "-m", "epip"]


def source(content, name="input"):
    """An input held in memory, from text, bytes or rows of cells."""
    if not isinstance(content, str | bytes):
        content = "".join("\t".join(map(str, row)) + "\n" for row in content)
    return Source(name, content=content.encode() if isinstance(content, str) else content)


def rows_of(path):
    return [line.split("\t") for line in path.read_text().splitlines()]


def peak_frame(path):
    """A narrowPeak or broadPeak file as `chrom start end signal`, read without epip."""
    table = pl.read_csv(path, separator="\t", has_header=False, infer_schema_length=None)
    return table.select(
        chrom=pl.nth(0), start=pl.nth(1), end=pl.nth(2), signal=pl.nth(6).cast(pl.Float64)
    )


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


_LIMITED = (
    "import os, resource, sys; name, most, *command = sys.argv[1:];"
    "resource.setrlimit(getattr(resource, name), (int(most),) * 2); os.execv(command[0], command)"
)


def in_subprocess(*arguments, limit=(), **options):
    """A `limit` is set by a wrapper, since `preexec_fn` can deadlock a process that has threads."""
    wrapper = [sys.executable, "-c", _LIMITED, *limit] if limit else []
    command = list(map(str, [*wrapper, *EPIP, *arguments]))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command, timeout=300, **options)
