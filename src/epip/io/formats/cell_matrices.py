"""Cells by features: h5ad, h5mu, 10x h5, matrix folders, and AnnData or MuData objects.

A matrix is only ever read in blocks of its non-zero entries.
"""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from epip.arrays import Floats, Ints
from epip.errors import import_extra, input_error, some
from epip.io.formats.matrix_market import matrix_market_entries
from epip.io.formats.regions import PLACE_NAME, read_regions
from epip.io.roles import answer
from epip.io.source import Source, pandas_column
from epip.io.tables.cells import BED3
from epip.io.tables.layout import header_key
from epip.io.tables.text import read_lines

Entries = tuple[Ints, Ints, Floats]
"""Cells, features and values."""

# An h5mu file starts with a block of its own.
_HDF5 = (b"\x89HDF", b"MuDa")
_ENTRIES_AT_ONCE = 1 << 22
_COUNT_LAYERS = ("counts", "raw_counts", "count", "raw")
# Gene activities and proteins have genes' names too, so the modality's own must say RNA.
_RNA = r"(?i)rna|gex|expr|transcript|^$"
# For each file, its documented names, and then what others look like.
_IN_FOLDER = {
    "matrix": (r"matrix\.mtx", r".*\.mtx"),
    "barcodes": (r"barcodes\.tsv", r".*barcodes\.tsv", r".*(barcodes|cells).*\.(tsv|txt|csv)"),
    "features": (
        *(r"features\.tsv", r"peaks\.bed", r"genes\.tsv"),
        r".*(features|peaks|genes)\.(tsv|txt|bed)",
    ),
}


@dataclass(frozen=True)
class CellMatrix:
    cells: pl.DataFrame
    """The barcodes in its first column, then any annotation, all as text."""
    features: pl.DataFrame
    """`name kind`, where kind is `peak`, `gene` or null. A peak's name is like chr1:100-600."""
    entries: Callable[[], Iterator[Entries]]


def is_cell_matrix(source: Source) -> bool:
    if source.frame is not None:
        return False
    return source.cells is not None or source.is_folder or source.head(4) in _HDF5


@contextmanager
def open_cell_matrices(source: Source) -> Iterator[tuple[list[CellMatrix], list[pl.DataFrame]]]:
    """A matrix for each modality, and every table of cells that the file has."""
    if source.is_folder:
        source.reading.format = "a matrix folder"
        yield [matrix := _of_folder(source)], [matrix.cells]
    elif source.cells is not None:
        source.reading.format = "AnnData"
        yield _of_scverse(source, source.cells, getattr, lambda frame: frame)
    else:
        h5py = import_extra("h5py", "cells")
        import_extra("hdf5plugin", "cells")  # For Blosc and Zstandard, which SnapATAC2 writes.
        failures = (OSError, KeyError, ValueError, IndexError, TypeError)
        with (
            source.blamed_for(*failures, kind="HDF5 file"),
            h5py.File(source.seekable_path()) as file,
        ):
            yield _of_hdf5(source, file)


def _of_hdf5(source: Source, file: Any) -> tuple[list[CellMatrix], list[pl.DataFrame]]:
    if "matrix" in file:
        source.reading.format = "10x h5"
        matrix, listed = file["matrix"], file["matrix/features"]
        cells = pl.DataFrame({"barcode": matrix["barcodes"].asstr()[:].tolist()})
        names, types = (
            pl.Series(listed[key].asstr()[:].tolist()) for key in ("name", "feature_type")
        )
        entries = partial(_compressed, matrix["data"], matrix["indices"], matrix["indptr"])
        return [CellMatrix(cells, _features(names, types), entries)], [cells]
    if "obs" not in file:
        raise input_error(source, "this holds no matrix of cells", "Give h5ad, h5mu or 10x's h5")
    if not hasattr(file["obs"], "keys"):
        problem = "anndata 0.6 or earlier wrote this file"
        raise input_error(source, problem, "Read it with a current anndata, and write it again")
    source.reading.format = "h5mu" if "mod" in file else "h5ad"
    read = import_extra("anndata.io", "cells").read_elem
    with warnings.catch_warnings(action="ignore"):  # About the age of the file's format.
        return _of_scverse(source, file, _part_of_file, read)


def _part_of_file(group: Any, key: str, absent: Any) -> Any:
    """anndata stores None as an empty dataset."""
    found = group.get(key)
    return absent if found is None or found.attrs.get("encoding-type") == "null" else found


def _of_scverse(
    source: Source, whole: Any, part: Callable[[Any, str, Any], Any], read: Callable[[Any], Any]
) -> tuple[list[CellMatrix], list[pl.DataFrame]]:
    """An object and its file have the same parts, which `part` finds and `read` opens."""
    matrices, layers = [], []
    for name, data in dict(part(whole, "mod", None) or {"": whole}).items():
        cells, raw = _as_text(read(part(data, "obs", None))), part(data, "raw", None)
        stored: Mapping[str, Any] = part(data, "layers", {})
        offered = [(f"layer {key}", stored[key], data) for key in _COUNT_LAYERS if key in stored]
        offered += [
            ("X", part(data, "X", None), data),
            ("raw.X", raw and part(raw, "X", None), raw),
        ]
        offered = [offer for offer in offered if offer[1] is not None]
        if not offered:
            continue
        layer, values, owner = next((o for o in offered if _starts_with_counts(o[1])), offered[0])
        may_be_rna = re.search(_RNA, name) is not None
        features = _described(_as_text(read(part(owner, "var", None))), may_be_rna)
        matrices.append(CellMatrix(cells, features, partial(_entries, values)))
        layers.append((name, layer))
    kept = _one_of_each_kind(source, [name for name, _ in layers], matrices)
    source.reading.signal = ", ".join(" ".join(layers[at]).strip() for at in kept)
    source.reading.unused = tuple(name for at, (name, _) in enumerate(layers) if at not in kept)
    annotations = [*(m.cells for m in matrices), _as_text(read(part(whole, "obs", None)))]
    return [matrices[at] for at in kept], annotations


def _one_of_each_kind(source: Source, names: list[str], matrices: list[CellMatrix]) -> list[int]:
    """Two modalities of peaks, or of genes, would count their reads twice, or mix assays."""
    kept = set()
    for kind, usual in (("peak", "atac"), ("gene", "rna")):
        having = [at for at, matrix in enumerate(matrices) if kind in matrix.features["kind"]]
        for wanted in (source.roles.get("modality") or "", usual):
            having = [at for at in having if names[at].lower() == wanted.lower()] or having
        if len(having) > 1:
            problem = f"several modalities hold {kind}s: {some([names[at] for at in having])}"
            raise input_error(
                source, problem, f"Choose one, as in {answer('modality', names[having[0]])}"
            )
        kept.update(having)
    return sorted(kept)


def _as_text(frame: Any) -> pl.DataFrame:
    """A pandas frame, with its index first."""
    index = pl.Series("", [str(name) for name in frame.index], pl.String)
    columns = (pandas_column(str(n), c.astype("string")).cast(pl.String) for n, c in frame.items())
    return pl.DataFrame([index, *(column for column in columns if column.name)])


def _described(var: pl.DataFrame, may_be_rna: bool) -> pl.DataFrame:
    names, keys = var.to_series(), {header_key(column.name): column for column in var}
    types = keys.get("featuretypes", keys.get("modality"))
    features = _features(names, types, may_be_rna)
    place = [next((keys[key] for key in column.keys if key in keys), None) for column in BED3]
    is_plain = types is None and not features["kind"].eq("peak").any()
    if is_plain and all(p is not None for p in place) and not any("gene" in key for key in keys):
        return _features(pl.select(pl.format("{}:{}-{}", *place)).to_series(), None)
    return features


def _features(names: pl.Series, types: pl.Series | None, may_be_rna: bool = True) -> pl.DataFrame:
    is_place = names.str.contains(f"^{PLACE_NAME}$").fill_null(False)
    if types is None:
        has_peaks = is_place.sum() > len(names) / 10
        is_peak, is_gene = is_place & has_peaks, (~is_place | (not has_peaks)) & may_be_rna
    else:
        is_gene = types.str.contains("(?i)gene expression|^(rna|gex)$").fill_null(False)
        is_peak = is_place & ~is_gene
    kind = pl.when(is_peak).then(pl.lit("peak")).when(is_gene).then(pl.lit("gene"))
    return pl.select(name=names, kind=kind)


def _starts_with_counts(matrix: Any) -> bool:
    values = next(_entries(matrix), (None, None, np.zeros(0)))[2]
    return bool(np.all(np.isnan(values) | ((values == np.round(values)) & (values >= 0))))


def _entries(matrix: Any) -> Iterator[Entries]:
    matrix = getattr(matrix, "group", matrix)  # That of an AnnData which stays on disk.
    if hasattr(matrix, "attrs") and hasattr(matrix, "keys"):
        kind = matrix.attrs.get("encoding-type") or matrix.attrs["h5sparse_format"]
        yield from _compressed(
            matrix["data"], matrix["indices"], matrix["indptr"], "csc" in str(kind)
        )
    elif hasattr(matrix, "tocsr"):
        matrix = matrix if matrix.format == "csc" else matrix.tocsr()
        yield from _compressed(matrix.data, matrix.indices, matrix.indptr, matrix.format == "csc")
    else:
        step = max(_ENTRIES_AT_ONCE // max(matrix.shape[1], 1), 1)
        for first in range(0, matrix.shape[0], step):
            block = np.asarray(matrix[first : first + step], float)
            cell, feature = np.nonzero(block)
            yield cell + first, feature, block[cell, feature]


def _compressed(
    data: Any, indices: Any, indptr: Any, by_feature: bool = False
) -> Iterator[Entries]:
    edges: Ints = np.asarray(indptr[:], np.int64)
    for first in range(0, edges[-1], _ENTRIES_AT_ONCE):
        stop = min(first + _ENTRIES_AT_ONCE, edges[-1])
        major = np.repeat(np.arange(len(edges) - 1), np.diff(edges.clip(first, stop)).astype(int))
        minor, values = (
            np.asarray(indices[first:stop], np.int64),
            np.asarray(data[first:stop], float),
        )
        yield (minor, major, values) if by_feature else (major, minor, values)


def _of_folder(folder: Source) -> CellMatrix:
    files = {role: _in_folder(folder, role) for role in _IN_FOLDER}
    rows = _rows(files["features"])
    if rows.list.get(1, null_on_oob=True).str.contains(r"^\d+$").sum() >= max(len(rows) - 1, 1):
        places = read_regions(files["features"])
        features = _features(places.select(pl.format("{}:{}-{}", *places)).to_series(), None)
    else:
        names, types = (rows.list.get(at, null_on_oob=True) for at in (1, 2))
        features = _features(names.fill_null(rows.list.first()), types if types.count() else None)
    cells = _rows(files["barcodes"]).list.first().to_frame("")
    entries = partial(matrix_market_entries, files["matrix"], len(cells), len(features))
    return CellMatrix(cells, features, entries)


def _in_folder(folder: Source, role: str) -> Source:
    names = {path.name for path in Path(folder.seekable_path()).glob("[!.]*")}
    distinct = sorted(name for name in names if f"{name}.gz" not in names)
    matches = (
        [n for n in distinct if re.fullmatch(rf"(?i){p}(\.gz)?", n)] for p in _IN_FOLDER[role]
    )
    if len(found := next(filter(None, matches), [])) != 1:
        problem = f"{len(found)} files of {role} in this folder" + (
            f" ({some(found)})" if found else ""
        )
        remedy = "Give a folder with one matrix.mtx, barcodes.tsv and peaks.bed or features.tsv"
        raise input_error(folder, problem, remedy)
    return Source.of(Path(folder.name, found[0]))


def _rows(source: Source) -> pl.Series:
    lines = read_lines(source)["text"].str.strip_chars().str.replace_all('"', "")
    return lines.filter(lines != "").str.split("\t")
