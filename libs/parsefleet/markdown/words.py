"""The words of a text, as strict scoring counts them. Markup, case, punctuation and hyphenation are no part of them."""

import re
import unicodedata

from parsefleet.text.numbers import CURRENCY_SIGNS, GROUP_SPACE, Number, numbers_in
from parsefleet.text.plain import fold
from parsefleet.text.words import is_unspaced

_SIGNS = "%‰°§&+=<>≤≥≠≈±×÷"
_THAI_TO_KHMER = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]")  # These too put no spaces between words.
_NO_PART_OF_A_WORD = re.compile(
    r"""
      ==+                                   # Under a heading, or around highlighted text.
    | -(?<=[a-z]-)(?=[ ]*\n\s*\n[A-Z])      # Before a footer, or another paragraph that does not go on with the word.
    | ,(?<=\.\d,)(?=\d+\\?\.\d)             # As in (0.5,0.5), which is two numbers.
    """,
    re.VERBOSE,
)
# Both `exam- ple` and `hard-fought` are joined, since a line's end does not show which kind a hyphen is.
_HYPHEN = re.compile(r"-(?<=[^\W\d_]-) ?(?=[^\W\d_])")

_OPENING_BRACKET = re.compile(rf"([^\W\d_]:? )?\( ?([{CURRENCY_SIGNS}])? ?\Z")
_CLOSING_BRACKET = re.compile(rf" ?([%{CURRENCY_SIGNS}])? ?\)")
_AMOUNT = re.compile(r".*[.,']\d\d+")
_ITEM_OR_YEAR = re.compile(r"\d\d?|(?:1[5-9]|20)\d\d")

UNKNOWN = "\ufffd"
"""The replacement character. A reference has it where its author could not read one."""
_PRIVATE = "[\ue000-\uf8ff\U000f0000-\U0010fffd]"
_UNDECODED = re.compile(
    f"\ufffd(?: ?\ufffd)*|{_PRIVATE}(?:(?: ?{_PRIVATE}){{2,}}|{_PRIVATE})"
)  # One alone is a bullet.
_LEAST_JUNK = 8  # Symbols with no word between them.
_LEAST_BRACKETS = 40  # A formula can have many in a row.
_WORDLESS = re.compile(rf"([^\w|]{{{_LEAST_JUNK},}}|{_UNDECODED.pattern})")
_LAYOUT = re.compile(r"[-\s.:·•‥…∙⋅・。*~#+=\u2500-\u259f]")  # Leaders, rules and Markdown.
_BRACKETS = re.compile(r"""[(){}\[\]\\^,'"]""")
_JUNK_WORD = 5  # Characters that count as one word.


class _Spacing(dict[int, str]):
    """A table for str.translate, filled as characters come. It blanks punctuation, and sets signs apart."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in _SIGNS or category == "Sc":
            self[code] = f" {character} "
        elif category[0] not in "LMN":
            self[code] = " "
        else:
            self[code] = f" {character} " if is_unspaced(character) or _THAI_TO_KHMER.match(character) else character
        return self[code]


_SPACING = _Spacing()


def words_of(markdown: str) -> list[str]:
    """Returns the words, the numbers with their signs and separators, signs such as `$` and `%`, and junk."""
    text = fold(_NO_PART_OF_A_WORD.sub(" ", markdown))
    words, done = [], 0
    for number in numbers_in(text):
        words += _between_numbers(text[done : number.start] + " " + number.currency)
        signed = f"{'-' if number.is_negative else ''}{number.digits}"
        words += (f"({signed})" if _is_bracketed_amount(text, number) else signed).replace(GROUP_SPACE, " ").split()
        done = number.end
    return words + _between_numbers(text[done:])


def is_figure(word: str) -> bool:
    """Whether a word is a number or a sign, which is either right or wrong."""
    return word.removesuffix(")")[-1:].isdecimal() or word in _SIGNS or unicodedata.category(word[0]) == "Sc"


def _is_bracketed_amount(text: str, number: Number) -> bool:
    """Whether a number is in brackets as a negative amount is, and not as a list's `(1)` or a citation's year."""
    closing = _CLOSING_BRACKET.match(text, number.end)
    opening = closing and _OPENING_BRACKET.search(text, max(number.start - 8, 0), number.start)
    if not (opening and closing):
        return False
    is_in_sentence = opening[1] and not _ITEM_OR_YEAR.fullmatch(number.digits)
    return bool(opening[2] or closing[1] or is_in_sentence or _AMOUNT.fullmatch(number.digits))


def _between_numbers(text: str) -> list[str]:
    words: list[str] = []
    for index, piece in enumerate(_WORDLESS.split(_HYPHEN.sub("", text))):
        words += piece.translate(_SPACING).split()
        if index % 2:
            words += _junk(piece)
    return words


def _junk(wordless: str) -> list[str]:
    """Returns what a font that was not decoded left between two words, cut into pieces of a word's length."""
    symbols = "".join(one for one in _LAYOUT.sub("", wordless) if _SPACING[ord(one)] == " ")
    if len(symbols) < _LEAST_BRACKETS and len(_BRACKETS.sub("", symbols)) < _LEAST_JUNK:
        symbols = "".join(_UNDECODED.findall(wordless)).replace(" ", "")
    return [symbols[start : start + _JUNK_WORD] for start in range(0, len(symbols), _JUNK_WORD)]
