"""A column's cells, read as the schema types them."""

import re
from datetime import date, datetime, time

import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet_suites.extraction.sheets import read_answers
from tests.support.sheets import array_of, as_csv, as_workbook, object_of, write_folder

STATUS = {"enum": ["paid", "past_due", "N/A", None]}
RATE = {"type": "number", "maximum": 1}


@pytest.fixture
def column(tmp_path):
    """Reads one column, from a CSV file if all its cells are texts, and else from a workbook."""

    def read(kind, cells, settings="", header="value", change=lambda book: None):
        names = [f"d{number}.txt" for number in range(len(cells))]
        rows = [["file", header, "other"], *([name, cell, "x"] for name, cell in zip(names, cells, strict=True))]
        is_text = all(isinstance(cell, str) for cell in cells)
        files = {"labels.csv": as_csv(rows)} if is_text else {"labels.xlsx": as_workbook({"Sheet1": rows}, change)}
        schema = object_of(value=kind, other="string")
        write_folder(tmp_path, schema, files | ({"labels.yaml": settings} if settings else {}), [])
        answers = read_answers(open_dataset(str(tmp_path)), schema, names)
        read.notices = "\n".join(answers.notices)
        return [answers.labels[name]["value"] for name in names]

    return read


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", {"$1,200.50": 1200.5, "1,200": 1200, "1.200": 1.2, "1,20,000.00": 120000, ".5": 0.5, "": None}),
        ("number", {"1.200,50": 1200.5, "1 200,50 €": 1200.5, "1\u202f200": 1200, "1.200": 1200, "1.200,-": 1200}),
        ("number", {"CHF 1'200.50": 1200.5, "1’200.–": 1200, "Rs. 500": 500, "US$ 7": 7, "12 kr.": 12, "1e3": 1000}),
        ("number", dict.fromkeys(["(38.25)", "($38.25)", "$(38.25)", "38.25-", "−38.25", "-$38.25"], -38.25)),
        ("number", {" $ -   ": 0, "N/A": None, "nan": None, "$1,200": 1200, "'-5": -5, "１２．５": 12.5}),
        ("number", {"0,125": 0.125, "1,250": 1.25}),
        ("number", {0.1 + 0.2: 0.3, (0.125, "0.00"): 0.125, (-5, "#,##0;(#,##0)"): -5, "7,5": 7.5}),
        ("integer", {"1,200": 1200, "3.0": 3, "007": 7, "19%": 19}),
        (RATE, {"19%": 0.19, (0.075, "0.0%"): 0.075, 0.2: 0.2}),
        ({"type": "number", "description": "VAT, in percent"}, {"7,5 %": 7.5, (0.07, "0%"): 7}),
        ("boolean", {"TRUE": True, "yes": True, "Y": True, "1": True, "WAHR": True, "No": False, "FAUX": False}),
        ("boolean", {True: True, (0, "0.00"): False, "-": None}),
        ("string", {"0071": "0071", '="0072"': "0072", "'0073": "0073", "NA": "NA", "N/A": None, "1.50": "1.50"}),
        ("string", {(71, "0000"): "0071", (71, '"INV-"0000'): "INV-0071", (2.5, "0.00"): "2.50", 1001.0: "1001"}),
        ("string", {(12345678, "000-00-0000"): "012-34-5678", 4006381333931: "4006381333931", "a_x000D_b": "a\rb"}),
        ("string", {date(2026, 3, 5): "2026-03-05", "1.2.10": "1.2.10"}),
        ("string", {"3/5/2026": "2026-03-05", "3/25/2026": "3/25/2026", "on receipt": "on receipt"}),
        ({"type": "string", "description": "The date, as printed"}, {"3/5/2026": "3/5/2026"}),
        ("date", {"3/5/2026": "2026-03-05", "3/25/2026": "2026-03-25", "2026-01-02": "2026-01-02"}),
        ("date", {"3/5/26": "2026-05-03", "25/03/26": "2026-03-25", "1/2/99": "1999-02-01"}),
        ("date", dict.fromkeys(["05.03.2026", "5. 3. 26", "20260305", "2026/3/5", "2026年3月5日"], "2026-03-05")),
        ("date", dict.fromkeys(["5 Mar 2026", "5-Mar-26", "Thursday, March 5th, 2026", "05MAR2026"], "2026-03-05")),
        ("date", dict.fromkeys(["5. März 2026", "5 de marzo de 2026", "2026-03-05 00:00:00", "46086"], "2026-03-05")),
        ("date", dict.fromkeys([date(2026, 3, 5), datetime(2026, 3, 5, 9), 46086, 20260305], "2026-03-05")),
        ({"type": "string", "description": "As YYYY-MM-DD"}, {"5 Mar 2026": "2026-03-05"}),
        ("date-time", {"3/25/2026 2:30 PM": "2026-03-25T14:30:00", "2026-03-05T09:00:00Z": "2026-03-05T09:00:00Z"}),
        ("time", {"2:30 pm": "14:30:00", time(9, 5): "09:05:00"}),
        (STATUS, {"PAID": "paid", "Past due": "past_due", "N/A": "N/A", "": None}),
        ({"anyOf": [{"type": "number"}, {"type": "null"}]}, {"1.5": 1.5, "null": None}),
        ({"type": ["number", "string"]}, {"1.5": 1.5, "free": "free", "007": "007"}),
        ({}, {"12": 12, "1.5": 1.5}),
        (array_of("string"), {"Smith, J; Doe, A": ["Smith, J", "Doe, A"], "Lee, B": ["Lee, B"], '["a"]': ["a"]}),
        (array_of("number"), {"1.5, 2": [1.5, 2], 3: [3]}),
        (object_of(a="number"), {'{"a": "2"}': {"a": 2}}),
    ],
)
def test_cells_take_their_fields_type(column, kind, cells):
    values = column(kind, list(cells))
    assert [(value, type(value)) for value in values] == [(value, type(value)) for value in cells.values()]


@pytest.mark.parametrize(
    ("kind", "cells", "setting", "first"),
    [
        ("date", ["3/5/2026", "4/4/2026"], "date_order: DMY", "2026-05-03"),
        ("date", ["3/5/2026", "2026-03-25", "25 Mar 2026"], "date_order: MDY", "2026-03-05"),
        ("string", ["3/5/2026", "4/5/2026"], "date_order: MDY", "2026-03-05"),
        ("date", ["26/03/05", "26/04/17"], "date_order: YMD", "2026-03-05"),
        ("number", ["1.200", "35"], "decimal_mark: comma", 1200),
        ("number", ["1,200", "1 000"], "decimal_mark: point", 1200),
        ("number", ["1.200", "1,200.50", "1.200,50"], "decimal_mark: comma", 1200),
        ("date", ["3/5/2026", "3/25/2026", "25/3/2026"], "date_order: MDY", "2026-03-05"),
        ("date", ["3/5/2026", "25.03.2026"], "date_order: DMY", "2026-05-03"),
        ("number", ["1.200 €", "$84.50"], "decimal_mark: point", 1.2),
        ("integer", ["1.000"], "decimal_mark: comma", 1000),
        ("number", ["19%"], "percentages: fraction", 0.19),
        ("number", [(0.19, "0%")], "percentages: whole", 19),
        ("number", ["-"], "dash: zero", 0),
        ("number", ["–"], "dash: empty", None),
        (array_of("integer"), ["1,200"], 'list_separator: ","', [1, 200]),
    ],
)
def test_an_ambiguous_cell_is_refused_with_the_setting_that_decides_it(column, kind, cells, setting, first):
    with pytest.raises(InputError, match=rf"cell B2 \(value\): '.*`{re.escape(setting)}`.* labels\.yaml"):
        column(kind, cells)
    assert column(kind, cells, setting)[0] == first


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("number", ["1,200.50", "3,5", "1.200"], r"^[^\n]*B4 .*1\.2 or 1200.*B2 has a decimal point and '3,5' in B3"),
        ("date", ["25/3/2026", "3/25/2026", "3/5/2026"], r"^[^\n]*B4 .*B2 has the day first and .*B3 has the month"),
        ("date", ["3/25/2026", "05.03.2026", "3/5/2026"], r"B4 .*both formats"),
        ("date", [(date(2026, 5, 3), "mm-dd-yy"), "25/3/2026"], r"B2 .*day and month swapped"),
        ("number", ["1.5k", "12,34,5", "5 kg", "(-3)", "10²", "1-2"], r"B2 .*not a number.*B3, B4, B5 and 2 more"),
        ("number", [date(2026, 5, 1), True], r"B2 .*not a number.*B3"),
        ("integer", ["2.5"], "not a whole number"),
        ("date", ["March 2026", "31/02/2026", "2026", "5 Mar"], r"B2 .*not a date.*B3, B4 and B5"),
        ("string", ["1.23E+15", "1,23457E+11"], r"B2 .*last digits.*B3"),
        ("string", [1234567890123450000], "last digits"),
        ("string", [(date(2026, 3, 5), "d-mmm")], "Excel may have made"),
        ("string", ["#N/A", "#REF!", "#####"], r"B2 .*error.*B3 and B4"),
        ("number", ["=1+1", 2], r"sheet 'Sheet1', cell B2 .*saved without its result"),
        ("boolean", ["maybe"], "neither true nor false"),
        (STATUS, ["open"], "Write 'paid', 'past_due' or 'N/A'"),
        (array_of(object_of(a="number")), ["rope"], "`value.a`"),
        ("string", ["x" * 40_000], "over 32,767 characters"),
    ],
)
def test_a_cell_that_cannot_be_trusted_is_refused(column, kind, cells, message):
    with pytest.raises(InputError, match=message):
        column(kind, cells)


def test_a_column_that_contradicts_the_setting_needs_its_own(column):
    cells = ["3/5/2026", "3/25/2026"]
    with pytest.raises(InputError, match=r"B2 .*`date_order` is DMY, but '3/25/2026' in B3"):
        column("date", cells, "date_order: day first")
    assert column("date", cells, "date_order: DMY\ncolumns: {Value: {date_order: mm/dd/yyyy}}")[0] == "2026-03-05"


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("number", {"$1,200.50": 1200.5, "1.200,50 €": 1200.5, "84,5": 84.5, "7": 7, "0.125": 0.125}),
        ("number", {"84,50 €": 84.5, "$1,200": 1200}),
        ("number", {"$84.50": 84.5, "€1,200": 1200}),
        ("number", {"$0,125": 0.125, "$1,200": 1.2}),
        ("integer", {"1,200": 1200, "1.200": 1200}),
        ("date", {"3/25/2026": "2026-03-25", "25/3/2026": "2026-03-25", "4/4/2026": "2026-04-04"}),
        ("date", {"3/25/2026": "2026-03-25", "05.03.2026": "2026-03-05", "5 Mar 2026": "2026-03-05"}),
        ("date", {"03.25.2026": "2026-03-25", "05.03.2026": "2026-05-03"}),
    ],
)
def test_a_column_from_several_countries_is_read_cell_by_cell(column, kind, cells):
    assert column(kind, list(cells)) == list(cells.values())


def test_a_header_can_give_the_order_of_dates(column):
    assert column("date", ["3/5/2026"], header="Value (dd/mm/yyyy)") == ["2026-05-03"]


def test_a_workbook_may_count_days_from_1904(column):
    def from_1904(book):
        book.epoch = CALENDAR_MAC_1904

    assert column("date", [date(2026, 3, 5), 46086 - 1462], change=from_1904) == ["2026-03-05"] * 2


def test_which_marks_mean_no_value_can_be_set(column):
    assert column("string", ["N/A", "secret", "-"]) == [None, "secret", None]
    assert "from B2" in column.notices
    assert "secret" not in column.notices
    assert column("string", ["N/A", "No", "#N/A"], "empty: [no, '#N/A']") == ["N/A", None, None]
