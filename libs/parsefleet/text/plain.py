"""Text as strict scoring compares it, whatever its markup or script."""

import html
import re

from parsefleet.text.markup import BLOCK_VENDOR_TAG, INLINE_VENDOR_TAG
from parsefleet.text.normalise import normalise, visible
from parsefleet.text.numbers import mark_numbers, unmark_numbers

# For a character class. Hangul is left out, since Korean puts spaces between its words.
CJK = r"\u2e80-\u2fdf\u3001-\u312f\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

_RUN_OR_BREAK = re.compile(r"\*+|_+|~~+|\n[ \t\r]*\n")
_LONGEST_OPENING = 3
_FIRST_CJK = "\u2e80"


def _tags(names: str) -> str:
    # Attributes need a value, so that `a<b and c>d` holds no tag.
    return rf"""</?(?:{names})(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s<>"']+))*+\s*/?>"""


_CELL_TAG = re.compile(_tags("table|thead|tbody|tfoot|tr|td|th"), re.IGNORECASE)
_BLOCK_TAG = re.compile(
    _tags("br|hr|p|div|h[1-6]|ul|ol|li|img|html|body|center|caption|colgroup|col|figure|figcaption|blockquote|pre"),
    re.IGNORECASE,
)
_INLINE_TAG = re.compile(_tags("a|b|i|u|s|em|strong|span|sub|sup|mark|del|ins|strike|font|code|small"), re.IGNORECASE)
_BLOCK_VENDOR_TAG, _INLINE_VENDOR_TAG = re.compile(BLOCK_VENDOR_TAG), re.compile(INLINE_VENDOR_TAG)
_EDGE_OF_RAISED_NUMBER = re.compile(r"(?<=\d)(?=</?su[bp]>\d|<sup>[-−–]\d)", re.IGNORECASE)
_WORDLESS_MARKUP = re.compile(r"!\[[^\[\]]*\]\([^()\[]*\)|</?[A-Za-z][^<>]*>|^```\w*[^\S\n]*$", re.MULTILINE)
_COMMENT = re.compile(r"<!--[^<>]*-->")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\[\s]*\)")
_ENTITY = re.compile(r"&#?\w{1,8};")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_MAY_HOLD_TAGS = re.compile(r"[<&\[\\]")
_CELL_BORDERS = re.compile(r" ?\|[ |]*")
# NFKC makes Chinese punctuation ASCII, so it is known by the character next to it.
_SPACE_BY_CJK = re.compile(rf" (?:(?<=[{CJK}] )|(?<=[{CJK}][,:;!?()] )|(?<=[{CJK}] [,:;!?()] )|(?=[()]? ?[{CJK}]))")
_SPACE_BY_UNIT = re.compile(r" (?:(?<=[$€£¥] )(?=\d)|(?<=\d )(?=%))")
_WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")
_LONGEST_WORD = 20


def fold(text: str, case_sensitive: bool = False) -> str:
    """Returns the text normalised, without markup, and with no space next to Chinese or Japanese.

    `$ 178` is `$178`, and `5 %` is `5%`. The border between two cells is one pipe, in either kind of table.
    """
    text = normalise(mark_numbers(_without_tags(text)), keep_case=case_sensitive).replace("`", "")
    text = _CELL_BORDERS.sub(" | ", " ".join(_without_emphasis(text).split()))
    return unmark_numbers(_SPACE_BY_UNIT.sub("", _SPACE_BY_CJK.sub("", text)).strip())


def as_written(text: str) -> str:
    """Returns the text without the markup that `fold` drops, and with its own case, characters and line breaks."""
    return _without_emphasis(visible(_without_tags(text)).replace("`", ""))


def _without_tags(text: str) -> str:
    """Removes tags, comments and links' targets, and decodes entities and escapes."""
    if not _MAY_HOLD_TAGS.search(shown := visible(text)):
        return shown
    text = _BLOCK_VENDOR_TAG.sub(" ", _INLINE_VENDOR_TAG.sub("", text))
    text = _EDGE_OF_RAISED_NUMBER.sub(" ", visible(text))  # Or 10<sup>2</sup> would be 102.
    text = _CELL_TAG.sub("|", _BLOCK_TAG.sub(" ", _INLINE_TAG.sub("", _COMMENT.sub("", text))))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _LINK.sub(r"\1", text))
    return _ESCAPE.sub(r"\1", text)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def is_empty(markdown: str) -> bool:
    """Whether an output has no letter or digit outside its tags, pictures and code fences."""
    return not has_words(fold(_WORDLESS_MARKUP.sub("", markdown)))


def looping_tail(text: str, max_repeats: int, min_words: int = 0) -> str:
    """Returns the end of `text` if it is one block of any length more than `max_repeats` times over, or else "".

    Whitespace is ignored, and the last block may be cut short. A tail of fewer than `min_words` is no loop, which
    spares `1000000000` and a dotted line. A Chinese character counts as a word, as do 20 characters of any kind.
    """
    places = [place for place in range(len(text) - 1, -1, -1) if not text[place].isspace()]
    length = _longest_repeating_start("".join(text[place] for place in places), max_repeats + 1)
    tail = text[places[length - 1] : places[0] + 1] if length else ""
    return tail if max(len(_WORD.findall(tail)), length // _LONGEST_WORD) >= min_words else ""


def _longest_repeating_start(text: str, repeats: int) -> int:
    """Returns the length of the longest prefix that is one block at least `repeats` times over.

    It uses the Knuth-Morris-Pratt prefix function: a prefix's shortest period is its length less its longest border.
    """
    borders = [0] * len(text)
    longest = border = 0
    for index in range(1, len(text)):
        while border and text[index] != text[border]:
            border = borders[border - 1]
        if text[index] == text[border]:
            border += 1
        borders[index] = border
        if index + 1 >= repeats * (index + 1 - border):
            longest = index + 1
    return longest


def _without_emphasis(text: str) -> str:
    """Removes Markdown's emphasis, and keeps the same signs as content: `3*4`, `a_b` and `3~5`.

    Laxer than CommonMark, since parsers write `**名称：**甲` and `**name **` and mean bold.
    """
    if "*" not in text and "_" not in text and "~~" not in text:
        return text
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
