"""A panel of DNase samples, across which enhancers and promoters are correlated."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from epip.arrays import Floats
from epip.errors import input_error
from epip.formats.peaks import read_peaks
from epip.formats.source import Source
from epip.intervals.overlaps import Intervals, by_chromosome

_PEAK_SUFFIXES = {".bed", ".narrowpeak", ".broadpeak", ".bedgraph", ".bb", ".bigbed"}
_FEWEST_SAMPLES = 3


@dataclass(frozen=True)
class Panel:
    samples: tuple[dict[str, pl.DataFrame], ...]

    @classmethod
    def read(cls, folder: Source) -> "Panel":
        files = sorted(Path(folder.seekable_path()).glob("[!.]*"))
        peaks = [
            f for f in files if Path(f.name.lower().removesuffix(".gz")).suffix in _PEAK_SUFFIXES
        ]
        if len(peaks) < _FEWEST_SAMPLES:
            remedy = (
                f"Give a folder with a BED or peak file for each of {_FEWEST_SAMPLES} or "
                "more samples"
            )
            raise input_error(folder, f"{len(peaks)} peak files found", remedy)
        return cls(tuple(by_chromosome(read_peaks(Source.of(file)).table) for file in peaks))

    def profiles(self, chrom: str, regions: Intervals) -> Floats:
        """A row for each region, such that the dot product of two rows is their Spearman rho."""
        signal = np.zeros((len(regions), len(self.samples)))
        for column, sample in enumerate(self.samples):
            if (peaks := sample.get(chrom)) is not None:
                signal[:, column] = Intervals.of(peaks).mean(peaks["signal"].to_numpy(), regions)
        # The sum of signs is the tie-averaged rank, centred and doubled.
        ranks = sum(np.sign(signal - signal[:, [other]]) for other in range(len(self.samples)))
        norms = np.linalg.norm(ranks, axis=1, keepdims=True)
        return np.asarray(ranks / np.where(norms > 0, norms, 1))
