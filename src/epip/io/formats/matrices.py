"""Contact matrices from .hic, .cool and .mcool files, as bands of normalised counts."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from epip.arrays import Bools, Floats, Ints
from epip.errors import import_extra, input_error, unknown
from epip.intervals.chromosomes import canonical
from epip.io.source import Source
from epip.progress import log

PREFERRED_RESOLUTION = 5_000
RAW = "none"
BEST = "best"
"""As a normalization: the usual choice or, if the matrix has no vector, none."""
_NORMALIZATIONS = ("KR", "SCALE", "weight", "ICE", "VC_SQRT", "VC")
_SCALE_REACH = 2_000_000
_HDF5 = b"\x89HDF"


@dataclass(frozen=True)
class Band:
    """One chromosome's contacts near the diagonal. A usable pixel that is not listed is 0."""

    resolution: int
    usable: Bools
    """For each bin, whether balancing left it unmasked."""
    row: Ints
    column: Ints
    """Never less than `row`."""
    value: Floats

    @classmethod
    def balanced(
        cls, resolution: int, row: Ints, column: Ints, count: Floats, divisors: Floats
    ) -> "Band | None":
        """Divide counts by their bins' vector. None where that leaves nothing."""
        usable = np.isfinite(divisors) & (divisors > 0)
        keep = usable[row] & usable[column] & np.isfinite(count)
        if not keep.any():
            return None
        row, column = row[keep], column[keep]
        return cls(
            resolution, usable, row, column, count[keep] / (divisors[row] * divisors[column])
        )


class Matrix(Protocol):
    resolution: int

    def sizes(self) -> dict[str, int]:
        """The length of each chromosome, if the file says."""

    def band(self, chrom: str, reach: int) -> Band | None:
        """Contacts up to `reach` apart on the scale of read counts; None if none are usable."""


def choose_resolution(source: Source, available: list[int], wanted: int | None) -> int:
    """The one asked for, or else the finest that is not below the paper's 5 kb."""
    if wanted is None:
        return min((r for r in available if r >= PREFERRED_RESOLUTION), default=max(available))
    if wanted not in available:
        choices = ", ".join(map(str, sorted(available)))
        raise input_error(
            source, f"no matrix at {wanted} bp", f"Choose a resolution from {choices}"
        )
    return wanted


class BinaryMatrix:
    """A .hic, .cool or .mcool file."""

    def __init__(self, source: Source, resolution: int | None, normalization: str | None) -> None:
        self._source = source
        if source.head(4) not in (b"HIC\0", _HDF5):
            remedy = "Give a .hic, .cool or .mcool file, or a folder of Rao's text files"
            raise input_error(source, "this is not a contact matrix", remedy)
        with source.blamed_for(Exception, kind="contact matrix"):
            self._file = _open(source, resolution)
            self.resolution = int(self._file.resolution())
            self._contigs = {canonical(name): name for name in self._file.chromosomes()}
            self._normalization = self._choose_normalization(normalization)

    def sizes(self) -> dict[str, int]:
        lengths = self._file.chromosomes()
        return {chrom: lengths[name] for chrom, name in self._contigs.items()}

    def band(self, chrom: str, reach: int) -> Band | None:
        if chrom not in self._contigs:
            return None
        with self._source.blamed_for(Exception, kind="contact matrix"):
            row, column, count, divisors = self._fetch(chrom, max(reach, _SCALE_REACH))
        if self._normalization in ("weight", "ICE"):
            divisors = divisors * _count_scale(self.resolution, row, column, count, divisors)
        band = Band.balanced(self.resolution, row, column, count, divisors)
        if band is None and len(row):
            log.warning(
                "%s: %s has contacts but no %s vector, so it is unlabelled. Try another "
                "`normalization`",
                self._source,
                chrom,
                self._normalization,
            )
        return band

    def _fetch(self, chrom: str, reach: int) -> tuple[Ints, Ints, Floats, Floats]:
        bins = {name: -(-size // self.resolution) for name, size in self.sizes().items()}
        first = sum(list(bins.values())[: list(bins).index(chrom)])
        pixels = self._file.fetch(
            self._contigs[chrom],
            count_type="float",
            diagonal_band_width=reach // self.resolution + 3,
        ).to_arrow()
        row, column = (pixels[name].to_numpy().astype(np.int64) for name in ("bin1_id", "bin2_id"))
        row, column, count = row - first, column - first, pixels["count"].to_numpy()
        if self._normalization == RAW:
            covered = np.bincount(np.concatenate([row, column]), minlength=bins[chrom]) > 0
            return row, column, count, covered.astype(float)
        divisors = self._file.weights(self._normalization, divisive=True)
        return row, column, count, divisors[first : first + bins[chrom]]

    def _choose_normalization(self, wanted: str | None) -> str:
        available = {name.lower(): name for name in (*self._file.avail_normalizations(), RAW)}
        if wanted is not None and wanted != BEST:
            if wanted.lower() not in available:
                raise unknown("normalization", wanted, available.values())
            return str(available[wanted.lower()])
        for name in _NORMALIZATIONS:
            if name in available.values():
                return name
        if wanted == BEST:
            return RAW
        remedy = 'Balance it, or give `normalization="none"` to use its values as they are'
        raise input_error(self._source, "the matrix has no balancing vector", remedy)


def _count_scale(
    resolution: int, row: Ints, column: Ints, count: Floats, divisors: Floats
) -> float:
    """Cooler's weights make rows sum to 1. Scale them as Juicer does, to keep the total count."""
    with np.errstate(divide="ignore", invalid="ignore"):
        balanced = count / (divisors[row] * divisors[column])
    near = np.isfinite(balanced) & (balanced > 0) & ((column - row) * resolution <= _SCALE_REACH)
    return float(np.sqrt(balanced[near].sum() / count[near].sum())) if near.any() else 1.0


def _open(source: Source, resolution: int | None) -> Any:
    hictkpy, *_ = (import_extra(name, "hic") for name in ("hictkpy", "h5py", "pyarrow"))
    from epip.io.formats.early_cooler import EarlyCooler

    path = source.seekable_path()
    if source.head(4) == _HDF5 and _has_square_storage(path):
        remedy = "Write it again with cooler's default, symmetric-upper storage"
        raise input_error(source, "the matrix has square storage, which epip cannot read", remedy)
    if hictkpy.is_hic(path) or hictkpy.is_mcool_file(path):
        available = [int(r) for r in hictkpy.MultiResFile(path).resolutions()]
        return hictkpy.File(path, choose_resolution(source, available, resolution))
    file = hictkpy.File(path) if hictkpy.is_cooler(path) else EarlyCooler(path)
    if not file.resolution():
        raise input_error(source, "its bins vary in size", "Give a matrix with fixed bins")
    choose_resolution(source, [file.resolution()], resolution)
    return file


def _has_square_storage(path: str) -> bool:
    import h5py

    with h5py.File(path, "r") as file:
        matrices = file["resolutions"].values() if "resolutions" in file else [file]
        return any(matrix.attrs.get("storage-mode") == "square" for matrix in matrices)
