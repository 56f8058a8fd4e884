"""A real MinIO behind proxies, which note every write and can throttle it or lose its reply."""

import contextlib
import random
import threading
import time
from dataclasses import dataclass

from tests.support.minio import MinioServer
from tests.support.needs import wait_for
from tests.support.soak.disk import small_disk
from tests.support.soak.faults import FULL_DISK, LOST_REPLIES, RESTART, SLOW_DOWN, STALL, TOO_MANY, Fault
from tests.support.soak.history import History, Write
from tests.support.soak.store_proxy import StoreProxy, error_reply, status_of

_THROTTLED = {SLOW_DOWN: error_reply(503, "SlowDown"), TOO_MANY: error_reply(429, "TooManyRequests")}
_EXCLUDES = {RESTART: STALL, STALL: RESTART}


@dataclass
class _Trouble:
    fault: Fault
    requests_hit: int = 0


@contextlib.contextmanager
def faulty_store(minio, folder):
    with small_disk(folder) as disk:
        server = MinioServer(minio, folder)
        try:
            server.start()
            with contextlib.closing(History(server)) as history:
                store = FaultyStore(server, disk, history)
                try:
                    yield store
                finally:
                    store.wait_until_well()
        finally:
            server.kill()


class FaultyStore:
    def __init__(self, server, disk, history):
        self.disk, self.history, self.settings = disk, history, server.settings
        self.on_served = lambda request: None
        """Called when MinIO has carried out a request, before its sender hears so."""
        self._server = server
        self._troubles = {}
        self._dice = random.Random(0)
        self._steps = {
            RESTART: (server.kill, server.start),
            STALL: (server.freeze, server.thaw),
            FULL_DISK: (lambda: disk.fill(server.pid), lambda: disk.free(server.pid)),
        }

    def proxy_for(self, sender):
        return StoreProxy(self._server.address, sender, self._serve)

    def begin(self, fault, on_end):
        """Starts a fault, unless its like is under way. `on_end` is told how many requests it hit."""
        if fault.kind in self._troubles or _EXCLUDES.get(fault.kind) in self._troubles:
            return False
        start, stop = self._steps.get(fault.kind, (lambda: None, lambda: None))

        def end():
            stop()
            on_end(fault, trouble.requests_hit)
            del self._troubles[fault.kind]

        start()
        trouble = self._troubles[fault.kind] = _Trouble(fault)
        threading.Timer(fault.seconds, end).start()
        return True

    def wait_until_well(self):
        wait_for(lambda: not self._troubles)

    def _serve(self, request, ask_minio):
        for kind, refusal in _THROTTLED.items():
            if self._hits_by_chance(kind):
                return refusal
        self._hits(STALL)
        sent_at, reply = time.time(), ask_minio()
        status = status_of(reply)
        if status is None:
            self._hits(RESTART)
        if request.is_write:
            self._note_write(request, sent_at, status)
        if status in (200, 204):
            self.on_served(request)
            if request.is_write and self._hits_by_chance(LOST_REPLIES):
                return None
        return reply

    def _note_write(self, request, sent_at, status):
        if status in (500, 507):
            self._hits(FULL_DISK)
        if status is None or status in (200, 204, 500, 503):  # Any other is a refusal, which stores nothing.
            data = request.body if request.method == "PUT" else None
            stored_at = time.time() if status in (200, 204) else None
            self.history.note(Write(request.sender, request.key, data, sent_at, stored_at))

    def _hits(self, kind):
        if trouble := self._troubles.get(kind):
            trouble.requests_hit += 1
        return bool(trouble)

    def _hits_by_chance(self, kind):
        trouble = self._troubles.get(kind)
        return bool(trouble) and self._dice.random() < trouble.fault.share_of_requests and self._hits(kind)
