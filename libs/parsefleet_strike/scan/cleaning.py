"""Cleans a scan: takes the paper, shading and skew out of a page, and the strikes and underlines out of a line."""

from functools import partial

import cv2
import numpy as np

from parsefleet_strike.scan.pixels import Frame, Piece, Pixels, TextRow, cut, kernel

_MAX_SKEW_DEGREES = 5
_WIDEST_STROKE_POINTS = 7
_TEXTURE_POINTS = 72
_FAINTEST_INK = 28
_SKEW_SAMPLE = 60_000

_FAINTEST_PRINT = 64
# Above the baseline, in font sizes.
_STRIKE_BAND, _UNDERLINE_BAND = (0.08, 0.52), (-0.5, -0.04)


def ink_of(grey: Pixels, per_point: float) -> Pixels:
    """Returns how much darker each pixel is than the paper or shading around it."""
    grey = _with_dark_fills_inverted(grey, per_point)
    stroke = _WIDEST_STROKE_POINTS * per_point
    paper = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_CLOSE, kernel(stroke, stroke))
    ink = cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, 100), scale=255)
    # Grain makes the paper's estimate too bright.
    return cv2.subtract(ink, np.full_like(ink, np.median(ink[::7, ::7])))


def mask_of(ink: Pixels, per_point: float) -> Pixels:
    """Returns 1 where there is ink. The threshold follows the darkest ink nearby, so pale text keeps its shape."""
    smooth = cv2.GaussianBlur(ink, (3, 3), 0.6)
    floor = max(_FAINTEST_INK, 7 * float(np.quantile(smooth[::7, ::7], 0.6)))
    darkest = cv2.dilate(smooth, kernel(1.8 * per_point, 1.8 * per_point))
    thresholds = np.maximum(np.arange(256, dtype=np.uint8) // 5 * 2, np.uint8(min(floor, 80)))
    mask = np.asarray(smooth > cv2.LUT(darkest, thresholds)).view(np.uint8)
    return _without_texture(mask, per_point)


def skew_degrees(mask: Pixels) -> float:
    """Returns the angle at which the projection profile of the ink is sharpest."""
    points = cv2.findNonZero(mask)
    if points is None:
        return 0
    rng = np.random.default_rng(0)
    x, y = points.reshape(-1, 2)[rng.integers(len(points), size=_SKEW_SAMPLE)].T.astype(np.float32)
    y += rng.random(_SKEW_SAMPLE, np.float32)  # Or the pixel grid itself would favour an angle of 0.

    def sharpness(degrees: float, sample: int = _SKEW_SAMPLE) -> float:
        levels = y[:sample] - x[:sample] * np.float32(np.tan(np.radians(degrees))) + mask.shape[1]
        profile = np.convolve(np.bincount((2 * levels).astype(np.intp)), [1, 2, 2, 1])
        return float(profile @ profile)

    best = 0.0
    for radius, step, share in ((_MAX_SKEW_DEGREES, 0.25, 5), (0.24, 0.04, 1), (0.03, 0.01, 1)):
        angles = np.arange(best - radius, best + radius + step / 2, step).tolist()
        best = max(angles, key=partial(sharpness, sample=_SKEW_SAMPLE // share))
    # A few words say little about the angle.
    return best if sharpness(best) > 1.005 * sharpness(0) else 0


def straightened(ink: Pixels, degrees: float) -> tuple[Pixels, Pixels]:
    """Undoes a skew. Returns the picture, and the matrix that takes its points back to where they were."""
    height, width = ink.shape
    back = cv2.getRotationMatrix2D((width / 2, height / 2), -degrees, 1)
    if degrees:
        ink = cv2.warpAffine(ink, back, (width, height), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
    return ink, np.vstack([back, [0, 0, 1]])


def turned(ink: Pixels, quarters: int) -> tuple[Pixels, Pixels]:
    """Returns the picture after quarter turns anticlockwise, and the matrix that takes its points back."""
    back = np.eye(3)
    for _ in range(quarters):
        back = back @ [[0, -1, ink.shape[1]], [1, 0, 0], [0, 0, 1]]
        ink = cv2.rotate(ink, cv2.ROTATE_90_COUNTERCLOCKWISE)
    return ink, back


def _without_texture(mask: Pixels, per_point: float) -> Pixels:
    """Blanks the textured areas of a mask.

    A halftone or a grainy photograph would give thousands of false letters. Unlike print, it has no blank lines.
    """
    height, width = mask.shape
    cell = max(round(_TEXTURE_POINTS * per_point), 1)
    down, across = height // cell, width // cell
    cells = mask[: down * cell, : across * cell].reshape(down, cell, across, cell)
    starts = (cells[..., 1:] > cells[..., :-1]).sum(3, dtype=np.uint16)
    for row, column in np.argwhere(starts.min(1) > 7).tolist():
        mask[row * cell : (row + 1) * cell, column * cell : (column + 1) * cell] = 0
    return mask


def _with_dark_fills_inverted(grey: Pixels, per_point: float) -> Pixels:
    """Makes light text on a dark fill dark on light. Tables often have white headings on a dark band."""
    paper = float(np.quantile(grey[::7, ::7], 0.98))
    dark = np.asarray(grey < 0.6 * paper).view(np.uint8)
    solid = cv2.morphologyEx(dark, cv2.MORPH_OPEN, kernel(2 * per_point, 2 * per_point))
    joined = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, kernel(1, 10 * per_point))
    grey = grey.copy()
    for outline in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        sides = cv2.minAreaRect(outline)[1]
        if min(sides) < 9 * per_point or max(sides) < 30 * per_point:
            continue
        left, top, width, height = cv2.boundingRect(outline)
        inside = np.zeros((height, width), np.uint8)
        cv2.fillConvexPoly(inside, cv2.convexHull(outline) - np.array([left, top], np.int32), (1,))
        area, within = grey[top : top + height, left : left + width], inside.view(bool)
        if np.mean(area[within] < 0.6 * paper) > 0.65:
            fill = float(np.median(area[within]))
            area[within] = np.clip(paper * (paper - area[within].astype(np.float32)) / (paper - fill), 0, paper)
    return grey


def cleaned_piece(ink: Pixels, row: TextRow, piece: Piece, frame: Frame, em_width: float) -> Pixels:
    """Cuts out a piece for an engine, without its strike and underline, and with pale letters darkened.

    `em_width` is the font size across the picture, which an engine may want stretched.
    """
    width = max(round((piece.end - piece.start) / row.size * em_width), 1)
    picture = cut(ink, row, piece.start, piece.end, frame, width)
    picture = _without_line(picture, frame, _UNDERLINE_BAND, 0.8 * em_width)
    if piece.struck or row.on_rule:
        picture = _without_line(picture, frame, _STRIKE_BAND, 1.5 * em_width)
    # An insertion is often paler than the words beside it, so the contrast is set letter by letter.
    body = picture[round(frame.baseline - 0.6 * frame.em) : round(frame.baseline)]
    darkest = cv2.morphologyEx(body.max(0, keepdims=True), cv2.MORPH_CLOSE, kernel(0.9 * em_width, 1))
    return np.minimum(picture * (np.float32(255) / np.maximum(darkest, _FAINTEST_PRINT)), 255).astype(np.uint8)


def _without_line(picture: Pixels, frame: Frame, band: tuple[float, float], length: float) -> Pixels:
    """Removes a level line from a band.

    Only the line's own darkness is subtracted, so the bar of an e shows wherever it adds to it.
    """
    ends = min(round(0.1 * frame.em), picture.shape[1] // 4)  # The line may stop just short of the picture's ends.
    inner = cv2.morphologyEx(picture[:, ends : picture.shape[1] - ends], cv2.MORPH_OPEN, kernel(length, 1))
    line = cv2.copyMakeBorder(inner, 0, 0, ends, ends, cv2.BORDER_REPLICATE)
    bottom, top = (round(frame.baseline - height * frame.em) for height in band)
    line[:top] = line[bottom:] = 0
    crossings = cv2.morphologyEx(cv2.subtract(picture, line), cv2.MORPH_CLOSE, kernel(1, 0.2 * frame.em))
    return np.asarray(np.minimum(picture, crossings))
