"""Finds headings, emphasis and footnote markers in raw Markdown."""

import re

from parsefleet_suites.assertions.olmocr.params import Style

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"


def _element(names: str) -> str:
    return rf"(?is)<({names})(?:\s[^<>]*)?>(?P<text>(?:(?!<\1[\s>]).)*?)</\1\s*>"


_STYLED: dict[Style, tuple[str, ...]] = {
    "heading": (r"(?m)^#{1,6}[ \t]+(?P<text>.+)$", _element("h[1-6]")),
    "bold": (r"\*\*(?P<text>.+?)\*\*", r"__(?P<text>.+?)__", _element("b|strong")),
    "italic": (
        r"(?<!\*)\*(?!\*)(?P<text>.+?)(?<!\*)\*(?!\*)",
        r"(?<!_)_(?!_)(?P<text>.+?)(?<!_)_(?!_)",
        r"\*\*\*(?P<text>.+?)\*\*\*",
        _element("i|em"),
    ),
}


def styled_spans(markdown: str, style: Style) -> list[re.Match[str]]:
    """Each match has the group `text`."""
    return [match for pattern in _STYLED[style] for match in re.finditer(pattern, markdown)]


def markers(markdown: str, marker: str) -> list[re.Match[str]]:
    forms = [rf"\[\^{re.escape(marker)}\](?!:)", rf"(?i:<sup[^<>]*>)\s*{re.escape(marker)}\s*(?i:</sup>)"]
    if marker.isascii() and marker.isdigit():
        raised = marker.translate(str.maketrans("0123456789", _SUPERSCRIPTS))
        forms.append(f"(?<![{_SUPERSCRIPTS}]){raised}(?![{_SUPERSCRIPTS}])")
    return list(re.finditer("|".join(forms), markdown))
