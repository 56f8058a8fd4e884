"""The explorer's renderer and diff on a bare page, which has no Content-Security-Policy to fall back on."""

import json
from pathlib import Path

from markdown_it import MarkdownIt

from parsefleet_scorer.explorer import html

_WEB = Path(html.__file__).with_name("web")
_MODULES = ("dom.js", "format.js", "lists.js", "diff*.js", "markdown*.js", "outputs-pa[ni]*.js", "outputs-places.js")
_DRAWN = """
const pair = new OutputPair({ change() {}, goTo() {}, scrolled() {} });
document.querySelector(".columns").append(pair.node);

function drawn(left, right = left, raw = false) {
  const side = { name: "", label: "" };
  pair.show([], [left, right].map((text) => ({ side, output: { text, format: "markdown" } })), raw);
  return pair.panes.map((pane) => pane.node);
}
"""
# Markers and pictures' captions are left out, since in HTML they are no text.
_OUTLINES = """(given) => JSON.parse(given).map(([markdown, theirs]) => {
    const ours = drawn(markdown)[0].cloneNode(true);
    for (const node of ours.querySelectorAll(".marker, .image")) node.replaceWith(" ");
    const [first, second] = [ours, new DOMParser().parseFromString(theirs, "text/html").body].map((root) => {
        for (const node of root.querySelectorAll("td, th, br, p, li, img")) node.after(" ");
        const words = (node) => node.textContent.trim().split(/\\s+/).join(" ");
        const all = (selector, describe) => JSON.stringify([...root.querySelectorAll(selector)].map(describe));
        return {
            words: words(root),
            headings: all("h1, h2, h3, h4, h5, h6", (heading) => [heading.tagName, words(heading)]),
            tables: all("table", (table) => [...table.rows].map((row) => [...row.cells].map(words))),
        };
    });
    return Object.keys(first).filter((aspect) => first[aspect] !== second[aspect]);
})"""


def bare_page():
    """Its script has the modules' own names, and `drawn(left, right, raw)`, which returns the two panes."""
    script = html.joined_script(sorted(file for pattern in _MODULES for file in _WEB.glob(pattern)))
    style = "".join((_WEB / name).read_text("utf-8") for name in ("base.css", "outputs.css"))
    body = '<div class="outputs"><div class="columns" style="height: 100vh"></div></div>'
    return (
        f'<!doctype html><meta charset="utf-8"><style>{style}</style>{body}<script>{script}{_DRAWN}</script>'.encode()
    )


def disagreements(page, outputs):
    """For each output, which of `words`, `headings` and `tables` we show otherwise than markdown-it-py does."""
    theirs = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return page.evaluate(_OUTLINES, json.dumps([[output, theirs.render(output)] for output in outputs]))
