"""Figures and lists, as reports write them for people."""

from collections.abc import Mapping, Sequence

from parsefleet.money.cost import dollars

UNKNOWN = "-"


def rate(value: float | None) -> str:
    """Only a perfect score reads as 100%."""
    if value is None:
        return UNKNOWN
    return "99.9%" if 0.999 < value < 1 else f"{value:.1%}"


def rates(bounds: Sequence[float] | None) -> str:
    return "{:.1%} to {:.1%}".format(*bounds) if bounds else UNKNOWN


def change(value: float | None) -> str:
    """In points."""
    if value is None:
        return UNKNOWN
    return f"{100 * value:+.1f}" if value else "0.0"


def changes(bounds: Sequence[float] | None) -> str:
    return " to ".join(map(change, bounds)) if bounds else UNKNOWN


def points(value: float) -> str:
    return f"{100 * value:.3g} point{'' if value == 0.01 else 's'}"


def seconds(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:.3f} s" if value < 1 else f"{value:,.1f} s"


def cost(usd: float | None, basis: str) -> str:
    if usd is not None:
        return dollars(usd)
    return {"compute_not_counted": "compute not counted", "unknown": "price unknown"}.get(basis, UNKNOWN)


def grading(report: Mapping[str, object]) -> str:
    return f"Reader {report['reader']}, judge {report['judge']}, {report['scoring']} scoring."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int | None = None, last: str = "and") -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if most and len(names) > most else list(names)
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)
