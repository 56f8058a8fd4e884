"""Where a sheet has its header, its documents, its fields and its line items."""

import io
import shutil
import zipfile

import pytest

from parsefleet import limits
from parsefleet.datasets import open_dataset
from parsefleet.errors import InputError
from parsefleet_suites.extraction.sheets import propose_schema, read_answers
from tests.support.sheets import array_of, as_workbook, object_of, write_folder

DOCUMENTS = ["documents/0071.pdf", "documents/Bé.pdf"]
PLAIN = object_of(invoice_no="string", total={"type": "number", "title": "Amount due"})
LINES = object_of(invoice_no="string", total="number", lines=array_of(object_of(item="string", price="number")))
MAIN = "file,invoice_no,total\n0071,A-1,3\nBé,B-2,5\n"
LABELS = [{"invoice_no": "A-1", "total": 3}, {"invoice_no": "B-2", "total": 5}]
ITEMS = [[{"item": "rope", "price": 1}, {"item": "tar", "price": 2}], [{"item": "oil", "price": 5}]]
MAIN_ROWS = [line.split(",") for line in MAIN.splitlines()]


@pytest.fixture
def folder(tmp_path):
    def write(files):
        shutil.rmtree(tmp_path)
        files = files if isinstance(files, dict) else {"labels.csv": files}
        return open_dataset(str(write_folder(tmp_path, {}, files, [])))

    return write


@pytest.fixture
def read(folder):
    return lambda schema, files, documents=DOCUMENTS: read_answers(folder(files), schema, documents)


def labels_of(answers):
    assert not answers.absent
    return [answers.labels[path] for path in DOCUMENTS]


@pytest.mark.parametrize(
    "files",
    [
        "Q1, checked\nFile:,the shared drive\n\n,File,Invoice No.,TOTAL\n,0071.PDF,A-1,3\n,,,\n,BÉ.pdf,B-2,5\n",
        "sep=;\nfilename;InvoiceNumber;Amount due (EUR)\n71.0;A-1;3,00\nC:\\scans\\Be\u0301.pdf;B-2;5,00\n",
        "Invoice #\ttotal\twhich\nA-1\t3\tdocuments/0071\nB-2\t5\tbé\n".encode("utf-16"),
        "\ufefffile | invoice_no | total\r0071 | A-1 | 3\rBé | B-2 | 5",
        "file,invoice_no,total\n0071,A-1,3,\nBé,B-2,5,\n".encode("cp1252"),
        MAIN + "Total,,8\nChecked by accounts in March\n",
        MAIN + ",,8\n",
        MAIN + ",Grand total:,8\n",
        MAIN + MAIN,
        MAIN.replace("Bé", "February\nBé"),
        {"Labels.CSV": MAIN, "~$labels.xlsx": "lock", "labels.ods": "", "labels (old).csv": MAIN.replace("3", "4")},
        {"labels.csv": "x,No,Sum\n0071,A-1,3\nBé,B-2,5", "labels.yaml": "columns:\n  No: invoice_no\n  sum: total"},
        {"labels.xlsx": as_workbook({"Read me": [["Fill in each row"]], "Jan": MAIN_ROWS[:2], "Feb": MAIN_ROWS[::2]})},
    ],
)
def test_a_table_is_found_as_people_lay_it_out(read, files):
    assert labels_of(read(PLAIN, files)) == LABELS


def merged(book):
    book["Sheet2"].merge_cells("A2:A3")


@pytest.mark.parametrize(
    "files",
    [
        {"labels.csv": MAIN, "lines.csv": "file,item,price\n0071,rope,1\nBé,oil,5\n0071,tar,2"},
        {"labels.csv": MAIN, "details.csv": "file;lines.item;Price\n0071;rope;1\n;tar;2\n;;3\nBé;oil;5\n;Total;8"},
        {"labels.csv": MAIN, "labels_lines.csv": "No.,Invoice No,item,price\n71,A-1,rope,1\n,A-1,tar,2\n,b-2,oil,5"},
        {
            "labels.csv": "file,invoice_no,total,Lines\n0071,A-1,3,2\nBé,B-2,5,1",
            "lines.csv": "file,item,price\n0071,rope,1\n0071,tar,2\n0071,Total,3\nBé,oil,5\n\n,Prices are net,",
        },
        "file,invoice_no,total,lines.item,lines.price\n0071,A-1,3,rope,1\n0071,A-1,3,tar,2\nBé,B-2,5,oil,5",
        "file,invoice_no,total,Item,Price\n0071,A-1,,rope,1\n,,3,tar,2\nBé,B-2,5,oil,5",
        "file,invoice_no,total,lines[0].item,lines[0].price,Line 1 item,lines.1.price\n0071,A-1,3,rope,1,tar,2\n"
        "Bé,B-2,5,oil,5,,",
        {
            "labels.xlsx": as_workbook(
                {
                    "Sheet2": [["File", "Item", "Price"], [71, "rope", 1], [None, "tar", 2], ["Bé", "oil", 5]],
                    "Sheet1": MAIN_ROWS,
                },
                merged,
            )
        },
    ],
)
def test_line_items_are_found_as_people_lay_them_out(read, files):
    assert labels_of(read(LINES, files)) == [one | {"lines": rows} for one, rows in zip(LABELS, ITEMS, strict=True)]


def test_each_array_can_have_a_sheet(read):
    row = object_of(name="string", amount="number")
    schema = object_of(total="number", fees=array_of(row), taxes=array_of(row), tags=array_of("string"))
    sheets = {"Main": [["file", "total"], [71, 3], ["Bé", 5]], "Tags": [["file", "tag"], [71, "a"], [71, "b"]]}
    sheets |= {title: [["file", "name", "amount"], [71, title, 1]] for title in ("Fees", "Taxes")}
    answers = read(schema, {"labels.xlsx": as_workbook(sheets)})
    fees, taxes = ([{"name": title, "amount": 1}] for title in ("Fees", "Taxes"))
    assert labels_of(answers) == [
        {"total": 3, "fees": fees, "taxes": taxes, "tags": ["a", "b"]},
        {"total": 5, "fees": [], "taxes": [], "tags": []},
    ]
    sheets["More"] = sheets.pop("Fees")
    with pytest.raises(InputError, match="could hold `fees` or `taxes`"):
        read(schema, {"labels.xlsx": as_workbook(sheets)})


@pytest.mark.parametrize(
    "header",
    [
        "file,vendor.name,Vendor City,buyer_name",
        "File,Vendor,,Buyer\n,Name,City,Name",
        "file,Vendor / Name,city,BuyerName",
    ],
)
def test_nested_fields_come_from_the_header(read, header):
    party = {"$ref": "#/$defs/party"}
    schema = object_of(vendor=party, buyer=object_of(name="string"))
    schema["$defs"] = {"party": object_of(name="string", city="string")}
    answers = read(schema, f"{header}\n0071,Acme,Oslo,Us")
    assert answers.labels == {DOCUMENTS[0]: {"vendor": {"name": "Acme", "city": "Oslo"}, "buyer": {"name": "Us"}}}


def test_a_recursive_schema_is_read(read):
    schema = object_of(name="string", left={"$ref": "#"}, right={"$ref": "#"})
    assert read(schema, "file,name,left.name\n0071,a,b").labels == {DOCUMENTS[0]: {"name": "a", "left": {"name": "b"}}}


def test_what_is_not_labelled_is_said(read):
    files = {"labels.csv": "file,total,Checked by\n0071,3,me\nBé,,\nBe.pdf,1,\n", "lines.csv": "file,item\n0071,rope"}
    answers = read(LINES, files)
    assert answers.labels == {DOCUMENTS[0]: {"total": 3, "lines": [{"item": "rope"}]}}
    assert answers.unlabelled == [("invoice_no",), ("lines", None, "price")]
    assert "cell A4: 'Be.pdf' is none of the documents. Did you mean Bé.pdf?" in answers.absent["Be.pdf"][1]
    assert answers.sheets == ["labels.csv", "lines.csv"]
    for words in ("'Checked by'", "`invoice_no` and `lines.price`", "1 row with only a name"):
        assert words in " ".join(answers.notices)


def test_the_column_that_names_the_files_may_be_a_field_too(read):
    assert read(PLAIN, "Invoice No,total\n0071,3").labels == {DOCUMENTS[0]: {"invoice_no": "0071", "total": 3}}


def test_file_names_are_not_taken_for_a_field(read):
    schema = object_of(id="string", total="number", vendor=object_of(name="string"))
    for text in ("Name,total\n0071,3", "ID,total\n0071.pdf,3"):
        assert read(schema, text).labels == {DOCUMENTS[0]: {"total": 3}}


def test_items_under_a_misspelt_name_do_not_go_to_the_document_above(read):
    answers = read(LINES, {"labels.csv": MAIN, "lines.csv": "file,item\n0071,\n,rope\nB e,\n,oil"})
    assert answers.labels[DOCUMENTS[0]]["lines"] == [{"item": "rope"}]
    assert list(answers.absent) == ["B e"]


def test_line_items_with_only_a_header_are_not_labelled(read):
    answers = read(LINES, {"labels.csv": MAIN, "lines.csv": "file,item,price"})
    assert (labels_of(answers), answers.unlabelled) == (LABELS, [("lines",)])


def test_a_spreadsheet_may_be_a_document(read):
    answers = read(LINES, {"labels.csv": "file,total\nbill.csv,3", "bill.csv": "item,price\nrope,3"}, ["bill.csv"])
    assert (answers.labels, answers.sheets) == ({"bill.csv": {"total": 3}}, ["labels.csv"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (MAIN.replace("total", "totl"), r"C1: the header 'totl' is no field.*`columns: \{'totl': total\}`"),
        ("file,total,Total\n0071,1,2", "'Total' and 'total' in B1 are both `total`"),
        (MAIN + "0071.pdf,A-1,4", r"cell C4 \('4'\): `total` of documents/0071.pdf differs .* cell C2 \('3'\)"),
        (MAIN + ",C-3,4", "row 4: it has 'C-3' in B4, but names no document in A4"),
        ("file,total,invoice_no\n0071,1,200.50,\nBé,5,B-2", "row 2: it has 4 cells, and the header has 3"),
        (MAIN.replace("A-1", '"A-1'), "row 2: a quotation mark"),
        ("invoice_no,total\nA-1,3", "no column names the documents"),
        ("file,a,b\n0071,1,2", "none of 'file', 'a' and 'b' is a field"),
        ("\n", "is empty"),
        ({"labels.csv": MAIN, "lines.csv": ""}, "lines.csv is empty"),
        (MAIN + "\nfile,item,price\n0071,rope,1", "row 5: another table starts here"),
        ("file,total", "has a header, but no labels"),
        ({"labels.csv": MAIN, "lines.csv": "file,item\n0071,a\n0071,b\n,c\nBé,d"}, "row 4: .*names no document"),
        ({"labels.csv": "file,total\n0071,3", "lines.csv": "file,item\nBé,d"}, "has line items, but no row"),
        ({"labels.csv": MAIN, "lines.csv": "item,price\nrope,71"}, "lines.csv: no column names the documents"),
        ({"labels.csv": MAIN, "labels.xlsx": ""}, "could disagree"),
        ({"labels.ods": ""}, "Save it as .xlsx or .csv"),
        ({"labels.xlsx": MAIN}, "not an Excel file"),
        ({"labels.csv": MAIN, "labels.yaml": "date_ordr: DMY"}, "Did you mean date_order"),
        ({"labels.csv": MAIN, "labels.yaml": "columns: {Sum: total}"}, "no column is called 'Sum'"),
        ({"labels.csv": MAIN, "labels.yaml": "columns: {total: sum}"}, "the schema has no such field"),
        ("file,totl,lines.price\n0071,1,x\nnone.pdf,2,3", r"(?s)3 problems.*'totl'.*'x'.*'none.pdf'"),
    ],
)
def test_a_sheet_that_could_be_misread_is_refused(read, files, message):
    with pytest.raises(InputError, match=message):
        read(LINES, files)


def test_a_name_of_two_documents_is_refused(read):
    with pytest.raises(InputError, match=r"'a' could be x/a\.pdf or y/a\.pdf"):
        read(PLAIN, "file,total\na,1", ["x/a.pdf", "y/a.pdf"])


def with_rows(xml):
    """The plain workbook, with more XML after its rows."""
    source, data = zipfile.ZipFile(io.BytesIO(as_workbook({"Sheet1": MAIN_ROWS}))), io.BytesIO()
    with zipfile.ZipFile(data, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"</sheetData>", xml))
    return {"labels.xlsx": data.getvalue()}


def test_the_area_that_is_formatted_or_merged_costs_nothing(read):
    xml = b'<row r="1048576"><c r="XFD1048576"/></row></sheetData>'
    xml += b'<mergeCells><mergeCell ref="E1:XFD1048576"/></mergeCells>'
    assert labels_of(read(PLAIN, with_rows(xml))) == LABELS


def test_a_sheet_past_a_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 8)
    for files in (MAIN, with_rows(b"</sheetData>")):
        with pytest.raises(InputError, match="over 8 filled cells"):
            read(PLAIN, files)
    monkeypatch.setattr(limits, "MAX_XML_BYTES", 100_000)
    with pytest.raises(InputError, match="delete the empty rows and columns that are formatted"):
        read(PLAIN, with_rows(b"<row/>" * 20_000 + b"</sheetData>"))


def test_the_proposed_schema_has_the_right_types_and_reads_the_sheet(folder):
    header = "File;Inv. No.;Customer;Due date;Total (EUR);VAT %;Pages;Paid?;vendor.name;ZIP;Notes"
    rows = (
        "0071;17;0042;25.03.2026;1.200;19%;2;yes;Acme;10115;odd\nBé;18;1043;;5,50;7%;1;no;Nord;80331;\nTotal;;;;9;;;;;;"
    )
    items = "File,Inv. No.,Item,Qty,Price\n0071,17,rope,1,4\n,,tar,2,6\nBé,18,oil,1,5"
    files = folder({"labels.csv": f"{'Our;invoices;' * 6}\nFile:;a note\n{header}\n{rows}", "line_items.csv": items})
    schema = propose_schema(files, DOCUMENTS)
    assert schema == object_of(
        inv_no="string",
        customer="string",
        due_date={"type": ["string", "null"], "format": "date"},
        total="number",
        vat_percent={"type": "number", "description": "In percent: 19 for 19%."},
        pages="integer",
        paid="boolean",
        vendor=object_of(name="string"),
        zip="string",
        line_items=array_of(object_of(item="string", qty="integer", price="number")),
    )
    first = labels_of(read_answers(files, schema, DOCUMENTS))[0]
    assert (first["customer"], first["total"], first["vat_percent"], len(first["line_items"])) == ("0042", 1200, 19, 2)


@pytest.mark.parametrize(
    "text",
    [
        "file,total,lines.item,lines.price\n0071,3,rope,1\n0071,3,tar,2\nBé,5,oil,5",
        "file,total,lines[0].item,lines[0].price,lines[1].item,lines[1].price\n0071,3,rope,1,tar,2\nBé,5,oil,5,,",
    ],
)
def test_line_items_are_proposed_from_one_sheet(folder, text):
    files = folder(text)
    assert [
        one["lines"] for one in labels_of(read_answers(files, propose_schema(files, DOCUMENTS), DOCUMENTS))
    ] == ITEMS


TYPED = object_of(total="number", tax="number", quantity="integer", vendor="string")


@pytest.mark.parametrize(
    ("header", "first", "second", "value"),
    [
        ("total,notes", "1,200.50", "5", "1,200.50"),
        ("total,notes", "1,200.50", "5,", "1,200.50"),
        ("total,notes", "$1,200", "2,300.00", "$1,200"),
        ("total,notes", "1.200,50", "5,see 2", "1.200,50"),
        ("total,notes", "84,50", "5,7", "84,50"),
        ("total,", "1,200.50", "5,", "1,200.50"),
        ("total,Clerk", "1,200.50", "2,300.00", "1,200.50"),
        ("total,vendor", "1,200.50,", "2,300.00,", "1,200.50"),
        ("total,vendor,notes", "1,200.50,Acme", "5,Nord,", "1,200.50"),
        ("total,tax", "1,200.50", "5", "1,200.50"),
        ("total,vendor", "1,200.50", "5.5,4471", "1,200.50"),
        ("total,Clerk", "1,200", "5,", "1,200"),
        ("total,tax,vendor", "1,200.50", "5.5,1,Nord", "1,200.50"),
        ("total,tax,notes", "1,200.50,38.00", "5,1,", "1,200.50"),
        ("unread,tax,notes", "1,200.50,38.00", "5,1", "1,200.50"),
        ("total,Clerk,notes", "1,20,000", "5", "1,20,000"),
        ("vendor,notes", "Acme, Inc.", "Nord", "Acme, Inc."),
    ],
)
def test_a_comma_outside_quotes_is_refused_though_its_row_is_not_too_long(read, header, first, second, value):
    with pytest.raises(InputError) as refusal:
        read(TYPED, f"file,{header}\n0071,{first}\nBé,{second}\n")
    assert f"cell B2: '{value}' has a comma outside quotes" in str(refusal.value)


@pytest.mark.parametrize(
    ("header", "first", "second", "label"),
    [
        ("total,notes", '"1,200.50"', "5", {"total": 1200.5}),
        ("total,notes", '1,"200.50"', "5", {"total": 1}),
        ("total,tax", "1,200.50", "5,", {"total": 1, "tax": 200.5}),
        ("total,tax,notes", "1,200.50,late", "5,1", {"total": 1, "tax": 200.5}),
        ("total,Unit price", "1,200.50", "2,300.00", {"total": 1}),
        ("total,Week", "1,20", "2,21", {"total": 1}),
        ("total,vendor", "1,200", "2,", {"total": 1, "vendor": "200"}),
        ("total,tax,vendor", "1,20,", "2.50,7", {"total": 1, "tax": 20, "vendor": None}),
        ("quantity,unread,total", "2,11,995.00", "5,3,1.5", {"quantity": 2, "total": 995}),
        ("total,vendor", "1,200", "2,300", {"total": 1, "vendor": "200"}),
        ("quantity,total,notes", "1,200.50,", "5", {"quantity": 1, "total": 200.5}),
        ("vendor,notes", " Acme, late", " Nord", {"vendor": "Acme"}),
    ],
)
def test_neighbours_that_only_look_like_one_value_are_read(read, header, first, second, label):
    assert labels_of(read(TYPED, f"file,{header}\n0071,{first}\nBé,{second}\n"))[0] == label


def test_a_header_may_have_one_word_of_its_arrays_name(read):
    schema = object_of(total="number", line_items=array_of(object_of(name="string", total="number")))
    answers = read(schema, "file,Total,Item name,Line total\n0071,3,rope,1\n0071,3,tar,2\nBé,5,oil,5")
    assert labels_of(answers)[1] == {"total": 5, "line_items": [{"name": "oil", "total": 5}]}


def test_a_sheet_with_a_column_for_each_document_gets_one_message(read):
    files = {"labels.csv": "file,0071,Bé\ninvoice_no,A-1,B-2\ntotal,3,5", "lines.csv": "file,item,price\n0071,rope,1"}
    with pytest.raises(InputError, match=r"^labels.csv: row 1 names the documents.*Transpose\.$"):
        read(LINES, files)
