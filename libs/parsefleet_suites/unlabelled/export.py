"""Writes people's answers as a `docfail` dataset with its pages: a regression suite for these documents."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from parsefleet.errors import InputError
from parsefleet.formats.filetypes import PDF
from parsefleet.markdown.reading import Words, cell_words, read_words
from parsefleet.records.runs import Case, Run, RunRecords
from parsefleet.text.phrases import count
from parsefleet.units import SOURCE
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_YES, ReviewAnswer
from parsefleet_suites.outputs import markdown_files
from parsefleet_suites.units import Work
from parsefleet_suites.unlabelled.answers import AnswerLog, answer_log

_TYPES = {"text": "words_in_row", "cells": "table_neighbours", "heading": "heading", "struck": "struck_text"}
_UNSURE, _MARKED, _BY_MODEL = "The reviewer was unsure", "Marked to be left out", "Answered only by a model"
_WORDLESS, _CONTRARY, _SAME = "Without a word to check", "Contradicted by another answer", "The same check as another"

Json = dict[str, Any]


class _Check(NamedTuple):
    answer: ReviewAnswer
    texts: dict[str, str]
    holds: bool
    is_corrected: bool

    @property
    def subject(self) -> tuple[str, str, tuple[Words, ...]]:
        """What it is about, whatever its wording."""
        item = self.answer.item
        return item.kind, item.direction, tuple(map(cell_words if item.direction else read_words, self.texts.values()))

    def as_assertion(self) -> Json:
        item = self.answer.item
        params = self.texts | ({"direction": item.direction} if item.direction else {})
        written: Json = {"id": item.id, "type": _TYPES[item.kind], "params": params | {"holds": self.holds}}
        written["tags"] = ["corrected" if self.is_corrected else "answered yes" if self.holds else "answered no"]
        return written | ({"description": self.answer.note} if self.answer.note else {})


def export(run: Run, records: RunRecords, layout: str) -> Iterator[tuple[str, str | bytes]]:
    """Yields the dataset's files or, in the layout `outputs`, the parses."""
    if layout == "outputs":
        yield from markdown_files(run, records)
        return
    if layout not in ("", "docfail"):
        raise InputError("A run without labels has two layouts: docfail, for its answers, and outputs, for its parses.")
    log, left_out = answer_log([(run, records)]), Counter[str]()
    checks = _checks(run, log, left_out)
    if not checks:
        run_id, reasons = run.manifest.run_id, "".join(f" {why}: {number:,}." for why, number in left_out.items())
        raise InputError(
            f"{run_id} has no person's yes or no to make a check of.{reasons} Type `parsefleet review {run_id}` first, "
            "or give --layout outputs for its parses."
        )
    files, cases = Work(run).files, []
    for case in (case for case in run.cases if case["id"] in checks):
        source = files[case["id"], SOURCE]
        path = f"documents/{case['id']}.{source.file_type or PDF}"
        yield path, records.document(source.sha256)
        title = f"{case['document']}, page {case['page']}" if case["page"] else case["document"]
        assertions = [check.as_assertion() for check in checks[case["id"]]]
        cases.append({"case_id": case["id"], "title": title, "document": {"path": path}, "assertions": assertions})
    cases.sort(key=lambda case: case["case_id"])
    yield "cases.json", json.dumps({"cases": cases}, ensure_ascii=False, indent=2) + "\n"
    yield "README.md", _readme(run.manifest.run_id, sum(map(len, checks.values())), len(cases), left_out)


def _checks(run: Run, log: AnswerLog, left_out: Counter[str]) -> dict[str, list[_Check]]:
    """Returns the checks by their case's id, and counts the answers that make none."""
    cases = {(case["document_sha256"], case["page"]): case for case in run.cases}

    def case_of(answer: ReviewAnswer) -> Case | None:
        return cases.get((answer.document_sha256, answer.item.page)) or cases.get((answer.document_sha256, 0))

    left_out.update(_BY_MODEL for id_, answer in log.by_model.items() if id_ not in log.by_people and case_of(answer))
    alike: dict[tuple[str, object], list[_Check]] = defaultdict(list)
    for _, answer in sorted(log.by_people.items()):
        if not (case := case_of(answer)):
            continue  # It is of a page that another run drew.
        check = _check(answer)
        if answer.leave_out:
            left_out[_MARKED] += 1
        elif answer.reply not in (REPLY_YES, REPLY_NO) and not check.is_corrected:
            left_out[_UNSURE] += 1
        elif not all(check.subject[2]):
            left_out[_WORDLESS] += 1
        else:
            alike[case["id"], check.subject].append(check)
    checks = defaultdict(list)
    for (case_id, _), same in alike.items():
        if len({check.holds for check in same}) > 1:
            left_out[_CONTRARY] += len(same)
        else:
            checks[case_id].append(max(same, key=lambda check: bool(check.answer.note)))
            left_out.update([_SAME] * (len(same) - 1))
    return checks


def _check(answer: ReviewAnswer) -> _Check:
    """Corrected words are true of the page, whatever the answer to those that were asked about."""
    names = ("first", "second") if answer.item.kind == "cells" else ("text",)
    asked = {name: getattr(answer.item, name) for name in names}
    texts = {name: getattr(answer.correction, name).strip() or asked[name] for name in names}
    return _Check(answer, texts, answer.reply == REPLY_YES or texts != asked, texts != asked)


def _readme(run_id: str, checks: int, cases: int, left_out: Counter[str]) -> str:
    lines = [
        f"# Checks from the review of {run_id}\n",
        f"`cases.json` has {count(checks, 'check')} on {count(cases, 'file')} in `documents`. "
        "Each is a person's answer: a yes must hold, and a no must not.\n",
        "```bash\nparsefleet run --suite docfail --dataset . --arms strike\n```\n",
        "A review asks mostly where parsers disagree. So these checks are harder than the documents as a whole: they "
        "show a regression, and their pass rate is no measure of accuracy. A parser that says little passes most "
        "noes, so read the tag `answered yes` by itself too.\n",
    ]
    if left_out:
        lines.append("| Left out | Answers |\n| --- | --- |")
        lines += (f"| {why} | {number:,} |" for why, number in sorted(left_out.items()))
    return "\n".join(lines).rstrip("\n") + "\n"
