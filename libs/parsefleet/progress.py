"""The interface through which long work reports its progress."""

from collections.abc import Sequence
from typing import Protocol


class Progress(Protocol):
    """Shows progress, such as in a terminal or a log."""

    def update(self, stage: str, done: int, total: int, failed: int = 0, waiting_for: Sequence[str] = ()) -> None:
        """Sets the counts of one stage, and the vendors or models at which it waits for its turn."""

    def notice(self, message: str) -> None:
        """Shows a message once."""


class Silent:
    def update(self, stage: str, done: int, total: int, failed: int = 0, waiting_for: Sequence[str] = ()) -> None:
        """Shows nothing."""

    def notice(self, message: str) -> None:
        """Shows nothing."""
