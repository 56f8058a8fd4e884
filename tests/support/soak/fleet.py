"""Four services, a driver and a store, each a process that can be killed, and is then started again."""

import os
import threading
import time

from tests.support.commands import SERVICES, Parsefleet

STORE_BUCKET = "soak"

# The waits are a twentieth of the real ones, so that a storm of seconds outlasts the retries as one of minutes would.
_SETTINGS = {
    "PARSEFLEET_STORE": f"s3://{STORE_BUCKET}",
    "PARSEFLEET_RETRY_SECONDS": "0.05",
    "PARSEFLEET_POLL_SECONDS": "0.05",
    "PARSEFLEET_SETTLE_SECONDS": "0.5",
    "PARSEFLEET_LEASE_SECONDS": "1",
    "PARSEFLEET_PDF_WORKERS": "1",
    "PARSEFLEET_EXPLORER_MB": "0",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


class Fleet:
    def __init__(self, folder, store, environment):
        self.commands = Parsefleet(folder)
        own = dict.fromkeys((name for name in os.environ if name.startswith("PARSEFLEET_")), "")
        self.commands.environment = own | _SETTINGS | store.settings | environment
        self.gateways_killed = 0
        self._store = store
        self._ports, self._started = {}, {}
        self._lock = threading.Lock()  # Stand-ins kill from their own threads.
        self._outage = None

    def serve(self):
        for name, served in self.commands.serve(SERVICES).items():
            self._ports[name], self._started[name] = served.port, served.started

    def drive(self, *arguments):
        with self._lock:
            self._started["driver"] = self.commands.start("run", *arguments, "--json", "--cases")

    def ended_driver(self):
        with self._lock:
            return None if self._started["driver"].process.poll() is None else self._started["driver"]

    def kill(self, name):
        """False if it was dead already."""
        with self._lock:
            process = self._started[name].process
            if process.poll() is not None:
                return False
            process.kill()
            process.wait()
            self.gateways_killed += name == "gateway"
            return True

    def revive_services(self):
        with self._lock:
            for name, port in self._ports.items():
                if self._started[name].process.poll() is not None:
                    self._started[name] = self.commands.start("serve", name, "--port", port, "--metrics-port", 0)

    @property
    def store_is_out(self):
        return self._outage is not None and self._outage.is_alive()

    def restart_store(self, seconds):
        return self._take_store_out(self._store.kill, seconds, self._store.start)

    def stall_store(self, seconds):
        return self._take_store_out(self._store.freeze, seconds, self._store.thaw)

    def wait_for_store(self):
        while self.store_is_out:
            time.sleep(0.02)

    def close(self):
        self.wait_for_store()
        with self._lock:
            self.commands.stop_all()

    def _take_store_out(self, begin, seconds, end):
        """False if it was out already."""
        with self._lock:
            if self.store_is_out:
                return False
            begin()
            self._outage = threading.Timer(seconds, end)
            self._outage.start()
            return True
