"""What every vendor's arm must do, whether it parses or extracts, against that vendor's stand-in."""

import asyncio
import functools
import json
import re

import pytest

from parsefleet.errors import InputError
from parsefleet.formats.filetypes import MEDIA_TYPES, WORD
from parsefleet.money.cost import counted_usd
from parsefleet.store.folder import FolderStore
from parsefleet.v1 import records_pb2 as kinds
from parsefleet_gateway.catalog import all_arms
from parsefleet_gateway.parser import Parser
from parsefleet_suites.redline.strikes import words_of
from tests.support.gateway import NAME, PDF, gateway, new_allowance
from tests.support.samples import SAMPLE_DATASET
from tests.support.standin import DROP, Reply
from tests.support.vendors import CONFIG, EXTRACTORS, OWN_SERVERS, STAND_INS, sdks
from tests.support.vendors.base import COOKIE, SIGNATURE, WORD_TEXT, After, first_lines, page_texts
from tests.support.vendors.invented import GUIDELINES, SCHEMA, invented
from tests.support.word import write_docx

ORACLE, BLIND = ((SAMPLE_DATASET / f"views/{NAME}.{view}.md").read_text("utf-8") for view in ("oracle", "blind"))
# Their stand-ins read page by page, and return this view for the first.
BY_PAGE = {"azure": BLIND, "documentai": BLIND, "gemini": ORACLE, "textract": BLIND}
WITHOUT_WORD = ("fable-anthropic", "gemini", "http", "marker-server", "paddleocr-server", "textract", "vision")
UNUSABLE = {"empty": {"empty_output"}, "partial": {"missing_pages", "cut_off"}, "failed": {"rejected"}}
# These differ from another arm only in the settings of one request, so the first clause is enough.
VARIANTS = (
    "docupipe-high",
    "extend-long",
    "gemini-pro-extract",
    "gpt-pro-extract",
    "reducto-deep",
    "reducto-deep-long",
)
WITHOUT_SDK = ("docupipe", "http", "unstructured")
WITH_BOXES = (
    "azure",
    "datalab",
    "docling",
    "documentai",
    "extend",
    "llamaparse",
    "llamaparse-plus",
    "llamaparse-revisions",
    "mistral-ocr",
    "pulse",
    "reducto",
    "textract",
    "unstructured",
)


class Work:
    """What an arm is asked for, and what it must return."""

    def __init__(self, caller, arm, standin):
        self.arm, self._caller, self._extracts = arm, caller, arm in EXTRACTORS
        self._standin = standin
        self.manners = (self._extracts and standin.extraction_manners) or standin.manners
        extract = functools.partial(caller.extract, schema=SCHEMA, guidelines=GUIDELINES)
        self.do = functools.partial(extract if self._extracts else caller.parse, arm)

    def check(self, record):
        text = self._caller.text(record)
        if self._extracts:
            assert json.loads(text) == invented(SCHEMA)
        elif self.arm in BY_PAGE:
            assert words_of(text) == words_of("\n\n".join([BY_PAGE[self.arm], *page_texts(PDF)[1:]]))
        else:
            assert words_of(text) == words_of(ORACLE)  # The stand-in marks strikes only if it is asked to.
        lines = first_lines(PDF) if self.arm in WITH_BOXES or self._standin.manner == "as_json" else ()
        blocks = [block for block in self._caller.blocks(record) if block.box or self.arm not in BY_PAGE]
        assert [(block.markdown, block.page, list(block.box)) for block in blocks] == [
            (line.text, line.page, pytest.approx(list(line.box), abs=0.5)) for line in lines
        ]

    def text(self, record):
        return self._caller.text(record)


def test_every_arm_that_calls_out_has_a_stand_in():
    assert {name for name, arm in all_arms().items() if not isinstance(arm, Parser)} == {
        *STAND_INS,
        "command",
        "command-extract",
        "command-lab",
    }


@pytest.mark.parametrize("arm", STAND_INS)
def test_the_contract(arm, vendor, parsefleet, monkeypatch):
    standin = vendor(arm)
    parsefleet.configure(**CONFIG)
    monkeypatch.setenv("PARSEFLEET_ARMS", str(parsefleet.folder / "arms.yaml"))

    async def check():
        async with gateway(FolderStore(parsefleet.store)) as caller:
            clauses = [_works_and_meters, _takes_every_form_of_reply, _survives_faults, _knows_a_refusal]
            if arm not in EXTRACTORS:
                clauses.append(
                    functools.partial(_reads_word_if_it_says_so, write_docx(parsefleet.folder / "a.docx", "Rent."))
                )
            for clause in clauses[:1] if arm in VARIANTS else clauses:
                await clause(Work(caller, arm, standin), standin)
                standin.manner, standin.intercept = None, lambda request: None

    asyncio.run(check())
    assert bool(standin.shapes) == (standin.name not in (*WITHOUT_SDK, *OWN_SERVERS))
    for model, value in standin.shapes:
        sdks.check(model, value)
    assert not any(standin.key in str(headers) or "cookie" in headers for headers in standin.storage.requests)
    assert not any("cookie" in request.headers for request in standin.requests)
    written = parsefleet.everything_written()
    assert '"reply_headers"' in written
    assert [secret for secret in (standin.key, COOKIE, SIGNATURE) if secret in written] == []


async def _billed(standin, working):
    before = standin.billed_usd
    record = await working
    return record, standin.billed_usd - before


async def _works_and_meters(work, standin):
    for repeat in (1, 2):
        record, billed = await _billed(standin, work.do(repeat))
        work.check(record)
        assert record.attempt.charge.usd == pytest.approx(billed)
        assert record.attempt.charge.HasField("usd") == bool(billed)
        assert (record.page_count, record.attempt.duration_seconds > 0) == (3, True)
    assert not any(job.from_cache for job in standin.jobs)
    assert any(GUIDELINES.encode() in request.body for request in standin.requests) == (work.arm in EXTRACTORS)
    requests = len(standin.requests)
    assert await work.do(2) == record
    assert len(standin.requests) == requests


async def _takes_every_form_of_reply(work, standin):
    for manner in work.manners:
        standin.manner = manner
        record, billed = await _billed(standin, work.do())
        failure = record.attempt.failure
        if standin.manner in UNUSABLE:
            assert (failure.kind, record.text_sha256) == (kinds.FAILURE_KIND_PERMANENT, ""), standin.manner
            assert failure.reason in UNUSABLE[standin.manner]
        else:
            work.check(record)
        assert counted_usd(record.attempt.charge) >= billed - 1e-12
    assert bool(standin.storage.requests) == ("by_url" in work.manners)


async def _survives_faults(work, standin):
    """A submit is sent once. Any other request is sent until it gets through."""
    tried = []

    def every_other_free_request(request):
        tried.append(request)
        if standin.is_submit(request) or standin.is_next_step(request) or len(tried) % 2:
            return None
        return [DROP, Reply({}, 500), Reply({}, 429)][len(tried) % 3]

    standin.intercept = every_other_free_request
    record, billed = await _billed(standin, work.do())
    work.check(record)
    assert record.attempt.charge.usd == pytest.approx(billed)

    for fault in (After(DROP), After(Reply({}, 502)), After(Reply(b"<html>"))):
        standin.intercept = lambda request, fault=fault: fault if standin.is_submit(request) else None
        jobs, allowance = len(standin.jobs), new_allowance()
        record, billed = await _billed(standin, work.do(3, allowance))
        assert record.attempt.failure.kind in (kinds.FAILURE_KIND_TRANSIENT, kinds.FAILURE_KIND_BAD_REPLY)
        assert record.attempt.charge.assumed_usd >= billed - 1e-12
        assert 1 <= len(standin.jobs) - jobs <= (3 if work.arm in ("textract", "vision") else 1)
    jobs = len(standin.jobs)
    assert await work.do(3, allowance) == record
    assert len(standin.jobs) == jobs


async def _knows_a_refusal(work, standin):
    for reply, kind, reason in [
        (
            Reply({"error": f"Bad key {standin.key}" if standin.key_variable else ""}, 401),
            kinds.FAILURE_KIND_REFUSED,
            "key_refused",
        ),
        (Reply({"error": "You are out of credits."}, 429), kinds.FAILURE_KIND_REFUSED, "no_credit"),
        (
            Reply({"error": "Rate limit. See billing."}, 429, {"Retry-After": 0.07}),
            kinds.FAILURE_KIND_TRANSIENT,
            "rate_limited",
        ),
        (Reply({}, 307, {"Location": f"{standin.storage.url}/x"}), kinds.FAILURE_KIND_REFUSED, "not_served"),
        (Reply({}, 413), kinds.FAILURE_KIND_PERMANENT, "too_large"),
    ]:
        standin.intercept = lambda request, reply=reply: reply if standin.is_submit(request) else None
        attempt = (await work.do()).attempt
        assert (attempt.failure.kind, attempt.failure.reason, counted_usd(attempt.charge)) == (kind, reason, 0)
        assert attempt.failure.http_status == reply.status
        assert attempt.failure.retry_after_seconds == (0.07 if reason == "rate_limited" else 0)


async def _reads_word_if_it_says_so(path, work, standin):
    """The vendor counts two pages, and our print has five."""
    parse = functools.partial(work.do, pdf=path.read_bytes(), file_type=WORD, printed_pages=5)
    standin.requests.clear()
    if work.arm in WITHOUT_WORD:
        with pytest.raises(InputError, match="reads no Word files"):
            await parse()
        assert standin.requests == []
        return
    record, billed = await _billed(standin, parse())
    assert (words_of(work.text(record)), record.page_count, record.warnings) == (words_of(WORD_TEXT), 5, [])
    assert record.attempt.charge.usd == pytest.approx(billed * 5 / 2 if work.arm == "unstructured" else billed)
    sent = "".join(f"{request.headers}{request.body}" for request in standin.requests)
    assert "pdf" not in re.findall(r"(?:application/|document\.)(\w+)", sent)
    assert MEDIA_TYPES[WORD] in sent or work.arm in ("azure", "fable")  # Those two are told no media type.
