"""Gives headings their levels: by size, weight and numbering, or as the PDF's outline or tags state them."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

DIVISION = r"(?i:chapter|part|section|article|unit|lesson|module|appendix|annex|schedule|kapitel|chapitre|capítulo)"
ORDINAL = r"(?:\d{1,3}|[IVXL]{1,6}|[A-Z]|(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve))"
NAMED_NUMBER = re.compile(rf"{DIVISION} {ORDINAL}\b(?!\.\d)|第.{{1,4}}章")
"""Such as "Chapter 3"."""
DOTTED_NUMBER = re.compile(rf"(?:{DIVISION} )?((?:\d{{1,2}}|[A-Z](?=\.\d))(?:\.\d{{1,2}})*)\.?\s")
"""Such as "3.1"."""

_SAME_SIZE = 0.93
_AGREEING = 0.8  # Of the stated levels, with those of the headings that look the same.
_DEEPEST = 6


class Heading(NamedTuple):
    """What shows a heading's level."""

    text: str
    size: float
    bold: bool
    italic: bool
    stated_level: int
    """0 if the PDF states none."""


class _Rank(NamedTuple):
    """Sorts headings, the most prominent first."""

    size_step: int
    is_light: bool
    is_italic: bool
    depth: int
    """Of its number. A chapter's is 0."""
    has_lower_case: bool


def levels_of(headings: Sequence[Heading]) -> list[int]:
    """Returns each heading's level: one below the nearest more prominent heading before it, and alike for alike."""
    ranks = _ranks(headings)
    parents: dict[_Rank, set[_Rank]] = {rank: set() for rank in ranks}
    open_ranks: list[_Rank] = []
    for rank in ranks:
        open_ranks = [other for other in open_ranks if other < rank]
        parents[rank].update(open_ranks[-1:])
        open_ranks.append(rank)
    levels = _stated_levels(headings, ranks)
    # Outlines and tags often leave out the title, which then stands above their first level.
    if levels and any(parents[rank] - levels.keys() for rank, level in levels.items() if level == 1):
        levels = {rank: level + 1 for rank, level in levels.items()}
    for rank in sorted(parents.keys() - levels.keys()):
        levels[rank] = max(rank.depth, 1 + max((levels[parent] for parent in parents[rank]), default=0))
    # Only a number can show that a level is skipped.
    path: list[tuple[int, int]] = []
    found = []
    for heading, rank in zip(headings, ranks, strict=True):
        path = [step for step in path if step[0] < levels[rank]]
        level = levels[rank] if depth_of(heading.text) else 1 + (path[-1][1] if path else 0)
        path.append((levels[rank], level))
        found.append(min(level, _DEEPEST))
    return found


def depth_of(text: str) -> int:
    """Returns how many parts a heading's number has: 2 for "3.1", and 0 if it has none."""
    number = DOTTED_NUMBER.match(text)
    return number[1].removesuffix(".0").count(".") + 1 if number else 0


def _ranks(headings: Sequence[Heading]) -> list[_Rank]:
    steps: list[float] = []
    for size in sorted({one.size for one in headings}, reverse=True):
        if not steps or size < _SAME_SIZE * steps[-1]:
            steps.append(size)
    looks = [
        _Rank(sum(one.size < _SAME_SIZE * step for step in steps), not one.bold, one.italic, 0, not one.text.isupper())
        for one in headings
    ]
    depths = [0 if NAMED_NUMBER.match(one.text) else depth_of(one.text) or None for one in headings]
    # One without a number ranks with the highest numbered ones that look like it.
    highest: dict[_Rank, int] = {}
    for look, depth in zip(looks, depths, strict=True):
        if depth is not None:
            highest[look] = min(depth, highest.get(look, depth))
    return [
        look._replace(depth=highest.get(look, 1))
        if depth is None
        else look._replace(depth=depth, has_lower_case=look.has_lower_case or depth > 1)
        for look, depth in zip(looks, depths, strict=True)
    ]


def _stated_levels(headings: Sequence[Heading], ranks: Sequence[_Rank]) -> dict[_Rank, int]:
    """Returns the level that the PDF states for each rank, or nothing if that is at odds with how they look."""
    votes: dict[_Rank, Counter[int]] = defaultdict(Counter)
    for heading, rank in zip(headings, ranks, strict=True):
        if heading.stated_level:
            votes[rank][heading.stated_level] += 1
    levels = {rank: counts.most_common(1)[0][0] for rank, counts in votes.items()}
    agreeing = sum(votes[rank][level] for rank, level in levels.items())
    is_flat = len(set(levels.values())) < 2  # That says nothing of what is under what.
    if is_flat or agreeing < _AGREEING * sum(counts.total() for counts in votes.values()):
        return {}
    return levels
