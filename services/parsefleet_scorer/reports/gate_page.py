"""Lays out a gate's verdict: as a page, as rows of CSV, and as tests for JUnit."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from parsefleet.text.phrases import count, listed
from parsefleet_scorer.board.lanes import NO_LANE, arm_in_lane
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.compare.reruns import ArmInLane
from parsefleet_scorer.render.page import Grid, Output, Page, Test
from parsefleet_scorer.render.wording import change, changes, grading, points, rate
from parsefleet_suites.suite import WHOLE_CASE, Scores

_CHANGE_NOTE = (
    "A change is in points, over the cases that both runs scored. Its interval is for other documents like these. "
    "For any {noun} that costs money or cannot be run again, a fall within the interval passes unless --max-drop is "
    "given."
)

# With these, the Markdown fits in a comment on a pull request, which may have 65,536 characters.
_MAX_ROWS = 60
_MAX_CELL_CHARS = 80
_MAX_FIELDS_NAMED = 5
_MAX_PASSED_TESTS = 1_000


def gate_output(data: dict[str, Any], scores: Scores, noun: str, held: Mapping[ArmInLane, Sequence[str]]) -> Output:
    """`noun` is what an arm is called, and `held` has each arm's cases that got no worse."""
    arms, headline, case_noun = data["arms"], scores.headline.title, scores.plain_case_noun
    header = [noun.capitalize(), "Gate", headline, f"Baseline's {headline.lower()}", "Change", "95% interval"]
    header += ["Completion", "Baseline's completion"]
    causes = [f"{arm_in_lane(row)}: {cause['message']}" for row in arms for cause in row["causes"]]
    worse = sorted((row for row in arms if row["worse"]), key=lambda row: not row["tripped"])[:_MAX_ROWS]
    page = Page(
        title=f"Run {data['run_id']} {'passes' if data['passed'] else 'trips'} the gate, against {_against(data)}",
        summary=[
            *(causes or _why_it_passes(data, noun)),
            *(what_got_worse(row, case_noun) for row in worse),
            *_what_was_let_through(arms, data, case_noun),
        ],
        facts=[grading(data)],
        grids=[
            Grid("", header, list(map(_cells, arms)), labels=2),
            *(_worse_grid(row, case_noun, _MAX_ROWS // len(worse)) for row in worse),
        ],
        notes=[
            *(f"Advisory for {arm_in_lane(row)}: {advisory}" for row in arms for advisory in row["advisories"]),
            *([_CHANGE_NOTE.format(noun=noun)] if _has_baseline(data) else []),
            *data["notices"],
        ],
        warning=data["scoring_warning"],
    )
    about = {name: data[name] for name in ("run_id", "baseline_run_id")}
    rows = [row | about | {"causes": " ".join(cause["check"] for cause in row["causes"])} for row in arms]
    tests = [
        test
        for row in arms
        for test in _tests(row, data, case_noun, held.get((row.get("lane", NO_LANE), row["arm"]), ()))
    ]
    return Output(data, rows, page, tests=tests)


def what_got_worse(row: Row, case_noun: str) -> str:
    """A sentence that counts an arm's worse cases and names their fields. It quotes no document."""
    sentence = f"{arm_in_lane(row)} got worse on {count(row['worse_count'], case_noun)}"
    fields = [_cut(one["field"]) for one in row["worse_fields"]]
    if fields:
        sentence += f", in the field{'s' if len(fields) > 1 else ''} {listed(fields, _MAX_FIELDS_NAMED)}"
    return f"{sentence}." if row["tripped"] else f"{sentence}. That does not trip the gate."


def _has_baseline(data: dict[str, Any]) -> bool:
    return bool(data["baseline_run_id"] or data["baseline_file"])


def _against(data: dict[str, Any]) -> str:
    if data["baseline"]:
        return f"the baseline {data['baseline']} ({data['baseline_run_id']})"
    return data["baseline_file"] or data["baseline_run_id"] or f"a least score of {rate(data['min_score'])}"


def _why_it_passes(data: dict[str, Any], noun: str) -> Iterator[str]:
    if _has_baseline(data):
        yield f"No {noun} is shown to have fallen by more than noise, and no critical case stopped passing."
    if data["max_drop"] is not None:
        yield f"No score fell by more than {points(data['max_drop'])}."
    if data["min_score"] is not None:
        yield f"No score is under {rate(data['min_score'])}."


def _what_was_let_through(rows: Sequence[Row], data: dict[str, Any], case_noun: str) -> Iterator[str]:
    """What a reader could take a pass to rule out, though it does not, and how to have it checked."""
    passed = [row for row in rows if not row["tripped"]]
    if data["max_drop"] is None and any(row["worse"] and round(row["difference"] or 0, 9) < 0 for row in passed):
        yield "A fall that may be noise passes. To fail on any fall of the score, give --max-drop 0."
    if unchecked := max((row["unchecked"] for row in passed), default=0):
        yield f"Not checked, being new or changed since the baseline: {count(unchecked, case_noun)}."


def _cells(row: Row) -> list[str]:
    return [
        arm_in_lane(row),
        "TRIPPED" if row["tripped"] else "passed",
        rate(row["score"]),
        rate(row["baseline_score"]),
        change(row["difference"]),
        changes(row["ci95"]),
        rate(row["completion"]),
        rate(row["baseline_completion"]),
    ]


def _worse_grid(row: Row, case_noun: str, most: int) -> Grid:
    """A row for each new mistake. Cases take turns, so that one long document cannot crowd out the others."""
    by_case = [
        [(index, case, mistake) for mistake in case["mistakes"] or [None]] for index, case in enumerate(row["worse"])
    ]
    in_turns = [entry for entry in chain.from_iterable(zip_longest(*by_case)) if entry][:most]
    lines = [_worse_cells(case, mistake) for _, case, mistake in sorted(in_turns, key=lambda entry: entry[0])]
    header = [case_noun.capitalize(), "In", "About", "Field", "Expected", "Got", "Score"]
    columns = [index for index in range(len(header)) if any(line[index] for line in lines)]
    total = sum(case["mistake_count"] or 1 for case in row["worse"])
    is_cut = total > len(lines) or row["worse_count"] > len(row["worse"])
    return Grid(
        f"What got worse for {arm_in_lane(row)}" + (f": the first {len(lines)}. --json lists more" if is_cut else ""),
        [header[index] for index in columns],
        [[line[index] for index in columns] for line in lines],
        labels=len(columns) - 1,
        is_quoted=True,
    )


def _worse_cells(case: Row, mistake: Row | None) -> list[str]:
    path = mistake["path"] if mistake and mistake["path"] != WHOLE_CASE else ""
    values = _where_they_differ(mistake["expected"] or "", mistake["actual"] or "") if mistake else ("", "")
    names = [case["id"], _other_documents(case), case["title"] or "", path]
    return [*map(_cut, [*names, *values]), _scores(case)]


def _other_documents(case: Row) -> str:
    return ", ".join(document for document in case["documents"] if document != case["id"])


def _scores(case: Row) -> str:
    return f"{rate(case['baseline_score'])} to {'none' if case['score'] is None else rate(case['score'])}"


def _where_they_differ(expected: str, actual: str) -> tuple[str, str]:
    """Drops the start that two long values share, so that they still differ when they are cut short."""
    start = len(os.path.commonprefix([expected, actual])) - _MAX_CELL_CHARS // 2  # noqa: RUF071  They are no paths.
    if start <= 0 or max(len(expected), len(actual)) <= _MAX_CELL_CHARS:
        return expected, actual
    return f"…{expected[start:]}", f"…{actual[start:]}"


def _cut(text: str, most: int = _MAX_CELL_CHARS) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _tests(row: Row, data: dict[str, Any], case_noun: str, held: Sequence[str]) -> Iterator[Test]:
    """A test of the arm's verdict, and one for each case. Only the tests of an arm that tripped can fail."""
    group, outcome = arm_in_lane(row), "failure" if row["tripped"] else "passed"
    said = [f"{group}: {cause['message']}" for cause in row["causes"]]
    said += [what_got_worse(row, case_noun)] if row["worse"] else []
    said += _what_was_let_through([row], data, case_noun)
    scores = f"Score {rate(row['score'])}, against {_against(data)}"
    scores += f", which has {rate(row['baseline_score'])}." if row["baseline_score"] is not None else "."
    details = [scores, *(f"Advisory: {text}" for text in row["advisories"]), *data["notices"]]
    yield Test(group, f"{group} passes the gate", outcome, " ".join(said), details)
    for case in row["worse"]:
        lines = [_mistake_line(mistake) for mistake in case["mistakes"]]
        if more := case["mistake_count"] - len(lines):
            lines.append(f"and {more:,} more")
        about = [text for text in (case["title"], _other_documents(case)) if text]
        lines += [f"Its score went from {_scores(case)}.", *about]
        yield Test(group, f"{case_noun} {case['id']} is no worse", outcome, lines[0], lines[1:])
    if len(held) <= _MAX_PASSED_TESTS:
        yield from (Test(group, f"{case_noun} {id_} is no worse", "passed") for id_ in held)


def _mistake_line(mistake: Row) -> str:
    path, expected, actual = (_cut(mistake[name] or "", 500) for name in ("path", "expected", "actual"))
    values = f"expected {expected}, got {actual}" if expected else actual
    return values if path == WHOLE_CASE else f"{path}: {values}"
