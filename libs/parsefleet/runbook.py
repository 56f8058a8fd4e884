"""The alerts' runbook as a page. A release serves it itself, since there is no public address to link to."""

import functools
import re
from importlib import resources

PATH = "/runbook"
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><title>parsefleet runbook</title>
<body style="font: 1rem/1.5 system-ui; max-width: 48rem; margin: 3rem auto; padding: 0 1rem">
"""


@functools.cache
def page() -> bytes:
    """Renders runbook.md. An alert's anchor is its name in lower case."""
    from markdown_it import MarkdownIt  # Every command imports this module, and few need the page.

    html = MarkdownIt().enable("table").render(resources.files("parsefleet").joinpath("runbook.md").read_text("utf-8"))
    return (_HEAD + re.sub(r"<h2>(\w+)", lambda name: f'<h2 id="{name[1].lower()}">{name[1]}', html)).encode()
