"""A summary as one HTML file."""

import base64
import hashlib
import html
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from kernelclust._utils import wording
from kernelclust.evaluation import _score_tables as score_tables
from kernelclust.io._spelling import counted
from kernelclust.report import _tables as tables
from kernelclust.report._summary import Summary


def render_page(summary: Summary, pictures: Mapping[str, Any]) -> str:
    template = _templates().get_template(f"{summary['command']}.html")
    script = _script() if summary["command"] == "cluster" and pictures["rows"] else ""
    # The page's policy lets this one script run, and no other.
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return template.render(summary, summary=summary, pictures=pictures, script=script, hash=digest)


def _script() -> str:
    return files("kernelclust.report").joinpath("templates", "rows.js").read_text("utf-8")


def framed(page: str) -> str:
    """`page` in a frame, which keeps its styles and a notebook's apart."""
    return (
        f'<iframe title="kernelclust report" sandbox="allow-scripts" srcdoc="{html.escape(page)}" '
        'style="width: 100%; height: 80vh; min-height: 600px; border: 0"></iframe>'
    )


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("kernelclust.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(tables=tables, score_tables=score_tables)
    filters = (wording.cell, wording.number, wording.percent, wording.score, wording.printable)
    templates.filters.update({each.__name__: each for each in (*filters, counted)})
    return templates
