"""The HTML report: one file that needs nothing else."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from epip.plotting.distributions import base_pairs


def render_page(**content: Any) -> str:
    """All of `content` is escaped. The page's policy allows its own script and no request."""
    template, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "search.js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"count": "{:,}".format, "share": "{:.2f}".format, "bp": base_pairs}
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.from_string(template).render(
        script=Markup(script), script_digest=digest, **content
    )
