"""Stores a file's answers: once each, and as a sample only so far as they were given in the order of the export."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice

from parsefleet import identity
from parsefleet.audit_log import recording
from parsefleet.text.phrases import count
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_YES, ReviewAnswer
from parsefleet.v1.scorer_pb2 import ImportAnswersRequest, ImportAnswersResponse
from parsefleet_scorer.review.answer_file import AnswerFile
from parsefleet_scorer.review.asking import content_of, person
from parsefleet_scorer.review.run_review import RunReview
from parsefleet_suites.unlabelled.answers import AnswerLog
from parsefleet_suites.unlabelled.estimate.next_items import next_facts

_ANSWERED_PERCENT = 90
_SHORTEST_START = 10  # Someone who picks items may well pick the first few too.


def import_answers(review: RunReview, content: bytes, request: ImportAnswersRequest) -> ImportAnswersResponse:
    """Stores all of a file's answers that are new, or none if a line is bad."""
    with review.answers() as log:
        answered = set(log.by_people) if request.dry_run else set()
    file = AnswerFile(review, content, request.file_name or "The file", answered)
    with review.answers() as log:
        outcome = _Import(review, log, file, person(request.reviewer), request.again)
        if outcome.to_store and not request.dry_run:
            detail = count(len(outcome.to_store), "answer")
            with recording(review.store, "reviewed", [review.run_id], object="answers in a file", detail=detail):
                review.save(outcome.to_store)
        if not request.dry_run:
            outcome.counts.disputed = sum(_is_disputed(log.opinions(id_)) for id_ in file.answers)
    return outcome.counts


class _Import:
    """Works out what a file adds to the answers so far."""

    def __init__(self, review: RunReview, log: AnswerLog, file: AnswerFile, reviewer: str, again: bool) -> None:
        self._log, self._reviewer, self._again = log, reviewer, again
        self.to_store: list[ReviewAnswer] = []
        self.counts = ImportAnswersResponse(unanswered=len(file.lines) - len(file.answers))
        self._digest = identity.digest(sorted((id_, *content_of(answer)) for id_, answer in file.answers.items()))
        stored = (answer for id_ in file.answers for answer in log.history.get(id_, ()))
        times = (answer.create_time.ToNanoseconds() for answer in stored if answer.file_digest == self._digest)
        self._imported_at = min(times, default=None)
        drawn = _drawn_items(review, log, file) if file.answers else set()
        for id_, answer in file.answers.items():
            standing = log.by_people.get(id_)
            answer.picked = id_ not in drawn and (standing is None or standing.picked)
            self.counts.picked += answer.picked
            self._take(answer)
        for id_ in drawn:
            if (standing := log.by_people.get(id_)) and standing.picked:
                self._upgrade(id_)

    def _take(self, answer: ReviewAnswer) -> None:
        own = self._log.opinions(answer.item.id).get(self._reviewer)
        standing = self._log.by_people.get(answer.item.id)
        if own and content_of(own) == content_of(answer):
            self.counts.unchanged += 1
        elif standing and not self._again and self._was_imported(answer):
            is_standing = content_of(standing) == content_of(answer)
            self.counts.unchanged += is_standing
            self.counts.superseded += not is_standing
        else:
            answer.reviewer, answer.file_digest = self._reviewer, self._digest
            self.to_store.append(answer)
            self.counts.changed += own is not None
            self.counts.added += own is None

    def _was_imported(self, answer: ReviewAnswer) -> bool:
        """Whether this very line was stored before, so that it must not undo what has been said since."""
        history = self._log.history.get(answer.item.id, [])
        own = [earlier for earlier in history if earlier.reviewer == self._reviewer and not earlier.model]
        from_files = [earlier for earlier in own if earlier.file_digest]
        if from_files and (from_files[-1].export_id, content_of(from_files[-1])) == (
            answer.export_id,
            content_of(answer),
        ):
            return True
        if self._imported_at is None:
            return False
        # The same file again. What it lacks in the store, since its import was cut off, is still to be stored.
        is_later = bool(own) and own[-1].create_time.ToNanoseconds() > self._imported_at
        return is_later or any(earlier.file_digest == self._digest for earlier in history)

    def _upgrade(self, item_id: str) -> None:
        """Stores an item's answers again as drawn, each with the time that it had."""
        opinions = self._log.opinions(item_id).values()
        for opinion in opinions:
            self.to_store.append(ReviewAnswer())
            self.to_store[-1].CopyFrom(opinion)
            self.to_store[-1].picked = False
        self.counts.upgraded += bool(opinions)


def _drawn_items(review: RunReview, log: AnswerLog, file: AnswerFile) -> set[str]:
    """The ids of the answered items that were taken as they came, in this file or before it."""
    answered = file.answers.keys() | log.by_people.keys()
    if answered >= review.pool.index.keys():
        return answered  # With nothing left, nothing was passed over.
    drawn = set()
    for places in _orders(review, log, file):
        drawn |= _answered_start({place: id_ for place, id_ in places.items() if id_ in answered})
    return drawn


def _orders(review: RunReview, log: AnswerLog, file: AnswerFile) -> Iterator[dict[int, str]]:
    """Yields item ids by their position, for each export that the file's lines are of."""
    exports: dict[str, dict[int, str]] = defaultdict(dict)
    for line in file.lines.values():
        if line.position:
            exports[line.export][line.position] = line.id
    for answer in chain.from_iterable(log.history.values()):
        if answer.export_id and answer.export_id in exports:  # An export may be shared out among several files.
            exports[answer.export_id].setdefault(answer.position, answer.item.id)
    yield from exports.values()
    if any(not (answer.position and answer.export_id) for answer in file.answers.values()):
        # An export would now have this order, if the picked items were open.
        answers = log.answers()
        order = next_facts(review.estimator, review.estimator.estimate(replace(answers, picked={})))
        reach = 2 * (len(file.answers) + len(answers.picked))
        places = {place: review.pool.ids[index] for place, index in enumerate(islice(order, reach), 1)}
        # Answers past that reach count only as being after the start.
        beyond = (file.answers.keys() | answers.picked.keys()) - {*places.values()} - answers.drawn.keys()
        yield places | dict(enumerate(sorted(beyond), 2 * reach + 1))


def _answered_start(answered: Mapping[int, str]) -> set[str]:
    """From ids by position: those in the longest start of the order in which enough lines have an answer."""
    places = sorted(place for place in answered if place)
    dense = (count for count, place in enumerate(places, 1) if 100 * count >= _ANSWERED_PERCENT * place)
    length = max(dense, default=0)
    if length < min(_SHORTEST_START, len(places) - length):
        return set()
    return {answered[place] for place in places[:length]}


def _is_disputed(opinions: Mapping[str, ReviewAnswer]) -> bool:
    return {answer.reply for answer in opinions.values()} >= {REPLY_YES, REPLY_NO}
