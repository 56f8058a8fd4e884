"""The scorer's part in a model's review: chooses its items, stores their pictures, and takes in its answers."""

from itertools import chain, islice

import numpy as np

from parsefleet import limits
from parsefleet.audit_log import recording
from parsefleet.errors import InputError, UnavailableError
from parsefleet.formats.pictures import Room, fitted
from parsefleet.money.cost import PICTURE_SIDE
from parsefleet.records.model_reviews import bought_answers, review_run_id, reviews_sharing_documents
from parsefleet.records.runs import RunRecords, read_manifest, read_purge
from parsefleet.store import layout
from parsefleet.text.phrases import listed
from parsefleet.units import SOURCE
from parsefleet.v1.judge_pb2 import ItemQuestion
from parsefleet.v1.records_pb2 import VerdictRecord
from parsefleet.v1.review_pb2 import Reply
from parsefleet.v1.scorer_pb2 import ChooseModelItemsResponse
from parsefleet_scorer.review.run_review import RunReview
from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.estimate.sample import OPEN, UNSURE

_ROOM = Room(size_bytes=2 * limits.MB, side=PICTURE_SIDE, pixels=PICTURE_SIDE**2)


def choose_items(review: RunReview, count: int) -> ChooseModelItemsResponse:
    """Stores what models have answered, and returns the items that would bring their answers up to `count`."""
    if not 0 <= count <= limits.MAX_MODEL_ANSWERS:
        raise InputError(f"A model may answer up to {limits.MAX_MODEL_ANSWERS} items.")
    tried = review.pool.marked(dict.fromkeys(_collect_answers(review), 1)) > 0
    _, estimate = review.estimate()
    sample = estimate.sample
    # Another run's answer counts only if this run would have drawn its item too.
    counted = (sample.by_model != OPEN) & (sample.fair_by_model | tried)
    # An item that got no answer goes first: those after it in its group are no sample without it.
    gaps = np.flatnonzero(review.estimator.order.up_to_last(tried) & (sample.by_model == OPEN) & (sample.given == OPEN))
    best = islice(next_facts(review.estimator, estimate, for_model=True), count)
    indexes = list(dict.fromkeys(chain(gaps.tolist(), best)))[: max(count - int(counted.sum()), 0)]
    return ChooseModelItemsResponse(
        items=[_question(review, index) for index in indexes],
        answered=int(counted.sum()),
        unsure=int((counted & (sample.by_model == UNSURE)).sum()),
    )


def store_picture(review: RunReview, item_id: str) -> None:
    """Stores an item's picture for the judge, no larger than its worst case allows. Raises DocumentError."""
    store, run_id = review.store, review_run_id(review.run_id)
    read_manifest(store, run_id)  # Without one, no purge would find the picture.
    (picture,) = fitted(_ROOM, review.draw(item_id, whole_page=False).data)
    store.put(layout.item_picture(run_id, item_id), picture.data)
    if read_purge(store, review.run_id) != review.basis.purge:  # It may have missed the picture.
        store.delete(layout.item_picture(run_id, item_id))
        raise UnavailableError(f"Documents were purged from {review.run_id} just now. Try again.")


def _collect_answers(review: RunReview) -> set[str]:
    """Stores the answers to this run's items that any review run has bought, even one that was killed.

    Returns the items that this run's own has sent, with or without an answer.
    """
    bought: dict[str, VerdictRecord] = {}
    tried: set[str] = set()
    for manifest in reviews_sharing_documents(review.store, review.run.manifest):
        records = RunRecords(review.store, manifest.run_id, repack=True)
        bought |= bought_answers(records)
        if manifest.review_of == review.run_id:
            tried.update(records.verdicts)
    with review.answers() as log:
        answers = []
        for id_ in sorted(bought.keys() & review.pool.index.keys() - log.by_model.keys()):
            answer = review.new_answer(review.pool.index[id_])
            answer.reply, answer.model = Reply.Value(f"REPLY_{bought[id_].answer.upper()}"), bought[id_].reviewer
            answers.append(answer)
        if answers:
            detail = f"{len(answers):,} by {listed(sorted({answer.model for answer in answers}))}"
            with recording(review.store, "reviewed", [review.run_id], object="a model's answers", detail=detail):
                review.save(answers)
    return tried


def _question(review: RunReview, index: int) -> ItemQuestion:
    item, case = review.item(index), review.contest.cases[review.pool.page[index]]
    words = {name: text for name in ("text", "first", "second") if (text := getattr(item, name))}
    source = review.contest.entries[0].work.files[case["id"], SOURCE]
    return ItemQuestion(id=item.id, document_sha256=source.sha256, question=item.question, words=words)
