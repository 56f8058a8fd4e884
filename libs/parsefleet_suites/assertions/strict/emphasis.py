"""Tells Markdown's emphasis from the same signs as content: `**a**` against `3*4`, `a_b` and `3~5`."""

import re

_RUN_OR_BREAK = re.compile(r"\*+|_+|~~+|\n[ \t\r]*\n")
_LONGEST_OPENING = 3
_FIRST_CJK = "\u2e80"


def without_emphasis(text: str) -> str:
    """Laxer than CommonMark, since parsers write `**名称：**甲` and `**name **` and mean bold."""
    opened: dict[str, list[int]] = {"*": [], "_": [], "~": []}
    paired: list[int] = []
    for run in _RUN_OR_BREAK.finditer(text):
        sign, start, end = run[0][0], run.start(), run.end()
        if sign == "\n":
            opened = {sign: [] for sign in opened}
            continue
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        if _may_close(run[0], before, after):
            while opened[sign] and start < end:
                paired += (opened[sign].pop(), start)
                start += 1
        if 0 < end - start <= _LONGEST_OPENING and _may_open(text[start:end], text[start - 1 : start], after):
            opened[sign] += range(start, end)
    cuts = [-1, *sorted(paired), len(text)]
    return "".join(text[cuts[index] + 1 : cut] for index, cut in enumerate(cuts[1:]))


def _may_open(run: str, before: str, after: str) -> bool:
    if after.isspace() or (before.isdigit() and after.isdigit()):
        return False
    if run[0] == "_":
        return not _is_in_word(before) and after != "{"
    return len(run) > 1 or not (_is_in_word(before) and _is_in_word(after))


def _may_close(run: str, before: str, after: str) -> bool:
    if run[0] == "_" and (_is_in_word(after) or after == "{"):
        return False
    if len(run) > 1:
        return not before.isspace() or not after.isalnum()
    return not before.isspace() and not (before.isdigit() and after.isdigit())


def _is_in_word(character: str) -> bool:
    return character.isalnum() and character < _FIRST_CJK
