"""Scores a dpbench run from its records."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.phrases import count
from parsefleet_suites.dpbench.dataset import REFERENCE
from parsefleet_suites.dpbench.grading import OVERALL, STATUSES, DocumentGrader, Graded, figure_names
from parsefleet_suites.dpbench.units import require_fit_for
from parsefleet_suites.scoring import ParseSummary, mean, parse_notices, summarise_parses
from parsefleet_suites.suite import About, ArmScores, CaseScore, Column, PlainWords, Scores
from parsefleet_suites.units import Work

_TITLES = {
    "strict": {"reading_order": "Reading order", "tables": "Tables", "headings": "Headings"},
    "compatible": {"nid": "NID", "teds": "TEDS", "mhs": "MHS"},
}
"""Of the three parts of the score, by mode."""

_CONTENT, _FOLDER = "Content", "Folder"
_TABLES, _HEADINGS, _TEXT = "tables", "headings", "text only"
_BY_FOLDER = Column("by_folder", _FOLDER, "rate")

_WORDS = PlainWords(
    "The score is how closely the output matches the correct text, in its reading order, tables and headings. Every "
    "document counts the same."
)


def score(run: Run, records: RunRecords, mode: str) -> Scores:
    """Scores each arm by the mean of its documents' scores. A document's is the mean of its repeats'."""
    work, names = Work(run), figure_names(mode)
    require_fit_for(work, mode)
    graded: dict[str, dict[str, list[Graded]]] = defaultdict(dict)
    cases = defaultdict(list)
    for id_ in work.cases:
        grader = DocumentGrader(id_, work, records, mode)
        about, words = _about(id_, work, grader, mode), max(len(grader.reference.words), 1)
        for arm in run.manifest.arms:
            graded[arm.name][id_] = repeats = list(map(grader.graded, work.parses[arm.name, id_]))
            fields = {
                "status": max((result.status for result in repeats), key=STATUSES.index),
                "failure": next((result.failure.reason for result in repeats if result.failure), None),
                **{name: mean(result.figures[name] for result in repeats) for name in names},
            }
            overall = mean(result.figures[OVERALL] for result in repeats)
            cases[arm.name].append(CaseScore(id_, id_, overall, items=words, fields=fields, about=about))
    arms, notices = [], []
    for arm in run.manifest.arms:
        parsing = summarise_parses(work.of(arm), records)
        arms.append(_arm_scores(arm.name, graded[arm.name], cases[arm.name], names, parsing))
        notices += [*parse_notices(arm, parsing), *_ungraded_notices(arms[-1])]
    return Scores(
        headline=Column("score", "Score", "rate"),
        columns=[Column(key, title, "rate") for key, title in _TITLES[mode].items()],
        breakdowns=[_BY_FOLDER] if len(arms[0].columns[_BY_FOLDER.key]) > 1 else [],
        case_noun="document",
        cluster_noun="document",
        arms=arms,
        notices=notices,
        fields={},
        words=_WORDS,
        own_words=frozenset([*STATUSES, _TABLES, _HEADINGS, _TEXT]),
    )


def _about(id_: str, work: Work, grader: DocumentGrader, mode: str) -> About:
    parts, folder = grader.reference.parts, work.cases[id_]["folder"]
    return About(
        version=work.files[id_, REFERENCE].sha256,
        documents=(id_,),
        tags={
            _CONTENT: tuple(part for part in (_TABLES, _HEADINGS) if part in parts) or (_TEXT,),
            _FOLDER: (folder,) if folder else (),
        },
        optional=mode != "strict" and not grader.markdown.strip(),
    )


def _arm_scores(
    arm: str, graded: Mapping[str, list[Graded]], cases: list[CaseScore], names: Sequence[str], parsing: ParseSummary
) -> ArmScores:
    completed = {id_: mean(result.status == "success" for result in repeats) or 0.0 for id_, repeats in graded.items()}
    by_folder = defaultdict(list)
    for case in cases:
        by_folder["".join(case.about.tags[_FOLDER]) or "."].append(case.score)
    columns = {
        **{name: mean(case.fields[name] for case in cases) for name in names},
        "p95_seconds": parsing.p95_seconds,
        "vendor_usd": parsing.vendor_usd,
        "vendor_assumed_usd": parsing.assumed_usd,
        _BY_FOLDER.key: {
            folder: {"score": mean(scores), "cases": len(scores)} for folder, scores in sorted(by_folder.items())
        },
    }
    failures = [result.failure for repeats in graded.values() for result in repeats if result.failure]
    completion = mean(completed.values()) or 0.0
    return ArmScores(arm, completion, columns, cases, failures, parsing.warnings, completed, parsing.effort)


def _ungraded_notices(arm: ArmScores) -> list[str]:
    if not (ungraded := sum(failure.stage == "score" for failure in arm.failures)):
        return []
    return [f"{arm.arm}: compatible scoring cannot read {count(ungraded, 'output')}. Strict scoring reads them all."]
