"""One run's review in memory: its facts, which are slow to work out, and its answers as they are now."""

import threading
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass

from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.processes.workers import Workers
from parsefleet.records import reviews
from parsefleet.records.kinds import now
from parsefleet.records.runs import RunRecords, read_manifest, read_purge, read_run, read_state
from parsefleet.store import Store, codec, layout
from parsefleet.v1.review_pb2 import ReviewAnswer, ReviewItem, ReviewStatus
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, Purge, RunState
from parsefleet_scorer.board.build import Board, ranked_board
from parsefleet_scorer.board.scored import is_reviewed
from parsefleet_scorer.reports.saved import status_message
from parsefleet_scorer.review.follower import AnswerFollower
from parsefleet_suites.unlabelled.answers import AnswerLog
from parsefleet_suites.unlabelled.contest import contest_of
from parsefleet_suites.unlabelled.estimate.posterior import Estimate
from parsefleet_suites.unlabelled.items import Items
from parsefleet_suites.unlabelled.scoring import scores_of
from parsefleet_suites.unlabelled.spots import Picture, Pictures


@dataclass(frozen=True)
class Basis:
    """All that a run's facts follow from, beside its manifest. Only a driver adds parses, and it changes the state."""

    state: RunState
    purge: Purge

    @classmethod
    def read(cls, store: Store, run_id: str) -> "Basis":
        return cls(read_state(store, run_id), read_purge(store, run_id))


class RunReview:
    """Safe to call from several threads."""

    def __init__(
        self, store: Store, run_id: str, basis: Basis, workers: Workers, on_stored: Callable[[str, Set[str]], None]
    ) -> None:
        """Raises InputError if the run cannot be reviewed. `on_stored` gets its id and the documents answered on."""
        _require_reviewable(store, run_id, basis.state)
        self.store, self.run_id, self.basis, self._on_stored = store, run_id, basis, on_stored
        self.run = read_run(store, run_id)
        self.contest = contest_of([(self.run, RunRecords(store, run_id))])
        if self.contest.estimator is None:
            raise InputError(
                f"No parser read anything in {run_id}, so there is nothing to review. For scans, add one that has OCR."
            )
        self.estimator, self.pool = self.contest.estimator, self.contest.estimator.pool
        self.items = Items(self.contest, workers)
        self._pictures = Pictures(self.items, workers)
        self._follower = AnswerFollower(store, self.run)
        self._lock = threading.RLock()
        self._estimate: tuple[str, Estimate] | None = None
        self._board: tuple[Estimate, Board] | None = None

    def index_of(self, item_id: str) -> int:
        """An item's index in the pool."""
        if item_id not in self.pool.index:
            raise NotFoundError(f"{self.run_id} has no such item. Its document may have been purged.")
        return self.pool.index[item_id]

    def item(self, index: int, texts: tuple[str, ...] = ()) -> ReviewItem:
        item = self.items.item(index, texts)
        return ReviewItem(**vars(item), question=item.question)

    def new_answer(self, index: int, texts: tuple[str, ...] = ()) -> ReviewAnswer:
        """An answer to this item, which lacks its reply and its reviewer. `texts` are its words, if they are known."""
        case = self.contest.cases[self.pool.page[index]]
        return ReviewAnswer(item=self.item(index, texts), document_sha256=case["document_sha256"])

    def draw(self, item_id: str, whole_page: bool) -> Picture:
        return self._pictures.picture(self.index_of(item_id), whole_page=whole_page)

    @contextmanager
    def answers(self) -> Iterator[AnswerLog]:
        """Yields every answer so far. No other thread adds one until the block ends."""
        with self._lock:
            self._follower.catch_up()
            yield self._follower.log

    def estimate(self) -> tuple[str, Estimate]:
        """Returns a stamp of every answer so far, and the estimate from them."""
        with self.answers() as log:
            stamp = self._follower.stamp
            if not (self._estimate and self._estimate[0] == stamp):
                self._estimate = stamp, self.estimator.estimate(log.answers())
            return self._estimate

    def status(self, place_flags: Sequence[str], blind: bool) -> ReviewStatus:
        (_, estimate), kept, manifest = self.estimate(), self._board, self.run.manifest
        if kept and kept[0] is estimate:
            return status_message(kept[1], place_flags, blind=blind)
        board = ranked_board(manifest, self.basis.state, scores_of(self.contest, estimate)[0], manifest.scoring, None)
        self._board = estimate, board
        with self._lock:
            if self.estimate()[1] is estimate:  # For the list of runs.
                self.store.put(layout.review_status(self.run_id), codec.encode(status_message(board, blind=True)))
        return status_message(board, place_flags, blind=blind)

    def save(self, answers: Sequence[ReviewAnswer]) -> None:
        """Stores answers. One without a time comes after all others to its item, even if scorers' clocks differ."""
        if not answers:
            return
        with self.answers() as log:
            present = now().ToNanoseconds()
            for answer in answers:
                if not answer.HasField("create_time"):
                    earlier = log.history.get(answer.item.id)
                    after = earlier[-1].create_time.ToNanoseconds() + 1_000 if earlier else 0
                    answer.create_time.FromNanoseconds(max(present, after))
            try:
                chunks = reviews.store_answers(self.store, answers)
            finally:  # Even a failure may have stored some.
                self._on_stored(self.run_id, {answer.document_sha256 for answer in answers})
            if read_purge(self.store, self.run_id) != self.basis.purge:  # It may have missed them.
                reviews.delete_answers(self.store, list(chunks))
                raise UnavailableError(f"Documents were purged from {self.run_id} just now. Try again.")
            self._follower.add(chunks)


def _require_reviewable(store: Store, run_id: str, state: RunState) -> None:
    manifest = read_manifest(store, run_id)
    if not is_reviewed(manifest):
        raise InputError(
            f"{run_id} is a run of {manifest.suite}, which needs no review. "
            "`parsefleet rank FOLDER` makes a run that does."
        )
    if state.status == RUN_STATUS_RUNNING:
        raise InputError(
            f"{run_id} is still running, and its items follow from all its outputs. "
            f"Review it when it has ended: `parsefleet watch {run_id}` waits for that."
        )
    if len(manifest.arms) < 2:
        raise InputError(
            f"{run_id} has only one parser, and a review decides between parsers. Add a second, in a new run with "
            f"--reuse {run_id}."
        )
