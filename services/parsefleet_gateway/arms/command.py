"""A team's own parser as a program: no shell, a time limit, and only the variables that the operator lists."""

import asyncio
import contextlib
import json
import os
import re
import signal
import tempfile
import time
from pathlib import Path

from parsefleet import limits, userfiles
from parsefleet.elements import read_elements
from parsefleet.errors import InputError
from parsefleet.extracted import write_json
from parsefleet.v1.records_pb2 import FAILURE_KIND_REFUSED, FAILURE_KIND_TRANSIENT
from parsefleet_gateway.vendors.adapter import Adapter, Output, Vendor
from parsefleet_gateway.vendors.audit import is_secret_name
from parsefleet_gateway.vendors.boxes import at
from parsefleet_gateway.vendors.call import Call
from parsefleet_gateway.vendors.faults import JOB_FAILED, SEE_EXCHANGE, Fault, unusable
from parsefleet_gateway.vendors.offered import COMMAND

_LOG_BYTES = 20_000


async def _submit(call: Call) -> Output:
    with tempfile.TemporaryDirectory(prefix="parsefleet-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        await asyncio.to_thread(_prepare, folder, call)
        await call.before_buying()
        try:
            status = await _run(call, folder)
        finally:
            call.audit.note(program=call.arm.program, stderr=_tail(folder / "stderr"))
        if status == -signal.SIGKILL:
            raise Fault(FAILURE_KIND_TRANSIENT, JOB_FAILED, "The program was killed. If memory ran out, give it more.")
        if status:
            raise unusable("exit_status", f"The program ended with status {status}. {SEE_EXCHANGE}")
        in_files = any("{output}" in argument for argument in call.arm.variant.command)
        with_elements = call.settings.get("output_kind") == "json"
        files = ("*.json" if call.arm.adapter.extracts or with_elements else "*.md") if in_files else None
        texts = await asyncio.to_thread(_written, folder, files)
        return await asyncio.to_thread(_from_json, texts) if with_elements else Output("\n\n".join(texts))


def _prepare(folder: Path, call: Call) -> None:
    (folder / call.file_name).write_bytes(call.given.data)
    if call.arm.adapter.extracts:
        (folder / "schema.json").write_text(write_json(call.given.schema, indent=2), "utf-8")
        (folder / "guidelines.txt").write_text(call.given.guidelines, "utf-8")
    (folder / "output").mkdir()
    for name in ("stdout", "stderr"):
        (folder / name).touch()


async def _run(call: Call, folder: Path) -> int:
    arm, variant = call.arm, call.arm.variant
    names = {"input": call.file_name, "output": "output"}
    names |= {"schema": "schema.json", "guidelines": "guidelines.txt"} if arm.adapter.extracts else {}
    pattern = re.compile(rf"\{{({'|'.join(names)})\}}")
    arguments = [pattern.sub(lambda found: str(folder / names[found[1]]), one) for one in variant.command[1:]]
    environment = {name: os.environ[name] for name in variant.environment if name in os.environ}
    call.audit.hide(*(value for name, value in environment.items() if is_secret_name(name)))
    started = time.monotonic()
    with contextlib.ExitStack() as files:
        stdin, stdout, stderr = (
            files.enter_context((folder / name).open(mode))
            for name, mode in ((call.file_name, "rb"), ("stdout", "wb"), ("stderr", "wb"))
        )
        try:
            process = await asyncio.create_subprocess_exec(
                arm.program or variant.command[0],
                *arguments,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=environment,
                cwd=arm.folder,
                start_new_session=True,
            )
        except OSError as error:
            message = f"{variant.command[0]} could not be started: {error.strerror}. Mend `command`."
            raise Fault(FAILURE_KIND_REFUSED, "not_started", message) from error
    call.bought = True
    try:
        status = await asyncio.wait_for(process.wait(), variant.timeout_seconds)
    except TimeoutError:
        message = f"The program took over {variant.timeout_seconds:g} s. Raise `timeout_seconds`, and use --reuse."
        raise unusable("time_limit", message) from None
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)  # With whatever it started.
        await process.wait()
    call.busy_seconds = time.monotonic() - started
    return status


def _written(folder: Path, files: str | None) -> list[str]:
    """Several files, such as one for each page, come in the order of the numbers in their names."""
    paths = sorted((folder / "output").rglob(files), key=_in_number_order) if files else [folder / "stdout"]
    limits.check_size("The program's output", sum(path.stat().st_size for path in paths))
    try:
        return [userfiles.decode(path.read_bytes(), "The program's output") for path in paths]
    except InputError as error:
        raise unusable("not_utf8", "The program's output is not UTF-8. Have it write UTF-8.") from error


def _from_json(texts: list[str]) -> Output:
    markdowns, blocks = [], []
    for text in texts:
        written = None
        with contextlib.suppress(ValueError, RecursionError):
            written = json.loads(text)
        given = [one for one in (at(written, "markdown"), at(written, "text")) if isinstance(one, str)]
        if not given:
            mend = "Have it write one, or change `output_kind`."
            raise unusable("not_json", f"The program's output is not a JSON object with `markdown` or `text`. {mend}")
        markdowns.append(given[0] or given[-1])
        blocks += read_elements(at(written, "elements"))
    return Output("\n\n".join(markdowns), blocks=blocks)


def _in_number_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), str(path))


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LOG_BYTES, 0))
        return file.read(_LOG_BYTES).decode(errors="replace")


# One at a time, unless the operator allows more: programs that share the cores would spoil each other's times.
_PROGRAM = Vendor(COMMAND, concurrency=1, self_hosted=True)

ARMS = [
    Adapter(
        COMMAND, "Your own parser as a program.", _PROGRAM, {}, _submit, choices={"output_kind": ("markdown", "json")}
    ),
    Adapter("command-extract", "Your own extractor as a program.", _PROGRAM, {}, _submit, extracts=True),
]
