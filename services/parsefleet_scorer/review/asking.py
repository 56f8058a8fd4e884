"""Gives out a review's next items, and takes one person's answer or takes it back."""

from collections.abc import Iterator
from itertools import islice

from parsefleet import identity, limits
from parsefleet.audit_log import recording
from parsefleet.errors import InputError
from parsefleet.rpc.callers import current_caller
from parsefleet.v1.review_pb2 import REPLY_WITHDRAWN, ReviewAnswer, ReviewItem
from parsefleet.v1.scorer_pb2 import AnswerItemRequest, NextItemsRequest, NextItemsResponse, UndoAnswerRequest
from parsefleet_scorer.review import holds
from parsefleet_scorer.review.run_review import RunReview
from parsefleet_suites.unlabelled.answers import REPLIES
from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.estimate.sample import OPEN

_MOST_HELD = 100
_ITEMS_IN_A_PIECE = 1_000


def next_items(review: RunReview, request: NextItemsRequest) -> list[NextItemsResponse]:
    """Returns the items in pieces that each fit a message."""
    if request.holder and request.count > _MOST_HELD:
        raise InputError(f"A holder may ask for up to {_MOST_HELD} items.")
    (stamp, estimate), pool = review.estimate(), review.pool

    def best_first() -> Iterator[str]:
        return (pool.ids[index] for index in next_facts(review.estimator, estimate))

    def is_open(id_: str) -> bool:
        return id_ in pool.index and bool(estimate.sample.given[pool.index[id_]] == OPEN)

    if request.holder:
        ids = holds.take_items(review.store, review.run_id, request.holder, request.count, is_open, best_first)
    else:
        ids = list(islice(best_first(), request.count or None))
    items, export_id = [review.item(pool.index[id_]) for id_ in ids], identity.digest(review.run_id, stamp)[:8]
    return [
        NextItemsResponse(items=items[start : start + _ITEMS_IN_A_PIECE], export_id=export_id)
        for start in range(0, len(items) or 1, _ITEMS_IN_A_PIECE)
    ]


def answer_item(review: RunReview, request: AnswerItemRequest) -> None:
    """Stores an answer, unless it is this person's already."""
    if request.reply not in REPLIES:
        raise InputError("An answer is yes, no or unsure.")
    fix = request.correction
    if max(map(len, (request.note, request.reviewer, fix.text, fix.first, fix.second))) > limits.MAX_NOTE_CHARACTERS:
        raise InputError(f"A note or a correction may have {limits.MAX_NOTE_CHARACTERS:,} characters. Shorten it.")
    answer = review.new_answer(review.index_of(request.item_id))
    answer.reply, answer.reviewer = request.reply, person(request.reviewer)
    answer.note, answer.leave_out = request.note, request.leave_out
    if fix.ListFields():
        answer.correction.CopyFrom(fix)
    with review.answers() as log:
        own, standing = log.opinions(request.item_id).get(answer.reviewer), log.by_people.get(request.item_id)
        answer.picked = bool(standing and standing.picked)  # An item that has an answer was not given out.
        if not (own and content_of(own) == content_of(answer)):
            _save_from_page(review, answer)


def undo_answer(review: RunReview, request: UndoAnswerRequest) -> ReviewItem | None:
    """Withdraws a person's answer, and returns its item. Other people's answers to it stay."""
    reviewer = person(request.reviewer)
    with review.answers() as log:
        ids = [request.item_id] if request.item_id else log.history.keys() & review.pool.index.keys()
        own = [answer for id_ in ids if (answer := log.opinions(id_).get(reviewer))]
        latest = max(own, key=lambda answer: (answer.create_time.ToNanoseconds(), answer.position), default=None)
        if not (latest or request.item_id):
            return None
        index = review.index_of(latest.item.id if latest else request.item_id)
        if latest:
            withdrawal = review.new_answer(index)
            withdrawal.reply, withdrawal.reviewer = REPLY_WITHDRAWN, reviewer
            _save_from_page(review, withdrawal)
    if request.holder:
        holds.hold_first(review.store, review.run_id, request.holder, review.pool.ids[index])
    return review.item(index)


def _save_from_page(review: RunReview, answer: ReviewAnswer) -> None:
    with recording(review.store, "reviewed", [review.run_id], object="answers on the page", per_visit=True):
        review.save([answer])


def person(reviewer: str) -> str:
    """The id under which a person's answers are stored. Without one, it is the caller's name."""
    return reviewer or current_caller().name


def content_of(answer: ReviewAnswer) -> tuple[object, ...]:
    """What an answer says, whoever gave it and when."""
    fix = answer.correction
    return answer.reply, answer.note, answer.leave_out, fix.text, fix.first, fix.second
