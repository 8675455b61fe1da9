"""Fresh installs: of this checkout, to measure its size, and of 0.1.0, to time it."""

import subprocess
import sys
from pathlib import Path

from benchmarks.work import ROOT

RELEASED = "8ff372d"


def installed(folder: Path, commit: str | None = None) -> Path:
    """A new environment with the base install, from the commit's git URL or from the checkout."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pins = ROOT / "constraints.txt"
    if commit:
        pinned = subprocess.check_output(["git", "show", f"{commit}:{pins.name}"], cwd=ROOT)
        (pins := folder / pins.name).write_bytes(pinned)
    origin = f"git+{ROOT.as_uri()}@{commit}" if commit else ROOT
    subprocess.run([folder / "bin/pip", "install", "-q", "-c", pins, origin], check=True)
    return folder


def installed_megabytes(environment: Path) -> tuple[float, float]:
    """The packages' files, and the bytecode that pip makes of them; pip's own are left out."""
    (packages,) = environment.glob("lib/*/site-packages")
    sizes = [0.0, 0.0]
    for path in packages.rglob("*"):
        if path.is_file() and path.relative_to(packages).parts[0] not in ("pip", "setuptools"):
            sizes[path.suffix == ".pyc"] += path.stat().st_size / 1e6
    return sizes[0], sizes[1]
