"""Draws each line of random text twice: as it was typed, and as the reader sees it on a scan, with strikes erased."""

import string
from itertools import pairwise

import cv2
import numpy as np
from drawn_lines import BASELINE, EM, Floats, LineDrawer

from parsefleet_strike.scan.pixels import Piece, Pixels, TextRow, true_runs
from parsefleet_strike.scan.recognisers import DRAFT_FRAME, strip_of

WIDTH = 512
_EM_ACROSS = 28
_PRINTED_WIDTH = 21 * EM
_PLAIN_AND_ACCENTED = "aáàâäãåąăæ cçčć dďđ eéééèêëęě gğ iíìîïı lł nñńň oóòôöõøőœ rř sšśşß uúùûüů yý zžżź"
_ACCENTS = {letters[0]: letters[1:] for letters in _PLAIN_AND_ACCENTED.split()}
_PUNCTUATED = """“{}” ({}) {}’s [{}] {}? {}! "{}" {}@ {}® {}° {}* {}; {}: {}, {}. ‘{}’ {}'s {}_"""


class PairDrawer(LineDrawer):
    """Makes training examples for a recogniser."""

    _unmarked = False

    def draw_pair(self, scans: int) -> tuple[Pixels, list[Pixels]]:
        """Returns a sharp line with no strike, underline or speck, and several scans of it that have them."""
        while True:
            state = self._rng.getstate()
            ink, (struck, blank, _) = self._printed(_PRINTED_WIDTH, "")
            if blank.mean() < 0.45:
                break
        self._rng.setstate(state)
        self._unmarked = True
        sharp = self._printed(_PRINTED_WIDTH, "")[0]
        self._unmarked = False
        edges = [0, *(edge for run in true_runs(struck > 0) for edge in run), _PRINTED_WIDTH]
        pieces = [Piece(a, b, index % 2 == 1) for index, (a, b) in enumerate(pairwise(edges)) if b - a > 4]
        size = EM * self._rng.uniform(0.93, 1.1)  # The reader only estimates it.
        live = [piece._replace(struck=False) for piece in pieces]
        typed = _strip(np.asarray(cv2.blur(sharp, (2, 2))), live, size, 0)
        return typed, [_strip(self._scanned(ink, None), pieces, size, self._rng.gauss(0, 1)) for _ in range(scans)]

    def _word(self, letters: list[int] | None, struck: bool) -> str:
        """Returns a word, which may have accents or punctuation, or be a code."""
        rng, word = self._rng, super()._word(letters, struck)
        if rng.random() < 0.15:
            word = "".join(
                rng.choice(_ACCENTS.get(letter, letter)) if rng.random() < 0.35 else letter for letter in word
            )
        if rng.random() < 0.06:
            word = "".join(rng.choices(string.ascii_uppercase + string.digits + "jkqxzvw", k=rng.randint(1, 6)))
        return rng.choice(_PUNCTUATED.split()).format(word) if rng.random() < 0.15 else word

    def _rule(self, band: Floats, darkness: float) -> None:
        if not self._unmarked:
            super()._rule(band, darkness)

    def _clutter(self, ink: Floats, end: float) -> None:
        super()._clutter(ink.copy() if self._unmarked else ink, end)


def _strip(picture: Floats, pieces: list[Piece], size: float, drop: float) -> Pixels:
    """Cuts a line out of a picture of any scale. The other arguments are in the pixels in which it was printed."""
    across, down = picture.shape[1] / _PRINTED_WIDTH, picture.shape[0] / (3 * EM)
    row = TextRow(0, picture.shape[1], (BASELINE + drop) * down, size * across)
    scaled = [(row, piece._replace(start=piece.start * across, end=piece.end * across)) for piece in pieces]
    return strip_of((picture * 255).astype(np.uint8), scaled, DRAFT_FRAME, _EM_ACROSS)[0][:, :WIDTH]
