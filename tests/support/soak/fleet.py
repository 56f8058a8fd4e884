"""Two gateways, a reader, a judge, a scorer and the runs' drivers, each a process that can be killed."""

import itertools
import os
import random
import socket
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support.soak.history import BUCKET
from tests.support.warm_process import WarmProcess

REPLICAS = {"gateway": 2, "reader": 1, "judge": 1, "scorer": 1}

# The waits are a fifth of the real ones or less, so that a fault of seconds outlasts them as one of minutes would.
_SETTINGS = {
    "PARSEFLEET_STORE": f"s3://{BUCKET}",
    "PARSEFLEET_ARMS": "arms.yaml",
    "PARSEFLEET_RETRY_SECONDS": "0.05",
    "PARSEFLEET_POLL_SECONDS": "0.05",
    "PARSEFLEET_SETTLE_SECONDS": "0.5",
    "PARSEFLEET_LEASE_SECONDS": "2",
    "PARSEFLEET_LEEWAY_SECONDS": "0.5",
    "PARSEFLEET_PDF_WORKERS": "1",
    "PARSEFLEET_EXPLORER_MB": "0",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


@dataclass(eq=False)
class Process:
    name: str
    role: str
    log: Path
    """Its standard error. Its standard output is beside that."""
    run: object = None
    """Of a driver."""
    killed_at: float | None = None
    handle: WarmProcess | None = None
    exit_code: int | None = None

    @property
    def output(self):
        return self.log.with_suffix(".out").read_text()


class Fleet:
    def __init__(self, folder, store, providers):
        self.ended = []
        """The processes that have ended, in that order."""
        self._folder, self._store, self._providers = folder, store, providers
        ports = iter(_free_ports(sum(REPLICAS.values())))
        self._roles = {next(ports): role for role, count in REPLICAS.items() for _ in range(count)}
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("PARSEFLEET_")}
        self._environment |= _SETTINGS | store.settings
        for role in REPLICAS:
            addresses = (f"127.0.0.1:{port}" for port, own in self._roles.items() if own == role)
            self._environment[f"PARSEFLEET_{role.upper()}_ADDRESS"] = "ipv4:" + ",".join(addresses)
        self._named, self._services, self._proxies = {}, {}, {}
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()  # Faults kill from the stand-ins' threads.
        (folder / "logs").mkdir()

    def named(self, name):
        return self._named[name]

    def driver_of(self, run):
        """None unless one is alive."""
        with self._lock:
            return next((one for one in self._proxies if one.run is run and one.role == "driver"), None)

    def start_command(self, role, *arguments, run=None):
        with self._lock:
            name = f"{role}-{next(self._numbers)}"
            process = self._named[name] = Process(name, role, self._folder / f"logs/{name}.err", run)
            proxy = self._proxies[process] = self._store.proxy_for(process)
            own = self._providers.environment(role, name) | {"PARSEFLEET_S3_ENDPOINT": proxy.url}
            out = process.log.with_suffix(".out")
            arguments = list(map(str, arguments))
            process.handle = WarmProcess(arguments, self._folder, self._environment | own, out, process.log)
            return process

    def set_budgets(self, settings):
        """Changes the scorer's settings, as an upgrade of the chart would."""
        with self._lock:
            if any(self._environment.get(name) != value for name, value in settings.items()):
                self._environment |= settings
                for process in self._services.values():
                    if process.role == "scorer":
                        self.kill(process)

    def kill(self, process):
        """False if it was dead already."""
        with self._lock:
            if process not in self._proxies or process.handle.poll() is not None:
                return False
            process.killed_at = time.time()
            process.handle.kill()
            process.handle.wait()
            self._bury(process)
            return True

    def tend(self):
        """Notes which processes have ended, and starts each service that is not running, as Kubernetes would."""
        with self._lock:
            for process in [one for one in self._proxies if one.handle.poll() is not None]:
                self._bury(process)
            for port, role in self._roles.items():
                if self._services.get(port) not in self._proxies:
                    self._services[port] = self.start_command(role, "serve", role, "--port", port, "--metrics-port", 0)

    def close(self):
        with self._lock:
            self._roles = {}
            for process in list(self._proxies):
                self.kill(process)
            self.tend()

    def _bury(self, process):
        self._proxies.pop(process).close()
        process.exit_code, process.handle = process.handle.returncode, None  # A handle keeps two files open.
        self.ended.append(process)


def _free_ports(count):
    """They are below those that Linux gives to connections, one of which could take a dead service's port."""

    def is_free(port):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                return False
            return True

    return list(itertools.islice(filter(is_free, random.sample(range(20_000, 32_000), 100)), count))
