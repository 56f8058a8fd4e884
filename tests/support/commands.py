"""Runs the real command line, in processes of its own."""

import gzip
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import yaml

from tests.support.needs import wait_for
from tests.support.warm_process import WarmProcess

SERVICES = ("gateway", "reader", "judge", "scorer")


@dataclass
class Started:
    process: subprocess.Popen | WarmProcess
    out: Path
    err: Path

    def finish(self, exit_code=0):
        self.process.wait(240)
        result = subprocess.CompletedProcess(
            self.process.args, self.process.returncode, self.out.read_text("utf-8"), self.err.read_text("utf-8")
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == exit_code, result.stderr
        return result


@dataclass
class Served:
    started: Started
    port: int
    metrics_port: int


class Parsefleet:
    def __init__(self, folder):
        self.folder = folder
        self.store = folder / ".parsefleet"
        self.environment = {}
        self.cold = False
        """Whether each command gets a new interpreter, with its own imports and order of sets."""
        self._started = []

    def __call__(self, *arguments, exit_code=0):
        return self.start(*arguments).finish(exit_code)

    def json(self, *arguments, exit_code=0):
        return json.loads(self(*arguments, "--json", exit_code=exit_code).stdout)

    def refused(self, *arguments):
        """The message of a command that must end as bad input."""
        return self(*arguments, exit_code=2).stderr

    def start(self, *arguments):
        out, err = (self.folder / f"{len(self._started)}.{name}" for name in ("out", "err"))
        arguments, environment = list(map(str, arguments)), os.environ | self.environment
        with out.open("w") as stdout, err.open("w") as stderr:
            if self.cold or "PYTHONPATH" in self.environment:
                command = [sys.executable, "-m", "parsefleet_cli", *arguments]
                process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=stdout, stderr=stderr)
            else:
                process = WarmProcess(arguments, self.folder, environment, out, err)
        self._started.append(process)
        return Started(process, out, err)

    def serve(self, names, *flags, port=0):
        """Starts services, and points later commands at them."""
        started = {name: self.start("serve", name, "--port", port, "--metrics-port", 0, *flags) for name in names}
        served = {name: Served(one, *_ports(one)) for name, one in started.items()}
        for name, one in served.items():
            self.environment[f"PARSEFLEET_{name.upper()}_ADDRESS"] = f"127.0.0.1:{one.port}"
        return served

    def records(self, run_id, log):
        """Read as a user would with jq: no code of ours is involved."""
        chunks = sorted((self.store / "runs" / run_id / log).rglob("*.jsonl.gz"))
        return [json.loads(line) for chunk in chunks for line in gzip.decompress(chunk.read_bytes()).splitlines()]

    def review_answers(self):
        """Every stored answer, oldest first."""
        chunks = (self.store / "reviews").rglob("*.jsonl.gz")
        lines = [json.loads(line) for chunk in chunks for line in gzip.decompress(chunk.read_bytes()).splitlines()]
        return sorted(lines, key=lambda answer: datetime.fromisoformat(answer["create_time"]))

    def configure(self, **sections):
        """Writes the operator's file of arms."""
        (self.folder / "arms.yaml").write_text(yaml.safe_dump(sections))
        self.environment["PARSEFLEET_ARMS"] = "arms.yaml"

    def everything_written(self):
        """Every stored object, unzipped, and all that the commands printed."""
        files = [*self.store.rglob("*"), *self.folder.glob("*.out"), *self.folder.glob("*.err")]
        contents = [file.read_bytes() for file in files if file.is_file()]
        unzipped = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data for data in contents)
        return b"".join(unzipped).decode(errors="ignore")

    def stop_all(self):
        for process in self._started:
            process.kill()
            process.wait()


def _ports(started):
    def announced():
        assert started.process.poll() is None, started.err.read_text()
        return re.search(r"gRPC on \S+:(\d+), /metrics on port (\d+)", started.err.read_text())

    return map(int, wait_for(announced).groups())


def by_arm(report):
    return {row["arm"]: row for row in report["ranking"]}


def figures(report):
    """A report's results, without what differs between any two runs."""
    from_times = ("environment", "core_hours_per_1k_pages", "usd_per_1k_pages", "monthly_usd", "cost_gap")
    timeless = [
        {name: value for name, value in row.items() if "seconds" not in name and name not in from_times}
        for row in report["ranking"]
    ]
    cases = [case | {"private_id": None} for case in report.get("cases", [])]  # Each store has its own salt.
    return timeless, report["comparisons"], cases


def read_rows(dataset):
    return [json.loads(line) for line in (dataset / "data/eval.jsonl").read_text("utf-8").splitlines()]


def write_rows(dataset, rows):
    (dataset / "data/eval.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
