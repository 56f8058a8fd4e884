"""A function for each type of olmOCR-Bench's tests. Most serve both scorings, through a `Matching`."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz import fuzz

from parsefleet.text.plain import looping_tail
from parsefleet_suites.assertions.checks import Transcript, Verdict
from parsefleet_suites.assertions.olmocr.matching import Matching, TableCell
from parsefleet_suites.assertions.olmocr.params import Baseline, Footnote, Format, Math, Order, Presence, Style, Table
from parsefleet_suites.assertions.olmocr.rendering import Renderer
from parsefleet_suites.assertions.olmocr.text import nearest_piece, per_page, quoted
from parsefleet_suites.assertions.strict.formulas import contains_formula, formula_structure

_FOOTNOTE_WINDOW = 200
_CONTEXT = 30

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

_SIDES = {
    "up": "above it",
    "down": "below it",
    "left": "to its left",
    "right": "to its right",
    "top_heading": "as its column's heading",
    "left_heading": "as its row's heading",
}
_SHOWN_CELLS = 3

_CJK = "\u4e00-\u9fff\u3040-\u30ff"
_EMOJI = "\U0001f1e0-\U0001f1ff\U0001f300-\U0001f64f\U0001f680-\U0001f6ff"
# If an image is not closed, no later one on its line is, so the rest of the line is passed over and kept.
_IMAGE = re.compile(r"!\[(?>.*?\]\().*?\)|(!\[.*)")
_LONGEST_BLOCK = 5
_CJK_SENTENCE = 20
_WORDS_PER_STRAY_CHARACTER = 5
_SHOWN_CHARACTERS = 200

_BRACKETS = ((r"\(", r"\)"), (r"\[", r"\]"))
_DOLLARS = (("$$", "$$"), ("$", "$"))

# A formula holds no second opening of its kind, which also keeps a loop of openings from being searched many times.
_DELIMITED = re.compile(
    r"""
    \\\( ((?: [^\\] | \\[^(] )+?) \\\) | \\\[ ((?: [^\\] | \\[^\[] )+?) \\\]
    | \\begin\{(?:equation|align|gather|multline)\*?\}
      ((?: (?!\\begin\{(?:equation|align|gather|multline)\*?\}) . )+?)
      \\end\{(?:equation|align|gather|multline)\*?\}
    | \$\$ (.+?) \$\$
    | \$ (?! \d [^$]* (?: \$\d | \s\$[^\s.,;:)] ))  # Not a price, whose next dollar opens something else.
      ((?: \\. | [^$\\\n] | \n(?!\s*\n) )++) \$
    | \\.
    """,
    re.DOTALL | re.VERBOSE,
)


def present(test: Presence, transcript: Transcript, matching: Matching) -> Verdict:
    is_there, message, found = _search(test, transcript, matching)
    return Verdict(is_there, message, found=found)


def absent(test: Presence, transcript: Transcript, matching: Matching) -> Verdict:
    is_there, message, found = _search(test, transcript, matching)
    return Verdict(not is_there, message, found=found if is_there else "")


def _search(test: Presence, transcript: Transcript, matching: Matching) -> tuple[bool, str, str]:
    """Returns whether the text is there, a message that says so, and the nearest piece of the raw output."""
    text, page = matching.fold(test.text, test.case_sensitive), matching.page(transcript, test.case_sensitive)
    ends = {}
    if test.first_n:
        ends[f"first {test.first_n}"] = page[: test.first_n]
    if test.last_n:
        ends[f"last {test.last_n}"] = page[-test.last_n :]
    within = "".join(ends.values()) if ends else page
    if ends:
        is_there = matching.contains_at_ends(page, test.first_n or 0, test.last_n or 0, text, test.max_diffs)
    else:
        is_there = matching.contains(page, text, test.max_diffs)
    place = f"the output's {' or '.join(ends)} characters" if ends else "the output"
    # A page number occurs all over a page, so it is located together with the rest of its end.
    piece = next((end for end in ends.values() if text in end), nearest_piece(text, within))
    message = f"{quoted(test.text)} is {'' if is_there else 'not '}in {place}."
    if not is_there and text in within:
        message = f"{quoted(test.text)} is in {place} only as part of another number."
    return is_there, message, nearest_piece(piece, transcript.markdown)


def order(test: Order, transcript: Transcript, matching: Matching) -> Verdict:
    """Passes if any match of `before` starts ahead of any match of `after`."""
    page = matching.page(transcript)
    before, after = matching.fold(test.before), matching.fold(test.after)
    befores, afters = (matching.starts(page, text, test.max_diffs) for text in (before, after))
    for text, starts in ((test.before, befores), (test.after, afters)):
        if not starts:
            return Verdict(
                False, f"{quoted(text)} is not in the output.", found=nearest_piece(text, transcript.markdown)
            )
    first, last = min(befores), max(afters)
    return Verdict(
        first < last,
        f"{quoted(test.before)} {'comes' if first < last else 'does not come'} before {quoted(test.after)}.",
        {"before_index": first, "after_index": last},
        nearest_piece(page[first : first + len(before)], transcript.markdown),
    )


def formatted(test: Format, transcript: Transcript, matching: Matching) -> Verdict:
    """Passes if the text is in a heading, in bold or in italics, as the test asks."""
    text = matching.fold(test.text, test.case_sensitive)
    style = "a heading" if test.format == "heading" else test.format
    for span in _styled_spans(transcript.markdown, test.format):
        if matching.contains(matching.fold(span["text"], test.case_sensitive), text, test.max_diffs):
            return Verdict(True, f"{quoted(test.text)} is marked as {style}.", found=span[0])
    found = nearest_piece(test.text, transcript.markdown)
    return Verdict(False, f"{quoted(test.text)} is not marked as {style}.", found=found)


def footnote(test: Footnote, transcript: Transcript, matching: Matching) -> Verdict:
    """Passes if the marker is a superscript or a reference, next to the words that the test names."""
    markdown, marker = transcript.markdown, f"The footnote marker {quoted(test.marker)}"
    spans = [match.span() for match in _markers(markdown, test.marker)]
    if not spans:
        return Verdict(False, f"{marker} is not in the output as a superscript or a reference.")

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, matching.fold(text, case_sensitive=False)))

    @cache  # An output that loops has the same words beside thousands of markers.
    def is_in(text: str, side: str, nearby: str) -> bool:
        sought = letters(text)
        window = letters(nearby)[-2 * len(sought) :] if side == "after" else letters(nearby)[: 2 * len(sought)]
        # With the spaces gone numbers run together, so they are compared in the text that still has its spaces.
        is_there = sought in window or matching.contains(window, sought, test.max_diffs)
        return is_there and not matching.changes_a_number(matching.fold(nearby), matching.fold(text), test.max_diffs)

    def is_beside(text: str, side: str, start: int, end: int) -> bool:
        if side == "after":
            return is_in(text, side, markdown[max(start - _FOOTNOTE_WINDOW, 0) : start])
        return is_in(text, side, markdown[end : end + _FOOTNOTE_WINDOW])

    def around(start: int, end: int) -> str:
        return markdown[max(start - _CONTEXT, 0) : end + _CONTEXT]

    shown = spans[0]
    for side, text in (("after", test.appears_before_marker), ("before", test.appears_after_marker)):
        if letters(text):
            beside = next((span for span in spans if is_beside(text, side, *span)), None)
            if beside is None:
                return Verdict(False, f"{marker} does not stand just {side} {quoted(text)}.", found=around(*shown))
            shown = beside
    return Verdict(True, f"{marker} is in its place.", found=around(*shown))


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


def _styled_spans(markdown: str, style: Style) -> list[re.Match[str]]:
    """Finds the headings, the bold or the italics in raw Markdown. Each match has the group `text`."""
    return [match for pattern in _STYLED[style] for match in re.finditer(pattern, markdown)]


def _markers(markdown: str, marker: str) -> list[re.Match[str]]:
    """Finds a footnote's marker in raw Markdown: `[^1]`, `<sup>1</sup>` or `¹`."""
    forms = [rf"\[\^{re.escape(marker)}\](?!:)", rf"(?i:<sup[^<>]*>)\s*{re.escape(marker)}\s*(?i:</sup>)"]
    if marker.isascii() and marker.isdigit():
        raised = marker.translate(str.maketrans("0123456789", _SUPERSCRIPTS))
        forms.append(f"(?<![{_SUPERSCRIPTS}]){raised}(?![{_SUPERSCRIPTS}])")
    return list(re.finditer("|".join(forms), markdown))


def table(test: Table, transcript: Transcript, matching: Matching) -> Verdict:
    """Passes if some cell has the text, and has each neighbour and heading that the test names."""

    def among(nodes: Sequence[TableCell], text: str) -> list[TableCell]:
        folded = matching.fold(text)
        # Each text once, as an output that loops has thousands of equal cells.
        alike = {
            candidate
            for candidate in {node.text for node in nodes}
            if matching.is_cell(candidate, folded, test.max_diffs)
        }
        return [node for node in nodes if node.text in alike] if alike else []

    cells, relations = matching.cells(transcript, test.ignore_markdown_tables), test.relations()
    satisfied = {name: matching.related_to(cells, name, set(among(cells, text))) for name, text in relations.items()}
    broken: dict[TableCell, list[str]] = {}
    for cell in among(cells, test.cell):
        broken[cell] = [name for name in relations if cell not in satisfied[name]]
        if not broken[cell]:
            return Verdict(True, f"The cell {quoted(test.cell)} is in its place.", found=cell.row_source)
    if not broken:
        message = f"No table has the cell {quoted(test.cell)}." if cells else "The output has no table that counts."
        return Verdict(False, message, found=nearest_piece(test.cell, transcript.markdown))
    cell = min(broken, key=lambda cell: len(broken[cell]))
    name = broken[cell][0]
    instead = ", ".join(quoted(node.text) for node in _shown_neighbours(cell, name)) or "nothing"
    message = f"The cell {quoted(test.cell)} should have {quoted(relations[name])} {_SIDES[name]}, but has {instead}."
    return Verdict(False, message, {"broken_relations": broken[cell]}, cell.row_source)


def _shown_neighbours(cell: TableCell, relation: str) -> Sequence[TableCell]:
    """Returns the related cells to name in a message: the farthest, since headings are at the far end."""
    return cell.related(relation)[-_SHOWN_CELLS:]


def compatible_baseline(test: Baseline, transcript: Transcript) -> Verdict:
    markdown = transcript.markdown
    return _baseline(test, markdown, markdown, _closing_loop(markdown, test.max_repeats), _CJK + _EMOJI)


def strict_baseline(test: Baseline, transcript: Transcript, folded: str) -> Verdict:
    # A table's last border would hide a loop in its last cell.
    loop = looping_tail(folded.rstrip("| "), test.max_repeats)
    return _baseline(test, transcript.markdown, folded, loop, _EMOJI if _is_written_in_cjk(folded) else _CJK + _EMOJI)


def _baseline(test: Baseline, markdown: str, text: str, loop: str, disallowed: str) -> Verdict:
    """Passes if a page has text, does not end in a loop and holds no stray characters. Or is blank, if it should be."""
    if test.max_length is not None:
        return _blank(markdown, test.max_length, test.max_length_skips_image_alt_tags)
    if not any(map(str.isalnum, text)):
        return Verdict(False, "The output has no letter or digit.")
    if loop:
        return Verdict(
            False, f"The output ends in a loop: {quoted(loop)}.", found=markdown.rstrip()[-_SHOWN_CHARACTERS:]
        )
    if test.check_disallowed_characters and (stray := re.search(f"[{disallowed}]+", text)):
        return Verdict(False, f"The output has characters that are not allowed: {quoted(stray[0])}.", found=stray[0])
    return Verdict(True, "The output has text, with no loop or stray characters.")


def _blank(markdown: str, most: int, skips_images: bool) -> Verdict:
    text = _IMAGE.sub(r"\1", markdown) if skips_images else markdown
    count = sum(map(str.isalnum, text))
    message = f"The output has {count} letters and digits, and this page may have {most}."
    return Verdict(count <= most, message, found=markdown.strip()[:_SHOWN_CHARACTERS])


def _closing_loop(markdown: str, max_repeats: int) -> str:
    text, repeats = re.sub(r"\s+", " ", markdown), max_repeats + 1
    tails = (text[-size:] * repeats for size in range(1, min(_LONGEST_BLOCK, len(text) // repeats) + 1))
    return next(filter(text.endswith, tails), "")


def _is_written_in_cjk(text: str) -> bool:
    """Whether a text is wholly or partly Chinese or Japanese.

    A few characters among many words of another script are more likely a model's mistake.
    """
    characters = len(re.findall(f"[{_CJK}]", text))
    other_words = len(re.findall(rf"[^\W\d_{_CJK}]+", text))
    return characters >= _CJK_SENTENCE or characters * _WORDS_PER_STRAY_CHARACTER >= other_words


class _Formula(NamedTuple):
    source: str
    latex: str


def math_as_rendered(test: Math, transcript: Transcript, renderer: Renderer) -> Verdict:
    """Compares formulas as upstream does: by how KaTeX renders them."""
    [reference] = renderer.render([test.math])
    if reference is None:
        return Verdict(None, "Not run: KaTeX cannot render this test's own formula. Mend `math`.")
    spans = _upstream_spans(transcript, test.ignore_dollar_delimited)
    if same := [span for span in spans if span.latex == test.math]:
        return _formula_found(test, same[0])
    for span, rendering in zip(spans, renderer.render([span.latex for span in spans]), strict=True):
        if rendering and rendering.shows(reference):
            return _formula_found(test, span)
    return _formula_not_found(test, spans)


def math_by_structure(test: Math, transcript: Transcript) -> Verdict:
    """Compares formulas for strict scoring, which needs no browser."""
    if not formula_structure(test.math):
        return Verdict(None, "Not run: this test's own formula shows nothing. Mend `math`.")
    spans = [span for span in _strict_spans(transcript) if not (test.ignore_dollar_delimited and span.source[0] == "$")]
    span = next((span for span in spans if contains_formula(rf"\[{span.latex}\]", test.math)), None)
    return _formula_found(test, span) if span else _formula_not_found(test, spans)


@per_page
def _upstream_spans(transcript: Transcript, without_dollars: bool) -> list[_Formula]:
    rest, spans = transcript.markdown, []
    for opening, closing in _BRACKETS if without_dollars else _BRACKETS + _DOLLARS:
        # Nothing opens a formula after the last closing, and each search from there would run to the end.
        searched, last, tail = rest.rpartition(closing)
        pattern = re.compile(f"{re.escape(opening)}(.+?){re.escape(closing)}", re.DOTALL)
        spans += [_Formula(match[0], match[1].strip()) for match in pattern.finditer(searched + last)]
        rest = pattern.sub("", searched + last) + tail
    return list(dict.fromkeys(spans))


@per_page
def _strict_spans(transcript: Transcript) -> list[_Formula]:
    """Finds the delimited formulas in one pass, so that a price or a line break's `[2pt]` opens none."""
    matches = _DELIMITED.finditer(transcript.markdown)
    spans = (_Formula(m[0], re.sub(r"\n\s+", "\n", m[m.lastindex].strip())) for m in matches if m.lastindex)
    return list(dict.fromkeys(spans))


def _formula_found(test: Math, span: _Formula) -> Verdict:
    return Verdict(True, f"The output has the formula {quoted(test.math)}.", found=span.source)


def _formula_not_found(test: Math, spans: list[_Formula]) -> Verdict:
    if not spans:
        return Verdict(False, "The output has no formula between math delimiters.")
    nearest = max(spans, key=lambda span: fuzz.ratio(span.latex, test.math))
    message = f"No formula matches {quoted(test.math)}. The nearest is {quoted(nearest.latex)}."
    return Verdict(False, message, found=nearest.source)
