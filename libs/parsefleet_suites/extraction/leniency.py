"""Readies a result for the strict grader, so that the suite `extraction` grades what was read, and not its spelling."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from datetime import datetime, time
from decimal import Decimal
from functools import cached_property

from parsefleet.formats.json_values import Json
from parsefleet_suites.extraction.graders.grade import FieldPath
from parsefleet_suites.extraction.graders.records import canonical
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.sheets.dates import read_date
from parsefleet_suites.extraction.sheets.kinds import BOOLEANS, means_empty
from parsefleet_suites.extraction.sheets.numbers import read_amount

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?")
_CODE = re.compile(r"\+?[a-z0-9 ]+")
_TWO_NUMBERS = re.compile(r"\d\D{1,20}\d")


def only_labelled(value: Json, shape: Shape, unlabelled: Collection[FieldPath], path: FieldPath = ()) -> Json:
    """Returns a value without the fields that nobody labelled, and the keys that the schema does not ask for."""
    if isinstance(value, dict):
        return {
            key: only_labelled(child, shape.child(key), unlabelled, (*path, key))
            for key, child in value.items()
            if (*path, key) not in unlabelled and (key in shape.named_keys or _takes_any_key(shape, key))
        }
    if isinstance(value, list):
        return [
            only_labelled(child, shape.child(place if shape.is_tuple else None), unlabelled, (*path, None))
            for place, child in enumerate(value)
        ]
    return value


def _takes_any_key(shape: Shape, key: str) -> bool:
    """Whether an object is a map, whose keys come from the document."""
    return not shape.named_keys or not shape.child(key).is_empty


class LabelSpellings:
    """Rewrites a result's values as its label spells them, where the two mean the same.

    A mark such as N/A becomes null. Any other value stays as the arm wrote it, which is what a report then shows.
    """

    def __init__(self, label: Json) -> None:
        self._fields: dict[FieldPath, _Field] = defaultdict(_Field)
        self._add(label, ())

    def _add(self, value: Json, path: FieldPath) -> None:
        if isinstance(value, dict):
            for key, child in value.items():
                self._add(child, (*path, key))
        elif isinstance(value, list):
            for child in value:
                self._add(child, (*path, None))
        elif (form := canonical(value)) is not None:
            self._fields[path].values[form] = value

    def respell(self, value: Json, path: FieldPath = ()) -> Json:
        if isinstance(value, dict):
            return {key: self.respell(child, (*path, key)) for key, child in value.items()}
        if isinstance(value, list):
            return [self.respell(child, (*path, None)) for child in value]
        return self._fields[path].respell(value)


class _Field:
    """The values that one label has in one field. In a column of line items, there are several."""

    def __init__(self) -> None:
        self.values: dict[Hashable, Json] = {}

    def respell(self, value: Json) -> Json:
        form = canonical(value)
        if form is None or form in self.values:
            return value
        if isinstance(value, str) and means_empty(value.strip(), True):  # As it is in a sheet's cell.
            return None
        return next((self._by_meaning[one] for one in _result_meanings(value) if one in self._by_meaning), value)

    @cached_property
    def _by_meaning(self) -> dict[Hashable, Json]:
        return {meaning: value for value in self.values.values() for meaning in _label_meanings(value)}


def _label_meanings(value: Json) -> Iterator[Hashable]:
    """Yields the keys under which a result's value can find this one of the label's."""
    if isinstance(value, bool):
        yield "boolean", value
    elif not isinstance(value, str):
        yield "number", canonical(value)
    else:
        if _PLAIN_NUMBER.fullmatch(value):  # Not 0071, whose zeros a number has lost.
            yield "digits", Decimal(value)
        if len(moments := _moments(value)) == 1:
            yield "moment", *moments
        if code := _code(value):
            yield "grouped" if " " in value else "compact", code


def _result_meanings(value: Json) -> Iterator[Hashable]:
    """Yields each thing that a result's value could mean."""
    if isinstance(value, bool):
        return
    if not isinstance(value, str):
        yield "digits", Decimal(str(value))
        if value in (0, 1):
            yield "boolean", bool(value)
        return
    text = value.strip()
    for number in _numbers(text):
        yield "number", int(number) if number == int(number) else canonical(float(number))
    if text.casefold() in BOOLEANS:
        yield "boolean", BOOLEANS[text.casefold()]
    yield from (("moment", moment) for moment in _moments(text))
    if code := _code(text):
        yield "compact" if " " in text else "grouped", code


def _numbers(text: str) -> list[Decimal]:
    """Returns what a text could mean as a number. 19% is 19 or 0.19, since schemas differ in that."""
    if _PLAIN_NUMBER.fullmatch(text):  # Any program reads "1.200" as 1.2, so it does not pass for 1200 too.
        return [Decimal(text)]
    if not (amount := read_amount(text)):
        return []
    marks = [amount.usual_mark] if amount.usual_mark in amount.readings else list(amount.readings)
    numbers = [number for mark, number in amount.readings.items() if mark in marks]
    return [*numbers, *(number / 100 for number in numbers if amount.is_percent)]


def _moments(text: str) -> list[datetime]:
    """Returns what a text could mean as a date, with its time. A date alone is a midnight, in no time zone."""
    if not (_TWO_NUMBERS.search(text) and (date := read_date(text))):
        return []
    orders = [date.usual_order] if date.usual_order in date.readings else ["DMY", "MDY"]
    moments = [date.readings[order] for order in orders if order in date.readings] or [*date.readings.values()]
    return list(dict.fromkeys(one if one.time() != time.min else one.replace(tzinfo=None) for one in moments))


def _code(text: str) -> str:
    """Returns letters and digits, such as an IBAN's, without the spaces that group them. For other text it is empty."""
    form = str(canonical(text))
    return form.replace(" ", "") if _CODE.fullmatch(form) else ""
