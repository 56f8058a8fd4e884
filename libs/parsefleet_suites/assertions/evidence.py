"""The evidence behind each verdict: the page, where the check looks on it, and what each arm wrote there."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from parsefleet.pdf.geometry import Box
from parsefleet.records.runs import Run, RunRecords
from parsefleet.text.letters import Letters, letters
from parsefleet.text.similarity import Match, find_alike
from parsefleet.units import SOURCE
from parsefleet_suites.assertions.checks import Check, Rules
from parsefleet_suites.assertions.units import ParseResult, Work
from parsefleet_suites.evidence import ArmEvidence, Evidence, Mark, Outcome, Overlay, RawExcerpt, Sheet
from parsefleet_suites.suite import WHOLE_CASE, CaseScore, Mistake, Scores

_LEAST_BORROWED_BYTES = 6  # A bare page number would be found all over the page.

_CONTEXT = 120  # Characters on each side, up to a line's end.
_CONTEXT_LINES = 2
_LONGEST = 700
_MOST_TEXTS = 4


def explain(rules: Rules, run: Run, records: RunRecords, scores: Scores, case_ids: set[str]) -> Iterator[Evidence]:
    """Yields the evidence for these checks, page by page."""
    work = Work(run)
    cases = {arm.arm: {case.id: case for case in arm.cases} for arm in scores.arms}
    for page, checks in work.checks.items():
        if not (wanted := [check for check in checks if check.id in case_ids]):
            continue
        outputs = {arm.name: _ArmOutput(work.results(arm, page, records), records) for arm in run.manifest.arms}
        source = work.files.get((page, SOURCE))
        boxes = {arm: output.boxes for arm, output in outputs.items() if output.boxes}
        sheet = Sheet(source.sha256, source.file_type, boxes) if source else Sheet(None)
        for check in wanted:
            by_arm = {arm: cases[arm][check.id] for arm in outputs}
            sought = rules.sought(check) or _borrowed(by_arm.values())
            arms, highlighted = [], {}
            for arm, output in outputs.items():
                case = by_arm[arm]
                arms.append(ArmEvidence(arm, output.excerpts(case.fields["found"], sought), [output.outcome(case)]))
                if holding := output.boxes_holding([case.fields["found"], *sought[:1]]):
                    highlighted[arm] = holding
            yield Evidence(check.id, arms, _facts(check), overlay=Overlay(sheet, _marks(check, sought), highlighted))


class _ArmOutput:
    """What one arm made of a page, in all its repeats. The boxes are those of the first that has any."""

    def __init__(self, results: Sequence[ParseResult], records: RunRecords) -> None:
        self._results = results
        self._texts = [Letters(result.markdown(records)) for result in results]
        blocks = next(filter(None, (result.blocks(records) for result in results)), [])
        boxed = [block for block in blocks if block.box]
        self.boxes: list[Box] = [(item.box[0], item.box[1], item.box[2], item.box[3]) for item in boxed]
        self._box_texts = [Letters(block.markdown) for block in boxed]

    def outcome(self, case: CaseScore) -> Outcome:
        message, passes, repeats = case.fields["message"], case.fields["repeats_passed"], len(self._results)
        if 0 < passes < repeats:
            message += f" It passed in {passes} of {repeats} parses."
        return Outcome("", case.fields["status"], message, None if case.score is None else case.score == 1)

    def excerpts(self, found: str, sought: Sequence[str]) -> list[RawExcerpt]:
        """Returns an excerpt for each repeat. Repeats that agree are shown once."""
        repeats = defaultdict(list)
        for result, text in zip(self._results, self._texts, strict=True):
            repeats[_excerpt(result, text, found, sought)].append(str(result.unit.repeat))
        if len(repeats) == 1:
            return list(repeats)
        return [replace(shown, label=f"Parse {' and '.join(numbers)}") for shown, numbers in repeats.items()]

    def boxes_holding(self, texts: Sequence[str]) -> list[int]:
        """Returns the indexes of the boxes that hold the first of these texts that any box holds."""
        for text in texts:
            wanted = letters(text)
            held = [at for at, item in enumerate(self._box_texts) if wanted in item.text and find_alike(item, text)]
            if held:
                return held
        return []


def _borrowed(cases: Iterable[CaseScore]) -> list[str]:
    """Returns a text to show for a check that names none, such as a pattern: what decided it for the best arm."""
    pieces = (case.fields["found"] for case in sorted(cases, key=lambda case: case.score != 1))
    return [piece for piece in pieces if len(letters(piece).encode()) >= _LEAST_BORROWED_BYTES][:1]


def _excerpt(result: ParseResult, text: Letters, found: str, sought: Sequence[str]) -> RawExcerpt:
    if result.record and result.status == "failed":
        failure = result.record.attempt.failure
        return RawExcerpt("", (), f"The parse failed ({failure.reason}). {failure.message}")
    if result.status in ("absent", "unfinished"):
        return RawExcerpt("", (), "There is no output for this page.")
    return _raw_excerpt(text, found, sought)


def _facts(check: Check) -> list[tuple[str, str]]:
    params = [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for name, value in check.params.items()
        if value not in (None, "")
    ]
    return [("Type", check.type), *params, ("Page", check.page)]


def _marks(check: Check, sought: Sequence[str]) -> list[Mark]:
    """Returns where on the page a check looks. A text is labelled by the parameter that holds it."""
    match check.params.get("bbox"):
        case [int() | float() as left, int() | float() as top, int() | float() as right, int() | float() as bottom]:
            return [Mark("bbox", box=(left, top, right, bottom))]
    names = {str(value): name for name, value in reversed(check.params.items())}
    return [Mark(names.get(text, "an arm's text"), text) for text in dict.fromkeys(sought)]


def _raw_excerpt(markdown: Letters, found: str, sought: Sequence[str]) -> RawExcerpt:
    """Cuts out the part of an arm's raw Markdown that a check is about.

    It marks the piece that decided the check, or else what is most like the sought text. Then any other sought text.
    """
    source = markdown.source
    if not source.strip():
        return RawExcerpt("", (), "Its output for this page is empty.")
    alike = [find_alike(markdown, text) for text in sought[:_MOST_TEXTS]]
    if marked := _deciding(source, found, alike[0] if alike else []):
        note = None
    elif not alike:
        return RawExcerpt("", ())
    elif not alike[0]:
        note = f"Nothing like “{_shortened(sought[0])}” is in its output."
    else:
        marked = alike[0][:1]
        note = None if letters(source[slice(*marked[0])]) == letters(sought[0]) else "This is the nearest text."
    for matches in filter(None, alike):
        if not any(match.start < other.end and other.start < match.end for match in matches for other in marked):
            marked.append(min(matches, key=lambda match: abs(match.start - marked[0].start) if marked else 0))
    return RawExcerpt("", tuple(piece for piece in _pieces(source, sorted(marked)) if piece[0]), note)


def _deciding(source: str, found: str, alike: Sequence[Match]) -> list[Match]:
    """Locates the piece that decided a check. If it occurs in several places, that of the sought text is taken."""
    if not found.strip() or found not in source:
        return []
    start = next((match.start for match in alike if source.startswith(found, match.start)), source.find(found))
    return [Match(start, start + len(found))]


def _pieces(source: str, marked: Sequence[Match]) -> Iterator[tuple[str, bool]]:
    shown = 0
    for start, end in marked:
        yield _between(source[shown:start], after_mark=shown > 0, before_mark=True), False
        yield _shortened(source[start:end], _LONGEST), True
        shown = end
    if marked:
        yield _between(source[shown:], after_mark=True, before_mark=False), False


def _between(text: str, after_mark: bool, before_mark: bool) -> str:
    """Shortens the text between two marks to the context of each."""
    head = _beginning(text) if after_mark else ""
    tail = _beginning(text[::-1])[::-1] if before_mark else ""
    left_out = text[len(head) : len(text) - len(tail)]
    if not left_out.strip():
        return text
    lead = trail = ""
    if after_mark:
        lead = "\n" if left_out[0] == "\n" and before_mark else " "
    if before_mark:
        trail = "\n" if left_out[-1] == "\n" or (after_mark and "\n" in left_out) else " "
    return f"{head.rstrip()}{lead}…{trail}{tail.lstrip()}"


def _beginning(text: str) -> str:
    """Returns the start of a text, up to the end of a line, or else of a word if the script has any."""
    lines = "\n".join(text[:_CONTEXT].split("\n")[: _CONTEXT_LINES + 1])
    if len(lines) < _CONTEXT:
        return lines
    return lines[: max(lines.rfind("\n"), 0) or max(lines.rfind(" ", _CONTEXT - 20), 0) or _CONTEXT]


def _shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} … {text[-most // 2 :]}"


def mistakes(case: CaseScore) -> list[Mistake]:
    """Why a check failed. Its title says what it expects."""
    return [Mistake(WHOLE_CASE, None, case.fields["message"])]
