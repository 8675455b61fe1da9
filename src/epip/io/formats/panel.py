"""A folder with a peak file for each sample of a panel."""

from pathlib import Path

import polars as pl

from epip.errors import input_error
from epip.intervals.overlaps import by_chromosome
from epip.io.formats.peaks import read_peaks, whole_peaks
from epip.io.source import Source

Panel = tuple[dict[str, pl.DataFrame], ...]
"""Each sample's peaks, by chromosome."""

_PEAK_SUFFIXES = {".bed", ".narrowpeak", ".broadpeak", ".bedgraph", ".bb", ".bigbed"}
_FEWEST_SAMPLES = 3


def read_panel(folder: Source) -> Panel:
    files = sorted(Path(folder.seekable_path()).glob("[!.]*"))
    peaks = [f for f in files if Path(f.name.lower().removesuffix(".gz")).suffix in _PEAK_SUFFIXES]
    if len(peaks) < _FEWEST_SAMPLES:
        remedy = f"Give a folder with a peak file for each of {_FEWEST_SAMPLES} or more samples"
        raise input_error(folder, f"{len(peaks)} peak files found", remedy)
    return tuple(by_chromosome(whole_peaks(read_peaks(Source.of(file)).table)) for file in peaks)
