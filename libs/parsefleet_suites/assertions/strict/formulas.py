"""Compares formulas by their structure, so that spelling is forgiven and wrong maths is not."""

import re
from functools import lru_cache

from parsefleet_suites.assertions.strict.math_structure import SUBSCRIPT, SUPERSCRIPT, structure
from parsefleet_suites.assertions.strict.math_tokens import tokens
from parsefleet_suites.assertions.strict.text import occurrences

_PARAGRAPH_BREAK = re.compile(r"\n[ \t\r]*\n")
_DELIMITER = re.compile(r"\$|\\[(\[]")


def contains_formula(markdown_or_span: str, latex: str) -> bool:
    """Delimiters are not required. The formula may be part of a longer one, but keeps its numbers and scripts whole."""
    return bool(find_formula(markdown_or_span, latex))


def find_formula(markdown_or_span: str, latex: str) -> str:
    """The first paragraph that holds the formula, or else an empty string."""
    sought = formula_structure(latex)
    for paragraph, written in _paragraphs(markdown_or_span):
        if any(
            not written.startswith((SUBSCRIPT, SUPERSCRIPT), start + len(sought))
            for start in occurrences(sought, written)
        ):
            return paragraph
    return ""


def formula_structure(latex: str) -> str:
    """Empty if the formula would show nothing."""
    return structure(tokens(latex, is_math=not _DELIMITER.match(latex.lstrip())))


@lru_cache(maxsize=8)
def _paragraphs(markdown: str) -> list[tuple[str, str]]:
    """Read apart, so that a stray brace or dollar spoils no more than its own paragraph."""
    paragraphs = _PARAGRAPH_BREAK.split(markdown)
    is_bare_span = len(paragraphs) == 1 and not _DELIMITER.search(markdown)
    return [
        (paragraph, structure(tokens(paragraph, is_math)))
        for paragraph in dict.fromkeys(paragraphs)
        for is_math in ((False, True) if is_bare_span else (False,))
    ]
