"""Finds the lines of text in a picture with PP-OCR's detector. Unlike a scan, a picture has no paper to go by."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from parsefleet_strike.scan.engine import detector_model
from parsefleet_strike.scan.pixels import Pixels, network

_WORD_HEIGHT = 11  # In the model's pixels. Time grows with its square.
_MAX_PIXELS = 1_200_000
_STRIDE, _MARGIN = 32, 8
_LIKELY, _SURE = 0.3, 0.5
_UNCLIP = 1.5  # The model marks only a line's core.
_MOST_LINES = 1000


class Place(NamedTuple):
    """A turned rectangle around a line of text, in pixels."""

    x: float
    y: float
    """Its centre."""
    length: float
    height: float
    degrees: float = 0
    """Clockwise."""


def find_places(colours: Pixels, word_height: float) -> list[Place]:
    """Returns where a picture has text. A line that runs up or down is as yet a level place, taller than long."""
    height, width = colours.shape[:2]
    scale = min(_WORD_HEIGHT / word_height, math.sqrt(_MAX_PIXELS / (width * height)))
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    small = cv2.resize(colours, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    right, bottom = (_MARGIN + -(side + 2 * _MARGIN) % _STRIDE for side in size)
    small = cv2.copyMakeBorder(small, _MARGIN, bottom, _MARGIN, right, cv2.BORDER_REPLICATE)
    (chances,) = _detector()(small[..., ::-1].transpose(2, 0, 1) / np.float32(127.5) - 1)
    cores = np.asarray(chances > _LIKELY).view(np.uint8)
    places = []
    for outline in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][:_MOST_LINES]:
        left, top, across, down = cv2.boundingRect(outline)
        window = slice(top, top + down), slice(left, left + across)
        if max(across, down) < 3 or chances[window][cores[window] > 0].mean() < _SURE:
            continue
        x, y, length, thickness, degrees = _slanted(outline) or (left + across / 2, top + down / 2, across, down, 0)
        grown = _UNCLIP * length * thickness / (length + thickness)
        x, y = (x - _MARGIN) * width / size[0], (y - _MARGIN) * height / size[1]
        places.append(Place(x, y, (length + grown) / scale, (thickness + grown) / scale, degrees))
    return _with_turned_words_joined(places)


def _with_turned_words_joined(places: list[Place]) -> list[Place]:
    """Joins the words of a line that runs up or down, which the model often finds apart."""
    joined: list[Place] = []
    for place in sorted(places, key=lambda place: place.y):
        for at, above in enumerate(joined):
            top, bottom = above.y - above.height / 2, place.y + place.height / 2
            width = max(above.length, place.length)
            is_turned = max(above.height, place.height) > 1.6 * width and not (above.degrees or place.degrees)
            if (
                is_turned
                and abs(above.x - place.x) < 0.3 * width
                and bottom - top < above.height + place.height + width / 2
            ):
                joined[at] = Place((above.x + place.x) / 2, (top + bottom) / 2, width, bottom - top)
                break
        else:
            joined.append(place)
    return joined


def _slanted(outline: Pixels) -> Place | None:
    """Returns the rectangle around a core that is plainly neither level nor upright."""
    (x, y), (length, height), degrees = cv2.minAreaRect(outline)
    if height > length:
        length, height, degrees = height, length, degrees + 90
    degrees = (degrees + 90) % 180 - 90
    rise = length * abs(math.sin(math.radians(degrees)))
    if length > 2 * (height + 1) and rise > 0.6 * (height + 1) and abs(degrees) < 78:
        return Place(x + 0.5, y + 0.5, length + 1, height + 1, degrees)
    return None


@cache
def _detector() -> Callable[[Pixels], Pixels]:
    return network(detector_model().read_bytes())
