"""Answers the Explore RPC: a run's explorer with no parts in it, and then each part that its page asks for.

A few runs are held in memory. A page is given again only if nothing that it follows from has changed. A part comes from
a state of the run that is no older than its page's, which the page names in its *edition*.
"""

import re
import threading
import time
import weakref
from dataclasses import asdict, dataclass, field

from parsefleet import identity
from parsefleet.errors import InputError, NotFoundError, ParsefleetError
from parsefleet.money.prices import operators_prices
from parsefleet.processes.workers import Workers
from parsefleet.records.listing import recall_snapshot
from parsefleet.records.reviews import answer_keys
from parsefleet.records.runs import Snapshot, read_manifest, read_purge
from parsefleet.store import Store, codec
from parsefleet.v1.run_pb2 import Manifest, Purge
from parsefleet.v1.scorer_pb2 import ExploreRequest
from parsefleet_scorer.board.assumptions import Assumptions
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.board.scored import reviewed_documents
from parsefleet_scorer.compare.input_formats import find_counterpart
from parsefleet_scorer.explorer import parts
from parsefleet_scorer.explorer.html import as_html
from parsefleet_scorer.explorer.parts import PartMaker
from parsefleet_scorer.explorer.view import part_makers
from parsefleet_scorer.reports.board import board_output
from parsefleet_scorer.reports.run import with_formats

_REQUESTED = re.compile(r"(?P<name>[^.]*)(?:\.(?P<run>[0-9a-f]{8})-(?P<chunks>[0-9]{1,9}))?")
_MOST_HELD = 6
_MOST_CASE_SCORES = 100_000  # Over all that are held. Each takes about 2 kB.
_IDLE_SECONDS = 600
_SWEEP_SECONDS = 10


@dataclass(frozen=True)
class _Contents:
    """Which run has this id, and what has been purged from it. Nothing that was made of other contents is served."""

    manifest: Manifest
    purge: Purge

    @classmethod
    def read(cls, store: Store, run_id: str) -> "_Contents":
        return cls(read_manifest(store, run_id), read_purge(store, run_id))

    @property
    def run_key(self) -> str:
        """Tells apart runs that had the same id."""
        return identity.digest(self.manifest.create_time.ToJsonString(), self.manifest.dataset.digest)[:8]


@dataclass
class _Explorer:
    """One run's page, and what makes its parts. A private one has nothing to make them from."""

    contents: _Contents
    inputs: str
    """A digest of all else that the page follows from."""
    chunks: int
    """How many the run had, with those of its answers. A run only gains them, so this orders its states."""
    page: bytes
    makers: list[PartMaker]
    case_scores: int
    used_at: float = field(default_factory=time.monotonic)


class ServedExplorers:
    """The explorers of a store's runs. Safe to call from several threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._workers = Workers()
        self._held: dict[tuple[str, bool], _Explorer] = {}
        """By the run's id, and whether it is private."""
        self._building: weakref.WeakValueDictionary[tuple[str, bool], threading.Lock] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()
        self._sweeper: threading.Timer | None = None

    def explore(self, request: ExploreRequest) -> bytes:
        """Returns the page as HTML, or the part that the request names as JSON."""
        if not request.part:
            return self._current(request.run_id, request.private).page
        if request.private:
            raise InputError("A private report has no evidence.")
        requested = _REQUESTED.fullmatch(request.part)
        if not (requested and parts.is_name(requested["name"])):
            raise InputError("That is not the name of a part of the explorer.")
        for maker in self._for_part(request.run_id, requested["run"], requested["chunks"]).makers:
            if (part := maker.part(requested["name"])) is not None:
                return parts.as_json(part)
        raise NotFoundError(f"{request.run_id} does not have this. It may have been purged. Reload the page.")

    def forget(self) -> None:
        """Drops all that is held, as a purge must."""
        with self._lock:
            self._held.clear()

    def close(self) -> None:
        self.forget()
        self._workers.close()

    def _for_part(self, run_id: str, run_key: str | None, chunks: str | None) -> _Explorer:
        """An explorer that is no older than this edition. Snapshot a large run's records would take too long here."""
        contents = _Contents.read(self._store, run_id)
        if run_key not in (None, contents.run_key):
            raise NotFoundError(f"Another run has taken the id {run_id} since this page was opened. Reload the page.")
        held = self._held.get((run_id, False))
        if held and chunks and held.contents == contents and held.chunks >= int(chunks):
            held.used_at = time.monotonic()
            return held
        return self._current(run_id, private=False)

    def _current(self, run_id: str, private: bool) -> _Explorer:
        """The explorer of the run as it is now. Callers that come together share one build."""
        key = run_id, private
        with self._lock:
            building = self._building.setdefault(key, threading.Lock())
        with building:
            contents = _Contents.read(self._store, run_id)
            counterpart = find_counterpart(self._store, contents.manifest)
            snapshot = recall_snapshot(self._store, run_id)
            other = [counterpart, _mark(recall_snapshot(self._store, counterpart))] if counterpart else None
            answers = answer_keys(self._store, reviewed_documents(self._store, contents.manifest))
            inputs = identity.digest(_mark(snapshot), answers, other, _settings())
            held = self._held.get(key)
            if not (held and held.contents == contents and held.inputs == inputs):
                held = self._build(contents, inputs, snapshot, len(answers), counterpart, private)
            self._hold(key, held)
            return held

    def _build(
        self, contents: _Contents, inputs: str, snapshot: Snapshot, answers: int, counterpart: str | None, private: bool
    ) -> _Explorer:
        manifest, chunks = contents.manifest, len(snapshot.keys) + answers
        board = build_board(self._store, manifest.run_id, private=private, snapshot=snapshot)
        output = board_output(with_formats(self._store, board, manifest, counterpart))
        page = as_html(output, "" if private else f"{contents.run_key}-{chunks}")
        makers = [] if private else part_makers(board, self._workers)
        case_scores = 0 if private else sum(len(arm.cases) for arm in board.scores.arms)
        return _Explorer(contents, inputs, chunks, page, makers, case_scores)

    def _hold(self, key: tuple[str, bool], explorer: _Explorer) -> None:
        """Holds an explorer, and drops those that were used longest ago to make room."""
        explorer.used_at = time.monotonic()
        with self._lock:
            held = self._held
            held[key] = explorer
            while len(held) > 1 and (
                len(held) > _MOST_HELD or sum(other.case_scores for other in held.values()) > _MOST_CASE_SCORES
            ):
                del held[min(held, key=lambda other: held[other].used_at)]
            self._sweep_later()

    def sweep(self) -> None:
        """Drops what is idle, and what another scorer has purged. It runs by itself while anything is held."""
        with self._lock:
            held, self._sweeper = dict(self._held), None
        stale = [key for key, explorer in held.items() if self._is_stale(explorer)]
        with self._lock:
            for key in stale:
                if self._held.get(key) is held[key]:
                    del self._held[key]
            self._sweep_later()

    def _is_stale(self, explorer: _Explorer) -> bool:
        if time.monotonic() - explorer.used_at > _IDLE_SECONDS:
            return True
        try:
            return _Contents.read(self._store, explorer.contents.manifest.run_id) != explorer.contents
        except ParsefleetError:
            return True

    def _sweep_later(self) -> None:
        if self._held and self._sweeper is None:
            self._sweeper = threading.Timer(_SWEEP_SECONDS, self.sweep)
            self._sweeper.daemon = True
            self._sweeper.start()


def _mark(snapshot: Snapshot) -> list[object]:
    """Changes whenever a run does, but not when its driver only renews the lease."""
    return [codec.to_dict(snapshot.state) | {"update_time": None}, snapshot.digest]


def _settings() -> list[object]:
    """The operator's prices and assumptions, which may come from a file that changes."""
    prices = {name: codec.to_dict(price) for name, price in operators_prices().items()}
    return [prices, asdict(Assumptions.of_operator())]
