"""Finds words that are too wide or too narrow for the letters that were read in them.

A recogniser can read a doubled letter as one, or give a letter to the next word, with no trace of doubt.
"""

import string
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

_LEARNT = set(string.printable) - set(string.whitespace[1:])
_SPARE_EMS = 0.15  # The narrowest letter is about 0.22.
_NOISE_EMS = 0.1
_TRUST_IN_USUAL = 0.7  # As a number of words.


def misfits(rows: Sequence[Sequence[tuple[str, float]]]) -> list[list[bool]]:
    """Returns whether each word is a letter short or over. A word is its text, and its width in font sizes."""
    words = [word for row in rows for word in row]
    if not words:
        return [[] for _ in rows]
    widths = np.array([width for _, width in words])
    expected = _expected_widths([text for text, _ in words], widths)
    ends = np.cumsum([len(row) for row in rows])[:-1]
    found = []
    for row_widths, row_expected in zip(np.split(widths, ends), np.split(expected, ends), strict=True):
        # A row may be in another font, or its size may be measured wrongly.
        scale = np.median(row_widths / np.maximum(row_expected, 0.2)) if len(row_widths) > 2 else 1
        found.append((abs(row_widths - scale * row_expected) > _SPARE_EMS).tolist())
    return found


def _expected_widths(texts: Sequence[str], widths: NDArray[np.float64]) -> NDArray[np.float64]:
    """Learns each letter's width from the words themselves, by robust ridge regression, and returns each word's sum."""
    letters = sorted(set("".join(texts)) & _LEARNT)
    # The last column is for the margins of a word.
    counts = np.array([[*map(text.count, letters), 1] for text in texts], np.float64)
    usual = np.array([sum(map(_usual_width, text)) for text in texts], np.float64)
    if len(texts) > 2:
        usual *= np.median(widths / np.maximum(usual, 0.2))
    expected = usual
    for _ in range(3):
        weighted = counts.T / (1 + ((widths - expected) / _NOISE_EMS) ** 2)
        ridge = _TRUST_IN_USUAL * np.eye(len(weighted))
        # Not `@`, whose threads would spin for far longer than so small a product takes.
        gram, moments = np.einsum("iw,wj", weighted, counts), np.einsum("iw,w", weighted, widths - usual)
        expected = usual + np.einsum("wi,i", counts, np.linalg.solve(gram + ridge, moments))
    return expected


@cache
def _usual_width(character: str) -> float:
    """Returns a character's rough width, in font sizes."""
    if character in " fijlrtI.,:;!'’()[]/-":
        return 0.29
    if character in "mwMW%@":
        return 0.82
    if unicodedata.east_asian_width(character) in "WF":
        return 0.9
    return 0.68 if character.isupper() else 0.5
