"""Finds terms in a text: a term is there if its tokens are, in a row."""

import re
import unicodedata
from collections.abc import Iterable

from parsefleet_suites.assertions.strict.text import CJK

_BREAK = r"-[ \t]*\r?\n[ \t]*"
_BROKEN_WORD = re.compile(rf"(?<=\w){_BREAK}(?=\w)")
_BROKEN_LETTERS = re.compile(rf"(?<=[^\W\d_]){_BREAK}(?=[^\W\d_])")

_UNSPACED = rf"{CJK}\u0e01-\u0e3a\u0e40-\u0e4e"  # Thai puts no spaces between its words either.
# The vowel signs of Indian scripts are no `\w`, and yet tell words apart.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])"
_CURRENCY = "$€£¥₹₩"
# After a word, a number or a date's unit, a hyphen joins or spans: S-001, 5%-10%, 2020年-2021年.
_MINUS = rf"(?<![^\W_{_UNSPACED}])(?<![-%)/年月日])-(?=\.?\d)"
_STRICT_TOKEN = re.compile(
    rf"(?:{_MINUS})?(?:(?<![\w.])\.(?=\d))?{_LETTER}+(?:(?:_+|(?<=\d)\.(?=\d)){_LETTER}+)*"
    rf"(?:(?<=[a-z])(?:\+\+|#(?!\w)))?|(?![\u3001-\u3004\u3008-\u3020\u30fb])[{_UNSPACED}]|[%‰±≤≥{_CURRENCY}]"
)
_PLAIN_SIGNS = str.maketrans("‐‑‒–−", "-----", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
_RAISED_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[²³¹¼-¾⁰⁴-⁹₀-₉⅐-⅞①-⒛])")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_MINUS_BEFORE_CURRENCY = re.compile(rf"(?<![^\W{_UNSPACED}])-([{_CURRENCY}])(?=\d)")


def normalised(text: str) -> str:
    return " ".join(_BROKEN_WORD.sub("", text).split()).casefold()


def tokens(text: str, strict: bool) -> list[str]:
    """Strictly, each ideograph is a token, and a number keeps its sign and its point."""
    if not strict:
        return re.findall(r"\w+", normalised(text))
    # Before NFKC, which would make 102 of 10², and a thousands' comma of a Chinese one.
    text = _THOUSANDS.sub("", _RAISED_AFTER_DIGIT.sub(" ", text))
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_SIGNS).casefold()
    return _STRICT_TOKEN.findall(_MINUS_BEFORE_CURRENCY.sub(r"\1-", _BROKEN_LETTERS.sub("", text)))


class Haystack:
    def __init__(self, text: str, strict: bool) -> None:
        self._strict = strict
        self._spaced = self._space(text)

    def has(self, term: str) -> bool:
        return bool(self.count_in_order([term]))

    def starts_with(self, term: str) -> bool:
        return self.has(term) and self._spaced.startswith(self._space(term))

    def count_in_order(self, terms: Iterable[str]) -> int:
        """Each is sought after the end of the one before. The first miss ends the search."""
        found = position = 0
        for needle in map(self._space, terms):
            if not needle.strip() or (start := self._spaced.find(needle, position)) < 0:
                break
            found, position = found + 1, start + len(needle) - 1
        return found

    def _space(self, text: str) -> str:
        return f" {' '.join(tokens(text, self._strict))} "
