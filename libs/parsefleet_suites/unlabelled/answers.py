"""Finds the answers that have been given on a run's documents, and which of them stand.

A person's latest answer to an item replaces their earlier ones. Where people differ, the majority of their yeses and
noes stands, and a tie counts as unsure. A model's answers are kept apart, so they never override a person's.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from parsefleet.records import reviews
from parsefleet.records.runs import Run, RunRecords
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_UNSURE, REPLY_WITHDRAWN, REPLY_YES, ReviewAnswer
from parsefleet_suites.unlabelled.contest import contest_of
from parsefleet_suites.unlabelled.estimate.sample import Answers, Reply

REPLIES: dict[int, Reply] = {REPLY_YES: "yes", REPLY_NO: "no", REPLY_UNSURE: "unsure"}

_PUBLISHED = {"item", "document_sha256", "reply", "model", "picked", "correction", "leave_out"}


class AnswerLog:
    """Every answer on some documents, and those that stand. The order in which they are added plays no part."""

    def __init__(self, bundled: Iterable[ReviewAnswer] = ()) -> None:
        """`bundled` came with an imported run. Each stands until its item has an answer in this store."""
        self.by_people: dict[str, ReviewAnswer] = {}
        """By item id: the latest answer of the side that stands. It is picked only if all people's are."""
        self.by_model: dict[str, ReviewAnswer] = {}
        self.history: dict[str, list[ReviewAnswer]] = {}
        """By item id: all that this store has, oldest first."""
        for answer in bundled:
            (self.by_model if answer.model else self.by_people)[answer.item.id] = answer
        self._bundled = dict(self.by_people)

    def add(self, answers: Iterable[ReviewAnswer]) -> None:
        by_item = defaultdict(list)
        for answer in answers:
            by_item[answer.item.id].append(answer)
        for id_, added in by_item.items():
            history = self.history[id_] = [*self.history.get(id_, ()), *added]
            if len(history) > 1:
                history.sort(key=_turn)
            if by_model := [answer for answer in history if answer.model and answer.reply in REPLIES]:
                self.by_model[id_] = by_model[-1]
            if standing := _agreed(list(self.opinions(id_).values())) or self._bundled.get(id_):
                self.by_people[id_] = standing
            else:
                self.by_people.pop(id_, None)

    def opinions(self, item_id: str) -> dict[str, ReviewAnswer]:
        """Returns each person's latest answer to an item, unless they have withdrawn it."""
        latest = {answer.reviewer: answer for answer in self.history.get(item_id, ()) if not answer.model}
        return {reviewer: answer for reviewer, answer in latest.items() if answer.reply in REPLIES}

    def answers(self) -> Answers:
        """Returns those that stand, as the estimator takes them."""
        people = self.by_people.items()
        return Answers(
            drawn={id_: REPLIES[answer.reply] for id_, answer in people if not answer.picked},
            picked={id_: REPLIES[answer.reply] for id_, answer in people if answer.picked},
            by_model={id_: REPLIES[answer.reply] for id_, answer in self.by_model.items()},
        )


def reviewed_documents(run: Run) -> set[str]:
    """The hashes under which the answers of a run are stored."""
    return {case["document_sha256"] for case in run.cases}


def answer_log(runs: Sequence[tuple[Run, RunRecords]]) -> AnswerLog:
    """Reads the answers on the documents of these runs. Some may be to items that none of them has."""
    bundled: list[ReviewAnswer] = []
    chunks: dict[str, list[ReviewAnswer]] = {}
    for run, records in runs:
        store, run_id = records.store, run.manifest.run_id
        bundled += reviews.read_bundled_answers(store, run_id)
        chunks |= reviews.read_answers(store, run_id, records.review_keys(reviewed_documents(run)), records.repack)
    log = AnswerLog(bundled)
    log.add(chain.from_iterable(chunks.values()))
    return log


def answers_to_publish(run: Run, records: RunRecords) -> list[ReviewAnswer]:
    """Returns the answers that stand on a run's own items, without who gave them, when, or their notes."""
    log, estimator = answer_log([(run, records)]), contest_of([(run, records)]).estimator
    standing = [answer for _, answer in [*sorted(log.by_people.items()), *sorted(log.by_model.items())]]
    return [
        ReviewAnswer(**{field.name: value for field, value in answer.ListFields() if field.name in _PUBLISHED})
        for answer in standing
        if estimator and answer.item.id in estimator.pool.index
    ]


def _turn(answer: ReviewAnswer) -> tuple[int, bool, bool, bytes]:
    """Orders an item's answers. One that is no longer picked is stored again, with the time that it had."""
    time = answer.create_time.ToNanoseconds()
    return time, answer.reply == REPLY_WITHDRAWN, not answer.picked, answer.SerializeToString()


def _agreed(opinions: list[ReviewAnswer]) -> ReviewAnswer | None:
    """Returns the answer that stands for several people's."""
    if len(opinions) < 2:
        return opinions[0] if opinions else None
    lead = sum((answer.reply == REPLY_YES) - (answer.reply == REPLY_NO) for answer in opinions)
    reply = REPLY_YES if lead > 0 else REPLY_NO if lead < 0 else REPLY_UNSURE
    agreed = ReviewAnswer()
    agreed.CopyFrom(max([answer for answer in opinions if answer.reply == reply] or opinions, key=_turn))
    agreed.reply, agreed.picked = reply, all(answer.picked for answer in opinions)
    agreed.leave_out = any(answer.leave_out for answer in opinions)
    return agreed
