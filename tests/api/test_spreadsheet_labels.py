"""One set of invoices gives one score, however its answers were saved."""

import json
import subprocess
from datetime import date

import pytest

import parsefleet
from parsefleet.errors import InputError
from tests.support.sheets import array_of, as_csv, as_workbook, object_of, write_folder

SCHEMA = object_of(
    invoice_no="string",
    date="date",
    vendor=object_of(name="string"),
    total="number",
    paid="boolean",
    line_items=array_of(object_of(description="string", amount="number")),
)
DOCUMENTS = ["1001.txt", "1002.txt", "1003.txt"]
HEADER = ["file", "invoice_no", "date", "vendor.name", "total", "paid"]
INVOICES = [
    ["1001.txt", "0071", "2026-03-05", "Müller; Söhne", 1200.5, True],
    ["1002.txt", "0072", "2026-03-25", "Acme, Inc.", -38.25, False],
    ["1003.txt", "0073", "2026-11-02", "Café Noir", 1200, True],
]
LINES_HEADER = ["file", "description", "amount"]
LINES = [["1001.txt", "Rope", 1000.25], ["1001.txt", 'Pipe 12"', 200.25], ["1002.txt", "Credit", -38.25]]
TITLES = ["File Name", "Invoice No.", "DATE", "Vendor Name", "Total", "Paid?", "Checked by"]


def answers():
    return {
        file.removesuffix(".txt"): {
            **{"invoice_no": number, "date": day, "vendor": {"name": name}, "total": total, "paid": paid},
            "line_items": [{"description": text, "amount": amount} for owner, text, amount in LINES if owner == file],
        }
        for file, number, day, name, total, paid in INVOICES
    }


def invoices(**columns):
    """The rows, with some columns written in another way."""
    return [
        [columns[name][row] if name in columns else cell for name, cell in zip(HEADER, cells, strict=True)]
        for row, cells in enumerate(INVOICES)
    ]


def with_lines(rows, separator=",", encoding="utf-8", lines=LINES):
    tables = {"labels.csv": rows, "line_items.csv": [LINES_HEADER, *lines]}
    return {name: as_csv(table, separator, encoding) for name, table in tables.items()}


def workbook(total=(1200.5, -38.25, 1200)):
    rows = invoices(
        file=[1001, 1002, 1003],
        invoice_no=[(number, "0000") for number in (71, 72, 73)],
        date=[(date.fromisoformat(row[2]), "dd/mm/yyyy") for row in INVOICES],
        total=[(amount, '"$"#,##0.00;("$"#,##0.00)') for amount in total],
    )
    totals = ["Total", None, None, None, "=SUM(E4:E6)"]
    return as_workbook({"Invoices": [["Invoices, 2026"], [], TITLES, *rows, totals], "Sheet2": [LINES_HEADER, *LINES]})


AMERICAN = invoices(
    date=["3/5/2026", "3/25/2026", "11/2/2026"], total=["$1,200.50", "(38.25)", "1,200"], paid=["yes", "no", "Y"]
)
GERMAN = invoices(
    date=["05.03.26", "25.03.26", "02.11.26"], total=["1.200,50", "38,25-", "1.200"], paid=["WAHR", "FALSCH", "WAHR"]
)
FRENCH = invoices(
    file=["1001", "1002", "1003"],
    date=["5 mars 2026", "25/03/2026", "02/11/2026"],
    total=["1\u00a0200,50 €", "−38,25 €", "1 200 €"],
    paid=["oui", "non", "oui"],
)
FLAT = [
    [*HEADER, "line_items.description", "line_items.amount"],
    [*INVOICES[0], *LINES[0][1:]],
    [*[""] * len(HEADER), *LINES[1][1:]],
    [*INVOICES[1], *LINES[2][1:]],
    [*INVOICES[2], "", ""],
]
WAYS = {
    "plain": with_lines([HEADER, *INVOICES]),
    "american": with_lines([["Invoices"], [], TITLES[:-1], AMERICAN[0], [""] * 6, *AMERICAN[1:]], ",", "utf-8-sig"),
    "german": with_lines(
        [HEADER, *GERMAN], ";", "cp1252", [[*row[:2], str(row[2]).replace(".", ",")] for row in LINES]
    ),
    "french": with_lines([HEADER, *FRENCH], "\t", "utf-16"),
    "one sheet": {"labels.csv": as_csv(FLAT)},
    "workbook": {"labels.xlsx": workbook()},
    "workbook of texts": {
        "labels.xlsx": as_workbook({"Line items": [LINES_HEADER, *LINES], "Labels": [HEADER, *AMERICAN]})
    },
    "json": {f"labels/{stem}.json": json.dumps(label) for stem, label in answers().items()},
}


@pytest.fixture
def score(tmp_path):
    """Scores an arm with a wrong total and a lost line item. Returns each document's score."""
    outputs = answers()
    outputs["1001"]["line_items"].pop()
    outputs["1002"]["total"] = 38.25
    (tmp_path / "out").mkdir()
    for stem, output in outputs.items():
        (tmp_path / "out" / f"{stem}.json").write_text(json.dumps(output))

    def run(files, name="dataset"):
        dataset = write_folder(tmp_path / name, SCHEMA, files, DOCUMENTS)
        result = parsefleet.score(
            suite="extraction",
            dataset=dataset,
            outputs={"ours": tmp_path / "out"},
            store=tmp_path / "store",
            quiet=True,
        )
        return {case["id"]: case["score"] for case in result.cases}

    return run


# Twice the matched leaves, over the label's and the result's.
SCORES = pytest.approx({"1001": 2 * 7 / (9 + 7), "1002": 2 * 6 / (7 + 7), "1003": 1}, abs=1e-4)


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_one_score(score, way):
    assert score(WAYS[way]) == SCORES


def test_what_libreoffice_calc_saves_gives_that_score(score, libreoffice, tmp_path):
    # The totals are formulas, which only Calc gives a result. The last shows as 1,200.00.
    (tmp_path / "labels.xlsx").write_bytes(workbook(["=SUM(Sheet2!C2:C3)", "=Sheet2!C4", "=1008.4*1.19"]))
    for target in ("xlsx", "csv:Text - txt - csv (StarCalc):59,34,76,1,,0,false,true,true,false,false,-1"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [libreoffice, profile, "--headless", "--convert-to", target, "--outdir", "calc", "labels.xlsx"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    saved = {path.name: path.read_bytes() for path in (tmp_path / "calc").glob("*")}
    if not saved:
        pytest.skip("LibreOffice has no Calc. Install libreoffice-calc")
    assert b"1001;0071;05/03/2026;" in saved["labels-Invoices.csv"]
    assert score({"labels.xlsx": saved["labels.xlsx"]}, "workbook") == SCORES
    assert score({"labels.csv": saved["labels-Invoices.csv"], "more.csv": saved["labels-Sheet2.csv"]}, "csv") == SCORES


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_an_ambiguous_sheet_names_its_cells_and_their_settings(score, ending):
    rows = [HEADER, *invoices(date=["3/5/2026", "25 Mar 2026", "11/2/2026"])]
    lines = [LINES_HEADER, *LINES, ["1003.txt", "Tar", "1.200"]]
    lines[1:4] = [[*row[:2], "1"] for row in LINES]
    files = {"labels.xlsx": as_workbook({"Main": rows, "Lines": lines})}
    with pytest.raises(InputError) as refusal:
        score(files if ending == "xlsx" else with_lines(rows, lines=lines[1:]))
    dates, amounts = str(refusal.value).splitlines()[1:]
    main, items = ("labels.csv", "line_items.csv") if ending == "csv" else ("sheet 'Main'", "sheet 'Lines'")
    assert f"{main}, cell C2 (date): '3/5/2026' could be 3 May 2026 or 5 March 2026" in dates
    assert "`date_order: MDY`" in dates
    assert f"{items}, cell C5 (amount): '1.200' could be 1.2 or 1200" in amounts
    assert "`decimal_mark: comma`" in amounts


def test_the_setting_gives_that_score(score):
    rows = [HEADER, *invoices(date=["3/5/2026", "25 Mar 2026", "11/2/2026"])]
    assert score(with_lines(rows) | {"labels.yaml": "date_order: MDY\n"}) == SCORES
