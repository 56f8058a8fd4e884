"""The evidence behind each case of a redline run: the passage, and what each arm made of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate

from parsefleet.formats import userfiles
from parsefleet.formats.filetypes import WORD
from parsefleet.pdf.crops import Place
from parsefleet.records.kinds import succeeded
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.markup import Span, read_spans
from parsefleet.text.passages import Passage, Reading
from parsefleet.text.token_rule import TOKEN_JUDGE
from parsefleet.units import SOURCE, TEXT_TWIN, ParseUnit
from parsefleet_suites.evidence import ArmEvidence, Evidence, Excerpt, Outcome, Spot
from parsefleet_suites.redline import drafts
from parsefleet_suites.redline.answers import FAILED, UNSCORED
from parsefleet_suites.redline.dataset import QuestionRow
from parsefleet_suites.redline.passages import PassageFinder
from parsefleet_suites.redline.units import Work
from parsefleet_suites.suite import WHOLE_CASE, CaseScore, Mistake, Scores

_STRIKES_SHOWN = 3
_LONGEST_ANSWER = 1_000
_GUESSED = "The question names no place. This is the passage that best fits its wording and its key."
_NO_VERDICT = {FAILED: "Its parse failed, or was too long for the reader.", UNSCORED: "It has not been graded."}
_TOKEN_REASONS = {
    "correct": "It has the agreed wording.",
    "stale": "It has the stale wording.",
    "fused": "It has the fused wording.",
    "other": "It has none of the key's wordings, or denies those that it has.",
    "ambiguous": "It has more than one of the key's wordings.",
}

_CONTEXT = 90
_LONGEST = 600
_SPACES = re.compile(r"\s\s+|[^\S ]")

_Placed = tuple[Reading, Sequence[tuple[int, int, Place]]]
"""The text of some blocks, and each one's start, end and place on the page."""


def explain(run: Run, records: RunRecords, scores: Scores, case_ids: set[str]) -> Iterator[Evidence]:
    """Yields the evidence for each question or, in a run that asks none, for each document."""
    work = Work(run)
    by_case: dict[str, dict[str, CaseScore]] = defaultdict(dict)
    for arm in scores.arms:
        for case in arm.cases:
            by_case[case.id][arm.arm] = case

    @lru_cache(maxsize=max((len(row.documents) for row in work.asked), default=1))  # Each holds all its parses.
    def document(id_: str) -> _Document:
        return _Document(id_, work, records)

    reasons = _NO_VERDICT | (_TOKEN_REASONS if run.manifest.judge.name == TOKEN_JUDGE else {})
    if not work.asked:
        yield from (_of_document(document(id_), by_case[id_]) for id_ in sorted(case_ids))
    for row in sorted((row for row in work.asked if row.id in case_ids), key=lambda row: sorted(row.documents)):
        yield _of_question(row, list(map(document, drafts.oldest_first(row.documents))), by_case[row.id], reasons)


class _Document:
    """One document's files and parses, read once for all its questions."""

    def __init__(self, id_: str, work: Work, records: RunRecords) -> None:
        self.id = id_
        self.parses = _Parses((unit for unit in work.parses.values() if unit.document.id == id_), records)
        self._files = {role: file for role in (SOURCE, TEXT_TWIN, "oracle") if (file := work.files.get((id_, role)))}
        self._records = records

    @cached_property
    def finder(self) -> PassageFinder:
        """The oracle view, or else the parse that marks the most strikes."""
        if view := self._files.get("oracle"):
            return PassageFinder(read_spans(userfiles.decode(self._records.document(view.sha256), view.path)))
        texts = [reading.spans for reading in self.parses.by_text.values()]
        return PassageFinder(max(texts, key=lambda spans: sum(span.struck for span in spans), default=[]))

    def spot(self, passage: Passage | None, note: str | None = None) -> Spot:
        twin = self._files[TEXT_TWIN].sha256 if TEXT_TWIN in self._files else ""
        if self._files[SOURCE].file_type == WORD and twin:  # A Word file is shown as it was printed.
            return Spot(self.id, twin, passage, note=note)
        return Spot(self.id, self._files[SOURCE].sha256, passage, twin, self.parses.places(passage), note)


def _of_question(
    row: QuestionRow, documents: Sequence[_Document], cases: dict[str, CaseScore], reasons: dict[str, str]
) -> Evidence:
    """Returns a question's key, its passage in each draft, and what each arm read and answered."""
    found = [(document, *document.finder.passage_of(row)) for document in documents]
    facts = [
        ("Agreed answer", row.answer),
        ("Why", row.answer_detail or ""),
        ("Stale wording", "; ".join(row.match_stale)),
        ("Fused wording", "; ".join(row.match_fused)),
    ]
    arms = [
        ArmEvidence(
            arm,
            [
                excerpt
                for document, passage, _ in found
                for excerpt in document.parses.excerpts(arm, passage, document.id if len(found) > 1 else "")
            ],
            _outcomes(case, reasons),
        )
        for arm, case in cases.items()
    ]
    spots = [document.spot(passage, _GUESSED if passage and not named else None) for document, passage, named in found]
    return Evidence(row.id, arms, [fact for fact in facts if fact[1]], spots)


def _outcomes(case: CaseScore, reasons: dict[str, str]) -> list[Outcome]:
    """Groups an arm's equal answers. `reasons` are by bucket, for where no model gave one."""
    counts = Counter(
        (
            graded["answer"] or "",
            graded["bucket"],
            graded["judge_why"] or graded["error"] or reasons.get(graded["bucket"], ""),
        )
        for graded in case.fields["answers"]
    )
    return [
        Outcome(
            answer if len(answer) <= _LONGEST_ANSWER else f"{answer[:_LONGEST_ANSWER]} …",
            bucket,
            reason,
            None if bucket == UNSCORED else bucket == "correct",
            count,
        )
        for (answer, bucket, reason), count in counts.most_common()
    ]


def _of_document(document: _Document, cases: dict[str, CaseScore]) -> Evidence:
    """Returns a document's first struck passages, and what each arm made of them."""
    strikes = document.finder.strikes
    passages = [document.finder.passage(*place) for place in strikes[:_STRIKES_SHOWN]]
    arms = []
    for arm, case in cases.items():
        shown = [document.parses.excerpts(arm, item, f"passage {number}") for number, item in enumerate(passages, 1)]
        rates = {name: case.fields[f"strike_{name}"] for name in ("precision", "recall")}
        reason = ", ".join(f"{name} {rate:.1%}" for name, rate in rates.items() if rate is not None)
        passed = None if case.score is None else case.score == 1
        verdict = {None: UNSCORED, True: "correct", False: "wrong strikes"}[passed]
        arms.append(
            ArmEvidence(arm, [item for excerpts in shown for item in excerpts], [Outcome("", verdict, reason, passed)])
        )
    facts = [("Struck passages", f"{len(strikes):,}, of which the first {len(passages)} are shown")]
    return Evidence(document.id, arms, facts, [document.spot(passage) for passage in passages])


class _Parses:
    """What each arm made of one document. `units` are all the parses of that document."""

    def __init__(self, units: Iterable[ParseUnit], records: RunRecords) -> None:
        self._records = records
        self._parses = [(unit, records.parses.get(unit.id)) for unit in units]
        self._placed: dict[str, _Placed] = {}
        texts = {record.text_sha256 for _, record in self._parses if record and succeeded(record)}
        self.by_text = {text: Reading(read_spans(records.text(text))) for text in sorted(texts)}

    def excerpts(self, arm: str, passage: Passage | None, label: str) -> list[Excerpt]:
        """Returns what one arm made of a passage. Repeats that agree are shown once."""
        repeats: dict[tuple[tuple[Span, ...], str | None], list[str]] = defaultdict(list)
        for unit, record in self._parses:
            if unit.arm.name != arm:
                continue
            if record is None:
                repeats[(), "It has not been parsed."].append(str(unit.repeat))
            elif not succeeded(record):
                failure = record.attempt.failure
                repeats[(), f"The parse failed ({failure.reason}). {failure.message}"].append(str(unit.repeat))
            elif passage:
                spans = self._excerpt(self.by_text[record.text_sha256], passage)
                repeats[spans, None if spans else "This passage was not found in its text."].append(str(unit.repeat))
        excerpts = []
        for (spans, note), numbers in repeats.items():
            which = f"parse {' and '.join(numbers)}" if len(repeats) > 1 else ""
            excerpts.append(Excerpt(", ".join(filter(None, [label, which])), spans, note))
        return excerpts

    def places(self, passage: Passage | None) -> list[Place]:
        """Returns where a passage is on the pages, by the boxes of the first arm that has it."""
        for named in dict.fromkeys(record.blocks_sha256 for _, record in self._parses if record):
            if named and passage:
                if named not in self._placed:
                    self._placed[named] = self._read_blocks(named)
                reading, blocks = self._placed[named]
                if found := reading.find(passage):
                    first, last = (reading.letters.offset(at) for at in (found[0], max(found[1] - 1, found[0])))
                    return [place for start, end, place in blocks if start <= last and first < end]
        return []

    def _read_blocks(self, named: str) -> _Placed:
        blocks = [block for block in self._records.blocks(named).blocks if block.box]
        texts = ["".join(span.text for span in read_spans(block.markdown)) + " " for block in blocks]
        ends = list(accumulate(map(len, texts)))
        places = [Place(boxed.page, (boxed.box[0], boxed.box[1], boxed.box[2], boxed.box[3])) for boxed in blocks]
        return Reading([Span("".join(texts), False)]), list(zip([0, *ends], ends, places, strict=False))

    @staticmethod
    def _excerpt(reading: Reading, passage: Passage) -> tuple[Span, ...]:
        found = reading.find(passage)
        spans = reading.excerpt(*found, _CONTEXT, _LONGEST) if found else []
        return tuple(Span(_SPACES.sub(" ", text), struck) for text, struck in spans)


def mistakes(case: CaseScore) -> list[Mistake]:
    """The first wrong answer to a question. A case that is a document, ranked by its strikes, has none."""
    for answer in case.fields.get("answers", ()):
        if answer["bucket"] not in ("correct", UNSCORED):
            given = answer["answer"] or answer["error"]
            return [Mistake(WHOLE_CASE, case.fields["expected"], f"{answer['bucket']}: {given or '(nothing)'}")]
    return []
