"""The parses, reads and verdicts that a redline run consists of."""

from collections import defaultdict

from parsefleet.errors import InputError
from parsefleet.records.runs import Run
from parsefleet.text.phrases import count, listed
from parsefleet.text.quoted_questions import LITERAL_READER, is_quoted
from parsefleet.text.token_rule import TOKEN_JUDGE
from parsefleet.units import JudgeUnit, ParseUnit, ReadUnit, Unit, can_read, repeats_of
from parsefleet.v1.catalog_pb2 import Arm
from parsefleet_suites.redline import drafts
from parsefleet_suites.redline.dataset import WORD_SPLIT, QuestionRow

_NAME_A_READER = "It answers only questions in forge's form; name a model with --reader for the others."


class Work:
    """A run's questions and their units.

    The driver carries these units out, and scoring finds its records through them.
    """

    def __init__(self, run: Run) -> None:
        self.manifest = manifest = run.manifest
        self.arms = [arm for arm in manifest.arms if can_read(arm, manifest.dataset)]
        self.unsupported = [arm.name for arm in manifest.arms if arm not in self.arms]
        self.rows = [QuestionRow.model_validate(case) for case in run.cases if "question" in case]
        self.unasked = [document for case in run.cases if "question" not in case for document in case["documents"]]
        self.model_written = sum(bool(row.worded_by and row.rule_made_question) for row in self.rows)
        if manifest.reader.name == LITERAL_READER:  # It cannot answer a question in a model's words.
            self.rows = [row.as_rule_made() for row in self.rows]
        self.asked = [row for row in self.rows if manifest.reader.name != LITERAL_READER or is_quoted(row.question)]
        self.files = {(document.id, document.role): document for document in manifest.dataset.documents}
        self.document_ids = list(dict.fromkeys(document for case in run.cases for document in case["documents"]))
        # A document goes through every arm before the next starts, so a run that stops early has whole questions.
        self.parses = {
            (arm.name, document, repeat): ParseUnit(arm, self.files[document, arm.input_role], repeat)
            for document in self.document_ids
            for arm in self.arms
            for repeat in self.repeats(arm)
        }
        questions: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
        for row in self.asked:
            questions[drafts.oldest_first(row.documents)][row.question] = None
        self._reads = {
            (arm.name, shown, repeat): ReadUnit(
                parses=tuple(self.parses[arm.name, document, repeat] for document in shown),
                banners=drafts.banners(shown),
                questions=tuple(asked),
                repeat=repeat,
                asks=manifest.asks,
            )
            for shown, asked in questions.items()
            for arm in self.arms
            for repeat in self.repeats(arm)
        }
        self.judgings = {
            row.id: JudgeUnit(
                row.answer_key(),
                tuple(self.read(arm, row, repeat) for arm in self.arms for repeat in self.repeats(arm)),
            )
            for row in self.asked
        }

    def repeats(self, arm: Arm) -> range:
        return repeats_of(arm, self.manifest)

    def read(self, arm: Arm, row: QuestionRow, repeat: int) -> ReadUnit:
        """Returns the unit in which the reader answers this question from this arm's parse."""
        return self._reads[arm.name, drafts.oldest_first(row.documents), repeat]

    def parses_of(self, arm: Arm) -> list[ParseUnit]:
        return [unit for (name, _, _), unit in self.parses.items() if name == arm.name]

    def units(self) -> list[Unit]:
        return [*self.parses.values(), *self._reads.values(), *self.judgings.values()]

    def require_something_to_score(self) -> None:
        """Raises InputError if no question can be read, and strikes cannot rank the arms either."""
        if self.asked:
            return
        why = "The literal reader cannot read these questions" if self.rows else "The dataset has no question"
        advice = _NAME_A_READER if self.rows else "Choose a split of PDFs."
        if self._without_view() == len(self.document_ids):
            raise InputError(
                f"{why}, and there are no oracle views to measure strikes against, so nothing could be scored. {advice}"
            )
        if self.manifest.split == WORD_SPLIT:
            raise InputError(
                f"{why}. Strikes alone cannot rank parsers of Word files, since one may rightly drop what is deleted. "
                f"{advice}"
            )

    def _without_view(self) -> int:
        return sum((document, "oracle") not in self.files for document in self.document_ids)

    def notices(self) -> list[str]:
        """Returns what the reader, the judge and the strike measures will leave out."""
        notices = []
        total, unread, without_view = len(self.rows), len(self.rows) - len(self.asked), self._without_view()
        if not self.rows:
            notices.append("The dataset has no question, so arms are ranked by their strike measures alone.")
        elif not self.asked:
            notices.append(
                f"The literal reader cannot read these {total} questions, so arms are ranked by their strike "
                f"measures alone. {_NAME_A_READER}"
            )
        elif unread:
            notices.append(
                f"The literal reader cannot read {unread} of the {total} questions, and skips them. {_NAME_A_READER}"
            )
        if self.rows and self.unasked:
            notices.append(
                f"Documents with no question: {len(self.unasked)} of {len(self.document_ids)}. They are parsed, and "
                "count toward strike precision and recall but not accuracy."
            )
        if without_view:
            notices.append(
                f"{without_view} of the {len(self.document_ids)} documents have no oracle view, "
                "so strike precision and recall leave them out."
            )
        if self.model_written and self.manifest.reader.name == LITERAL_READER:
            worded = count(self.model_written, "model-written question")
            notices.append(
                f"The literal reader is asked the rule-made form of {worded}. "
                "To ask them as the model wrote them, name a model with --reader."
            )
        without_phrases = sum(not row.match_correct for row in self.asked)
        if without_phrases and self.manifest.judge.name == TOKEN_JUDGE:
            notices.append(
                f"{without_phrases} questions have no `match_correct`, so the token judge looks for their `answer` "
                "word for word. Add the phrases, or name a model with --judge."
            )
        return notices


def review(run: Run) -> list[str]:
    work = Work(run)
    work.require_something_to_score()
    notices = work.notices()
    if work.unsupported:
        notices.append(f"These arms read no Word files, and are shown as unsupported: {listed(work.unsupported)}.")
    if run.manifest.split == WORD_SPLIT and (sent := [arm.name for arm in work.arms if arm.host]):
        notices.append(f"The Word files go to {listed(sent)} as they are, with their comments and authors' names.")
    return notices


def scored_ids(run: Run) -> list[str]:
    """Returns the questions that the reader can answer or, if there are none, the documents with an oracle view."""
    work = Work(run)
    return [row.id for row in work.asked] or [id_ for id_ in work.document_ids if (id_, "oracle") in work.files]


def units(run: Run) -> list[Unit]:
    return Work(run).units()
