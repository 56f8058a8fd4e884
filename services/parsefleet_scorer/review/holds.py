"""Gives several reviewers different items. The holds are in the store, so that all scorers share them."""

import contextlib
from collections.abc import Callable, Iterable
from itertools import islice

from google.protobuf.timestamp_pb2 import Timestamp

from parsefleet import identity
from parsefleet.errors import DamagedError, NotFoundError
from parsefleet.records.kinds import now
from parsefleet.store import Store, codec, layout
from parsefleet.v1.review_pb2 import Hold, Holds

HOLD_SECONDS = 60
"""Short, since a group's later answers are no sample until an abandoned item before them is answered."""


def take_items(
    store: Store,
    run_id: str,
    holder: str,
    count: int,
    is_open: Callable[[str], bool],
    best_first: Callable[[], Iterable[str]],
) -> list[str]:
    """Holds `count` items, and returns their ids: first the open ones that the holder has, then the best free ones.

    The holder's other open items are freed, so a count of 0 frees them all.
    """

    def choose(own: list[str], taken: set[str]) -> list[str]:
        kept = list(filter(is_open, own))[:count]
        return kept + list(islice((id_ for id_ in best_first() if id_ not in taken), count - len(kept)))

    return _update(store, run_id, holder, choose, is_open)


def hold_first(store: Store, run_id: str, holder: str, item_id: str) -> None:
    """Puts an item ahead of the holder's others."""
    _update(store, run_id, holder, lambda own, _: list(dict.fromkeys([item_id, *own])), lambda _: True)


def _update(
    store: Store,
    run_id: str,
    holder: str,
    choose: Callable[[list[str], set[str]], list[str]],
    is_open: Callable[[str], bool],
) -> list[str]:
    """Gives one holder the items that `choose` returns, from its own and from all that are held."""
    name = identity.digest("holder", holder)[:16]
    while True:
        (holds, version), time = _read(store, run_id), now()
        live = [hold for hold in holds.holds if hold.expire_time.seconds > time.seconds]
        chosen = choose([hold.item_id for hold in live if hold.holder == name], {hold.item_id for hold in live})
        # An answered item stays held until that expires: another scorer may not have read its answer yet.
        kept = (hold for hold in live if hold.holder != name or not is_open(hold.item_id))
        others = [hold for hold in kept if hold.item_id not in chosen]
        end = Timestamp(seconds=time.seconds + HOLD_SECONDS)
        own = [Hold(item_id=id_, holder=name, expire_time=end) for id_ in chosen]
        if store.put_if(layout.holds(run_id), codec.encode(Holds(holds=own + others, update_time=time)), version):
            return chosen


def _read(store: Store, run_id: str) -> tuple[Holds, str | None]:
    key, version = layout.holds(run_id), None
    with contextlib.suppress(NotFoundError, DamagedError):
        data, version = store.get_versioned(key)
        return codec.decode(data, Holds, key), version
    return Holds(), version
