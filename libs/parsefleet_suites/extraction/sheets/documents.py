"""Finds the document that a cell names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from parsefleet.formats import filetypes

_LONGEST_PATH = 1000
_WHOLE_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")


class Documents:
    """A dataset's documents, by every name that a sheet may give them."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths = list(paths)
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        self._by_number: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            for tail in _tails(_plain(path)):
                self._by_name[tail].append(path)
                self._by_stem[_stem(tail)].append(path)
            if number := _WHOLE_NUMBER.fullmatch(_stem(path.rpartition("/")[2])):
                self._by_number[number[1]].append(path)

    def find(self, written: str) -> list[str]:
        """Returns the documents that fit a name best: with or without its folder and its ending, in any case."""
        if len(written) > _LONGEST_PATH:
            return []
        name = _plain(unquote(written.partition("?")[0]) if "://" in written else written)
        # Only a name with an ending may have folders that are not ours: 2026/17 is no name for 17.pdf.
        for tail in _tails(name) if filetypes.file_type_of(name) else [name]:
            if found := self._by_name.get(tail) or self._by_stem.get(tail):
                exact = [path for path in found if written in _tails(path) or written in _tails(_stem(path))]
                return exact or found
        number = _WHOLE_NUMBER.fullmatch(name)  # Excel makes 71 of 0071, and pandas 71.0.
        return self._by_number.get(number[1], []) if number else []


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name.casefold()).replace("\\", "/").strip('"').split())


def _tails(path: str) -> Iterator[str]:
    parts = path.split("/")
    return ("/".join(parts[first:]) for first in range(len(parts)))


def _stem(path: str) -> str:
    return re.sub(r"\.[^./]*$", "", path)
