"""Reads letters with PP-OCR's recogniser. Its line detector is slow, and `lines` has found the lines already.

A small copy of the recogniser drafts each row, and the full one reads again whatever left a doubt.
"""

import unicodedata
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from parsefleet_strike.scan.letter_widths import misfits
from parsefleet_strike.scan.marks import Marks
from parsefleet_strike.scan.pixels import Piece, Pixels, Reading, TextRow
from parsefleet_strike.scan.recognisers import (
    GAP,
    STEP,
    Recogniser,
    channels_of,
    draft_recogniser,
    full_recogniser,
    strip_of,
)
from parsefleet_strike.scan.second_reading import Character, Vocabulary, confidence_of, settled, text_of

# The font size across the picture. Time grows with it, and with too little a model skips letters.
_SQUEEZED_EM, _ROOMY_EM = 28, 35
_DRAFT_EMS = 26, 34
_COLUMNS_A_CHARACTER = 11.6
_CERTAIN = 0.97
_ACCENT_PRIOR = 0.15  # A speck or the remains of a strike can make é or θ of a plain letter.
# Shares of the width. With more doubt, as in handwriting, Chinese or worn print, a draft is of no use.
_MOST_DOUBT_IN_A_ROW, _MOST_DOUBT_IN_ALL = 0.5, 0.22
_SHORT_EMS = 16  # So little is as quickly read again, word by word.
_WORDS_A_STRIP = 5  # To start the network takes as long as to read two letters.
_HEAD_START_EMS = 40.0


class _Word(NamedTuple):
    place: Piece
    characters: list[Character]

    @property
    def text(self) -> str:
        return text_of(self.characters)

    @property
    def width(self) -> float:
        return self.place.end - self.place.start

    @property
    def doubtful(self) -> bool:
        text = self.text.strip()
        # Alone, a sign that the draft lacks can pass for a letter: a box for an O, or an alpha for an a.
        is_lone_sign = len(text) < 2 and not text.isdigit()
        has_false_space = " " in text  # Words are divided at every gap in the picture.
        return is_lone_sign or has_false_space or any(character.doubtful for character in self.characters)


def read_rows(ink: Pixels, rows: Sequence[tuple[TextRow, Marks]], may_draft: bool) -> list[list[Reading]]:
    """Returns a reading for each piece of each row. The rows of a page are best read together."""
    firsts = _first_readings(ink, rows, may_draft)
    words = [[word for piece in pieces for word in piece] for pieces in firsts]
    sizes = [row.size for row, _ in rows]
    fits = misfits([[(w.text.strip(), w.width / size) for w in row] for row, size in zip(words, sizes, strict=True)])
    judged = [list(zip(row, flags, strict=True)) for row, flags in zip(words, fits, strict=True)]
    known = Vocabulary(word.text for row in judged for word, misfit in row if not (misfit or word.doubtful))
    again = [(row, word) for (row, _), own in zip(rows, judged, strict=True) for word in _to_read_again(own, known)]
    for first in range(0, len(again), _WORDS_A_STRIP):
        batch = again[first : first + _WORDS_A_STRIP]
        roomy = _characters(full_recogniser(), ink, [(row, word.place) for row, word in batch], _ROOMY_EM)
        for (_, word), characters in zip(batch, roomy, strict=True):
            word.characters[:] = settled(word.characters, characters, word.place.struck, known)
    return [[_reading_of(piece) for piece in pieces] for pieces in firsts]


def _to_read_again(row: Sequence[tuple[_Word, bool]], known: Vocabulary) -> list[_Word]:
    """Returns the words of a row that need a second reading. Each comes with whether its width is a misfit."""
    again: list[_Word] = []
    for index, (word, misfit) in enumerate(row):
        # Half of a doubled letter can be put at the start of the next word.
        took_letter = bool(again) and again[-1] is row[index - 1][0] and again[-1].text.strip()[-1:] == word.text[:1]
        unsure = word.doubtful and not known.confirms(word.characters)
        if misfit or unsure or took_letter or known.is_oddly_accented(word.text):
            again.append(word)
    return again


def _first_readings(ink: Pixels, rows: Sequence[tuple[TextRow, Marks]], may_draft: bool) -> list[list[list[_Word]]]:
    """Returns the words of each piece of each row. Drafting stops if the drafts so far leave too much doubt."""
    readings = []
    # Widths in font sizes. They start as if some usual text had been drafted, so that one odd row decides nothing.
    drafted, in_doubt, characters = _HEAD_START_EMS, 0.0, _HEAD_START_EMS * _SQUEEZED_EM / _COLUMNS_A_CHARACTER
    for row, marks in rows:
        if may_draft and in_doubt < _MOST_DOUBT_IN_ALL * (drafted + _HEAD_START_EMS):
            em = float(np.clip(_COLUMNS_A_CHARACTER * characters / drafted, *_DRAFT_EMS))  # Narrow type needs room.
            draft = _words_of_row(draft_recogniser(), ink, row, marks, em)
            words = [word for piece in draft for word in piece]
            width, doubt = (
                (row.end - row.start) / row.size,
                sum(word.width for word in words if word.doubtful) / row.size,
            )
            drafted, in_doubt = drafted + width, in_doubt + doubt
            characters += sum(len(word.text) + 1 for word in words)
            if doubt <= max(_MOST_DOUBT_IN_A_ROW * width, _SHORT_EMS):
                readings.append(draft)
                continue
        readings.append(_words_of_row(full_recogniser(), ink, row, marks, _SQUEEZED_EM))
    return readings


def _words_of_row(recogniser: Recogniser, ink: Pixels, row: TextRow, marks: Marks, em: float) -> list[list[_Word]]:
    """Returns the words of each piece of a row."""
    pieces = _characters(recogniser, ink, [(row, piece) for piece in marks.pieces], em)
    return [_words(found, piece, row, marks) for found, piece in zip(pieces, marks.pieces, strict=True)]


def _reading_of(words: Sequence[_Word]) -> Reading:
    """Joins words, with one space between them."""
    text, places = "", []
    for word in words:
        for character in [Character(" ", word.place.start, 1, 1, False), *word.characters]:
            if not character.text.isspace() or text[-1:].strip():
                text += character.text if character.text.strip() else " "
                places += [character.x] * len(character.text)
    text = text.rstrip()
    confidence = confidence_of([character for word in words for character in word.characters])
    return Reading(text, confidence, tuple(places[: len(text)]))


def _characters(
    recogniser: Recogniser, ink: Pixels, pieces: Sequence[tuple[TextRow, Piece]], em: float
) -> list[list[Character]]:
    """Returns the characters of each piece, by greedy CTC decoding. `em` is the font size across the picture."""
    strip, widths = strip_of(ink, pieces, recogniser.frame, em)
    probabilities = recogniser.probabilities(channels_of(strip))
    best = probabilities.argmax(1)
    for step in np.flatnonzero(recogniser.accented[best]).tolist():
        best[step] = np.where(recogniser.accented, _ACCENT_PRIOR * probabilities[step], probabilities[step]).argmax()
    doubts = _doubts(probabilities, best).tolist()
    confidences = probabilities[np.arange(len(best)), best].tolist()

    starts = np.cumsum([0, *(width + GAP for width in widths[:-1])]).tolist()
    changes = [*np.flatnonzero(np.diff(best, prepend=0)).tolist(), len(best)]
    found: list[list[Character]] = [[] for _ in pieces]
    for first, last in pairwise(changes):
        if not best[first]:
            continue
        middle = (first + 0.5) * STEP
        index = bisect(starts, middle) - 1
        piece, share = pieces[index][1], (middle - starts[index] - GAP / 2) / widths[index]
        x = piece.start + share * (piece.end - piece.start)
        text = recogniser.alphabet[best[first]]
        is_stretched = last - first > 2 and text not in " mwMW—_"  # It may be a doubled letter.
        doubtful = is_stretched or any(doubts[first:last])
        found[index].append(Character(text, x, confidences[first], max(confidences[first:last]), doubtful))
    return found


def _doubts(probabilities: Pixels, best: Pixels) -> Pixels:
    """Returns whether each step is doubtful.

    A skipped or misread letter leaves a trace: some chance of a letter that was found neither here nor beside.
    """
    steps = np.arange(len(best))
    before, after = np.roll(best, 1), np.roll(best, -1)
    explained = probabilities[steps, best] + (best != 0) * probabilities[:, 0]
    explained += ((before != best) & (before != 0)) * probabilities[steps, before]
    explained += ((after != best) & (after != 0) & (after != before)) * probabilities[steps, after]
    # The picture's gaps settle where the spaces are.
    space = probabilities.shape[1] - 1
    explained += ((best != space) & (before != space) & (after != space)) * probabilities[:, space]
    return np.convolve(explained < _CERTAIN, [1, 1, 1])[1:-1] > 0


def _words(characters: list[Character], piece: Piece, row: TextRow, marks: Marks) -> list[_Word]:
    """Divides characters into words at the gaps in the picture, since the model misses some spaces."""
    gaps = [(first, last) for first, last in marks.spaces if piece.start < first and last < piece.end]
    letter_spaced = len(gaps) > 1 + 0.4 * len(characters)
    words, start = [], piece.start
    for first, last in gaps:
        middle, radius = (first + last) / 2, (last - first) / 2 + 0.42 * row.size
        near = [
            index
            for index, character in enumerate(characters)
            if character.text == " " and abs(character.x - middle) < radius
        ]
        index = near[0] if near else bisect(characters, middle, key=lambda character: character.x)
        if 0 < index < len(characters) and (near or _may_start_word(characters[index].text[0], letter_spaced)):
            words.append(_Word(Piece(start, min(first + 0.06 * row.size, middle), piece.struck), characters[:index]))
            start, characters = max(last - 0.06 * row.size, middle), characters[index + 1 if near else index :]
    return [*words, _Word(Piece(start, piece.end, piece.struck), characters)]


def _may_start_word(character: str, letter_spaced: bool) -> bool:
    if character.isalpha():
        return not letter_spaced and unicodedata.east_asian_width(character) not in "WF"
    return character.isdigit() or character in "([{$£€§“-−"
