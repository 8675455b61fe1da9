"""The cores that benchmarks run on, and a cache that lets them share their fits."""

import hashlib
import os
import pickle
from functools import cache, wraps
from pathlib import Path

from epip.execution.workers import Workers, available_cores
from epip.io.output.atomic import replacing

ROOT = Path(__file__).parents[1]
WORKERS = Workers(available_cores())
SEED = 0


@cache
def _folder() -> Path:
    """A new one for any change to the code or its tables, unless `EPIP_FITS` names one."""
    if given := os.environ.get("EPIP_FITS"):
        return Path(given)
    files = sorted(
        path
        for pattern in ("src/**/*.py", "src/**/*.parquet", "benchmarks/**/*.py")
        for path in ROOT.glob(pattern)
    )
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return ROOT / "build/fits" / digest[:12]


def kept(function):
    """Keep the result on disk, by its arguments, which must have an exact `repr`."""

    @wraps(function)
    def keeping(*arguments):
        key = hashlib.sha256(repr(arguments).encode()).hexdigest()[:12]
        path = _folder() / f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{key}"
        if not path.exists():
            content = pickle.dumps(function(*arguments))
            with replacing(path) as stream:
                stream.write(content)
        return pickle.loads(path.read_bytes())

    return cache(keeping)
