"""Reads a label's values as the types that its schema gives them.

Spreadsheets and scripts write `"350.0"` for 350 and `"TRUE"` for true. An arm that obeys the schema could never match
those. A value that can mean only one thing is converted, and any other is reported by its field.
"""

import contextlib
import math
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from parsefleet.formats.json_values import Json
from parsefleet.text.phrases import listed
from parsefleet_suites.extraction.graders.grade import Path, format_path
from parsefleet_suites.extraction.graders.limits import shallow
from parsefleet_suites.extraction.graders.shape import Shape, type_of

_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_NOUNS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
_LONGEST_NUMBER = 100
_CURRENCY = re.compile(r"^([-+]?) ?[$€£¥₹₪₩] ?| ?[$€£¥₹₪₩]$")
_DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %B %Y", "%d %b %Y", "%d-%b-%Y", "%B %d %Y", "%b %d %Y"),
)
_MIDNIGHT = re.compile(r"[ T]00:00(:00(\.0+)?)?Z?$")
_LIST_SEPARATORS = re.compile(r"[,;|\n]")


@dataclass
class TypedLabel:
    """A label with its values converted, and what could not be."""

    value: Json = None
    converted: int = 0
    """How many values were given another type."""
    problems: list[str] = field(default_factory=list)
    """One for each value that was left as it is. They name its field, and never quote it."""
    unasked: list[str] = field(default_factory=list)
    """The fields that have a value, and that the schema does not ask for."""


class _UnreadableError(Exception):
    """A value has no one meaning as a type that its field allows. The message may say why."""


def with_schema_types(schema: Json, label: Json) -> TypedLabel:
    """Converts a label's values to its schema's types. Raises DocumentError if the label is nested too deeply."""
    return with_types(Shape(schema, [schema]), label)


def with_types(shape: Shape, label: Json) -> TypedLabel:
    """As `with_schema_types`, for a value at any place in a schema."""
    typed = TypedLabel()
    with shallow(label=label):
        typed.value = _walk(label, shape, (), typed)
    return typed


def _walk(value: Json, shape: Shape, path: Path, typed: TypedLabel) -> Json:
    """Returns the value converted, and notes each conversion and problem in `typed`."""
    if shape.types and isinstance(value, float) and math.isnan(value):  # How pandas writes an empty cell.
        typed.converted += 1
        return None
    if not _fits(value, shape.types):
        try:
            value = _convert(value, shape.types)
        except _UnreadableError as error:
            wanted = listed([noun for name, noun in _NOUNS.items() if name in shape.types], last="or")
            found = "a decimal" if type_of(value) == "number" else _NOUNS[type_of(value)]
            advice = str(error) or "Correct the label or the schema."
            typed.problems.append(f"`{format_path(path)}` is {found}, and the schema wants {wanted}. {advice}")
            return value
        typed.converted += 1
    if isinstance(value, str) and value.strip() and shape.is_date:
        return _date(value, path, typed)
    if isinstance(value, dict):
        unasked = [key for key in value if shape.keys and key not in shape.keys and not _is_blank(value[key])]
        typed.unasked += (format_path((*path, key)) for key in unasked)
        return {key: _walk(child, shape.child(key), (*path, key), typed) for key, child in value.items()}
    if isinstance(value, list):
        return [
            _walk(child, shape.child(place if shape.is_tuple else None), (*path, place), typed)
            for place, child in enumerate(value)
        ]
    return value


def _date(written: str, path: Path, typed: TypedLabel) -> str:
    """A date as JSON Schema writes it, if the text can mean only one."""
    with contextlib.suppress(ValueError):  # Most are right as they are, and this is much quicker.
        if datetime.fromisoformat(written).date().isoformat() == written:
            return written
    text, dates = _MIDNIGHT.sub("", " ".join(written.replace(",", " ").split())), set()
    for form in _DATE_FORMATS:
        with contextlib.suppress(ValueError):
            dates.add(datetime.strptime(text, form).date().isoformat())
    if len(dates) != 1:
        fault = "could have its day or its month first" if dates else "is no date that we can read"
        typed.problems.append(f"`{format_path(path)}` {fault}. Write it as YYYY-MM-DD.")
        return written
    (date,) = dates
    typed.converted += 1
    return date


def _is_blank(value: Json) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def _fits(value: Json, types: frozenset[str]) -> bool:
    """Whether a value has one of the types. A blank says that the document lacks the field, and so fits any."""
    kind = type_of(value)
    return _is_blank(value) or not types or kind in types or (kind == "integer" and "number" in types)


def _convert(value: Json, types: frozenset[str]) -> Json:
    """Returns the value as one of these types, none of which it has. Raises _UnreadableError if it cannot."""
    if isinstance(value, list):
        if len(value) > 1:
            raise _UnreadableError
        return value[0] if _fits(value[0], types) else _convert(value[0], types)
    if not isinstance(value, dict):
        text = unicodedata.normalize("NFKC", str(value)).strip().lower()
        if text == "null":
            return None
        if isinstance(value, str) and types & {"number", "integer"} and (numbers := _possible_numbers(value, types)):
            if len(numbers) > 1:
                raise _UnreadableError("Its comma or point may mark thousands or decimals. Write it without quotes.")
            return numbers.pop()
        if "boolean" in types and text in _BOOLEANS:
            return _BOOLEANS[text]
        if "string" in types:
            if isinstance(value, float):  # 2.50 has already become 2.5.
                raise _UnreadableError("Write it in quotes, as the document spells it.")
            return text
    if "array" in types and not (isinstance(value, str) and _LIST_SEPARATORS.search(value)):
        return [value]
    raise _UnreadableError


def _possible_numbers(written: str, types: frozenset[str]) -> set[int | float]:
    """What a text can mean as a number, with either a point or a comma before its decimals."""
    text = _CURRENCY.sub(r"\1", " ".join(written[:_LONGEST_NUMBER].split()).replace("\u2212", "-"), count=1)
    numbers: set[int | float] = set()
    for point, separators in ((".", ", '’"), (",", ". '’")):
        grouped = rf"(?!0)\d{{1,3}}(?P<separator>[{separators}])(?:\d{{2,3}}(?P=separator))*\d{{3}}"
        digits = rf"(?:{grouped}|\d+)(?:[{point}]\d+)?|[{point}]\d+"
        if len(written) <= _LONGEST_NUMBER and re.fullmatch(rf"[-+]?(?:{digits})(?:[eE][-+]?\d\d?)?", text):
            number = Decimal(re.sub(f"[{separators}]", "", text).replace(",", "."))
            if number == number.to_integral_value():
                numbers.add(int(number))
            elif "number" in types:
                numbers.add(float(number))
    return numbers
