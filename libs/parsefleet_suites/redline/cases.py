"""An arm's cases: its questions, or its documents when it is ranked by strikes alone."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from parsefleet import identity
from parsefleet.records.runs import RunRecords
from parsefleet_suites.redline.answers import Graded
from parsefleet_suites.redline.columns import UNTYPED, rate, scored
from parsefleet_suites.redline.dataset import Row
from parsefleet_suites.redline.drafts import negotiation
from parsefleet_suites.redline.strikes import StrikeCounts
from parsefleet_suites.suite import About, CaseScore, LazyList


def contracts(rows: Sequence[Row]) -> dict[str, str]:
    """Each document's cluster. Drafts share their text, so those tied by a question or an id are one contract."""
    groups: dict[str, frozenset[str]] = {}
    for row in rows:
        named = frozenset(map(negotiation, row.documents))
        tied = named.union(*(groups.get(name, ()) for name in named))
        groups |= dict.fromkeys(tied, tied)
    return {document: min(groups[negotiation(document)]) for row in rows for document in row.documents}


def about_question(row: Row, contract_of: Mapping[str, str]) -> About:
    tags = {"Task type": (row.task_type or UNTYPED,), "Tag": tuple(dict.fromkeys(row.tags))}
    return About(
        title=row.question,
        version=identity.digest(identity.answer_key_id(row.answer_key()), sorted(row.documents)),
        documents=tuple(row.documents),
        tags=tags | {"Contract": (contract_of[row.documents[0]],)},
        critical=bool(row.critical),
    )


def question_cases(
    answers: Sequence[Graded], about: Mapping[str, About], records: RunRecords, strict: bool
) -> list[CaseScore]:
    groups, answer_fields = defaultdict(list), partial(_answer_fields, records)
    for answer in answers:
        groups[answer.row.id].append(answer)
    cases = []
    for group in groups.values():
        row, counted = group[0].row, scored(group, strict)
        fields = {
            "task_type": row.task_type,
            "documents": row.documents,
            "question": row.question,
            "expected": row.answer,
            "bucket": Counter(answer.bucket for answer in counted or group).most_common(1)[0][0],
            "answers": LazyList(answer_fields, group),
        }
        (cluster,), score = about[row.id].tags["Contract"], rate(counted, "correct")
        cases.append(CaseScore(row.id, cluster, score, len(counted), fields=fields, about=about[row.id]))
    return cases


def document_cases(
    counts: Mapping[str, StrikeCounts],
    passages: Mapping[str, int],
    contract_of: Mapping[str, str],
    completed: Mapping[str, float],
) -> list[CaseScore]:
    """Weighted so that their mean is the F1 of all words pooled. A clean document, read as clean, weighs nothing."""
    return [
        CaseScore(
            id=document,
            cluster=contract_of[document],
            score=1.0 if count.f1 is None and completed[document] else count.f1,
            weight=count.marked + count.true,
            items=max(passages[document], 1),
            fields={"strike_precision": count.precision, "strike_recall": count.recall},
            about=About(documents=(document,), optional=not passages[document]),
        )
        for document, count in counts.items()
    ]


def _answer_fields(records: RunRecords, graded: Graded) -> dict[str, Any]:
    answer, verdict = records.answers.get(graded.answer_id), records.verdicts.get(graded.verdict_id)
    last = verdict or answer
    return {
        "repeat": graded.repeat,
        "ask": graded.ask,
        "answer": answer.answer or None if answer else None,
        "bucket": graded.bucket,
        "token_bucket": graded.token_bucket,
        "judge_why": verdict.why or None if verdict else None,
        "error": last.attempt.failure.reason or None if last else None,
    }
