"""The types and picture operations that the steps share.

Positions are in pixels. In `ink`, paper is 0 and black is 255.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
Boxes = NDArray[np.int64]
"""A row for each box: left, top, right and bottom, of which the last two lie just outside."""

ASCENT = 0.7
"""The height of capitals and tall letters, as a share of the font size."""


@dataclass
class TextRow:
    """Where a line of text lies."""

    start: int
    end: int
    baseline: float
    size: float
    on_rule: bool = False
    """A form's rule runs through it, as when the form was filled in askew."""


class Frame(NamedTuple):
    """How a network wants a line: the picture's height, the baseline's place in it, and the font size."""

    height: int
    baseline: float
    em: float


class Piece(NamedTuple):
    """A stretch of a row that is all struck or all live."""

    start: float
    end: float
    struck: bool
    odds: float = 0
    """The log-odds that it is struck."""


class Reading(NamedTuple):
    """What an engine makes of a piece."""

    text: str
    confidence: float
    places: tuple[float, ...] = ()
    """Roughly where the middle of each character of the text lies, if the engine says."""


def connected_boxes(mask: Pixels) -> Boxes:
    """Returns the box of each connected component. Tracing outlines is several times faster than labelling pixels."""
    outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = np.flatnonzero(nesting[0, :, 3] < 0).tolist() if outlines else []
    boxes = np.array([cv2.boundingRect(outlines[index]) for index in outer], np.int64).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes


def kernel(width: float, height: float) -> Pixels:
    """Returns a rectangular kernel. Its sides are odd, because an even one shifts the picture."""
    return np.ones((int(height) | 1, int(width) | 1), np.uint8)


def cut(ink: Pixels, row: TextRow, start: float, end: float, frame: Frame, width: int | None = None) -> Pixels:
    """Returns part of a row, scaled to a frame. It keeps its proportions unless a width is given."""
    down = frame.em / row.size
    width = width or max(round((end - start) * down), 1)
    across = width / (end - start)
    # Interpolation alone would skip thin lines when it shrinks, so large text is sampled finely and then averaged.
    fine = int(np.ceil(0.75 / min(across, down)))
    across, down = across * fine, down * fine
    left, top = start + 0.5 / across - 0.5, row.baseline - frame.baseline * fine / down + 0.5 / down - 0.5
    source = np.array([[1 / across, 0, left], [0, 1 / down, top]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(ink, source, (width * fine, frame.height * fine), flags=flags)
    return cv2.resize(picture, (width, frame.height), interpolation=cv2.INTER_AREA)


def true_runs(flags: Pixels) -> list[tuple[int, int]]:
    """Returns the start and end of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def network(model: bytes) -> Callable[[Pixels], Pixels]:
    """Loads an ONNX model as a function of one picture, given as channels, rows and columns.

    It runs on one thread, since the workers are the parallelism.
    """
    import onnxruntime  # Not above, since training needs this module and no runtime.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It plans for one width, and every line has another.
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda picture: np.asarray(session.run(None, {name: np.ascontiguousarray(picture[None], np.float32)})[0][0])
