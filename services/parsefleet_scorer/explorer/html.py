"""Writes a report as one HTML file that needs nothing else. Without scripts, it shows the plain page."""

import base64
import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from parsefleet import limits, settings
from parsefleet.formats.scripts import joined_script
from parsefleet_scorer.render.page import Grid, Output, Page, View
from parsefleet_scorer.render.wording import to_type

_WEB = Path(__file__).with_name("web")
_FRAME_BYTES = 10_000  # Set aside for the head and the tags.


def as_html(output: Output, edition: str = "") -> bytes:
    """Writes the page with as many parts as fit. With an `edition` it holds none, and fetches them from its server.

    Half of a surrogate pair, which JSON can hold, is written as an escape.
    """
    file = io.BytesIO()  # Line by line, so that the parts are copied only once.
    file.writelines(f"{line}\n".encode(errors="backslashreplace") for line in _lines(output, edition))
    return file.getvalue()


def _lines(output: Output, edition: str) -> Iterator[str]:
    page = output.page.printable()
    style = "\n".join(file.read_text("utf-8") for file in sorted(_WEB.glob("*.css")))
    static = _static(page)
    scripts: Iterable[str] = ()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    early: list[str] = []
    if output.view:
        theme = (_WEB / "head/saved-theme.js").read_text("utf-8")
        early = [f"<script>{theme}</script>"]
        script = joined_script(sorted(_WEB.glob("*.js")))
        max_bytes = int(settings.number("PARSEFLEET_EXPLORER_MB", limits.EXPLORER_MB) * limits.MB)
        view = output.view(0 if edition else max_bytes - len(f"{style}{script}{static}".encode()) - _FRAME_BYTES)
        policy += f"; script-src {_hash_source(script)} {_hash_source(theme)}"
        scripts = _scripts(view, script)
    if edition:
        policy += "; connect-src 'self'"
        early.append(f'<meta name="edition" content="{escape(edition)}">')
    head = [
        '<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',
        _element("title", page.title),
        *early,
        f"<style>{style}</style>",
    ]
    yield from ("<!doctype html>", '<html lang="en">', "<head>", *head, "</head>", "<body>", static)
    yield from scripts
    yield from ("</body>", "</html>")


def _hash_source(script: str) -> str:
    """How a Content-Security-Policy names an inline script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _scripts(view: View, script: str) -> Iterator[str]:
    yield f'<script type="application/json" id="data">{as_script_json(view.data)}</script>'
    for name, packed in view.parts.items():
        yield f'<script type="application/octet-stream" id="part-{name}">{packed}</script>'
    yield f'<script type="module">{script}</script>'


def as_script_json(value: object) -> str:
    """Writes JSON in which no text can end its script element."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    return text.encode(errors="backslashreplace").decode()  # Half of a surrogate pair could not be measured.


def _static(page: Page) -> str:
    """The plain page, which the scripts replace."""
    parts = [_element("h1", page.title)]
    if page.warning:
        parts.append(_element("p", page.warning, ' class="notice caveats"'))
    command = [to_type(page.command)] if page.command else []
    parts += (_element("p", text) for text in [*page.summary, *command, *page.facts])
    for grid in page.grids:
        parts += [_element("h2", grid.title) if grid.title else "", _table(grid)]
    if page.notes:
        parts += [_element("h2", "Notes"), "<ul>", *(_element("li", note) for note in page.notes), "</ul>"]
    return "\n".join(['<main id="static">', *parts, "</main>"])


def _table(grid: Grid) -> str:
    def row(tag: str, cells: list[str]) -> str:
        marked = (
            _element(tag, cell, ' class="figure"' if index >= grid.labels else "") for index, cell in enumerate(cells)
        )
        return f"<tr>{''.join(marked)}</tr>"

    rows = "\n".join(row("td", cells) for cells in grid.rows)
    table = f"<table><thead>{row('th', grid.header)}</thead><tbody>\n{rows}\n</tbody></table>"
    return f'<div class="scroll" tabindex="0">{table}</div>'


def _element(tag: str, text: str, attributes: str = "") -> str:
    return f"<{tag}{attributes}>{escape(text)}</{tag}>"
