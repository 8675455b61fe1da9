"""Cooler files from before the `format` attribute, which hictkpy refuses.

The class has the methods of `hictkpy.File` that `matrices` calls, and no others.
"""

from typing import Any

import h5py
import numpy as np
import pyarrow as pa

from epip.arrays import Floats

_PIXELS_AT_ONCE = 1 << 23


class EarlyCooler:
    def __init__(self, path: str) -> None:
        self._file = h5py.File(path, "r")

    def resolution(self) -> int:
        return int(self._file.attrs["bin-size"])

    def chromosomes(self) -> dict[str, int]:
        names, lengths = self._file["chroms/name"][:], self._file["chroms/length"][:]
        return {name.decode(): int(length) for name, length in zip(names, lengths, strict=True)}

    def avail_normalizations(self) -> list[str]:
        return ["weight"] if "weight" in self._file["bins"] else []

    def weights(self, name: str, divisive: bool) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(self._file["bins"][name][:] ** (-1.0 if divisive else 1.0))

    def fetch(self, chrom: str, count_type: str, diagonal_band_width: int) -> "_Pixels":
        index = list(self.chromosomes()).index(chrom)
        first_bin, stop_bin = self._file["indexes/chrom_offset"][index : index + 2]
        offsets = self._file["indexes/bin1_offset"]
        first, stop, parts = int(offsets[first_bin]), int(offsets[stop_bin]), []
        for at in range(first, max(stop, first + 1), _PIXELS_AT_ONCE):
            rows = slice(at, min(at + _PIXELS_AT_ONCE, stop))
            part = {key: self._file["pixels"][key][rows] for key in ("bin1_id", "bin2_id", "count")}
            part["count"] = part["count"].astype(count_type)
            near = part["bin2_id"] < np.minimum(stop_bin, part["bin1_id"] + diagonal_band_width)
            parts.append(pa.table(part).filter(near))
        return _Pixels(pa.concat_tables(parts))


class _Pixels:
    def __init__(self, table: Any) -> None:
        self._table = table

    def to_arrow(self) -> Any:
        return self._table
