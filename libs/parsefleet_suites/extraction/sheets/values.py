"""Reads a column's cells as the type that the schema gives their field."""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from textwrap import shorten
from typing import NamedTuple, TypeVar

from parsefleet.errors import InputError
from parsefleet.formats import userfiles
from parsefleet.formats.json_values import Json, write_json
from parsefleet.formats.sheets import number_formats
from parsefleet.formats.sheets.cells import Cell, Sheet, text_cell
from parsefleet.text.phrases import count, listed
from parsefleet_suites.extraction.graders.shape import Shape
from parsefleet_suites.extraction.labels import with_types
from parsefleet_suites.extraction.sheets import dates, numbers
from parsefleet_suites.extraction.sheets.column_format import ColumnFormat, Written
from parsefleet_suites.extraction.sheets.fields import Field, dotted, key_of, words_of
from parsefleet_suites.extraction.sheets.findings import Findings
from parsefleet_suites.extraction.sheets.kinds import BOOLEANS, guess_kind, means_empty
from parsefleet_suites.extraction.sheets.settings import SETTINGS_FILE, Formats

T = TypeVar("T")
Values = dict[Cell, Json]

_NAMED = 3
_NOUNS = {
    **{"string": "text", "number": "number", "integer": "whole number"},
    **{"boolean": "yes or no", "array": "list", "object": "JSON"},
}
_ERROR = re.compile(r"#(N/A|NV|REF!|BEZUG!|VALUE!|WERT!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|##+)|Err:\d{3}")
_SHORTENED = re.compile(r"-?\d([.,]\d{1,13})?E\+(1[1-9]|[2-9]\d)")
_EXCEL_DIGITS = 15
_DATE_WORDS = {"date", "dated", "due", "issued", "dob", "datum", "fecha"}
_AS_PRINTED = re.compile(r"as (it is )?(printed|written|shown)|as it appears|verbatim", re.I)
_ISO_DATE = re.compile(
    r"yyyy-mm-dd(?!.?h)|\\d\{4\}-\\d\{2\}-\\d\{2\}\$?$|\[0-9\]\{4\}(-\[0-9\]\{2\}){2}\$?$"
    r"|iso.?8601 date\b(?!.?(and )?time)",
    re.I,
)
_ORDER_IN_HEADER = re.compile(
    r"\b(?:(?P<DMY>dd?[-/.]mm?[-/.]yy)|(?P<MDY>mm?[-/.]dd?[-/.]yy)|(?P<YMD>yy[-/.]mm[-/.]dd))", re.I
)


class _Choice(NamedTuple):
    """A setting between formats, and how messages speak of it."""

    setting: str
    meanings: Mapping[str, str]
    plainly: str
    """How to write a cell so that it has one meaning."""

    def shown_by(self, form: str, cell: Cell) -> str:
        return f"{cell.quoted} in {cell.address} has {self.meanings[form]}"


_DATE_ORDER = _Choice(
    "date_order", {"DMY": "the day first", "MDY": "the month first", "YMD": "the year first"}, "as YYYY-MM-DD"
)
_DECIMAL_MARK = _Choice(
    "decimal_mark", {"point": "a decimal point", "comma": "a decimal comma"}, "as 1200 or 1.2 is written"
)


class ColumnReader:
    """Reads one column. A cell that cannot be read is reported, and has no value in what is returned."""

    def __init__(self, sheet: Sheet, header: str, field: Field, formats: Formats, findings: Findings) -> None:
        self._sheet, self._header, self._field = sheet, header, field
        self._formats, self._findings = formats, findings
        self._faults: dict[str, list[Cell]] = defaultdict(list)
        self._remarks: dict[str, list[Cell]] = defaultdict(list)
        self._forms: dict[str, None] = {}

    @property
    def read_as(self) -> str:
        """Says in a few words how the column was read."""
        shape = self._field.shape
        kind = _time_format(shape) or listed([_NOUNS[name] for name in sorted(shape.types - {"null"})], last="or")
        kind = "a choice" if _options(shape) else kind or "any type"
        return kind + (f", with {listed(list(self._forms), last='or')}" if self._forms else "")

    @staticmethod
    def example(values: Values) -> str:
        """Shows one cell with its value: the first that was changed by reading, if any was."""
        pairs = [(cell, value) for cell, value in values.items() if value is not None]
        if not pairs:
            return ""
        cell, value = next((pair for pair in pairs if pair[0].text != _as_text(pair[1])), pairs[0])
        written, read = cell.quoted[1:-1], _as_text(value)
        return written if cell.text == read else f"{written} → {shorten(read, 60, placeholder='…')}"

    def read(self, cells: Sequence[Cell]) -> Values:
        values = self._read(list(dict.fromkeys(cells)), self._field.shape)
        for fault, (first, *others) in self._faults.items():
            more = f" The same goes for {listed([cell.address for cell in others], _NAMED)}." if others else ""
            subject = "it" if first.fault else first.quoted
            self._findings.problems.append(f"{self._sheet.at(first)} ({self._header}): {subject} {fault}{more}")
        for remark, found in self._remarks.items():
            where = f"{count(len(found), 'cell')} of {self._header!r}, from {found[0].address}"
            self._findings.notices.append(f"{self._sheet.name}, {where}: {remark}")
        return values

    def _read(self, cells: Sequence[Cell], shape: Shape) -> Values:
        types, options = shape.types - {"null"}, _options(shape)
        values: Values = {}
        filled = []
        for cell in cells:
            if cell.fault:
                self._faults[cell.fault].append(cell)
            elif cell.text in options:
                filled.append(cell)
            elif self._is_empty(cell, shape):
                values[cell] = None
            elif _ERROR.fullmatch(cell.text):
                self._faults["is a spreadsheet's error, and no value. Correct the cell, or clear it."].append(cell)
            else:
                filled.append(cell)
        if "array" in types or "object" in types or shape.named_keys:
            return values | self._structures(filled, shape)
        return values | self._among(self._scalars(filled, shape), options)

    def _is_empty(self, cell: Cell, shape: Shape) -> bool:
        if not isinstance(cell.value, str):
            return False
        if self._formats.empty is not None:
            return cell.text.casefold() in map(str.casefold, self._formats.empty)
        types = shape.types
        if numbers.is_dash(cell.text) and types & {"number", "integer"}:
            return self._formats.dash == "empty"
        could_be_text = (not types or bool(types & {"string", "array"})) and _time_format(shape) is None
        if not means_empty(cell.text, could_be_text):
            return False
        if could_be_text:
            advice = f"If the documents print that, write `empty: []` in {SETTINGS_FILE}."
            self._remarks[f"a mark such as N/A is read as no value. {advice}"].append(cell)
        return True

    def _scalars(self, cells: Sequence[Cell], shape: Shape) -> Values:
        types = shape.types - {"null"} or {re.sub("date.*", "string", guess_kind(self._header, cells))}
        if len(types - {"integer"}) > 1 or types >= {"integer", "string"} or types >= {"integer", "boolean"}:
            return self._of_several_types(cells, shape)
        if types & {"number", "integer"}:
            return self._numbers(cells, shape)
        if "boolean" in types:
            return self._booleans(cells)
        form = _time_format(shape)
        if form == "time":
            return self._times(cells)
        return self._dates(cells, form == "date-time") if form else self._texts(cells)

    def _of_several_types(self, cells: Sequence[Cell], shape: Shape) -> Values:
        """Gives each cell the first of these that it can be: a number, true or false, text."""
        amounts, booleans, texts = [], [], []
        for cell in cells:
            is_number = numbers.read_amount(cell.text) and not ("string" in shape.types and re.match(r"0\d", cell.text))
            if shape.types & {"number", "integer"} and is_number:
                amounts.append(cell)
            elif "boolean" in shape.types and (cell.text.casefold() in BOOLEANS or "string" not in shape.types):
                booleans.append(cell)
            else:
                texts.append(cell)
        return self._numbers(amounts, shape) | self._booleans(booleans) | self._texts(texts)

    def _among(self, values: Values, options: list[Json]) -> Values:
        """Gives each value the spelling that its `enum` has."""
        if not options:
            return values
        by_key = defaultdict(list)
        for option in options:
            if isinstance(option, str):
                by_key[_enum_key(option)].append(option)
        chosen: Values = {}
        for cell, value in values.items():
            alike = [value] if value in options else by_key.get(_enum_key(str(value)), [])
            if len(alike) == 1:
                chosen[cell] = alike[0]
            else:
                allowed = listed([repr(option) for option in options], 12, last="or")
                self._faults[f"is not among the schema's choices. Write {allowed}, or add it there."].append(cell)
        return chosen

    # Text

    def _texts(self, cells: Sequence[Cell]) -> Values:
        values: Values = {}
        padded = {len(cell.text) for cell in cells if re.fullmatch(r"0\d+", cell.text)}
        for cell in cells:
            if self._has_lost_digits(cell):
                continue
            if isinstance(cell.value, datetime.datetime) and not {"d", "y"} <= set(cell.number_format.lower()):
                fix = "Format the column as text and type it again, or give the cell a whole date's format."
                self._faults[f"is a date that Excel may have made of a text such as 3-5. {fix}"].append(cell)
                continue
            if len(padded) == 1 and cell.text.isdecimal() and len(cell.text) < min(padded):
                self._remarks["shorter than the numbers that start with 0. Check that no zeros were lost."].append(cell)
            values[cell] = cell.text
        return values | self._dates_among_texts(list(values))

    def _dates_among_texts(self, cells: Sequence[Cell]) -> Values:
        """Settles each 3/5/2026 in a text field that holds dates. Else an arm's 2026-03-05 would count as wrong."""
        described = " ".join(str(node.get("description", "")) for node in self._field.shape.nodes)
        if _AS_PRINTED.search(described):
            return {}
        written = {cell: date for cell in cells if not cell.text.isdecimal() and (date := dates.read_date(cell.text))}
        if not _DATE_WORDS.intersection(words_of(dotted(self._field.path))):  # Then 1.2.10 may be a version.
            written = {cell: date for cell, date in written.items() if not date.has_short_year}
            if 2 * len(written) <= len(cells):
                return {}
        in_doubt = {cell for cell, date in written.items() if len(set(date.readings.values())) > 1}
        if not in_doubt:
            return {}
        settled = self._dates(list(written), with_time=True)
        return {cell: value.removesuffix("T00:00:00") for cell, value in settled.items() if cell in in_doubt}

    def _has_lost_digits(self, cell: Cell) -> bool:
        is_long = isinstance(cell.value, int | float) and abs(cell.value) >= 10**_EXCEL_DIGITS
        if is_long or _SHORTENED.fullmatch(cell.text):
            fix = "Format the column as text, and type it again from the document."
            self._faults[f"is a long number whose last digits a spreadsheet has dropped. {fix}"].append(cell)
            return True
        return False

    def _booleans(self, cells: Sequence[Cell]) -> Values:
        values: Values = {}
        for cell in cells:
            word = "1" if cell.value == 1 else "0" if cell.value == 0 else cell.text
            if (value := BOOLEANS.get(word.casefold().removesuffix("\ufe0f"))) is not None:
                values[cell] = value
            else:
                self._faults["is neither true nor false. Write yes or no."].append(cell)
        return values

    # Numbers

    def _numbers(self, cells: Sequence[Cell], shape: Shape) -> Values:
        wants_whole = "integer" in shape.types and "number" not in shape.types
        found: dict[Cell, Decimal] = {}
        amounts: dict[Cell, numbers.Amount] = {}
        for cell in cells:
            if self._has_lost_digits(cell):
                continue
            if isinstance(cell.value, int | float) and not isinstance(cell.value, bool):
                found[cell] = self._stored_number(cell, cell.value)
            elif numbers.is_accounting_zero(cell.text) or (numbers.is_dash(cell.text) and self._formats.dash == "zero"):
                found[cell] = Decimal(0)
            elif numbers.is_dash(cell.text):
                fix = f"Write `dash: zero` or `dash: empty` in {SETTINGS_FILE}."
                self._faults[f"could be 0 or no value. {fix}"].append(cell)
            elif isinstance(cell.value, str) and (amount := numbers.read_amount(cell.text)):
                amounts[cell] = amount
            else:
                self._faults["is not a number. Correct the cell, or the field's type in the schema."].append(cell)
        readings = {cell: amount.readings for cell, amount in amounts.items()}
        if wants_whole and not self._formats.decimal_mark:  # Then 1,200 can only be twelve hundred.
            readings = {cell: _whole(one) or one for cell, one in readings.items()}
        written = {
            # Money seldom has three decimals, so another currency's cells cannot make 1.200 € one euro twenty.
            cell: Written(readings[cell], amount.usual_mark, amount.currency, _whole(readings[cell]))
            for cell, amount in amounts.items()
        }
        found |= self._settle(written, _DECIMAL_MARK, self._formats.decimal_mark)
        percentages = self._formats.percentages or _percentages(self._field, shape)
        values: Values = {}
        for cell, number in found.items():
            if (
                amounts[cell].is_percent
                if cell in amounts
                else number_formats.parse_format(cell.number_format).is_percent
            ):
                if percentages is None:
                    fix = f"write `percentages: whole` for 19, or `percentages: fraction` for 0.19, in {SETTINGS_FILE}."
                    self._faults[f"is a percentage, and the schema gives no scale. If 19% is wanted, {fix}"].append(
                        cell
                    )
                    continue
                number = number / 100 if percentages == "fraction" else number
            if number == int(number):
                values[cell] = int(number)
            elif wants_whole:
                self._faults['is not a whole number. Correct it, or give the field the type "number".'].append(cell)
            else:
                values[cell] = float(number)
        return values

    def _stored_number(self, cell: Cell, stored: float) -> Decimal:
        """Returns a workbook's number, and for a percentage the number before its sign."""
        form = number_formats.parse_format(cell.number_format)
        number = number_formats.exact(stored) * (100 if form.is_percent else 1)
        if not cell.is_formula:
            return number
        number = number_formats.rounded(number, 10)  # A difference can leave noise within the first 15 digits.
        if form.decimals >= 2 and "E" not in form.codes and number != number_formats.rounded(number, form.decimals):
            # A tax of 228.095 is on no invoice. The 228.10 that was checked against it is.
            self._remarks["a formula's result is rounded, as the sheet shows it."].append(cell)
            return number_formats.rounded(number, form.decimals)
        return number

    # Dates and times

    def _dates(self, cells: Sequence[Cell], with_time: bool) -> Values:
        found: dict[Cell, datetime.datetime] = {}
        written: dict[Cell, dates.WrittenDate] = {}
        for cell in cells:
            if isinstance(cell.value, datetime.datetime) and cell.value.year > 1904:
                found[cell] = cell.value
            elif not isinstance(cell.value, datetime.datetime) and (date := dates.read_date(cell.text)):
                written[cell] = date
            elif moment := self._serial_date(cell):
                self._remarks["numbers are read as Excel's serial numbers of dates."].append(cell)
                found[cell] = moment
            else:
                self._faults["is not a date with a day, a month and a year. Write it as YYYY-MM-DD."].append(cell)
        hint = _ORDER_IN_HEADER.search(self._header)
        order = self._formats.date_order or (hint.lastgroup if hint else None)
        readings = {cell: date.readings for cell, date in written.items()}
        if order != "YMD" and not (order is None and _may_start_with_year(written)):
            readings = {cell: {o: day for o, day in one.items() if o != "YMD"} or one for cell, one in readings.items()}
        self._check_half_converted(list(found), readings)
        styled = {
            cell: Written(
                readings[cell],
                None if "YMD" in readings[cell] and date.has_short_year else date.usual_order,
                "with points" if date.usual_order else "without",
            )
            for cell, date in written.items()
        }
        found |= self._settle(styled, _DATE_ORDER, order)
        return {cell: _iso(moment if with_time else moment.date(), cell) for cell, moment in found.items()}

    def _serial_date(self, cell: Cell) -> datetime.datetime | None:
        if isinstance(cell.value, int | float):
            return dates.from_serial(cell.value, self._sheet.epoch)
        if re.fullmatch(r"\d{5}([.,]\d+)?", cell.text):
            return dates.from_serial(float(cell.text.replace(",", ".")), self._sheet.epoch)
        return None

    def _check_half_converted(self, stored: list[Cell], texts: Mapping[Cell, Mapping[str, datetime.datetime]]) -> None:
        """Refuses a column that Excel read in the wrong order, swapping the dates that it could and leaving others."""
        left = [(cell, next(iter(orders))) for cell, orders in texts.items() if len(orders) == 1]
        days = {cell: cell.value for cell in stored if isinstance(cell.value, datetime.datetime)}
        has_ambiguous_text = any(len(set(orders.values())) > 1 for orders in texts.values())
        if not left or has_ambiguous_text or any(day.day > 12 for day in days.values()):
            return
        text, order = left[0]
        # The first is Excel's short date, which each machine shows in its own order.
        suspect = "mm-dd-yy$|" + (r"mm?\W+d" if order == "DMY" else r"dd?\W+mm?\W")
        fault = (
            f"may have its day and month swapped, since Excel left {text.quoted} in {text.address} as text. "
            "Check the column against the documents, and give it the format yyyy-mm-dd."
        )
        for cell, day in days.items():
            if day.day != day.month and re.match(suspect, cell.number_format.lower()):
                self._faults[fault].append(cell)

    def _times(self, cells: Sequence[Cell]) -> Values:
        values: Values = {}
        for cell in cells:
            time = cell.value if isinstance(cell.value, datetime.time) else dates.read_time(cell.text)
            if time is None:
                self._faults["is not a time of day. Write it as HH:MM."].append(cell)
            else:
                values[cell] = _iso(time, cell)
        return values

    # A column's format

    def _settle(self, written: Mapping[Cell, Written[T]], choice: _Choice, given: str | None) -> dict[Cell, T]:
        """Reads each cell that has one meaning: by itself, by its column, or by the format that is given."""
        column = ColumnFormat(written, given)
        values = {}
        for cell, one in written.items():
            readings = column.readings(one)
            if column.contradiction and one.is_ambiguous:
                self._faults[
                    f"is in doubt: `{choice.setting}` is {given}, but {choice.shown_by(*column.contradiction)}. "
                    f"Correct that cell, or give this column its own setting, under `columns` in {SETTINGS_FILE}."
                ].append(cell)
            elif len(set(readings.values())) > 1:
                self._ambiguous(cell, readings, choice, column.mixture)
            else:
                form, values[cell] = next(iter(readings.items()))
                if len(readings) == 1 and list(one.readings.values()).count(values[cell]) == 1:
                    self._forms[choice.meanings[form]] = None
        return values

    def _ambiguous(
        self, cell: Cell, readings: Mapping[str, object], choice: _Choice, mixture: Sequence[tuple[str, Cell]]
    ) -> None:
        """Reports a cell that nothing settles. The column's first such cell stands for the rest."""
        fault = next((fault for fault in self._faults if fault.startswith("could be ") and choice.setting in fault), "")
        if not fault:
            meanings = listed([_spelt_out(value) for value in readings.values()], last="or")
            lines = listed([f"`{choice.setting}: {form}` for {choice.meanings[form]}" for form in readings], last="or")
            why = f"nothing in its column says which. Write {lines} in {SETTINGS_FILE}, beside the sheet."
            if mixture:
                why = (
                    f"its column has both formats: {listed([choice.shown_by(*one) for one in mixture])}. Write it "
                    f"{choice.plainly}. Or, if all such cells are meant alike, write {lines} in {SETTINGS_FILE}."
                )
            fault = f"could be {meanings}, and {why}"
        self._faults[fault].append(cell)

    # Lists and objects

    def _structures(self, cells: Sequence[Cell], shape: Shape) -> Values:
        """Reads cells that each hold JSON, or a list of plain values."""
        row = shape.child(None)
        holds_objects = "array" not in shape.types or bool(row.named_keys or row.types & {"object", "array"})
        values: Values = {}
        lists, plain = [], []
        for cell in cells:
            if cell.text.startswith(("[", "{")):
                values |= self._json(cell, shape)
            elif not holds_objects:
                lists.append(cell)
            elif shape.types - {"object", "array", "null"}:
                plain.append(cell)
            else:
                part = f"{dotted(self._field.path)}.{min(shape.named_keys or row.named_keys or ['name'])}"
                fix = f"Give each part a column, such as `{part}`, or write JSON."
                self._faults[f"is one value, where the schema wants several. {fix}"].append(cell)
        return values | self._texts(plain) | self._lists(lists, row)

    def _json(self, cell: Cell, shape: Shape) -> Values:
        try:
            typed = with_types(shape, userfiles.parse_json(cell.text.encode(), "it"))
        except InputError:
            self._faults["starts as JSON, but is none. Correct it, with double quotes around texts."].append(cell)
            return {}
        for problem in typed.problems:
            self._faults[f"does not fit the schema: {problem}"].append(cell)
        return {cell: typed.value}

    def _lists(self, cells: Sequence[Cell], row: Shape) -> Values:
        texts = [cell for cell in cells if isinstance(cell.value, str)]
        found = (mark for mark in "\n;|" if any(mark in cell.text for cell in texts))
        separator = self._formats.list_separator or next(found, None)
        fix = f'`list_separator: ";"` or `list_separator: ","` in {SETTINGS_FILE}'
        parts: dict[Cell, list[Cell]] = {}
        for cell in cells:
            if not isinstance(cell.value, str):
                parts[cell] = [cell]
                continue
            if separator is None and re.search(r"\d,\d", cell.text):
                self._faults[f"could be one value or several. Write {fix}."].append(cell)
                continue
            if separator is None and "," in cell.text and not _options(row):
                self._remarks[f"lists are split at commas. To choose, write {fix}."].append(cell)
            pieces = (text_cell(cell.row, cell.column, piece) for piece in cell.text.split(separator or ","))
            parts[cell] = [piece for piece in pieces if piece]
        values = self._read([piece for pieces in parts.values() for piece in pieces], row)
        return {cell: [values[one] for one in pieces if values.get(one) is not None] for cell, pieces in parts.items()}


def _options(shape: Shape) -> list[Json]:
    """Returns the values that the schema allows, if it lists them all."""
    options: list[Json] = []
    for node in shape.nodes:
        if "const" in node or isinstance(node.get("enum"), list):
            options += [node["const"]] if "const" in node else node["enum"]
        elif node.get("type", "null") != "null" and not node.keys() & {"anyOf", "oneOf", "allOf", "$ref"}:
            return []
    return [option for option in options if option is not None]


def _whole(readings: Mapping[str, Decimal]) -> dict[str, Decimal]:
    return {mark: number for mark, number in readings.items() if number == int(number)}


def _enum_key(text: str) -> str:
    return re.sub(r"(?<=\w)[-_\s]+(?=\w)", "", text.casefold())


def _time_format(shape: Shape) -> str | None:
    """Returns `date`, `date-time` or `time`, if the schema asks for one: by `format`, or by describing an ISO date."""
    for node in shape.nodes:
        if node.get("format") in ("date", "date-time", "time"):
            return str(node["format"])
    described = (str(node.get(key, "")) for node in shape.nodes for key in ("description", "pattern"))
    return "date" if any(map(_ISO_DATE.search, described)) else None


def _percentages(field: Field, shape: Shape) -> str | None:
    """Returns the scale that the schema gives a percentage, if it does."""
    limits = [node[key] for node in shape.nodes for key in ("maximum", "exclusiveMaximum") if key in node]
    if limits := [limit for limit in limits if type(limit) in (int, float)]:
        return "fraction" if max(limits) <= 1 else "whole"
    described = " ".join(str(node.get("description", "")) for node in shape.nodes).lower()
    if re.search(r"fraction|as a decimal|\b0\.\d+ (for|means|=)", described):
        return "fraction"
    is_whole = "percent" in key_of(dotted(field.path)) or re.search(r"percent|\b(\d+) (for|means|=) \1 ?%", described)
    return "whole" if is_whole or shape.types - {"null"} == {"integer"} else None


def _may_start_with_year(written: Mapping[Cell, dates.WrittenDate]) -> bool:
    """Whether dates such as 26/03/05 lie closer together with the year first, as a team's documents would."""
    short = [date.readings for date in written.values() if date.has_short_year]
    if not short or any("YMD" not in readings for readings in short):
        return False
    first = [readings["YMD"].year for readings in short]
    last = [next(iter(readings.values())).year for readings in short]
    return max(first) - min(first) < max(last) - min(last)


def _iso(moment: datetime.date | datetime.time, cell: Cell) -> str:
    """Writes a date or a time as JSON Schema does, with UTC as the cell spells it."""
    return moment.isoformat() if "+00" in cell.text else moment.isoformat().replace("+00:00", "Z")


def _spelt_out(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return f"{value.day} {value:%B %Y}"
    return f"{value.normalize():f}" if isinstance(value, Decimal) else str(value)


def _as_text(value: Json) -> str:
    return value if isinstance(value, str) else write_json(value)
