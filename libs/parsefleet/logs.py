"""Structured logs: a JSON line for each event, through the standard `logging` module.

A line holds ids, names, counts and our own fixed words. It never holds the text of an unforeseen exception or of
another library's message, since either could quote a document, a key or a signed URL.
"""

import json
import logging
import sys
import threading
import traceback
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime

import parsefleet
from parsefleet import settings
from parsefleet.errors import InputError

LEVEL = "PARSEFLEET_LOG_LEVEL"

_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}

_problems = logging.getLogger("parsefleet")
_events = logging.getLogger("parsefleet.events")
_events.addHandler(logging.NullHandler())  # Else Python prints warnings in a command, which sets up no logging.
_shared_fields: ContextVar[Mapping[str, object] | None] = ContextVar("shared_fields", default=None)


def add_to_lines(**fields: object) -> None:
    """Adds fields to all that the current task logs from now on, and the tasks and threads that it starts."""
    _shared_fields.set({**(_shared_fields.get() or {}), **fields})


def log_event(event: str, message: str = "", *, level: int = logging.INFO, **fields: object) -> None:
    """Logs one event. A command on a laptop shows nothing. Fields that are None or empty are left out.

    The usual fields are `run_id`, `team`, `caller`, `arm`, `outcome`, `seconds` and `cost_usd`. An exception is given
    as `error`, and only its type and its frames are kept.
    """
    _events.log(level, "%s", message or event, extra={"event": event, "fields": {"message": message, **fields}})


def log_problem(event: str, message: str, *, level: int = logging.WARNING, **fields: object) -> None:
    """Logs an event as `log_event` does. A command on a laptop shows it too, as plain text."""
    error = fields.get("error")
    frames = "".join(traceback.format_tb(error.__traceback__)) if isinstance(error, BaseException) else ""
    text = f"{message}\n{frames}" if frames else message
    _problems.log(level, "%s", text, extra={"event": event, "fields": {"message": message, **fields}})


def start_logging(component: str) -> None:
    """Sends all logging, warnings and uncaught errors of this process to standard error, as JSON lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(component))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # It warns of each retry at the store.
    sys.excepthook = lambda _kind, error, _trace: log_crash(error)
    threading.excepthook = lambda failure: log_crash(failure.exc_value)
    sys.unraisablehook = lambda failure: log_crash(failure.exc_value)
    name = settings.text(LEVEL) or "info"
    if name.lower() not in _LEVELS:
        raise InputError(f"{LEVEL} is {name!r}. Set it to debug, info, warning or error, or unset it to get info.")
    _problems.setLevel(_LEVELS[name.lower()])


def log_started(message: str, port: int, metrics_port: int) -> None:
    """Logs a server's ports. That is done at any level, since with port 0 nothing else names them."""
    fields = {"message": message, "port": port, "metrics_port": metrics_port, "version": parsefleet.__version__}
    extra = {"event": "started", "fields": fields}
    _events.handle(_events.makeRecord(_events.name, logging.INFO, __file__, 0, message, (), None, extra=extra))


def is_structured() -> bool:
    """Whether this process has called `start_logging`, so that all it prints should be JSON lines."""
    return any(isinstance(handler.formatter, _JsonLines) for handler in logging.getLogger().handlers)


def log_crash(error: BaseException | None) -> None:
    """Logs an exception that nothing handled."""
    log_problem("uncaught_error", f"{type(error).__name__} was not handled.", level=logging.ERROR, error=error)


class _JsonLines(logging.Formatter):
    def __init__(self, component: str) -> None:
        super().__init__()
        self._component = component

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line: dict[str, object] = {
            "time": time.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "component": self._component,
        }
        if record.name in (_problems.name, _events.name) and hasattr(record, "event"):
            fields = {"event": record.event, **(_shared_fields.get() or {}), **vars(record)["fields"]}
        else:
            error = record.exc_info[1] if record.exc_info else None
            source = f"{record.pathname}:{record.lineno}"
            fields = {"event": "library_message", "logger": record.name, "source": source, "error": error}
        for name, value in fields.items():
            if isinstance(value, BaseException):
                line |= {name: type(value).__name__, "trace": _frames(value)}
            elif value not in (None, "", [], (), {}):
                line[name] = round(value, 3 if name == "seconds" else 9) if isinstance(value, float) else value
        return json.dumps(line, default=str)


def _frames(error: BaseException) -> list[str]:
    return [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in traceback.extract_tb(error.__traceback__)]
