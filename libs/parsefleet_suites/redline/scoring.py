"""Scores a redline run from its records: each arm's cases, and upstream's board columns."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from parsefleet import identity
from parsefleet.records.kinds import Attempts, Record, succeeded
from parsefleet.records.runs import Run, RunRecords
from parsefleet_suites.redline.answers import FAILED, JUDGED, UNSCORED, Graded, graded_answers
from parsefleet_suites.redline.dataset import QuestionRow
from parsefleet_suites.redline.drafts import negotiation
from parsefleet_suites.redline.forge.keys import TaskType
from parsefleet_suites.redline.strike_counts import counting_strikes
from parsefleet_suites.redline.strikes import StrikeCounts
from parsefleet_suites.redline.units import Work
from parsefleet_suites.scoring import failure_of, parse_notices, summarise_parses, usd_of
from parsefleet_suites.suite import About, ArmScores, CaseScore, Column, LazyList, PlainWords, Scores, Setback

_PARSE_COLUMNS = [
    Column("strike_precision", "Strike precision", "rate"),
    Column("strike_recall", "Strike recall", "rate"),
    Column("parser_usd_per_1k_correct", "Per 1k correct", "usd"),
    Column("tokens_per_1k_correct", "Tokens per 1k correct", "count"),
]

UNTYPED = "untyped"

_RATES = {"accuracy": "correct", "stale_rate": "stale", "fused_rate": "fused"}

_QUESTION_WORDS = PlainWords(
    "The score is the share of the questions about tracked changes that are answered correctly from the parser's text. "
    "Every question counts the same.",
    mistakes="wrong answers",
)
_STRIKE_WORDS = PlainWords(
    "The score is how well the parser marks the words that are struck out. A word that it misses and one that it marks "
    "wrongly count the same."
)


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Scores each arm by its accuracy on the questions or, if none is asked, by the F1 of its strikes."""
    work, strict = Work(run), mode == "strict"
    arms = work.arms
    with counting_strikes(work, records, strict) as wait_for_strikes:
        answers = {arm.name: list(graded_answers(work, arm, records, strict)) for arm in arms}
        rates = {name: score_columns(graded, strict) for name, graded in answers.items()}
        reader_usd = _cost_shares(
            records.answers, {arm: (item.answer_id for item in graded_by_arm) for arm, graded_by_arm in answers.items()}
        )
        judge_usd = _cost_shares(
            records.verdicts,
            {arm: (item.verdict_id for item in graded_by_arm) for arm, graded_by_arm in answers.items()},
        )
        measured = wait_for_strikes()
    oracle, blind = (rates.get(name, {}).get("accuracy") for name in ("oracle", "blind"))
    passages = {document: item.passages for document, item in measured.items()}
    contract_of = contracts(work.rows, work.unasked)
    about = {row.id: _about_question(row, contract_of) for row in work.asked}
    scores, notices, unasked = [], work.notices(), set(work.unasked)
    for arm in arms:
        graded, parsing = answers[arm.name], summarise_parses(work.parses_of(arm), records)
        strike_counts = {document: item.by_arm[arm.name] for document, item in measured.items()}
        struck = sum(strike_counts.values(), StrikeCounts())
        # A document with no question can give no correct answer, so its price is no part of one's.
        with_questions = [unit for unit in work.parses_of(arm) if unit.document.id not in unasked]
        usd_per_pass = (summarise_parses(with_questions, records) if unasked and work.rows else parsing).usd_per_pass
        passes = len(work.repeats(arm)) * run.manifest.asks
        figures = rates[arm.name] | {
            "gap_closed": gap_closed(rates[arm.name]["accuracy"], oracle, blind),
            "strike_precision": struck.precision,
            "strike_recall": struck.recall,
            "strike_f1": struck.f1,
            "token_agreement": _token_agreement(graded),
            "repeats": len(work.repeats(arm)),
            "asks": run.manifest.asks,
            "median_seconds": parsing.median_seconds,
            "p95_seconds": parsing.p95_seconds,
            "vendor_usd": parsing.vendor_usd,
            "vendor_assumed_usd": parsing.assumed_usd,
            "reused_parses": parsing.reused,
            "reader_usd": reader_usd[arm.name],
            "judge_usd": judge_usd[arm.name],
            "total_usd": math.fsum([parsing.vendor_usd or 0, reader_usd[arm.name], judge_usd[arm.name]]),
            "parser_usd_per_1k_pages": parsing.usd_per_1k_pages,
            **per_correct_columns(graded, passes, usd_per_pass),
            "by_task_type": by_task_type(graded, strict),
        }
        if work.asked:
            cases = _question_cases(graded, about, records, strict)
        else:
            cases = document_cases(strike_counts, passages, contract_of, parsing.completed)
        notices += parse_notices(arm, parsing)
        failures = [*parsing.failures, *_model_failures(graded, records)]
        scores.append(
            ArmScores(
                arm=arm.name,
                completion=parsing.completion,
                columns=figures,
                cases=cases,
                failures=failures,
                warnings=parsing.warnings,
                completed=parsing.completed,
                effort=parsing.effort,
            )
        )
    agreement = _token_agreement([answer for graded in answers.values() for answer in graded])
    return Scores(
        headline=Column("accuracy", "Accuracy", "rate") if work.asked else Column("strike_f1", "Strike F1", "rate"),
        columns=(_question_columns(scores) if work.asked else []) + _PARSE_COLUMNS,
        breakdowns=[Column("by_task_type", "Task type", "rate")] if work.asked else [],
        case_noun="question" if work.asked else "document",
        cluster_noun="contract",
        words=_QUESTION_WORDS if work.asked else _STRIKE_WORDS,
        arms=[*scores, *(_unsupported(name, about) for name in work.unsupported)],
        notices=notices + _agreement_notice(agreement, strict),
        fields={"token_agreement": agreement},
        own_words=frozenset([*TaskType, UNTYPED, *JUDGED]),
    )


def _unsupported(arm: str, about: Mapping[str, About]) -> ArmScores:
    """An arm that cannot read the split's files has every question, and a score on none."""
    cases = [CaseScore(id_, question.tags["Contract"][0], None, about=question) for id_, question in about.items()]
    return ArmScores(arm, 0, {}, cases, [], [], supported=False)


def _question_columns(arms: Sequence[ArmScores]) -> list[Column]:
    """The columns of a run that asks questions. Its rates of wrong answers add up, with the accuracy, to 100%."""
    has_failures = any(arm.columns["failed_rate"] for arm in arms)
    return [
        Column("accuracy_sd", "Rerun SD", "rate"),
        Column("gap_closed", "Gap closed", "rate"),
        Column("stale_rate", "Stale", "rate"),
        Column("fused_rate", "Fused", "rate"),
        Column("other_rate", "Other wrong", "rate"),
        *([Column("failed_rate", "Failed", "rate")] if has_failures else []),
        Column("n", "Scored", "count"),
        Column("unscored", "Unscored", "count"),
    ]


def _cost_shares(attempts: Attempts[Record], ids_by_arm: Mapping[str, Iterable[str]]) -> dict[str, float]:
    """Returns each arm's cost for these records. One that several arms use was paid once, and is split between them."""
    used = {arm: list(set(ids) - {""}) for arm, ids in ids_by_arm.items()}
    users = Counter(id_ for ids in used.values() for id_ in ids)
    return {arm: math.fsum(usd_of(attempts.of(id_)) / users[id_] for id_ in ids) for arm, ids in used.items()}


def _model_failures(answers: Sequence[Graded], records: RunRecords) -> Iterator[Setback]:
    """Yields the reader's and the judge's failures."""
    for graded in (answer for answer in answers if answer.bucket not in JUDGED):
        made = {"read": records.answers.get(graded.answer_id), "judge": records.verdicts.get(graded.verdict_id)}
        for stage, record in made.items():
            if record is not None and not succeeded(record):
                yield failure_of(stage, record, " + ".join(graded.row.documents))


def _agreement_notice(agreement: float | None, strict: bool) -> list[str]:
    if agreement is None:
        return []
    rule = "the better whole-token rule" if strict else "upstream's whole-token rule"
    return [f"The judge agrees with {rule} (token_bucket) on {agreement:.1%} of the answers."]


def contracts(rows: Sequence[QuestionRow], unasked: Sequence[str] = ()) -> dict[str, str]:
    """Returns each document's cluster. Drafts share their text, so those tied by a question or an id are one
    contract.
    """
    groups: dict[str, frozenset[str]] = {}
    shown_together = [*(row.documents for row in rows), *([document] for document in unasked)]
    for documents in shown_together:
        named = frozenset(map(negotiation, documents))
        tied = named.union(*(groups.get(name, ()) for name in named))
        groups |= dict.fromkeys(tied, tied)
    return {document: min(groups[negotiation(document)]) for documents in shown_together for document in documents}


def _about_question(row: QuestionRow, contract_of: Mapping[str, str]) -> About:
    tags = {"Task type": (row.task_type or UNTYPED,), "Tag": tuple(dict.fromkeys(row.tags))}
    return About(
        title=row.question,
        version=identity.digest(identity.answer_key_id(row.answer_key()), sorted(row.documents)),
        documents=tuple(row.documents),
        tags=tags | {"Contract": (contract_of[row.documents[0]],)},
        critical=bool(row.critical),
    )


def _question_cases(
    answers: Sequence[Graded], about: Mapping[str, About], records: RunRecords, strict: bool
) -> list[CaseScore]:
    """Returns a case for each question, weighted by how many of its answers were scored."""
    groups, answer_fields = defaultdict(list), partial(_answer_fields, records)
    for answer in answers:
        groups[answer.row.id].append(answer)
    cases = []
    for group in groups.values():
        row, counted = group[0].row, _scored(group, strict)
        fields = {
            "task_type": row.task_type,
            "documents": row.documents,
            "question": row.question,
            **({"worded_by": row.worded_by} if row.worded_by else {}),
            "expected": row.answer,
            "bucket": Counter(answer.bucket for answer in counted or group).most_common(1)[0][0],
            "answers": LazyList(answer_fields, group),
        }
        (cluster,) = about[row.id].tags["Contract"]
        score = _rate(counted, "correct")
        cases.append(CaseScore(row.id, cluster, score, len(counted), fields=fields, about=about[row.id]))
    return cases


def document_cases(
    counts: Mapping[str, StrikeCounts],
    passages: Mapping[str, int],
    contract_of: Mapping[str, str],
    completed: Mapping[str, float],
) -> list[CaseScore]:
    """Returns a case for each document, for a run that is ranked by strikes alone.

    Weighted so that their mean is the F1 of all words pooled. A clean document, read as clean, weighs nothing.
    """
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
        "answer": (answer.answer or None) if answer else None,
        "bucket": graded.bucket,
        "token_bucket": graded.token_bucket,
        "judge_why": (verdict.why or None) if verdict else None,
        "error": (last.attempt.failure.reason or None) if last else None,
    }


def _scored(answers: Sequence[Graded], strict: bool) -> list[Graded]:
    """Returns the answers that count. Strict scoring keeps an arm's own failures in the denominator."""
    return [answer for answer in answers if answer.bucket in JUDGED or (strict and answer.bucket == FAILED)]


def _rate(answers: Sequence[Graded], *buckets: str) -> float | None:
    """Returns the share of the answers that are in these buckets."""
    return sum(answer.bucket in buckets for answer in answers) / len(answers) if answers else None


def score_columns(answers: Sequence[Graded], strict: bool) -> dict[str, Any]:
    """Returns upstream's columns, each by its formula. Where upstream shows 0 for "nothing scored", these are None.

    A column NAME_sd is the sample standard deviation of that rate over repeats and asks.
    """
    counted = _scored(answers, strict)
    buckets = Counter(answer.bucket for answer in answers)
    cells = defaultdict(list)
    for answer in counted:
        cells[answer.repeat, answer.ask].append(answer)
    columns: dict[str, Any] = {}
    for name, bucket in _RATES.items():
        per_cell = [_rate(cell, bucket) or 0.0 for cell in cells.values()]
        columns[name] = _rate(counted, bucket)
        columns[f"{name}_sd"] = statistics.stdev(per_cell) if len(per_cell) > 1 else None
    return columns | {
        "other_rate": _rate(counted, "other", "ambiguous"),
        "failed_rate": _rate(counted, FAILED),
        "n": len(counted),
        "rows": len(answers),
        "unscored": buckets[UNSCORED],
        "failed": buckets[FAILED],
        "buckets": {bucket: buckets[bucket] for bucket in JUDGED},
        "replicates": {f"r{repeat}a{ask}": _rate(cell, "correct") for (repeat, ask), cell in sorted(cells.items())},
    }


def by_task_type(answers: Sequence[Graded], strict: bool) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for answer in answers:
        groups[answer.row.task_type or UNTYPED].append(answer)
    result = {}
    for name, group in sorted(groups.items()):
        columns = score_columns(group, strict)
        result[name] = {"score": columns["accuracy"], "cases": len({answer.row.id for answer in group})} | columns
    return result


def gap_closed(accuracy: float | None, oracle: float | None, blind: float | None) -> float | None:
    """Returns where an accuracy lies between the blind view's (0) and the oracle view's (1)."""
    if accuracy is None or oracle is None or blind is None or oracle == blind:
        return None
    return (accuracy - blind) / (oracle - blind) + 0.0  # Never -0.0.


def per_correct_columns(answers: Sequence[Graded], passes: int, usd_per_pass: float | None) -> dict[str, Any]:
    """Returns the cost and the tokens for 1,000 correct answers. `passes` is repeats times asks."""
    correct_per_pass = sum(answer.bucket == "correct" for answer in answers) / passes
    counts = [graded.tokens for graded in answers if graded.tokens is not None]
    tokens_per_pass = sum(counts) / passes if len(counts) == len(answers) else None

    def per_1k_correct(amount: float | None) -> float | None:
        return 1000 * amount / correct_per_pass if amount is not None and correct_per_pass else None

    return {
        "correct_per_pass": correct_per_pass if answers else None,
        "parser_usd_per_1k_correct": per_1k_correct(usd_per_pass),
        "tokens_per_1k_correct": per_1k_correct(tokens_per_pass),
    }


def _token_agreement(answers: Sequence[Graded]) -> float | None:
    """How often the judge's bucket is the whole-token rule's."""
    judged = [answer for answer in answers if answer.bucket in JUDGED]
    return sum(answer.bucket == answer.token_bucket for answer in judged) / len(judged) if judged else None
