"""Finds what got worse since a baseline: the cases, and in each the mistakes that the baseline did not make."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from parsefleet_scorer.board.build import Board
from parsefleet_scorer.board.private import Salt
from parsefleet_scorer.board.ranking import Row
from parsefleet_scorer.compare.file_baselines import WRONG
from parsefleet_scorer.compare.overlap import Overlap
from parsefleet_scorer.compare.places import Places, lies_in, path_of, without_rows
from parsefleet_scorer.compare.reruns import ArmInLane
from parsefleet_suites.suite import WHOLE_CASE, About, CaseScore, Mistake

_MAX_CASES = 200
_MAX_MISTAKES = 20
"""A report lists this many cases of an arm, and this many mistakes of a case, and counts the rest."""


@dataclass(frozen=True)
class WorseCase:
    """A case whose score fell, or in which something that was right is now wrong."""

    id: str
    about: About
    score: float | None
    baseline_score: float
    mistakes: Sequence[Mistake]


@dataclass(frozen=True)
class Regressions:
    """What got worse for one arm, on the cases that it shares with its baseline."""

    cases: Sequence[WorseCase] = ()
    """Critical ones first, and then by how far they fell."""
    held: Sequence[str] = ()
    """The ids of the others that have a score in both."""
    broken: Counter[str] = field(default_factory=Counter)
    fixed: Counter[str] = field(default_factory=Counter)
    """By field: the cases in which a value that was right is now wrong, and the reverse."""

    def private(self, salt: Salt) -> "Regressions":
        """A copy with only scores, counts and salted names."""
        cases = [WorseCase(salt(case.id), About(), case.score, case.baseline_score, ()) for case in self.cases]
        cases.sort(key=lambda case: (_change(case), case.id))
        broken, fixed = (Counter({salt(name): n for name, n in side.items()}) for side in (self.broken, self.fixed))
        return Regressions(cases, sorted(map(salt, self.held)), broken, fixed)

    def without_text(self) -> "Regressions":
        """A copy for a log, which names cases and fields, and quotes no value or question."""
        cases = [replace(case, about=About(documents=case.about.documents), mistakes=()) for case in self.cases]
        return replace(self, cases=cases)

    def fields(self) -> Row:
        """The fields of the arm's row in the JSON report."""
        names = sorted(self.broken, key=lambda name: (-self.broken[name], name))
        return {
            "worse_count": len(self.cases),
            "worse_fields": [{"field": name, "broken": self.broken[name], "fixed": self.fixed[name]} for name in names],
            "worse": list(map(_case_fields, self.cases[:_MAX_CASES])),
        }


def find_regressions(run: Board, baseline: Board) -> dict[ArmInLane, Regressions]:
    """What got worse for each arm that both boards have. They may not be private."""
    places = Places(run, baseline)
    before = {(arm.lane, arm.arm): arm for arm in baseline.scores.arms if arm.supported}
    return {
        key: _of_arm(Overlap.of(arm, before[key]), places)
        for arm in run.scores.arms
        if arm.supported and (key := (arm.lane, arm.arm)) in before
    }


def _of_arm(overlap: Overlap, places: Places) -> Regressions:
    worse, held, broken, fixed = [], [], Counter[str](), Counter[str]()
    for now, before in overlap.pairs:
        if before.score is None or (now.score is None and now.about.optional):
            continue
        was_wrong = before.fields[WRONG] if WRONG in before.fields else places.wrong(before)
        has_fallen = now.score is None or round(now.score - before.score, 9) < 0
        new = list(_new_mistakes(now, before, was_wrong, places))
        if has_fallen or new:
            shown = new or [mistake for mistake in places.mistakes(now) if mistake.path == WHOLE_CASE]
            worse.append(WorseCase(now.id, now.about, now.score, before.score, shown))
        else:
            held.append(now.id)
        broken.update({name for mistake in new if (name := places.field(places.of(now, mistake)))})
        fixed.update({name for place in _fixed_places(now, was_wrong, places) if (name := places.field(place))})
    worse.sort(key=lambda case: (not case.about.critical, _change(case), case.id))
    return Regressions(worse, held, broken, fixed)


def _new_mistakes(now: CaseScore, before: CaseScore, was_wrong: Sequence[str], places: Places) -> Iterator[Mistake]:
    """The mistakes in places that were right."""
    if before.score != 1 and not was_wrong:  # It failed as a whole.
        return
    placed = [(places.of(now, mistake), mistake) for mistake in places.mistakes(now)]
    wrong_paths = set(map(path_of, was_wrong))
    # Each of these excuses one mistake like it: one that was invented, or one whose row has moved.
    spare = Counter(map(without_rows, was_wrong))
    unexplained = []
    for place, mistake in placed:
        if not mistake.is_invented and wrong_paths.intersection(places.around(now, mistake.path)):
            spare[without_rows(place)] -= 1
        else:
            unexplained.append((without_rows(place), mistake))
    for place, mistake in unexplained:
        spare[place] -= 1
        if spare[place] < 0:
            yield mistake


def _fixed_places(now: CaseScore, was_wrong: Sequence[str], places: Places) -> list[str]:
    """The places that were wrong and are now right."""
    is_wrong = places.wrong(now) if was_wrong else []
    if now.score != 1 and not is_wrong:
        return []
    gone = Counter(map(without_rows, was_wrong)) - Counter(map(without_rows, is_wrong))
    wrong_paths = set(map(path_of, is_wrong))
    return [place for place in was_wrong if without_rows(place) in gone and not lies_in(place, wrong_paths)]


def _change(case: WorseCase) -> float:
    return round((case.score or 0) - case.baseline_score, 9)


def _case_fields(case: WorseCase) -> Row:
    return {
        "id": case.id,
        "title": case.about.title or None,
        "documents": list(case.about.documents),
        "score": case.score,
        "baseline_score": case.baseline_score,
        "mistake_count": len(case.mistakes),
        "mistakes": [
            {"path": one.path, "expected": one.expected, "actual": one.actual} for one in case.mistakes[:_MAX_MISTAKES]
        ],
    }
