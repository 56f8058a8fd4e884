"""The two networks that name letters: PP-OCR's recogniser, and a small copy of it that makes a first draft.

training/train_draft.py makes the copy. It knows only Latin script, and has learnt to be unsure of any other.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx

from parsefleet_strike.scan.cleaning import cleaned_piece
from parsefleet_strike.scan.engine import DRAFT_MODEL, pp_ocr_model
from parsefleet_strike.scan.faster_model import quantise, set_input_height
from parsefleet_strike.scan.pixels import Frame, Piece, Pixels, TextRow, network

FULL_FRAME = Frame(height=32, baseline=23, em=24)
DRAFT_FRAME = Frame(height=24, baseline=18, em=20)
STEP = 8
"""A recogniser names one character, or none, for this many columns."""
GAP = 10
"""The blank columns between two pieces of a strip."""


class Recogniser(NamedTuple):
    """A loaded network."""

    probabilities: Callable[[Pixels], Pixels]
    """Takes `channels_of` a strip, and gives each step's probability of each character."""
    frame: Frame
    alphabet: list[str]
    accented: Pixels


@cache
def draft_recogniser() -> Recogniser:
    """Loads the small network."""
    return _loaded(onnx.load(DRAFT_MODEL), DRAFT_FRAME)


@cache
def full_recogniser() -> Recogniser:
    """Loads PP-OCR's network."""
    model = onnx.load(str(pp_ocr_model()))
    set_input_height(model, FULL_FRAME.height)
    quantise(model)
    return _loaded(model, FULL_FRAME)


def alphabet_of(model: onnx.ModelProto) -> list[str]:
    """Returns the character of each of a model's outputs. The first is CTC's blank."""
    characters = next(entry.value for entry in model.metadata_props if entry.key == "character")
    return ["", *characters.splitlines(), " "]


def _loaded(model: onnx.ModelProto, frame: Frame) -> Recogniser:
    alphabet = alphabet_of(model)
    accented = np.array(["À" <= character < "Ѐ" and character.isalpha() for character in alphabet])
    return Recogniser(network(model.SerializeToString()), frame, alphabet, accented)


def strip_of(ink: Pixels, pieces: Sequence[tuple[TextRow, Piece]], frame: Frame, em: float) -> tuple[Pixels, list[int]]:
    """Returns one picture of the cleaned pieces, and each one's width in it. `em` is the font size across it.

    The pieces are read together, for context, but moved apart, so that each character falls clearly in one.
    """
    pictures = [cleaned_piece(ink, row, piece, frame, em) for row, piece in pieces]
    widths = [picture.shape[1] for picture in pictures]
    strip = np.zeros((frame.height, ((sum(widths) + GAP * len(widths)) // STEP + 1) * STEP), np.uint8)
    left = GAP // 2
    for picture, width in zip(pictures, widths, strict=True):
        strip[:, left : left + width] = picture
        left += width + GAP
    return strip, widths


def channels_of(strip: Pixels) -> Pixels:
    """Returns a strip as a recogniser takes it: in three channels, from 1 for paper to -1 for ink."""
    return np.broadcast_to(1 - strip / np.float32(127.5), (3, *strip.shape))
