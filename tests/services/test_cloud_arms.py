"""What is particular to Azure, Textract, Document AI, Gemini, and LlamaParse's revisions."""

import asyncio
import datetime
import html
import re

import pytest
from markdown_it import MarkdownIt

from parsefleet.money import prices
from parsefleet.money.cost import counted_usd
from parsefleet.store.folder import FolderStore
from parsefleet.text.markup import Span, live_text, read_spans
from parsefleet.v1.records_pb2 import FailureKind
from parsefleet_gateway.catalog import all_arms
from parsefleet_gateway.toolkit import markdown
from tests.support.gateway import gateway
from tests.support.pdfs import page_with
from tests.support.standin import Reply
from tests.support.vendors import sdks
from tests.support.vendors.clouds import TextractPage

ONE_PAGE = page_with("The rent is due monthly.").parent.tobytes()


def outcome(record):
    failure = record.attempt.failure
    kind = FailureKind.Name(failure.kind).removeprefix("FAILURE_KIND_")
    return kind, failure.reason, counted_usd(record.attempt.charge) > 0


@pytest.fixture
def parsed(arms, parsefleet):
    """The text and the blocks of a page, if the vendor's last reply is this."""

    async def parse(arm, reply):
        standin = arms.standin(arm)
        is_last = standin.is_submit if arm in ("documentai", "textract") else lambda request: request.method == "GET"
        standin.intercept = lambda request: Reply(reply) if is_last(request) else None
        async with gateway(FolderStore(parsefleet.store)) as caller:
            record = await caller.parse(arm, pdf=ONE_PAGE)
            return caller.text(record), caller.blocks(record)

    return lambda arm, reply: asyncio.run(parse(arm, reply))


def test_azure_deletes_its_result_after_ours_is_stored_and_says_when_it_cannot(arms, parsefleet):
    standin, stored_first = arms.standin("azure"), []

    def watch(request):
        if request.method == "DELETE":
            copies = parsefleet.store.rglob("kept-*")
            stored_first.append(any(b"Cloud Services Agreement" in path.read_bytes() for path in copies))

    deleted, left = arms.attempts(
        "azure", watch, lambda request: Reply({}, 500) if request.method == "DELETE" else None
    )
    assert (stored_first, standin.deleted, deleted.warnings) == ([True], {"job-0"}, [])
    assert (arms.text(left), len(standin.jobs)) == (arms.text(deleted), 2)
    assert left.warnings[0].startswith("The result could not be deleted")
    assert outcome(arms.in_manner("azure", "partial")) == ("PERMANENT", "missing_pages", True)
    assert "job-2" in standin.deleted


def test_azure_keeps_its_result_if_the_operator_says_so(arms, parsefleet):
    parsefleet.configure(vendors={"azure": {"zero_retention": False}})
    assert arms.in_manner("azure", None).text_sha256
    assert arms.standin("azure").deleted == set()


def test_azure_boxes_come_in_order_with_their_own_text_and_a_table_once(parsed):
    def block(offset, **more):
        regions = [{"pageNumber": 1, "polygon": [0, offset, 5, offset, 5, offset + 1, 0, offset + 1]}]
        return {"spans": [{"offset": offset, "length": 1}], "boundingRegions": regions, **more}

    cell = block(2, rowIndex=0, columnIndex=0, content="Rent", elements=["/paragraphs/1"])
    result = {
        "apiVersion": "2024-11-30",
        "modelId": "prebuilt-layout",
        "stringIndexType": "utf16CodeUnit",
        "content": '<!-- PageHeader="👩‍⚖️ "A"\nB" -->\n\nRent\n\n<!-- PageNumber="3" -->\n<!-- PageBreak -->\n\nEnd',
        "pages": [{"pageNumber": 1, "spans": [], "width": 10, "height": 10}],
        "paragraphs": [block(0, content="👩‍⚖️", role="pageHeader"), block(2, content="Rent"), block(9, content="End")],
        "tables": [block(2, rowCount=1, columnCount=1, cells=[cell])],
    }
    sdks.check("azure.ai.documentintelligence.models:AnalyzeResult", result)
    text, blocks = parsed("azure", {"status": "succeeded", "analyzeResult": result})
    assert text == '<header>👩‍⚖️ "A"\nB</header>\n\nRent\n\n<page_number>3</page_number>\nEnd'
    assert [(one.kind, one.markdown) for one in blocks] == [
        ("pageHeader", "👩‍⚖️"),
        ("table", "Rent"),
        ("paragraph", "End"),
    ]
    assert list(blocks[0].box) == [0, 0, 297.5, 84.2]


def test_the_limits_of_azures_free_tier_are_not_the_parsers(arms):
    records = arms.submits_answered(
        "azure",
        Reply({"error": {"code": "InvalidRequest", "innererror": {"code": "InvalidContentLength"}}}, 400),
        Reply({"error": {"message": "Out of call volume quota for FormRecognizer F0."}}, 429, {"Retry-After": 186688}),
        Reply({"error": {"code": "InvalidRequest", "innererror": {"code": "InvalidContent"}}}, 400),
    )
    assert list(map(outcome, records)) == [*[("REFUSED", "free_tier", False)] * 2, ("PERMANENT", "rejected", False)]


def test_textracts_errors_are_classed_by_name(arms):
    cases = {
        ("ProvisionedThroughputExceededException", 400): ("TRANSIENT", "rate_limited", False),
        ("com.amazonaws.textract#ThrottlingException", 500): ("TRANSIENT", "rate_limited", False),
        ("UnrecognizedClientException", 400): ("REFUSED", "key_refused", False),
        ("AccessDeniedException", 400): ("REFUSED", "key_refused", False),
        ("SomeNewException", 400): ("REFUSED", "bad_setup", False),
        ("BadDocumentException", 400): ("PERMANENT", "rejected", False),
        ("DocumentTooLargeException", 400): ("PERMANENT", "too_large", False),
        ("InternalServerError", 500): ("TRANSIENT", "server_error", True),
    }
    replies = (Reply({"__type": name, "message": "No."}, status) for name, status in cases)
    assert list(map(outcome, arms.submits_answered("textract", *replies))) == list(cases.values())


def test_textracts_blocks_are_written_in_order_and_each_word_once(parsed):
    page = TextractPage()

    def cell(row, column, *words, kind="CELL", **more):
        return page.add(kind, *words, RowIndex=row, ColumnIndex=column, **{"RowSpan": 1, "ColumnSpan": 1} | more)

    page.line("Stray")
    page.add("LAYOUT_TITLE", page.line("Lease"), page.line("#"))
    items = [page.add("LAYOUT_TEXT", page.line(text)) for text in ("• Pay ~~rent~~", "(b) Leave")]
    page.add("LAYOUT_LIST", *items)
    title, fees, due, a, b = page.words("Prices Fees due a|b <s>")
    cells = [cell(1, 1, fees, EntityTypes=["COLUMN_HEADER"]), cell(1, 2, due), cell(2, 1, a), cell(2, 2, b)]
    cells += [cell(3, 1), cell(3, 2, page.add("SELECTION_ELEMENT", SelectionStatus="SELECTED"))]
    merged = [
        cell(1, 1, *cells[:2], kind="MERGED_CELL", ColumnSpan=2),
        cell(2, 1, cells[2], cells[4], kind="MERGED_CELL", RowSpan=2),
    ]
    page.add("TABLE", *cells, Relationships=[{"Type": "MERGED_CELL", "Ids": [one["Id"] for one in merged]}])
    page.add("LAYOUT_TABLE", page.add("LINE", title), page.add("LINE", fees, due), page.add("LINE", a, b))
    page.add("LAYOUT_PAGE_NUMBER", page.line("7"))
    sdks.check("botocore/textract:AnalyzeDocumentResponse", {"Blocks": page.blocks})
    assert parsed("textract", {"Blocks": page.blocks})[0].split("\n\n") == [
        "# Lease \\#",
        "- Pay \\~\\~rent\\~\\~",
        "(b) Leave",
        "Prices",
        '<table>\n<tr><th colspan="2">Fees due</th></tr>\n<tr><td rowspan="2">a&#124;b</td><td>&#60;s></td></tr>\n'
        "<tr><td>☒</td></tr>\n</table>",
        "<page_number>7</page_number>",
        "Stray",
    ]


def test_document_ais_tree_is_written_depth_first_with_its_spans(parsed):
    def text(words, kind="paragraph", *blocks):
        return {"textBlock": {"text": words, "type": kind, "blocks": list(blocks)}}

    def entries(*blocks):
        return {"listBlock": {"type": "unordered", "listEntries": [{"blocks": list(one)} for one in blocks]}}

    table = {
        "caption": "Fees",
        "headerRows": [{"cells": [{"blocks": [text("Due")], "colSpan": 2}]}],
        "bodyRows": [{"cells": [{"blocks": [text("a"), entries([text("b")])], "rowSpan": 2}, {}]}, {"cells": [{}]}],
    }
    section = text("Terms", "heading-2", entries([text("One"), entries([text("Inner")])], [text("2. Two")]))
    title = text("Lease", "heading-1", section, {"tableBlock": table})
    title["boundingBox"] = {"normalizedVertices": [{}, {"x": 0.5}, {"x": 0.5, "y": 0.1}, {"y": 0.1}]}
    reply = {"document": {"documentLayout": {"blocks": [title, text("> Draft", "footer")]}}}
    sdks.check("google.cloud.documentai_v1.types:ProcessResponse", reply)
    written, blocks = parsed("documentai", reply)
    assert written.split("\n\n") == [
        *("# Lease", "## Terms", "- One", "  - Inner", "2. Two"),
        '<table>\n<caption>Fees</caption>\n<tr><th colspan="2">Due</th></tr>\n'
        '<tr><td rowspan="2">a b</td><td></td></tr>\n<tr><td></td></tr>\n</table>',
        "<footer>> Draft</footer>",
    ]
    assert [block.kind for block in blocks] == ["heading-1", "heading-2", "list", "table", "footer"]
    assert list(blocks[0].box) == [0, 0, 297.5, 84.2]


@pytest.mark.parametrize(
    "text",
    ["# 1", "> a", "---", "~~a~~ *b* `c` _d_", "a|b \\ <del>c</del> <!-- d -->", "&lt; & [a](http://b) #", "x < 3 > y"],
)
def test_text_stays_text_for_our_reader_and_for_commonmark(text):
    in_cell = markdown.table([[markdown.Cell(text)]])
    for written in (markdown.paragraph(text), markdown.heading(2, text), in_cell):
        assert live_text(written).strip() == text
        assert (
            html.unescape(re.sub(r"<[^<>]*>", "", MarkdownIt().enable("strikethrough").render(written))).strip() == text
        )


def test_gemini_tells_a_days_quota_from_a_passing_limit(arms):
    def exhausted(*details, message="You exceeded your current quota, please check your plan and billing details."):
        return Reply({"error": {"status": "RESOURCE_EXHAUSTED", "message": message, "details": list(details)}}, 429)

    minute, day = ({"violations": [{"quotaId": f"GenerateRequestsPer{unit}PerProject"}]} for unit in ("Minute", "Day"))
    records = arms.submits_answered(
        "gemini",
        exhausted(minute, {"retryDelay": "0.25s"}),
        exhausted(minute, day, {"retryDelay": "19s"}),
        exhausted(message="Your prepayment credits are depleted."),
    )
    assert list(map(outcome, records)) == [
        ("TRANSIENT", "rate_limited", False),
        ("REFUSED", "daily_quota", False),
        ("REFUSED", "no_credit", False),
    ]
    assert records[0].attempt.failure.retry_after_seconds == 0.25
    recited = arms.in_manner("gemini", "refusal")
    assert (outcome(recited), "(recitation)" in recited.attempt.failure.message) == (
        ("PERMANENT", "refusal", True),
        True,
    )


def test_an_announced_price_takes_over_in_a_gateway_that_is_running(monkeypatch):
    def on(day):
        monkeypatch.setattr(prices, "today", lambda: datetime.date.fromisoformat(day))

    on("2026-12-31")
    arm = all_arms()["gemini"]
    before = arm.describe()
    on("2027-01-01")
    after = arm.describe()
    assert [(one.price.tokens.input, one.price.tokens.output) for one in (before, after)] == [(0.75, 3.75), (1.5, 7.5)]
    assert (after.price.as_of, after.fingerprint) == ("2027-01-01", before.fingerprint)


def test_llamaparses_deletions_are_read_as_strikes_wherever_they_stand(parsed):
    def revision(kind, content, target, start=None):
        return {"type": kind, "content": content, "target": target, "start_index": start}

    revisions = [
        revision("deleted", "30", "30", start=26),  # In UTF-16.
        revision("deleted", "net *of* tax", "45 days"),
        revision("moved_from", "Old clause", "nowhere"),
        revision("deleted", "late", "late"),
        revision("inserted", "45", "45"),
        revision("comment", "Why?", "Pay"),
    ]
    reply = {
        "job": {"status": "COMPLETED"},
        "markdown": {
            "pages": [{"page_number": 1, "success": True, "markdown": "😀😀 Pay 30 euros within 30 45 days, ~~late~~."}]
        },
        "items": {"pages": [{"page_number": 1, "revisions": revisions}]},
    }
    text, _ = parsed("llamaparse-revisions", reply)
    assert [span.text for span in read_spans(text) if span.struck] == ["30", "net *of* tax", "late", "Old clause"]
    assert read_spans(text)[0] == Span("😀😀 Pay 30 euros within ", struck=False)


def test_a_list_price_is_never_that_of_a_users_own_arm_of_the_same_name(parsefleet, dataset, monkeypatch):
    ours = {"like": "command", "command": ["echo", "Text."]}
    variant = {"like": "textract", "settings": {"build": "2"}}
    parsefleet.configure(arms={"azure": ours, "textract": ours | {"price": {"usd_per_page": 0}}, "amazon": variant})
    monkeypatch.setenv("PARSEFLEET_ARMS", str(parsefleet.folder / "arms.yaml"))
    assert (all_arms()["azure"].price, all_arms()["amazon"].price.usd_per_page) == (None, 0.015)
    report = parsefleet.json("run", "--dataset", dataset, "--arms", "azure,textract", "--smoke")
    costs = [(row["cost_basis"], row["base_usd_per_1k_pages"]) for row in report["ranking"]]
    assert costs == [("cpu_time", 0), ("cpu_time", 0)]
