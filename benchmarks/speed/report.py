"""How large a whole-genome report is, and how fast a browser opens it and shows a gene."""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright

from benchmarks import data
from benchmarks.pages import publish
from benchmarks.timing import measured

_GENES = ("CIITA", "HBA1", "CD19", "GATA1", "BCL11A", "MYC", "KLF1", "PAX5", "TAL1")
_SHOW = """gene => new Promise(done => {
  const start = performance.now();
  document.getElementById("query").value = gene;
  document.getElementById("ask").requestSubmit();
  requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
})"""


def _twelve():
    """The blood cells, seven lines' DNase-seq, and one line's ATAC-seq."""
    lines = {line: data.files(line).get("DNase") for line in (*data.LOOP_LINES, "HMEC")}
    paths = {**data.PANEL, **{line: path for line, path in lines.items() if path}, **data.BLOOD}
    return {**paths, "GM12878_ATAC": data.GM12878_SHALLOW_ATAC}


def _in_a_browser(path):
    """Seconds to open, and each gene's milliseconds until it is painted."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto("about:blank")
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return time.perf_counter() - start, [page.evaluate(_SHOW, gene) for gene in _GENES]


def main():
    rows = []
    with TemporaryDirectory() as name:
        sheet, page = Path(name, "sheet.tsv"), Path(name, "report.html")
        two = {name: data.BLOOD[name] for name in ("Ery", "B")}
        for paths in (two, _twelve()):
            files = [str(data.folder() / path) for path in paths.values()]
            pl.DataFrame({"sample": list(paths), "assay": "ATAC", "path": files}).write_csv(sheet)
            used = measured(
                [sys.executable, "-m", "epip", "report", "--samples", sheet, "-o", page]
            )
            seconds, shown = _in_a_browser(page)
            rows.append(
                (
                    len(paths),
                    f"{used.seconds:.0f}",
                    f"{used.gib:.1f}",
                    f"{page.stat().st_size / 1e6:.1f}",
                    f"{seconds:.1f}",
                    f"{np.median(shown):.0f} ({max(shown):.0f})",
                )
            )
    header = ("Samples", "Seconds to make", "GiB to make", "MB", "Seconds to open")
    publish("speed.md", "report", (*header, "Milliseconds to show a gene: median (slowest)"), rows)
