"""Keeps up with the answers on a run's documents, whichever scorer stores them."""

import time
from collections.abc import Mapping
from itertools import chain

from parsefleet import identity
from parsefleet.errors import NotFoundError
from parsefleet.records import reviews
from parsefleet.records.runs import Run
from parsefleet.store import Store, layout
from parsefleet.v1.review_pb2 import ReviewAnswer
from parsefleet_suites.unlabelled.answers import AnswerLog, reviewed_documents

_LISTING_SECONDS = 60  # For the answer of a writer that died before it could add it to the recent ones.


class AnswerFollower:
    """Reads each object of answers once. Not for several threads at a time."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store, self._run_id, self._documents = store, run.manifest.run_id, reviewed_documents(run)
        self._folders = set(map(layout.reviews, self._documents))
        self._recent_count = 0
        self._listed_at = -float("inf")
        self._stamp = ""
        self._start_over()

    @property
    def stamp(self) -> str:
        """Changes with every answer."""
        self._stamp = self._stamp or identity.digest(sorted(self._keys))
        return self._stamp

    def catch_up(self) -> None:
        """Reads what is new. Mostly that takes one request, however many documents and answers there are."""
        recent = reviews.read_recent(self._store)
        new = recent.count - self._recent_count
        if 0 <= new <= len(recent.keys) and time.monotonic() - self._listed_at < _LISTING_SECONDS:
            keys = recent.keys[len(recent.keys) - new :]
            try:
                self._read([key for key in keys if key[: key.rfind("/") + 1] in self._folders], repack=False)
            except NotFoundError:  # It was purged, or its writing failed.
                self._list()
        else:
            self._list()
        self._recent_count = recent.count

    def add(self, chunks: Mapping[str, list[ReviewAnswer]]) -> None:
        """Takes in answers by their keys, such as those that this scorer has just stored."""
        if chunks:
            self.log.add(chain.from_iterable(chunks.values()))
            self._keys.update(chunks)
            self._stamp = ""

    def _start_over(self) -> None:
        self.log = AnswerLog(reviews.read_bundled_answers(self._store, self._run_id))
        self._keys: set[str] = set()
        self._stamp = ""

    def _list(self) -> None:
        keys = reviews.answer_keys(self._store, self._documents)
        if not self._keys.issubset(keys):
            self._start_over()
        self._read(keys, repack=not self._keys)
        self._listed_at = time.monotonic()

    def _read(self, keys: list[str], repack: bool) -> None:
        if new := [key for key in keys if key not in self._keys]:
            self.add(reviews.read_answers(self._store, self._run_id, new, repack))
