"""The stray spaces that parsers put into Chinese."""

import re

from parsefleet_suites.assertions.strict.text import CJK, fold

_STRAY = "\ue000"
# A line break is a wrapped line, and no stray space.
_SPACE_BETWEEN_CJK = re.compile(rf"(?<=[{CJK}])(?<=\w)([*_]*+)(?:[^\S\n]|&nbsp;)++(?=[*_]*+(?=\w)[{CJK}])")


def with_strays_marked(text: str) -> str:
    return fold(_SPACE_BETWEEN_CJK.sub(rf"\1{_STRAY}", text))


def has_stray_spaces(text: str, marked: str) -> bool:
    """Whether the text stands anywhere in `marked` with a space between two characters that it has side by side."""
    own = with_strays_marked(text)
    pattern = f"{_STRAY}?".join(map(re.escape, own.replace(_STRAY, "")))
    return any(_strays(match[0]) - _strays(own) for match in re.finditer(pattern, marked))


def _strays(marked: str) -> set[int]:
    """How many characters stand before each."""
    return {stray.start() - count for count, stray in enumerate(re.finditer(_STRAY, marked))}
