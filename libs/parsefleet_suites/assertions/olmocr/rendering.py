"""Has formulas rendered, here or at the gateway, and says whether one rendering shows inside another."""

import contextlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from parsefleet.errors import UnavailableError
from parsefleet.printing import katex
from parsefleet.rpc.gateway_programs import RemoteGateway, remote_gateway
from parsefleet.v1.gateway_pb2 import RenderFormulasRequest, RenderFormulasResponse

_KEPT_RENDERINGS = 10_000
_FORMULAS_PER_CALL = 200  # So that the largest renderings fit in a message.
_TOLERANCE_PIXELS = 5
_MAX_STEPS = 200_000
"""A count and not a time, so that a verdict does not depend on the machine."""

Pairs = dict[int, int]


@dataclass(frozen=True)
class Rendering:
    """A formula as KaTeX drew it: its MathML, and each glyph with its centre."""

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
        """Whether the sought formula is within this one, judged by its MathML or by which glyph is next to which."""
        if sought.mathml in self.mathml:
            return True
        has_every_glyph = Counter(sought.characters) <= Counter(self.characters)
        return bool(sought.characters) and has_every_glyph and _Search(sought, self).succeeds()


def _nearest(along: np.ndarray, across: np.ndarray) -> int | None:
    distances = np.where((along > 0) & (abs(across) <= _TOLERANCE_PIXELS), along, np.inf)
    return int(distances.argmin()) if np.isfinite(distances.min()) else None


class _Search:
    """A backtracking search that pairs the sought glyphs one to one with those shown.

    Pairing a glyph settles its neighbours too.
    """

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


class Renderer:
    """Renders formulas, and keeps the latest. Without a browser on this machine, it asks the gateway.

    A browser of its own starts with the first formula, and ends with `stack`.
    """

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        self._renderings: dict[str, Rendering | None] = {}

    @cached_property
    def missing(self) -> str | None:
        """What math tests lack and how to get it, or None. A gateway that does not answer is an error."""
        if not self._gateway:
            return katex.missing()
        return f"At the gateway: {self._offer.lacking}" if self._offer.lacking else None

    @property
    def katex_version(self) -> str:
        return self._offer.katex_version if self._gateway else katex.version()

    def render(self, formulas: Sequence[str]) -> list[Rendering | None]:
        """Returns each formula's rendering, or None for one that KaTeX refuses or that is beyond our bounds."""
        surplus = max(len(self._renderings) - _KEPT_RENDERINGS, 0)
        for oldest in list(islice(self._renderings, surplus)):
            del self._renderings[oldest]
        fresh = [formula for formula in dict.fromkeys(formulas) if formula not in self._renderings]
        for first in range(0, len(fresh), _FORMULAS_PER_CALL):
            batch = fresh[first : first + _FORMULAS_PER_CALL]
            for formula, result in zip(batch, json.loads(self._as_json(batch)), strict=True):
                self._renderings[formula] = Rendering(**result) if result else None
        return [self._renderings[formula] for formula in formulas]

    def _as_json(self, formulas: Sequence[str]) -> str:
        if not self._gateway:
            return self._browser.render(formulas)
        reply = self._ask_gateway(formulas)
        if reply.katex_version != self.katex_version:
            raise UnavailableError("The gateway's replicas differ in their KaTeX. Try again once all have one image.")
        return reply.json

    def _ask_gateway(self, formulas: Sequence[str]) -> RenderFormulasResponse:
        assert self._gateway
        request = RenderFormulasRequest(formulas=formulas)
        return self._gateway.call(lambda stub: stub.RenderFormulas(request))

    @cached_property
    def _gateway(self) -> RemoteGateway | None:
        return remote_gateway() if katex.missing() and not katex.is_off() else None

    @cached_property
    def _offer(self) -> RenderFormulasResponse:
        return self._ask_gateway([])

    @cached_property
    def _browser(self) -> katex.Browser:
        return katex.Browser(self._stack)
