"""Keeps a formula together. Its fractions, limits and number each arrive as a line of their own."""

import re
from dataclasses import replace

from parsefleet.text.markup import Span
from parsefleet_strike.layout.pieces import Piece

_OPERATOR = re.compile("[=≤≥≈≠≡≪≫∝∈⊂∑∏∫√∂∇]")
_WORD = re.compile(r"[^\W\d_]{4,}")
_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d{1,3}(?:[.-]\d{1,3}){0,2}[a-z]?\)")
_MOST_WORDS = 2  # Such as "with" or "where".
# In font sizes.
_WIDEST_GAP = 1.2
_STACKED = 0.95  # Lines of text are further apart than this, and a fraction's halves are nearer to its bar.
_MOST_PARTS = 60


def is_formula(piece: Piece) -> bool:
    """Whether a piece has the signs or fonts of mathematics, and hardly any words."""
    return _has_maths(piece) and len(_WORD.findall(piece.text)) <= _MOST_WORDS


def with_formulas_joined(pieces: list[Piece]) -> list[Piece]:
    """Returns the pieces with the parts of each formula as one, in the order of drawing, which is that of reading."""
    if not any(piece.drawn_at and _has_maths(piece) for piece in pieces):
        return pieces
    drawn = sorted((piece for piece in pieces if not piece.cells), key=lambda piece: piece.drawn_at)
    groups: list[list[Piece]] = []
    for at, piece in enumerate(drawn):
        if groups and _belongs(groups[-1], piece, drawn[at + 1 : at + 2]):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    lines: list[Piece] = []
    for group in groups:
        for line in [_line_of(group)] if len(group) > 1 and any(map(_has_maths, group)) else group:
            if lines and _numbers(lines[-1], line):
                lines[-1] = replace(_line_of([lines[-1], line]), role="formula")
            else:
                lines.append(line)
    return [*lines, *(piece for piece in pieces if piece.cells)]


def _has_maths(piece: Piece) -> bool:
    return bool(_OPERATOR.search(piece.text)) or any(font.is_maths and len(piece.text) > 1 for font in piece.fonts)


def _belongs(group: list[Piece], piece: Piece, following: list[Piece]) -> bool:
    """Whether a piece goes on with a group. A denominator does so by way of what follows its fraction."""
    if len(group) >= _MOST_PARTS:
        return False
    return _touches(group, piece) or (
        not _WORD.search(piece.text)
        and piece.start < max(other.end for other in group) + 2 * _WIDEST_GAP * group[0].size
        and any(_touches([piece], after) and _touches(group, after, piece.end) for after in following)
    )


def _touches(group: list[Piece], piece: Piece, reach: float = float("-inf")) -> bool:
    """Whether a piece is beside a group or stacked within it, and is not the next line or column of prose."""
    size = max(piece.size, group[0].size)
    if all(abs(piece.baseline - other.baseline) > _STACKED * size for other in group):
        return False
    start, end = min(other.start for other in group), max(reach, *(other.end for other in group))
    if _WORD.search(piece.text) and piece.start < start + 2 * size < end:
        return False
    is_level = abs(piece.baseline - group[-1].baseline) < 0.1 * size  # As a table's next cell is.
    return start - size < piece.end and piece.start < end + (0.6 if is_level else _WIDEST_GAP) * size


def _numbers(formula: Piece, number: Piece) -> bool:
    """Whether a piece is the number of the formula that is drawn before it."""
    if not _NUMBER.fullmatch(number.text) or number.start < formula.end:
        return False
    has_variables = len({font.italic for font in formula.fonts}) > 1 and len(_WORD.findall(formula.text)) <= 1
    return abs(number.baseline - formula.baseline) < 2 * number.size and (_has_maths(formula) or has_variables)


def _line_of(group: list[Piece]) -> Piece:
    """Joins a formula's parts. Browsers draw those of one level out of order, so only a stack keeps that order."""
    levels = [piece.baseline for piece in group]
    if max(levels) - min(levels) < 0.6 * max(piece.size for piece in group):
        group = sorted(group, key=lambda piece: piece.start)
    spans = list(group[0].spans)
    for piece in group[1:]:
        spans += [Span(" ", spans[-1].struck and piece.spans[0].struck), *piece.spans]
    size = max(piece.size for piece in group if len(piece.text) > 1 or piece is group[0])
    main = max(group, key=lambda piece: (piece.size > 0.9 * size, len(piece.text)))
    return replace(
        main,
        spans=spans,
        text="".join(span.text for span in spans),
        start=min(piece.start for piece in group),
        end=max(piece.end for piece in group),
        bold=all(piece.bold for piece in group),
        fonts=tuple(dict.fromkeys(font for piece in group for font in piece.fonts)),
    )
