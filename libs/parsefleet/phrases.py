"""Counts and lists, as every message writes them."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[object], most: int | None = None, last: str = "and") -> str:
    """Such as `a, b and c`, or past `most` of them, `a, b and 7 more`."""
    names = list(map(str, items))
    shown = [*names[:most], f"{len(names) - most:,} more"] if most and len(names) > most else names
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)
