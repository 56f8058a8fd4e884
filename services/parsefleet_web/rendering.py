"""Fills the templates, and puts the app's bar on top of the scorer's own pages."""

import base64
import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from parsefleet.formats.scripts import joined_script
from parsefleet.text import phrases
from parsefleet_web import wording

Link = tuple[str, str]
"""A label and an address."""

# Styles and scripts are part of each page, so that no route has to be open for them.
_FOLDER = Path(__file__).with_name("assets")
_ASSETS = {file.name: Markup(file.read_text("utf-8")) for file in _FOLDER.iterdir() if file.suffix in (".css", ".js")}
_ASSETS["review.js"] = Markup(joined_script(sorted(_FOLDER.glob("review/*.js"))))
_SCRIPT_HASHES = {
    name: f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
    for name, text in _ASSETS.items()
    if name.endswith(".js")
}
_POLICY = (
    f"default-src 'none'; script-src {' '.join(_SCRIPT_HASHES.values())}; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# The page's policy, up to where its allowed scripts start, or to its end if it has none.
_SCRIPT_SOURCES = re.compile(rb'(http-equiv="Content-Security-Policy" content="[^"]*?)(?:; script-src|(?="))')
_BODY = re.compile(rb"</head>\s*<body[^>]*>")

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("parsefleet_web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["assets"] = _ASSETS
_templates.tests["reviewable"] = wording.reviewable
_templates.filters.update(wording.FILTERS, counted=phrases.count, listed=phrases.listed)


def page(request: Request, template: str, values: Mapping[str, Any], status: int = 200) -> HTMLResponse:
    return HTMLResponse(_filled(request, template, values), status, {"Content-Security-Policy": _POLICY})


def message_page(request: Request, status: int, title: str, text: str, link: Link | None = None) -> HTMLResponse:
    """A page that only says something, with the link to follow next."""
    return page(request, "message.html", {"title": title, "text": text, "link": link}, status)


def report_page(
    request: Request, report: bytes, template: str, values: Mapping[str, Any], script: str = ""
) -> HTMLResponse:
    """One of the scorer's pages, below the app's bar. It states its own policy, but for what only a header can.

    `script` names an asset to run after the bar, which is added to the scripts that the page's policy allows.
    """
    bar = _filled(request, template, values).encode()
    if script:
        bar += f"<script>{_ASSETS[script]}</script>".encode()
        allowed = f"; script-src {_SCRIPT_HASHES[script]}".encode()
        report = _SCRIPT_SOURCES.sub(lambda found: found[1] + allowed, report, count=1)
    content = _BODY.sub(lambda start: start[0] + bar, report, count=1)
    return HTMLResponse(content, headers={"Content-Security-Policy": "frame-ancestors 'none'"})


def _filled(request: Request, template: str, values: Mapping[str, Any]) -> str:
    text = _templates.get_template(template).render(values, user=request.state.user, path=request.scope["path"])
    return text.encode(errors="backslashreplace").decode()  # JSON can hold half of a surrogate pair.
