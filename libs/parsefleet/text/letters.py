"""Finds wording whatever its spacing, punctuation, case and accents, which no two parsers agree on."""

import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate

from parsefleet.text.normalise import normalise

_BLOCK = 512
_ASCII = bytes(range(128))
_ASCII_OTHERS = bytes(code for code in _ASCII if not chr(code).isalnum())
_BEYOND_ASCII = re.compile("[^\x00-\x7f]+")


class _Table(dict[int, str]):
    """A table for str.translate, filled as characters come."""

    def __missing__(self, code: int) -> str:
        self[code] = "".join(part for part in unicodedata.normalize("NFKD", normalise(chr(code))) if part.isalnum())
        return self[code]


_TABLE = _Table()


def letters(text: str) -> str:
    """Returns only the letters and digits, without case or accents."""
    # ASCII goes many times faster as bytes, and all the rest is often only quotes and dashes.
    left = text.encode(errors="surrogatepass").lower().translate(None, _ASCII_OTHERS)
    if left.isascii() or not left.translate(None, _ASCII).decode(errors="surrogatepass").translate(_TABLE):
        return left.decode("ascii", "ignore")
    return _BEYOND_ASCII.sub(lambda run: run[0].translate(_TABLE), left.decode(errors="surrogatepass"))


class Letters:
    """A text's letters and digits, and the way back from them to the text."""

    def __init__(self, source: str) -> None:
        blocks = [letters(source[start : start + _BLOCK]) for start in range(0, len(source), _BLOCK)]
        self.source = source
        self.text = "".join(blocks)
        self._starts = [0, *accumulate(map(len, blocks))]

    def offset(self, index: int) -> int:
        """Returns where in the source the letter at this index is."""
        block = max(bisect_right(self._starts, index) - 1, 0)
        at = min(block * _BLOCK, len(self.source))
        end, to_pass = min(at + _BLOCK, len(self.source)), index - self._starts[block]
        step = to_pass + 1
        while step > 0 and at < end:  # Most characters give at most one letter, so few steps go too far.
            passed = len(letters(self.source[at : min(at + step, end)]))
            if passed <= to_pass:
                at, to_pass = min(at + step, end), to_pass - passed
                step = to_pass + 1
            else:
                step = min(step - 1, step * to_pass // passed + 1)
        return at

    def holds_once(self, wanted: str) -> bool:
        first = self.text.find(wanted)
        return first >= 0 and self.text.find(wanted, first + 1) < 0
