"""Real services over a real MinIO, with the CPU and the memory of each process measured."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from tests.support.board import contracts
from tests.support.board.vendors import MEDIAN_SECONDS, timed_vendors
from tests.support.minio import minio_server
from tests.support.model_standin import MODELS
from tests.support.needs import ROOT, free_port, wait_for

SERVICES = ("gateway", "reader", "judge", "scorer")
CONNECTIONS = 64
PUBLISHED = ("--arms", ",".join(["oracle", "blind", *MEDIAN_SECONDS]), "--repeats", "3", "--asks", "3")


@dataclass(frozen=True)
class Cost:
    """Of a process, with its workers."""

    seconds: float
    cpu_seconds: float
    peak_mb: float


class Process:
    def __init__(self, command: list[str], environment: Mapping[str, str], out: Path) -> None:
        self.out, self._cost = out, out.with_suffix(".cost")
        metered = [sys.executable, "-I", "-S", str(Path(__file__).with_name("meter.py")), str(self._cost), *command]
        with out.open("w") as stdout, out.with_suffix(".err").open("w") as stderr:
            self._process = subprocess.Popen(
                metered, env=environment, stdout=stdout, stderr=stderr, cwd=ROOT, process_group=0
            )

    def wait(self, stop: bool = False) -> Cost:
        if stop:
            self._process.terminate()
        if self._process.wait():
            raise RuntimeError(self.out.with_suffix(".err").read_text()[-2_000:])
        return Cost(*map(float, self._cost.read_text().split()))

    def kill(self) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()


class Fleet:
    def __init__(self, folder: Path, environment: dict[str, str], stack: contextlib.ExitStack) -> None:
        self.folder, self.environment, self.vendors = folder, environment, []
        self._stack, self._count = stack, 0

    def start(self, *arguments: object, module: str = "parsefleet_cli", python: str = sys.executable) -> Process:
        self._count += 1
        command = [python, "-m", module, *map(str, arguments)]
        process = Process(command, self.environment, self.folder / f"{self._count}.out")
        self._stack.callback(process.kill)
        return process

    def serve(self, name: str, replicas: int = 1, python: str = sys.executable) -> list[Process]:
        ports = [free_port() for _ in range(replicas)]
        processes = [self.start("serve", name, "--port", port, "--metrics-port", 0, python=python) for port in ports]
        for port in ports:
            _wait_for_port(port)
        self.environment[f"PARSEFLEET_{name.upper()}_ADDRESS"] = "ipv4:" + ",".join(f"127.0.0.1:{one}" for one in ports)
        return processes

    def serve_model(self, seconds: float) -> None:
        self.start(port := free_port(), seconds, module="tests.support.board.model")
        _wait_for_port(port)
        for pair in ("OPENAI", "PARSEFLEET_READER", "PARSEFLEET_JUDGE"):  # The first is for the yardsticks.
            self.environment.setdefault(f"{pair}_API_KEY", "none")
            self.environment[f"{pair}_BASE_URL"] = f"http://127.0.0.1:{port}/v1"

    def dataset(self, share: float) -> Path:
        """That share of the board's contracts and questions."""
        folder = self.folder / f"dataset-{share}"
        contracts.write_dataset(folder, round(contracts.CONTRACTS * share), round(contracts.QUESTIONS * share))
        return folder

    def run(self, run_id: str, *flags: object, python: str = sys.executable) -> tuple[Cost, dict[str, Any]]:
        paid = (*MODELS, "--max-cost-usd", 100_000, "--concurrency", CONNECTIONS)
        process = self.start("run", "--run-id", run_id, *paid, *flags, "--json", python=python)
        return process.wait(), json.loads(process.out.read_text())


@contextlib.contextmanager
def fleet(scale: float = 0, limits: Mapping[str, int] | None = None, folder: Path | None = None) -> Iterator[Fleet]:
    """The vendors take their published times, times `scale`, and have these limits. Our own waits scale with them.

    The store is in `folder`, and stays there. Without one, it is removed at the end.
    """
    program = shutil.which("minio") or sys.exit("This needs a MinIO server. `make bench` fetches one.")
    with contextlib.ExitStack() as stack:
        folder = (
            folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="parsefleet-bench-")))
        ).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        kept = {
            name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR", "PYTHONPYCACHEPREFIX") if name in os.environ
        }
        environment = kept | stack.enter_context(minio_server(program, folder / "minio"))
        found = Fleet(folder, environment, stack)
        found.vendors = stack.enter_context(timed_vendors(scale))
        vendors = {name: {"concurrency": limit} for name, limit in (limits or {}).items()}
        vendors["datalab"] = vendors.get("datalab", {}) | {"requests_per_minute": 200 / (scale or 1e-6)}
        (folder / "arms.yaml").write_text(yaml.safe_dump({"vendors": vendors}))
        for vendor in found.vendors:
            environment |= vendor.environment()
        environment |= {"PARSEFLEET_STORE": "s3://bench/store", "PARSEFLEET_ARMS": str(folder / "arms.yaml")}
        environment["PARSEFLEET_POLL_SECONDS"] = str(scale or 0.01)
        yield found


def answers_of(report: Mapping[str, Any]) -> int:
    return sum(row["n"] for row in report["ranking"])


def _wait_for_port(port: int) -> None:
    def listens() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(listens)
