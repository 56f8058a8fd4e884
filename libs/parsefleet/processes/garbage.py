"""Spares work that makes many small objects most runs of Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 100_000  # Between runs. Python's own number is 700 or 2,000, and one page's text makes thousands.


@contextmanager
def seldom_collected() -> Iterator[None]:
    """Runs the collector less often within a block or a function. What is in no cycle is still freed at once."""
    usual = gc.get_threshold()
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
