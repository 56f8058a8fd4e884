"""Works out a column's order of dates, or its decimal mark, from the cells that leave no doubt."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from parsefleet.formats.sheets.cells import Cell

T = TypeVar("T")


@dataclass(frozen=True)
class Written(Generic[T]):
    """What one cell can mean."""

    readings: Mapping[str, T]
    """Its value in each format in which it can be read."""
    usual: str | None
    """The format that its looks imply, as with $1,200 and 05.03.2026."""
    style: str
    """What it shares with cells from the same country, such as its currency. An empty style goes with any."""
    plausible: Collection[str] = ()
    """The formats that cells of another style may give it."""

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


class ColumnFormat(Generic[T]):
    """What a column's cells, and the format that is `given` in the settings, say about each of them."""

    def __init__(self, cells: Mapping[Cell, Written[T]], given: str | None) -> None:
        forms = {form for one in cells.values() for form in one.readings} | ({given} if given else set())
        self._forms, self._given = set(forms), given
        self._possible = set(forms)
        self._by_style: dict[str, set[str]] = {}
        witnesses: dict[str, Cell] = {}
        for cell, one in sorted(cells.items(), key=lambda pair: len(pair[1].readings)):
            self._possible.intersection_update(one.readings)
            self._by_style.setdefault(one.style, set(forms)).intersection_update(one.readings)
            if len(one.readings) < len(forms):
                witnesses.setdefault(next(iter(one.readings)), cell)
        for cell, one in cells.items():
            usual = self._usual(one)
            if usual and usual not in self._possible and usual not in witnesses:
                witnesses[usual], self._possible = cell, set()
        self.mixture = [] if self._possible else list(witnesses.items())[:2]
        """If the column has several formats, two of them, each with a cell that shows it."""
        is_contradicted = given and self._possible and given not in self._possible
        self.contradiction = next(iter(witnesses.items())) if is_contradicted else None
        """If the column has one format and another is given, its own, with a cell that shows it."""

    def readings(self, one: Written[T]) -> dict[str, T]:
        """Returns the readings that remain for a cell."""
        left = {form: value for form, value in one.readings.items() if form in self._possible} or dict(one.readings)
        if one.is_ambiguous and len(left) == 1 and not self._given and not self._is_supported(one, *left):
            left = dict(one.readings)
        preferred = (self._usual(one), self._given) if self.mixture else (self._given, self._usual(one))
        for form in preferred:
            if form and form in left and len(set(left.values())) > 1:
                return {form: left[form]}
        return left

    def _usual(self, one: Written[T]) -> str | None:
        """Returns the format that a cell's looks imply, unless a cell of its style has another."""
        return one.usual if one.usual in self._by_style[one.style] and one.usual in one.readings else None

    def _is_supported(self, one: Written[T], form: str) -> bool:
        """Whether the cells that show the column's format are enough like this one to speak for it."""
        has_peers = any(self._by_style.get(style, self._forms) != self._forms for style in (one.style, ""))
        return has_peers or not one.style or form in one.plausible
