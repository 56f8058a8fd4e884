"""A schema's fields, and the headers that can stand for each."""

import difflib
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from parsefleet.formats.json_values import Json
from parsefleet_suites.extraction.graders.grade import FieldPath
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.sheets.numbers import is_currency

_MAX_FIELDS, _MAX_DEPTH = 5_000, 8  # A schema may be recursive.
_LONGEST_HEADER = 200
_ABBREVIATIONS = {
    **dict.fromkeys(("no", "nr", "num", "nbr", "#"), "number"),
    **{"qty": "quantity", "amt": "amount", "desc": "description", "inv": "invoice", "pct": "percent", "%": "percent"},
}
_HINT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]\W*$|\s+(?:in )?(\S+)$")
_HARMLESS_HINT = re.compile(r"y(es)?/no?|true/false|optional|required|[dmy]{1,4}([-/.][dmy]{1,4}){2}", re.I)
_INDEX = re.compile(r"(?<![^\W_])\d{1,3}(?![^\W_])|(?<=[^\W\d])\d{1,3}(?![^\W_])")
_CLOSE_ENOUGH = 0.8


class Field(NamedTuple):
    """A place in the schema that a column can fill."""

    path: FieldPath
    shape: Shape
    position: int | None = None
    """For a header such as `lines[2].price`: which row of the array."""

    @property
    def array(self) -> FieldPath:
        """The path of the array whose rows it is in, or else nothing."""
        return self.path[: self.path.index(None)] if None in self.path else ()

    @property
    def is_group(self) -> bool:
        """Whether it holds fields of its own."""
        return bool(self.shape.named_keys or self.shape.child(None).named_keys)


def dotted(path: FieldPath) -> str:
    return ".".join(step for step in path if step is not None)


def words_of(name: str) -> list[str]:
    """Splits a name into its words, without case, accents or the usual abbreviations."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\b[Nn]°", "no ", name[:_LONGEST_HEADER]))
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", spaced.casefold()))
    kept = "".join(letter if unicodedata.category(letter)[0] in "LMN" else f" {letter} " for letter in plain)
    return [_ABBREVIATIONS.get(word, word) for word in kept.split() if word in "#%" or word[0].isalnum()]


def key_of(name: str) -> str:
    """Returns what all spellings of a name share: `Invoice No.` and `invoice_number` have one key."""
    return "".join(words_of(name))


def _keys(name: str) -> list[str]:
    """Returns a name's key, and its bare letters, by which `INVOICENO` is `invoice_no`."""
    return list(dict.fromkeys([key_of(name), re.sub(r"[\s._-]", "", name[:_LONGEST_HEADER].casefold())]))


class Fields:
    """Finds a schema's fields by a header."""

    def __init__(self, schema: Json) -> None:
        self.all: dict[FieldPath, Field] = {}
        self.arrays: list[FieldPath] = []
        """Those that a sheet of their own can fill."""
        self._by_key: dict[tuple[FieldPath, str], list[FieldPath]] = defaultdict(list)
        self._by_last_key: dict[str, list[FieldPath]] = defaultdict(list)
        self._names: dict[FieldPath, list[str]] = {}
        pending = deque([Field((), Shape(schema, [schema]))])
        while pending and len(self.all) < _MAX_FIELDS:
            parent = pending.popleft()
            for child in _children(parent):
                self._add(child)
                if len(child.path) < _MAX_DEPTH:
                    pending.append(child)

    def _add(self, field: Field) -> None:
        path, name = field.path, field.path[-1]
        self.all[path] = field
        if name is None:
            self.arrays.append(path[:-1])
            return
        titles = [node["title"] for node in field.shape.nodes if isinstance(node.get("title"), str)][:1]
        self._names[path] = list(dict.fromkeys([name, *titles]))
        steps = [self._names[path[: end + 1]] for end, step in enumerate(path) if step is not None]
        names = {" ".join(spelling) for spelling in product(*steps)}
        if field.array:  # A header may name one row: `Line 2 price`.
            names.add(" ".join([dotted(field.array).removesuffix("s"), dotted(path[len(field.array) :])]))
            within = {" ".join(spelling) for spelling in product(*steps[len(field.array) :])}
            for key in {key for name in within for key in _keys(name)}:
                self._by_key[field.array, key].append(path)
            for word in set(words_of(dotted(field.array))):  # `Item price` and `Line price`, for line_items.
                self._by_last_key[word.removesuffix("s") + key_of(dotted(path[len(field.array) :]))].append(path)
        for key in {key for name in names for key in _keys(name)}:
            self._by_key[(), key].append(path)
        for key in {key for name in self._names[path] for key in _keys(name)}:
            self._by_last_key[key].append(path)

    def match(self, header: str, array: FieldPath = ()) -> tuple[int, list[Field]]:
        """Returns how loosely a header fits, from 0, and the fields that fit so. `array` is its sheet's."""
        for looseness, paths in enumerate(self._candidates(header, array)):
            if paths:
                return looseness, [self.all[path] for path in paths]
        return 0, self._numbered(header)

    def _candidates(self, header: str, array: FieldPath) -> Iterable[list[FieldPath]]:
        for spelling in (header, without_hint(header)):
            for scope in dict.fromkeys([array, ()]):
                paths = list(
                    dict.fromkeys(path for key in _keys(spelling) for path in self._by_key.get((scope, key), ()))
                )
                yield [path for path in paths if dotted(path[len(scope) :]) == spelling]
                yield paths
        for spelling in (header, without_hint(header)):  # `City` for vendor.address.city.
            yield [path for path in self._by_last_key.get(key_of(spelling), ()) if self.all[path].array == array]

    def _numbered(self, header: str) -> list[Field]:
        """Finds the field of a header such as `lines[0].price` or `Tag 2`."""
        if len(numbers := _INDEX.findall(header[:_LONGEST_HEADER])) != 1:
            return []
        key = key_of(_INDEX.sub(" ", header))
        paths = self._by_key.get(((), key)) or self._by_key.get(((), f"{key}s"), [])
        rows = [path if None in path else (*path, None) for path in paths]
        return [self.all[path]._replace(position=int(numbers[0])) for path in rows if path in self.all]

    def array_named(self, name: str) -> FieldPath | None:
        """Returns the array that a sheet or a file is named for."""
        key = key_of(name).removeprefix("labels").removesuffix("s")
        for array in self.arrays:
            if key in {key_of(one).removesuffix("s") for one in (dotted(array), *self._names[array])}:
                return array
        return None

    def resembling(self, header: str, paths: Iterable[FieldPath]) -> FieldPath | None:
        """Returns the field for which a header may be a slip, a longer name or a shorter one."""
        words, best = set(words_of(header)), (0.0, None)
        rated: list[tuple[float, FieldPath | None]] = [best]
        for path in paths:
            for name in (dotted(path), *self._names.get(path, ())):
                ratio = difflib.SequenceMatcher(None, key_of(header), key_of(name)).ratio()
                own = set(words_of(name))
                is_swap = sorted(key_of(header)) == sorted(key_of(name))
                if ratio >= _CLOSE_ENOUGH or is_swap or (words and own and (words <= own or own <= words)):
                    rated.append((ratio, path))
        return max(rated, key=lambda pair: pair[0])[1]

    def unlabelled(self, labelled: Iterable[FieldPath]) -> list[FieldPath]:
        """Returns the outermost fields of which no part is labelled."""
        whole = set(labelled)
        partly = {path[:end] for path in whole for end in range(len(path))} | {()}
        partly = {path for path in partly if not any(path[:end] in whole for end in range(len(path) + 1))}
        return [path for path in self.all if path[:-1] in partly and path not in partly and path not in whole]


def _children(parent: Field) -> list[Field]:
    """Returns an object's fields in the schema's order, or an array's row. An array within a row is left whole."""
    if "array" in parent.shape.types or not parent.shape.child(None).is_empty:
        is_outermost = parent.path and None not in parent.path
        return [Field((*parent.path, None), parent.shape.child(None))] if is_outermost else []
    named = (node["properties"] for node in parent.shape.nodes if isinstance(node.get("properties"), dict))
    keys = dict.fromkeys(key for properties in named for key in properties)
    return [Field((*parent.path, key), parent.shape.child(key)) for key in keys]


def without_hint(header: str) -> str:
    """Drops a currency or a format, as in `Total (EUR)`. Any other remark, such as `(net)`, may change the meaning."""
    found = _HINT.search(header[:_LONGEST_HEADER])
    hint = (found[1] or found[2] or "").strip() if found else ""
    is_unit = "rate" in words_of(header) if hint == "%" else is_currency(hint)  # `VAT %` is not the amount of `vat`.
    return header[: found.start()] if found and (is_unit or _HARMLESS_HINT.fullmatch(hint)) else header
