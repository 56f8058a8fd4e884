"""Writes a suite's scores as a ZIP archive of JSON, and reads them back with the types that they had.

Reading makes only plain values and the dataclasses of `suite.py`, so an archive cannot run code as a pickle can.
The items of each `LazyList` are kept apart, in blocks that are unpacked only if they are read.
"""

import dataclasses
import io
import json
import zipfile
from functools import lru_cache
from typing import Any

from parsefleet_suites import suite
from parsefleet_suites.suite import LazyList

_TYPE = "\0"  # The key of an object that stands for something other than a dict.
_SCALARS = frozenset([str, int, float, bool, type(None)])
_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (tuple, frozenset, set, dict)}
_DATACLASSES: dict[str, Any] = {
    name: kind for name, kind in vars(suite).items() if isinstance(kind, type) and dataclasses.is_dataclass(kind)
}
_MAIN = "scores.json"
_BLOCK_ITEMS = 512
_BLOCKS_HELD = 32  # One case's answers lie in a block for each arm.


class UnsupportedValueError(Exception):
    """The scores hold something that would not read back as it was, such as an object of a suite's own class."""


def write_archive(value: object) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        blocks = _BlockWriter(archive)
        archive.writestr(_MAIN, _dumps(_Encoder(blocks).encode(value)))
        blocks.flush()
    return file.getvalue()


def read_archive(content: bytes) -> Any:
    archive = zipfile.ZipFile(io.BytesIO(content))

    @lru_cache(_BLOCKS_HELD)
    def block(number: int) -> Any:
        return _decoded(archive.read(f"{number}.json"), None)

    def item(number: int) -> Any:
        return block(number // _BLOCK_ITEMS)[number % _BLOCK_ITEMS]

    return _decoded(archive.read(_MAIN), item)


class _BlockWriter:
    """Numbers the items of all lazy lists in one sequence, and writes them a block at a time."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._block: list[object] = []
        self._count = 0

    def add(self, items: LazyList) -> list[int]:
        """Returns the start and the end of the items' numbers."""
        start = self._count
        for item in items:
            self._block.append(item)
            self._count += 1
            if len(self._block) == _BLOCK_ITEMS:
                self.flush()
        return [start, self._count]

    def flush(self) -> None:
        if self._block:
            name = f"{(self._count - 1) // _BLOCK_ITEMS}.json"
            self._archive.writestr(name, _dumps(_Encoder(None).encode(self._block)))
            self._block = []


class _Encoder:
    """Turns values into JSON's. A dataclass that occurs again, as a case's `About` does in each arm, is a reference."""

    def __init__(self, blocks: _BlockWriter | None) -> None:
        self._blocks = blocks
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, dict):
            if _TYPE not in value and all(isinstance(key, str) for key in value):
                return {key: item if type(item) in _SCALARS else self.encode(item) for key, item in value.items()}
            return {_TYPE: "dict", "of": [self._each(pair) for pair in value.items()]}
        if isinstance(value, list):
            return self._each(value)
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, LazyList) and self._blocks:
            return {_TYPE: "lazy", "of": self._blocks.add(value)}
        name = type(value).__name__
        if _COLLECTIONS.get(name) is type(value):
            return {_TYPE: name, "of": self._each(value)}
        if _DATACLASSES.get(name) is not type(value):
            raise UnsupportedValueError(name)
        if id(value) in self._numbers:
            return {_TYPE: "same", "of": self._numbers[id(value)]}
        fields = self._each(getattr(value, field) for field in value.__match_args__)
        self._numbers[id(value)] = len(self._numbers)  # After its fields, which is the order in which JSON is read.
        return {_TYPE: name, "of": fields}

    def _each(self, items: Any) -> list[Any]:
        return [item if type(item) in _SCALARS else self.encode(item) for item in items]


def _decoded(text: bytes, lazy_item: Any) -> Any:
    made: list[object] = []

    def restore(found: dict[str, Any]) -> Any:
        if (name := found.get(_TYPE)) is None:
            return found
        if name == "same":
            return made[found["of"]]
        if name == "lazy":
            return LazyList(lazy_item, range(*found["of"]))
        if name in _COLLECTIONS:
            return _COLLECTIONS[name](found["of"])
        made.append(_DATACLASSES[name](*found["of"]))
        return made[-1]

    return json.loads(text, object_hook=restore)


def _dumps(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
