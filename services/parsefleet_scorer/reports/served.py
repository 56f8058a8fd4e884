"""Answers the Explore RPC: a run's explorer with no parts in it, and then each part that its page asks for."""

from parsefleet.errors import InputError, NotFoundError
from parsefleet.processes.workers import Workers
from parsefleet.store import Store
from parsefleet.v1.scorer_pb2 import ExploreRequest
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.explorer import parts
from parsefleet_scorer.explorer.html import as_html
from parsefleet_scorer.explorer.view import part_makers
from parsefleet_scorer.reports.board import board_output


class ServedExplorers:
    """The explorers of a store's runs. Safe to call from several threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._workers = Workers()

    def explore(self, request: ExploreRequest) -> bytes:
        """Returns the page as HTML, or the part that the request names as JSON."""
        if not request.part:
            board = build_board(self._store, request.run_id, private=request.private)
            return as_html(board_output(board), edition="" if request.private else "0")
        if request.private:
            raise InputError("A private report has no evidence.")
        name = request.part.partition(".")[0]
        if not parts.is_name(name):
            raise InputError("That is not the name of a part.")
        for maker in part_makers(build_board(self._store, request.run_id), self._workers):
            if (part := maker.part(name)) is not None:
                return parts.as_json(part)
        raise NotFoundError(f"{request.run_id} no longer has this. It may have been purged. Reload the page.")

    def close(self) -> None:
        self._workers.close()
