"""Estimates how many tokens a model would make of a text."""

import re

from parsefleet_suites.assertions.strict.text import CJK

_CJK = re.compile(f"[{CJK}]")


def estimator(strict: bool) -> str:
    return "heuristic:ideographs+max(words,chars/4)" if strict else "heuristic:max(words,chars/4)"


def count_tokens(text: str, strict: bool) -> int:
    rest, ideographs = _CJK.subn("", text) if strict else (text, 0)
    return ideographs + max(len(rest.split()), len(rest) // 4)
