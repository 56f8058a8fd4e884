"""Reviews a stored run without labels, straight into its store."""

from itertools import islice

from parsefleet.records.reviews import store_answers
from parsefleet.records.runs import RunRecords, read_run
from parsefleet.store import open_store
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_YES, ReviewAnswer, ReviewItem
from parsefleet_suites.unlabelled.answers import answer_log
from parsefleet_suites.unlabelled.contest import Contest
from parsefleet_suites.unlabelled.estimate.next_items import next_facts
from parsefleet_suites.unlabelled.items import Items


def answer_next(location, run_id, answer, count, model=""):
    """Answers the next `count` items, as a person or as `model`. `answer` gives "yes" or "no" for an item's fields."""
    store = open_store(str(location))
    runs = [(read_run(store, run_id), RunRecords(store, run_id))]
    contest = Contest(runs)
    estimator, items = contest.estimator, Items(contest)
    estimate = estimator.estimate(answer_log(runs).answers())
    answers = []
    for index in islice(next_facts(estimator, estimate, for_model=bool(model)), count):
        fields = items.item(index).fields()
        answers.append(
            ReviewAnswer(
                item=ReviewItem(**fields),
                document_sha256=contest.cases[estimator.pool.page[index]]["document_sha256"],
                reply=REPLY_YES if answer(fields) == "yes" else REPLY_NO,
                reviewer="" if model else "someone",
                model=model,
            )
        )
    store_answers(store, answers)
