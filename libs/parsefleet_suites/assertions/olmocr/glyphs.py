"""Whether one rendered formula shows inside another, judged by which glyph stands next to which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_TOLERANCE_PIXELS = 5
_MAX_STEPS = 200_000
"""A count and not a time, so that a verdict does not depend on the machine."""

Pairs = dict[int, int]


@dataclass(frozen=True)
class Rendering:
    mathml: str
    characters: list[str]
    centres: list[list[float]]
    """Each is x and y, in pixels."""

    @cached_property
    def neighbours(self) -> list[list[int | None]]:
        """For each glyph, the nearest one to the left, to the right, above and below."""
        points = np.array(self.centres)
        return [
            [_nearest(along, across) for along, across in ((-x, y), (x, y), (-y, x), (y, x))]
            for x, y in ((points - point).T for point in points)
        ]

    def shows(self, sought: "Rendering") -> bool:
        if sought.mathml in self.mathml:
            return True
        has_every_glyph = Counter(sought.characters) <= Counter(self.characters)
        return bool(sought.characters) and has_every_glyph and _Search(sought, self).succeeds()


def _nearest(along: np.ndarray, across: np.ndarray) -> int | None:
    distances = np.where((along > 0) & (abs(across) <= _TOLERANCE_PIXELS), along, np.inf)
    return int(distances.argmin()) if np.isfinite(distances.min()) else None


class _Search:
    """Pairs the sought glyphs one to one with those shown. Pairing a glyph settles its neighbours too."""

    def __init__(self, sought: Rendering, shown: Rendering) -> None:
        self._sought, self._shown = sought, shown
        self._steps = 0
        self._places = defaultdict(list)
        for index, character in enumerate(shown.characters):
            self._places[character].append(index)

    def succeeds(self) -> bool:
        glyphs = range(len(self._sought.characters))
        choices = {glyph: len(list(self._extensions({}, glyph))) for glyph in glyphs}
        hardest_first = sorted(glyphs, key=choices.__getitem__)
        self._steps = 0
        stack: list[Iterator[Pairs]] = [iter([{}])]
        while stack and self._steps < _MAX_STEPS:
            pairs = next(stack[-1], None)
            if pairs is None:
                stack.pop()
            elif len(pairs) == len(glyphs):
                return True
            else:
                stack.append(self._extensions(pairs, next(glyph for glyph in hardest_first if glyph not in pairs)))
        return False

    def _extensions(self, pairs: Pairs, glyph: int) -> Iterator[Pairs]:
        taken = set(pairs.values())
        for place in self._places[self._sought.characters[glyph]]:
            if self._steps >= _MAX_STEPS:
                return
            if added := self._settle(pairs, taken, glyph, place):
                yield pairs | added

    def _settle(self, pairs: Pairs, taken: set[int], first: int, first_place: int) -> Pairs | None:
        added: Pairs = {}
        used = set()
        pending: list[tuple[int, int | None]] = [(first, first_place)]
        for glyph, place in pending:
            self._steps += 1
            if place is None:
                return None
            if (settled := pairs.get(glyph, added.get(glyph))) is not None:
                if settled != place:
                    return None
            elif place in taken or place in used or self._shown.characters[place] != self._sought.characters[glyph]:
                return None
            else:
                added[glyph] = place
                used.add(place)
                sides = zip(self._sought.neighbours[glyph], self._shown.neighbours[place], strict=True)
                pending.extend((neighbour, its_place) for neighbour, its_place in sides if neighbour is not None)
        return added
