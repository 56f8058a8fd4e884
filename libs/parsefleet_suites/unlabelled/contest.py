"""Sets the outputs of one run, or of several, against each other."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass

from parsefleet import identity
from parsefleet.records.kinds import PARSES, succeeded
from parsefleet.records.runs import Case, Run, RunRecords
from parsefleet.store import codec
from parsefleet.units import ParseUnit
from parsefleet_suites.scoring import final_record
from parsefleet_suites.unlabelled.estimate.pool import PageFacts, Pool
from parsefleet_suites.unlabelled.estimate.posterior import Estimator
from parsefleet_suites.unlabelled.facts import PageOutputs, stated_facts
from parsefleet_suites.unlabelled.units import Work, engine_of


@dataclass(frozen=True)
class Entry:
    """One run's part in a contest."""

    run: Run
    records: RunRecords
    work: Work
    columns: dict[str, range]
    """By arm: a column for each repeat."""
    case_ids: dict[str, str]
    """By the page's key."""


class Contest:
    """All that follows from the outputs alone. It is the slow part of scoring, and no answer changes it."""

    def __init__(self, runs: Sequence[tuple[Run, RunRecords]]) -> None:
        self.entries: list[Entry] = []
        engines: list[str] = []
        for run, records in runs:
            work, columns = Work(run), {}
            for arm in run.manifest.arms:
                repeats = len(work.of(arm)) // max(len(work.cases), 1)
                columns[arm.name] = range(len(engines), len(engines) + repeats)
                engines += [engine_of(arm)] * repeats
            case_ids = {page_key(case): case["id"] for case in run.cases}
            self.entries.append(Entry(run, records, work, columns, case_ids))
        cases = {page_key(case): case for run, _ in runs for case in run.cases}
        outputs = {
            key: PageOutputs(case["margin_rows"], self.texts(key), case["pages"]) for key, case in sorted(cases.items())
        }
        facts = zip(outputs, stated_facts(list(outputs.values())), strict=True)
        pages = [PageFacts(key, columns) for key, columns in facts if any(columns)]
        self.cases: list[Case] = [cases[page.key] for page in pages]
        """The pool's pages: those on which some parser read something."""
        self.page_of = {page.key: number for number, page in enumerate(pages)}
        self.estimator = Estimator(Pool(pages, engines)) if pages else None

    def texts(self, key: str) -> list[str | None]:
        """Each column's output for a page: empty if it failed, and None if it has no result."""
        texts: list[str | None] = []
        for entry in self.entries:
            for arm, columns in entry.columns.items():
                units = entry.work.parses[arm, entry.case_ids[key]] if key in entry.case_ids else None
                texts += [_text(unit, entry.records) for unit in units] if units else [None] * len(columns)
        return texts


_in_use: weakref.WeakValueDictionary[str, Contest] = weakref.WeakValueDictionary()


def contest_of(runs: Sequence[tuple[Run, RunRecords]]) -> Contest:
    """Returns the contest of these runs. While something else holds it, as a review does, it is not made again."""
    inputs = [
        (records.store.location, codec.to_dict(run.manifest), run.cases, records.snapshot.chunks[PARSES.name])
        for run, records in runs
    ]
    key = identity.digest(inputs)
    contest = _in_use.get(key) or _in_use.setdefault(key, Contest(runs))
    runs[0][1].derived = contest  # So a board holds it too, for its evidence.
    return contest


def page_key(case: Case) -> str:
    """Names a page in every run, whatever its file is called."""
    return f"{case['document_sha256']}:{case['page']}"


def _text(unit: ParseUnit, records: RunRecords) -> str | None:
    record = final_record(unit, records)
    if record is None or record.id not in records.parse_results:
        return None
    return records.text(record.text_sha256) if succeeded(record) else ""
