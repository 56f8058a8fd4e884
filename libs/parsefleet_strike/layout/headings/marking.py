"""Marks the headings among paragraphs, and joins those that are one heading."""

import re
from collections.abc import Sequence

from parsefleet_strike.layout.captions import is_caption
from parsefleet_strike.layout.headings.candidates import (
    DISPLAY_SIZE,
    MOST_LINES,
    Candidate,
    candidates_of,
)
from parsefleet_strike.layout.headings.judge import Judge
from parsefleet_strike.layout.headings.levels import (
    DIVISION,
    DOTTED_NUMBER,
    NAMED_NUMBER,
    ORDINAL,
    Heading,
    depth_of,
    levels_of,
)
from parsefleet_strike.layout.paragraphs import Paragraph
from parsefleet_strike.layout.pieces import begins_with_label
from parsefleet_strike.page import Page

_MOST_IN_A_ROW = 3  # More lines of one style, with nothing between them, are a list.
_BARE_NUMBER = re.compile(rf"(?:{DIVISION} {ORDINAL}|\d{{1,2}}|[IVX]{{1,4}})[.:]?|第.{{1,4}}[章条條节]")


def mark_headings(pages: Sequence[Page], columns: Sequence[Sequence[list[Paragraph]]], leading: float) -> None:
    """Sets the `level` of each heading among the pages' columns, and joins the paragraphs that are one heading."""
    candidates = list(candidates_of(pages, columns))
    if not candidates:
        return
    judge = Judge(candidates, leading)
    for candidate in candidates:
        if candidate.lines and (
            judge.stands_out(candidate) or (candidate.style.font.bold and is_caption(candidate.text))
        ):
            while candidate.after and _is_next_line(candidate, candidate.after):
                _join(candidate, candidate.after)
    found = [candidate for candidate in candidates if candidate.lines and judge.is_heading(candidate)]
    headings = _without_lists(_with_numbers_joined(found))
    looks = [
        Heading(one.text, one.style.size, one.style.font.bold, one.style.font.italic, judge.stated_level(one))
        for one in headings
    ]
    for heading, level in zip(headings, levels_of(looks), strict=True):
        heading.paragraph.level = level
    for page_columns in columns:
        for column in page_columns:
            column[:] = [paragraph for paragraph in column if paragraph.lines]


def _join(first: Candidate, second: Candidate) -> None:
    """Moves a paragraph's lines into the one before it."""
    first.paragraph.lines += second.lines
    first.paragraph.room, first.text, first.after = second.paragraph.room, f"{first.text} {second.text}", second.after
    second.paragraph.lines = []
    if second.after:
        second.after.before = first


def _is_next_line(first: Candidate, second: Candidate) -> bool:
    """Whether a prominent paragraph goes on in the next. Titles and captions are broken by sense, and centred."""
    last, line = first.lines[-1], second.lines[0]
    if first.style != second.style or line.cells or line.role or last.role or first.text[-1] in ".?!":
        return False
    if second.step_from(first) > 1.65 * line.size or len(first.lines) + len(second.lines) > MOST_LINES:
        return False
    if begins_with_label(line) or is_caption(line.text) or DOTTED_NUMBER.match(line.text):
        return False
    is_centred = abs(last.start + last.end - line.start - line.end) < line.size < abs(last.start - line.start)
    is_long = last.end - last.start > 0.6 * first.paragraph.width or is_caption(first.text)
    return is_centred or is_long or line.size >= DISPLAY_SIZE or line.text[0].islower() or last.text[-1] in ":,&–-"


def _with_numbers_joined(headings: list[Candidate]) -> list[Candidate]:
    """Joins a chapter's number to the title under it. Any other small line just above a title is no heading."""
    kept: list[Candidate] = []
    for one in headings:
        above = one.before
        if above and above.column is one.column and not above.paragraph.table:
            step = one.step_from(above) / max(one.style.size, above.style.size)
            is_heading = bool(kept) and kept[-1] is above
            is_prominent = is_heading or above.style.size >= one.style.size or not above.text[0].isdigit()
            is_numbered = DOTTED_NUMBER.match(one.text) or NAMED_NUMBER.match(one.text)
            if _BARE_NUMBER.fullmatch(above.text) and is_prominent and step < 4 and not is_numbered:
                above.style = one.style
                _join(above, one)
                kept += [] if is_heading else [above]
                continue
            if (
                is_heading
                and step < 2
                and one.style.size > 1.25 * above.style.size
                and above.column[0] is above.paragraph
            ):
                kept.pop()
        kept.append(one)
    return kept


def _without_lists(headings: list[Candidate]) -> list[Candidate]:
    """Leaves out long runs of like lines with no text between them, such as a list of names in bold."""
    runs: list[list[Candidate]] = []
    for one in headings:
        if not (runs and runs[-1][-1] is one.before and runs[-1][-1].style == one.style):
            runs.append([])
        runs[-1].append(one)
    return [
        one for run in runs if len(run) <= _MOST_IN_A_ROW or len({depth_of(one.text) for one in run}) > 1 for one in run
    ]
