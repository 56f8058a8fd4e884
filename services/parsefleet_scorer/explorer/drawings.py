"""Keeps what workers drew and read for a run's explorer, since a review has that explorer made again and again."""

import json
from collections.abc import Callable
from functools import cache, partial
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from parsefleet import identity
from parsefleet.processes.workers import Argument, Result, Timed, Workers
from parsefleet.records.runs import RunRecords


class RememberingWorkers(Workers):
    """Workers that take a result from the run's cache, if the last explorer made the very same call."""

    def __init__(self, records: RunRecords) -> None:
        super().__init__()
        self._memo = records.memo("drawings", "", __name__)
        self._kept: dict[str, str] = json.loads(self._memo.recall() or "{}")
        self._used: dict[str, str] = {}

    def run(self, function: Callable[[Argument], Result], data: Argument) -> Timed[Result]:
        assert isinstance(data, bytes)  # An explorer's calls all take a document.
        plain, arguments = (function.func, function.args) if isinstance(function, partial) else (function, ())
        key = identity.digest(plain.__module__, plain.__qualname__, repr(arguments), identity.sha256(data))
        shape = _result_shape(plain)
        if key in self._kept:
            self._used[key] = self._kept[key]
            return Timed(shape.validate_json(self._kept[key])[0], 0.0)
        done = super().run(function, data)
        self._used[key] = shape.dump_json([done.result], warnings=False).decode()
        return done

    def close(self) -> None:
        if self._used.keys() - self._kept.keys():
            self._memo.keep(json.dumps(self._used).encode())
        super().close()


@cache
def _result_shape(function: Callable[..., Any]) -> TypeAdapter[Any]:
    """Turns a function's result into JSON and back, which cannot run code as a pickle can."""
    result = get_type_hints(function)["return"]
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
    return TypeAdapter(list[result], config=config)  # type: ignore[valid-type]  # Only a list takes a config.
