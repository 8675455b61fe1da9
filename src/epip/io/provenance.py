"""The record of how a result was made: versions, options and checksums."""

import hashlib
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

_LIBRARIES = ("epip", "numpy", "polars", "numba")


@dataclass(frozen=True)
class Provenance:
    command: str
    options: Mapping[str, Any]
    inputs: tuple[Mapping[str, str], ...]
    """For each input its role, file and sha256."""
    model: str | None = None
    """The sha256 of the model file."""

    def record(self) -> dict[str, Any]:
        versions = {name: version(name) for name in _LIBRARIES}
        return {
            "command": self.command,
            "versions": {**versions, "python": platform.python_version()},
            "options": dict(self.options),
            "model_sha256": self.model,
            "inputs": [dict(entry) for entry in self.inputs],
            "fingerprint": self.fingerprint(),
        }

    def fingerprint(self) -> str:
        """Changes with anything that can change the result, but not with where files lie."""
        contents = sorted(
            (entry["role"], entry["sha256"], entry.get("column", "")) for entry in self.inputs
        )
        essence = [version("epip"), self.command, dict(self.options), self.model, contents]
        return hashlib.sha256(json.dumps(essence, sort_keys=True).encode()).hexdigest()
