"""Scores an extraction run from its records."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from parsefleet import identity
from parsefleet.formats import filetypes
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import count
from parsefleet.units import repeats_of
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.extraction.dataset import CHALLENGES, LABEL, OWN_SUITE, SCHEMA, Entry
from parsefleet_suites.extraction.fields import FieldTotals
from parsefleet_suites.extraction.grading import DocumentGrader, Graded, loss_fields
from parsefleet_suites.extraction.units import Work
from parsefleet_suites.scoring import ParseSummary, mean, parse_notices, summarise_parses
from parsefleet_suites.suite import WHOLLY_RIGHT, About, ArmScores, CaseScore, Column, PlainWords, Scores

_RATES = ("precision", "recall", "leaf_accuracy", "schema_valid")
_BREAKDOWNS = [
    Column("by_file_type", "File type", "rate"),
    Column("by_language", "Language", "rate"),
    Column("by_tag", "Tag", "rate"),
]
_COLUMNS = [
    Column("precision", "Row precision", "rate"),
    Column("recall", "Row recall", "rate"),
    Column("schema_valid", "Valid", "rate"),
    Column("successes", "Successes", "count"),
    Column("failed", "Failures", "count"),
    Column("documents", "Of", "count"),
    Column("p95_seconds", "95th percentile time", "seconds"),
    Column("usd_per_document", "Per document", "usd"),
]
_UNKNOWN = "unknown"
_STATUSES = ("success", "failure", "unfinished")
_WRAP_OUTPUTS = (
    "Some labels have a field such as `data` or `result`, which in a file of outputs marks a wrapper. "
    'So each such file must be written as {"data": THE_RESULT}, or only that field is graded.'
)

_WORDS = PlainWords(
    "The score is the share of a document's values that come out right, averaged over the documents. Every document "
    "counts the same.",
    mistakes="wrong or missing values",
)


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Scores each arm by the mean of its documents' scores, with the strict grader or the suite's own."""
    work, manifest = Work(run), run.manifest
    is_own = manifest.suite == OWN_SUITE
    grader = "strict" if mode == "strict" or is_own else manifest.suite
    graded: dict[str, dict[str, list[Graded]]] = defaultdict(dict)
    cases, totals = defaultdict(list), FieldTotals()
    mistyped, look_wrapped = 0, False
    for entry in work.entries:
        document = DocumentGrader(entry, work, records, grader)
        about = _about(entry, work, document)
        mistyped += document.mistyped
        look_wrapped = look_wrapped or document.looks_wrapped()
        for arm in manifest.arms:
            units = (work.extractions[arm.name, entry.id, repeat] for repeat in repeats_of(arm, manifest))
            graded[arm.name][entry.id] = results = list(map(document.graded, units))
            case = _case_score(entry.id, results, document.leaves, about)
            if is_own:
                case.fields[WHOLLY_RIGHT] = mean(result.is_wholly_right for result in results)
            cases[arm.name].append(case)
        by_arm = {name: results[entry.id] for name, results in graded.items()}
        totals.add(entry, work.files[entry.id, SCHEMA].sha256, document.schema, by_arm)
    pages = {entry.id: entry.pages or 0 for entry in work.entries}
    arms, notices = [], [*work.notices(), *_mistyped_notices(mistyped, mode)]
    if look_wrapped and any(arm.supplied for arm in manifest.arms):
        notices.append(_WRAP_OUTPUTS)
    for arm in manifest.arms:
        parsing = summarise_parses(work.of(arm), records, pages)
        arms.append(_arm_scores(arm, graded[arm.name], cases[arm.name], parsing))
        if is_own:
            arms[-1].columns[WHOLLY_RIGHT] = mean(case.fields[WHOLLY_RIGHT] for case in cases[arm.name])
        notices += [*parse_notices(arm, parsing), *_graded_failure_notices(arms[-1], graded[arm.name])]
    by_leaves = grader == "longextract"
    # The own suite's table of fields has the rows' columns, and counts a failure's rows too.
    columns = [column for column in _COLUMNS if not (is_own and column.key in ("precision", "recall"))]
    if any(map(_counts_failures, arms)):
        columns.insert(0, Column("score_on_successes", "On successes", "rate"))
    if is_own:
        columns.insert(0, Column(WHOLLY_RIGHT, "Wholly right", "rate"))
    return Scores(
        headline=Column("leaf_accuracy", "Leaf accuracy", "rate") if by_leaves else Column("score", "Score", "rate"),
        columns=columns,
        breakdowns=[column for column in _BREAKDOWNS if len(arms[0].columns[column.key]) > 1],
        case_noun="document",
        cluster_noun="document",
        words=_WORDS,
        arms=arms,
        notices=notices,
        fields={"grader": grader},
        own_words=frozenset([*filetypes.MEDIA_TYPES, *CHALLENGES, *_STATUSES, _UNKNOWN, grader]),
        by_field=totals.scores(),
    )


def _mistyped_notices(values: int, mode: str) -> list[str]:
    if not values:
        return []
    advice = "`parsefleet validate` names them." if mode == "strict" else "Strict scoring converts or refuses them."
    return [f"The labels have {count(values, 'value')} of another type than the schema's, graded as written. {advice}"]


def _about(entry: Entry, work: Work, document: DocumentGrader) -> About:
    hashes = [work.files[entry.id, role].sha256 for role in (SCHEMA, LABEL)]
    return About(
        title=entry.name or "",
        version=document.version() if work.manifest.suite == OWN_SUITE else identity.digest(hashes),
        documents=(entry.id,),
        tags={
            "File type": (entry.file_type or _UNKNOWN,),
            "Language": (entry.language or _UNKNOWN,),
            "Tag": tuple(entry.tags),
        },
        critical=entry.critical,
    )


def _case_score(id_: str, results: Sequence[Graded], leaves: int, about: About) -> CaseScore:
    """Returns one document's score, the mean of its repeats'."""
    grades = [result.grade for result in results if result.grade]
    fields = {
        "status": max((result.status for result in results), key=_STATUSES.index),
        "failure": next((result.failure.reason for result in results if result.failure), None),
        **{name: mean(getattr(grade, name) for grade in grades) for name in _RATES},
        "losses": [loss for result in results for loss in loss_fields(result)],
    }
    return CaseScore(id_, id_, mean(result.score for result in results), items=leaves, fields=fields, about=about)


def _arm_scores(
    arm: Arm, graded: Mapping[str, Sequence[Graded]], cases: list[CaseScore], parsing: ParseSummary
) -> ArmScores:
    """Sums up one arm's documents as its columns, failures and completion."""
    results = [result for repeats in graded.values() for result in repeats]
    counts, seconds = Counter(result.status for result in results), sorted(parsing.seconds)
    completed = {
        id_: sum(result.status == "success" for result in repeats) / len(repeats) for id_, repeats in graded.items()
    }
    on_successes = (
        mean(result.grade.score for result in repeats if result.grade and result.status == "success")
        for repeats in graded.values()
    )
    columns = {
        **{name: mean(case.fields[name] for case in cases) for name in _RATES},
        "score_on_successes": mean(on_successes),
        "documents": len(results),
        "successes": counts["success"],
        "failed": counts["failure"],
        "unfinished": counts["unfinished"],
        # LongExtractBench's definitions.
        "mean_seconds": mean(seconds),
        "p95_seconds": seconds[min(len(seconds) - 1, int(0.95 * len(seconds)))] if seconds else None,
        "max_seconds": max(seconds, default=None),
        "vendor_usd": parsing.vendor_usd,
        "vendor_assumed_usd": parsing.assumed_usd,
        "usd_per_document": parsing.usd_per_result,
        **{column.key: _breakdown(cases, completed, column.title) for column in _BREAKDOWNS},
    }
    failures = [result.failure for result in results if result.failure]
    effort = replace(parsing.effort, median_seconds=statistics.median(seconds) if seconds else None)
    completion = counts["success"] / len(results)
    return ArmScores(arm.name, completion, columns, cases, failures, parsing.warnings, completed, effort)


def _breakdown(cases: Sequence[CaseScore], completed: Mapping[str, float], tag: str) -> dict[str, dict[str, Any]]:
    """Returns the score and completion for each value of a tag."""
    groups = defaultdict(list)
    for case in cases:
        for name in case.about.tags[tag]:
            groups[name].append(case)
    return {
        name: {
            "score": mean(case.score for case in group),
            "cases": len(group),
            "completion": mean(completed[case.id] for case in group),
        }
        for name, group in sorted(groups.items())
    }


def _counts_failures(arm: ArmScores) -> bool:
    """Whether failures are part of an arm's score, so that its score on successes differs."""
    return bool(mean(case.score for case in arm.cases) != arm.columns["score_on_successes"])


def _graded_failure_notices(arm: ArmScores, graded: Mapping[str, Sequence[Graded]]) -> list[str]:
    graded_failures = sum(
        result.status == "failure" and result.grade is not None for repeats in graded.values() for result in repeats
    )
    failures = "1 failure as a result" if graded_failures == 1 else f"{graded_failures:,} failures as results"
    text = f"{arm.arm}: as DocuBench does, its score counts {failures}. Strict scoring does not."
    return [text] if graded_failures else []
