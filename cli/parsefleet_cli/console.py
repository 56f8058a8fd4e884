"""What people see: progress on standard error, and results on standard output."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from parsefleet.progress import Progress
from parsefleet_api.progress import Lines, counted, escaped
from parsefleet_cli import in_a_pod
from parsefleet_cli.streams import unescaped_stderr

if TYPE_CHECKING:
    import rich.progress


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Shows bars on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield in_a_pod.LoggedProgress() if in_a_pod.is_job() else Lines()
        return
    import rich.progress  # Here, as `--help` loads this module too.
    from rich.console import Console

    columns = (
        "{task.description:<6}",
        rich.progress.BarColumn(),
        "{task.fields[count]}",
        rich.progress.TimeElapsedColumn(),
    )
    terminal = Console(file=unescaped_stderr())  # Bars are drawn with the very characters that `sys.stderr` escapes.
    with rich.progress.Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as bars:
        yield _Bars(bars)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a table. Only its last column wraps, so that a name can always be copied whole."""
    from rich.cells import cell_len

    rows = [[re.sub(r"[\t\r\n]", " ", escaped(cell)) for cell in row] for row in rows]
    widths = [max(cell_len(row[column]) for row in [header, *rows]) + 2 for column in range(len(header) - 1)]
    room = table_width() - sum(widths)
    for *cells, last in [header, *rows]:
        lead = "".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True))
        lines = textwrap.wrap(last, room, break_long_words=False, break_on_hyphens=False) if room >= 30 else [last]
        print((lead + f"\n{' ' * sum(widths)}".join(lines)).rstrip())


def table_width() -> int:
    """The terminal's columns. Zero when the output is not a terminal, and lines may be of any length."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else 0


class _Bars:
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def update(self, stage: str, done: int, total: int, failed: int = 0, waiting_for: Sequence[str] = ()) -> None:
        if stage not in self._tasks:
            self._tasks[stage] = self._bars.add_task(stage, count="")
        self._bars.update(
            self._tasks[stage], completed=done + failed, total=total, count=counted(done, total, failed, waiting_for)
        )

    def notice(self, message: str) -> None:
        self._bars.console.print(escaped(message), markup=False, emoji=False, highlight=False, soft_wrap=True)
