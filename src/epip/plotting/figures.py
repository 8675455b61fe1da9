"""The look that all figures share, and saving them."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib as mpl
from matplotlib.figure import Figure

from epip.errors import input_error

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
INK = "#222831"
GREY = "#8A919C"
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # A $ in a user's name stays a $.
    "pdf.fonttype": 42,
    "svg.hashsalt": "epip",
}
_NO_DATES: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
}


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def clipped(name: str, most: int = 24) -> str:
    return name if len(name) <= most else name[: most - 1] + "\u2026"


def image_format(path: Path) -> str:
    if (suffix := path.suffix.lower()[1:]) not in _NO_DATES:
        raise input_error(
            path, "not a kind of picture that epip draws", "End the name in .png, .svg or .pdf"
        )
    return suffix


def save_figure(figure: Figure, stream: BinaryIO, form: str, dpi: int = 220) -> None:
    with styled():
        figure.savefig(stream, format=form, dpi=dpi, metadata=_NO_DATES[form])


def data_url(figure: Figure) -> str:
    """For an <img>, in which nothing can run."""
    buffer = io.BytesIO()
    save_figure(figure, buffer, "svg", dpi=170)
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
