"""The HTML report: one file that needs nothing else."""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Mapping
from importlib.resources import files
from pathlib import PureWindowsPath
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from epip.plotting.distributions import base_pairs

_SCRIPTS = ("elements.js", "search.js", "tables.js", "locus.js", "main.js")


def render_page(data: Mapping[str, Any], paths: Iterable[str], **content: Any) -> str:
    """`data` is packed for the scripts, and `content` is escaped.

    The page's policy allows its own script and no request. Of `paths` it shows only the names.
    """
    template, style, *scripts = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.html", "page.css", *_SCRIPTS)
    )
    script = "\n".join(['"use strict";', *scripts])
    longest_first = sorted(set(paths), key=len, reverse=True)

    def plain(text: str) -> str:
        for path in longest_first:
            text = text.replace(path, PureWindowsPath(path).name)  # It knows both separators.
        return text

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "count": "{:,}".format,
        "share": "{:.2f}".format,
        "percent": "{:.0%}".format,
        "bp": base_pairs,
        "plain": plain,
    }
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)
    return environment.from_string(template).render(
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=Markup(style),
        data=base64.b64encode(packed).decode(),
        **content,
    )
