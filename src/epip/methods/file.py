"""The model file: a zip of a JSON manifest and raw arrays. `docs/model-format.md` specifies it."""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from epip.errors import input_error
from epip.io.source import Source
from epip.methods.boosted.calibration import Calibration
from epip.methods.model import Model, Target
from epip.methods.registry import MethodName, method_named
from epip.trees.forest import ARRAY_TYPES, Forest

FORMAT = "epip-model"
VERSION = 2
MAX_NODES = 40_000_000
_MAX_MANIFEST_BYTES = 64 << 20
_MANIFEST = "model.json"

_Names = Annotated[tuple[str, ...], Field(max_length=10_000)]


class _Header(BaseModel):
    format: Literal["epip-model"]
    format_version: int = Field(ge=1)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _MemberEntry(_Strict):
    """The defaults, here and below, are what format 1 means by leaving a key out."""

    features: _Names = Field(min_length=1)
    samples: _Names
    labels: str
    balance: int | None = None
    kinds: _Names = ()
    weight: float = Field(1.0, ge=-1e6, le=1e6)
    needs: _Names = ()
    lacks: _Names = ()
    trees: int = Field(ge=1)
    nodes: int = Field(ge=1)


class _GateEntry(_Strict):
    features: _Names = Field(min_length=1)
    samples: _Names
    labels: str
    margins: dict[str, Annotated[float, Field(ge=0)]]
    ceilings: dict[str, float]
    trees: int = Field(ge=1)
    nodes: int = Field(ge=1)


class _TargetEntry(_Strict):
    inputs: _Names = ()
    calibrations: dict[str, Calibration] = {}
    members: list[_MemberEntry] = Field(min_length=1)
    expression: list[_MemberEntry] = []
    silent_below: float = Field(0.0, ge=0, le=1)
    needs_peak: bool = False
    species: str | None = None
    gates: list[_GateEntry] = []

    @property
    def forests(self) -> list[_MemberEntry | _GateEntry]:
        return [*self.members, *self.expression, *self.gates]


class _Manifest(_Strict, _Header):
    method: MethodName
    feature_set: str
    targets: dict[Target, _TargetEntry] = Field(min_length=1)
    history: tuple[dict[str, Any], ...]


def model_bytes(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    method = method_named(model.method)
    targets = {name: method.stored(ensemble) for name, ensemble in model.targets.items()}
    header = {"format": FORMAT, "format_version": VERSION, "method": model.method}
    manifest = _Manifest.model_validate(
        {**header, "feature_set": model.feature_set, "targets": targets, "history": model.history}
    )
    forests = [forest for ensemble in model.targets.values() for forest in ensemble.forests]
    if sum(len(forest.feature) for forest in forests) > MAX_NODES:
        raise input_error("The model", f"more than {MAX_NODES:,} nodes", "Train on fewer samples")
    entries = {_MANIFEST: manifest.model_dump_json(indent=1).encode()} | {
        f"{name}.bin": b"".join(getattr(forest, name).tobytes() for forest in forests)
        for name in ARRAY_TYPES
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def model_checksum(model: Model) -> str:
    return hashlib.sha256(model_bytes(model)).hexdigest()


def read_model(source: Source) -> Model:
    if source.is_folder or source.head(4) != b"PK\x03\x04":
        raise input_error(source, "this is not an epip model", "Give a file that epip train wrote")
    with (
        source.open() as stream,
        source.blamed_for(Exception, kind="model file"),
        zipfile.ZipFile(stream) as archive,
    ):
        manifest = _read_manifest(source, archive)
        method = method_named(manifest.method)
        if manifest.feature_set not in method.feature_sets:
            problem = f"it needs the features {manifest.feature_set[:40]!r}"
            raise input_error(source, problem, "Upgrade epip")
        forests = _read_forests(archive, [m for t in manifest.targets.values() for m in t.forests])
        targets = {
            str(name): method.restored(entry.model_dump(), [next(forests) for _ in entry.forests])
            for name, entry in manifest.targets.items()
        }
    return Model(manifest.method, manifest.feature_set, targets, manifest.history)


def _read_manifest(source: Source, archive: zipfile.ZipFile) -> _Manifest:
    size = archive.getinfo(_MANIFEST).file_size
    if size > _MAX_MANIFEST_BYTES:
        raise ValueError("its manifest is oversized")
    text = _read_entry(archive, _MANIFEST, size)
    try:
        version = _Header.model_validate_json(text).format_version
        if version > VERSION:
            problem = f"model format {version} is newer than this epip, which reads up to {VERSION}"
            raise input_error(source, problem, "Upgrade epip")
        return _Manifest.model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error


def _read_forests(
    archive: zipfile.ZipFile, entries: list[_MemberEntry | _GateEntry]
) -> Iterator[Forest]:
    nodes, trees = [entry.nodes for entry in entries], [entry.trees for entry in entries]
    if max(sum(nodes), sum(trees)) > MAX_NODES:
        raise ValueError(f"an oversized array, of more than {MAX_NODES:,} nodes")
    arrays = {}
    for name, dtype in ARRAY_TYPES.items():
        lengths = trees if name == "roots" else nodes
        content = _read_entry(archive, f"{name}.bin", sum(lengths) * np.dtype(dtype).itemsize)
        arrays[name] = np.split(np.frombuffer(content, dtype), np.cumsum(lengths)[:-1])
    return (
        Forest(**{name: arrays[name][i] for name in arrays}, feature_count=len(entry.features))
        for i, entry in enumerate(entries)
    )


def _read_entry(archive: zipfile.ZipFile, name: str, size: int) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size != size:
        raise ValueError(f"{name} is oversized or cut: {entry.file_size:,} bytes, not {size:,}")
    # Other methods unpack without a bound.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed by an unknown method")
    with archive.open(entry) as stream:
        content = stream.read(size + 1)
    if len(content) != size:
        raise ValueError(f"{name} is cut short")
    return content
