"""Draws lines of random text as a scanner would see them, with and without strikes, and labels each column."""

import random
import re
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from parsefleet_strike.scan.marks import STRIP

Floats = NDArray[np.floating[Any]]

WIDTH = 256
EM = 56
BASELINE, _HEIGHT = 2 * EM, 3 * EM
# Regular, bold and italic. A family that is named twice is drawn twice as often.
_LATIN = [
    *3 * [("LiberationSerif-Regular", "LiberationSerif-Bold", "LiberationSerif-Italic")],
    *2 * [("LiberationSans-Regular", "LiberationSans-Bold", "LiberationSans-Italic")],
    *2 * [("Carlito-Regular", "Carlito-Bold", "Carlito-Italic")],
    ("LiberationMono-Regular", "LiberationMono-Bold", "NimbusMonoPS-Regular"),
    ("Caladea-Regular", "Caladea-Bold", "Caladea-Italic"),
    ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSansMono"),
    ("DejaVuSerif", "DejaVuSerif-Bold", "URWBookman-Light"),
    ("NimbusRoman-Regular", "NimbusRoman-Bold", "NimbusRoman-BoldItalic"),
    ("NimbusSans-Regular", "NimbusSans-Bold", "NimbusSansNarrow-Regular"),
    ("C059-Roman", "C059-Bold", "URWGothic-Book"),
    ("lmroman10-regular", "lmroman10-bold", "lmroman10-italic"),
    ("EBGaramond12-Regular", "URWBookman-Demi", "EBGaramond12-Italic"),
]
_WORDS = re.findall(r"\b[A-Za-z]{1,14}\b[,.;:]?", " ".join(topics.values()))
# Level strokes where a strike would be.
_LOOKALIKES = (
    "- – — -- --- —— = + ± ÷ ~ … ....... ____ € £ ¥ $ # % & § • * < > « » / ( ) [ ] “ ” "
    "e ee eee tt ff ft te et H HH HE EE FF AA HA EF 4 44 444 e-e t-t f-f 4-4 A-H e—e e+e"
)
_OTHER_SCRIPTS = [
    (
        ["ipamp", "wqy-microhei"],
        [*range(0x4E00, 0x9FA0, 3), *range(0x3041, 0x3094), *map(ord, 40 * "一二十中日ー王年、。")],
    ),
    (
        ["LiberationSerif-Regular", "LiberationSans-Regular", "Carlito-Regular"],
        [*range(0x410, 0x450), *range(0x430, 0x450)],
    ),
    (
        ["LiberationSerif-Regular", "LiberationSerif-Italic", "DejaVuSans"],
        [*range(0x3B1, 0x3CA), *map(ord, "=+−()xyf012∑∞≤→")],
    ),
    (["DejaVuSans"], range(0xFE8D, 0xFEF5)),
    (["DejaVuSans"], [*range(0x5D0, 0x5EB), *range(0x2190, 0x2200), *range(0x25A0, 0x2614)]),
]


class Glyph(NamedTuple):
    """One character's picture, and its place from the pen."""

    ink: NDArray[np.uint8]
    left: int
    top: int
    advance: float


class Style(NamedTuple):
    """How a run of text is printed."""

    font: str
    bold: bool
    struck: bool
    underlined: bool
    darkness: float


class LineDrawer:
    """Makes training examples, the same ones for one seed."""

    def __init__(self, font_folder: Path, seed: int) -> None:
        self._paths = {path.stem: path for path in font_folder.rglob("*.[ot]t[fc]")}
        self._rng = random.Random(seed)
        self._noise = np.random.default_rng(seed).standard_normal((400, 2000), np.float32)

    def draw(self) -> tuple[Floats, Floats]:
        """Returns a strip, and for each of its columns whether it is struck, blank and bold."""
        rng = self._rng
        # The reader only estimates a line's size and baseline.
        scale = STRIP.em / EM * (rng.uniform(0.85, 1.2) if rng.random() < 0.85 else rng.uniform(0.65, 1.5))
        # Drawings, handwriting, tiny print and lines that were measured wrongly must not look struck.
        odd = rng.choice(["misplaced", "bent", "tiny", "drawing"]) if rng.random() < 0.16 else ""
        if odd == "misplaced":
            scale *= rng.uniform(0.55, 1.9)
        ink, truth = self._printed(int(WIDTH / scale) + 1, odd)
        if odd in ("bent", "drawing"):
            ink = self._bent(ink) if odd == "bent" else self._drawn_over(ink)
        scanned = self._scanned(ink, rng.uniform(8, 17) if odd == "tiny" else None)
        across, down = scale * ink.shape[1] / scanned.shape[1], scale * _HEIGHT / scanned.shape[0]
        slope = rng.gauss(0, 0.003)
        top = STRIP.baseline + rng.gauss(0, 7 if odd == "misplaced" else 0.9) - scale * BASELINE - slope * WIDTH / 2
        move = np.array([[across, 0, (across - 1) / 2], [slope * across, down, top + (down - 1) / 2]])
        strip = cv2.warpAffine(scanned, move, (WIDTH, STRIP.height))
        columns = truth[:, ((np.arange(WIDTH) + 0.5) / scale).astype(int)]
        return np.asarray(strip, np.float32), columns

    def _printed(self, width: int, odd: str) -> tuple[Floats, Floats]:
        """Returns a sharp line of random runs, and its labels. `odd` names a way in which it is no ordinary text."""
        rng = self._rng
        ink, truth = np.zeros((_HEIGHT, width + 4 * EM), np.float32), np.zeros((3, width + 4 * EM), np.float32)
        truth[1] = 1
        family, letters = self._family(), None
        if rng.random() < 0.16:
            fonts, codes = rng.choice([_OTHER_SCRIPTS[0], *_OTHER_SCRIPTS])
            family, letters = (rng.choice(fonts),) * 3, list(codes[rng.randrange(3) :: rng.choice([1, 2])])
        face = rng.choices(range(3), [7, 2, 1.3])[0]
        tracking = rng.gauss(0, 0.008) * EM if rng.random() < 0.95 else rng.uniform(-0.04, 0.12) * EM
        stretch, strikes = rng.choice([1, 1, 1, rng.uniform(0.9, 2.5)]), rng.choice([0, 0.3, 0.5])
        if odd:
            strikes, tracking = 0, rng.choice([tracking, rng.uniform(-0.13, 0) * EM])
        if odd == "bent" and not letters:
            family = (rng.choice(["Z003-MediumItalic", "lmroman10-italic", family[2]]),) * 3
        colour = rng.choice([1, rng.uniform(0.3, 0.55), rng.uniform(0.4, 0.9)])
        x = EM + rng.choice([0, rng.uniform(0.5, 1.5) * EM])
        end = width + EM if rng.random() < 0.7 else rng.uniform(2 * EM, width)
        struck, numeric = False, rng.random() < 0.22
        while x < end:
            struck = rng.random() < (0.1 if struck else strikes * 1.5)
            underlined = rng.random() < (0.12 if struck else 0.25)
            run_face = face if rng.random() < 0.9 else rng.randrange(3)
            darkness = rng.choice([colour, colour, rng.uniform(0.35, 1)]) if struck or underlined else 1
            is_bold = not letters and ("bold" in family[run_face].lower() or run_face == 1)
            style = Style(family[run_face], is_bold, struck, underlined, darkness)
            text = self._numeral() if numeric and rng.random() < 0.75 else self._text(letters, struck)
            x = self._print_run(ink, truth, x, text, style, tracking, stretch)
        self._clutter(ink, x)
        return ink[:, EM : EM + width], truth[:, EM : EM + width]

    def _family(self) -> tuple[str, str, str]:
        """Returns the names of a regular, a bold and an italic font."""
        return self._rng.choice(_LATIN)

    def _numeral(self) -> str:
        """Returns a short number, often touching its neighbours, as a changed one does. A 4 has a bar of its own."""
        digits = self._rng.choices("01234456789", k=self._rng.choice([1, 1, 2, 3]))
        return self._rng.choice(["", "", "", " ", "."]) + "".join(digits) + self._rng.choice(["", "", "", " "])

    def _text(self, letters: list[int] | None, struck: bool) -> str:
        rng = self._rng
        text = " ".join(self._word(letters, struck) for _ in range(rng.choice([1, 1, 1, 2, 3])))
        if rng.random() < 0.2:
            text = text[: rng.randint(1, 2)]
        return rng.choice(["", "", " "]) + text + rng.choice(["", " "])

    def _word(self, letters: list[int] | None, struck: bool) -> str:
        rng = self._rng
        kind = rng.random()
        if kind < 0.2:
            number = str(rng.randrange(10 ** rng.randint(1, 3)))
            forms = ["{}", "{}", "{}", "{}", "({})", "{}%", "${},000", "{}.", f"{{}}.{rng.randrange(20)}", "{}-"]
            return rng.choice(forms).format(number)
        if letters:
            return "".join(map(chr, rng.choices(letters, k=rng.randint(1, 7))))
        if kind < (0.22 if struck else 0.34):
            return rng.choice(_LOOKALIKES.split())
        word = rng.choice(_WORDS)
        if kind > 0.95:
            word += rng.choice("--–—/") + rng.choice(_WORDS)
        return rng.choices([word, word.title(), word.upper(), f"({word[0]})"], [14, 3, 2, 1])[0]

    def _print_run(
        self, ink: Floats, truth: Floats, x: float, text: str, style: Style, tracking: float, stretch: float
    ) -> float:
        """Prints a text from `x` with its strike and underline, labels its columns, and returns where it ends."""
        rng, start = self._rng, round(x)
        for character in text:
            glyph = _glyph(self._paths[style.font], character)
            if x > ink.shape[1] - 2.5 * EM:
                break
            advance = glyph.advance * (stretch if character == " " else 1) + tracking + rng.gauss(0, 0.4)
            _stamp(ink, glyph, round(x), BASELINE, style.darkness)
            self._placed(character, x + glyph.advance / 2 - EM, style)
            truth[:, round(x) : round(x + advance)] = [[style.struck], [character == " "], [style.bold]]
            x += advance
        thickness = rng.uniform(0.03, 0.075) if rng.random() < 0.85 else rng.uniform(0.02, 0.11)
        heights = []
        if style.struck and rng.random() < 0.15:
            thickness, low = rng.uniform(0.025, 0.05), rng.uniform(0.16, 0.25)
            heights += [low, low + rng.uniform(0.085, 0.13)]
        elif style.struck:
            heights.append(rng.uniform(0.2, 0.32) if rng.random() < 0.8 else rng.uniform(0.16, 0.4))
        if style.underlined:
            below = rng.uniform(0.04, 0.17)
            heights += [-below, -below - 0.1][: rng.choice([1, 1, 1, 2])]
        darkness = style.darkness if rng.random() < 0.85 else rng.uniform(0.4, 1)
        for height in heights:
            top = round(BASELINE - (height + thickness / 2) * EM)
            self._rule(ink[top : top + max(round(thickness * EM), 1), start : round(x)], darkness)
        return x

    def _placed(self, character: str, middle: float, style: Style) -> None:
        """Is told of each character as it is printed, for a drawer that labels characters."""

    def _rule(self, band: Floats, darkness: float) -> None:
        """Draws a strike or an underline."""
        np.maximum(band, darkness, out=band)

    def _clutter(self, ink: Floats, end: float) -> None:
        """Adds the lines above and below, a table's rules, a leader and specks."""
        rng = self._rng
        line = ink.copy()
        for direction in (-1, 1):
            if rng.random() < 0.5:
                shift = (direction * int(rng.uniform(1.05, 1.4) * EM), rng.randrange(ink.shape[1]))
                np.maximum(ink, np.roll(line, shift, (0, 1)), out=ink)
        for low, high in ((-0.95, -0.72), (0.0, 0.35)):
            if rng.random() < 0.08:
                top = int(BASELINE + rng.uniform(low, high) * EM)
                ink[top : top + rng.randint(2, 5)] = rng.uniform(0.4, 1)
        if rng.random() < 0.2:
            left = int(end + rng.uniform(0.05, 0.5) * EM)
            ink[:, left : left + rng.randint(2, 5)] = 1
        elif rng.random() < 0.1:
            top = int(BASELINE - rng.uniform(-0.1, 0.5) * EM)
            ink[top : top + rng.randint(2, 4), int(end + rng.uniform(0.1, 0.4) * EM) :] = 1
        for _ in range(rng.choice([0, 0, 1, 3])):
            centre = rng.randrange(ink.shape[1]), rng.randrange(EM, _HEIGHT)
            cv2.circle(ink, centre, rng.randint(1, 4), (rng.uniform(0.4, 1),), -1)

    def _waves(self, ink: Floats, across: int, down: int) -> Floats:
        """Returns smooth noise of the picture's size."""
        top, left = self._rng.randrange(300), self._rng.randrange(900)
        coarse = self._noise[top : top + down, left : left + across]
        return np.asarray(cv2.resize(coarse, ink.shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)

    def _bent(self, ink: Floats) -> Floats:
        """Warps print so that it looks handwritten."""
        grid: NDArray[Any] = np.indices(ink.shape, np.float32)
        y, x = grid
        x += (y - BASELINE) * self._rng.uniform(0, 0.7) + 3 * self._waves(ink, 30, 6)
        y += self._rng.uniform(2, 6) * self._waves(ink, 25, 5)
        return np.asarray(cv2.remap(ink, x, y, cv2.INTER_LINEAR), np.float32)

    def _drawn_over(self, ink: Floats) -> Floats:
        """Makes print look like a drawing or a photograph."""
        rng = self._rng
        waves = self._waves(ink, rng.randint(8, 150), rng.randint(4, 40))
        options = [1 - ink, np.maximum(ink, 0.3 + 0.15 * waves), 0.3 + 0.2 * waves, np.maximum(ink, abs(waves) < 0.08)]
        return np.asarray(np.clip(rng.choice(options), 0, 1), np.float32)

    def _scanned(self, ink: Floats, em: float | None) -> Floats:
        """Scales a line to `em` pixels, or a random size, and adds a scanner's blur, grain and compression."""
        rng = self._rng
        em = em or (rng.uniform(22, 36) if rng.random() < 0.65 else rng.uniform(17, 52))
        size = round(ink.shape[1] * em / EM), round(_HEIGHT * em / EM)
        picture = np.asarray(cv2.resize(ink, size, interpolation=cv2.INTER_AREA), np.float32)
        if rng.random() < 0.65:
            picture = np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, max(em * 0.042, 0.8))))
            top, left = rng.randrange(200), rng.randrange(900)
            grain = self._noise[top : top + size[1], left : left + size[0]]
            picture = picture * rng.uniform(0.78, 1) + grain * rng.uniform(0.005, 0.05)
        picture = np.clip(picture, 0, 1)
        if rng.random() < 0.08 and em > 24:  # A scanner set to black and white.
            return (picture > rng.uniform(0.2, 0.33)).astype(np.float32)
        picture = picture ** np.float32(rng.uniform(0.8, 1.2))
        _, jpeg = cv2.imencode(
            ".jpg", (picture * 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, rng.randint(45, 95)]
        )
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE), np.float32) / 255


def _stamp(ink: Floats, glyph: Glyph, x: int, baseline: int, darkness: float) -> None:
    height, width = glyph.ink.shape
    place = ink[baseline + glyph.top :, x + glyph.left :][:height, :width]
    np.maximum(place, glyph.ink[: place.shape[0], : place.shape[1]] * np.float32(darkness / 255), out=place)


@cache
def _font(path: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, EM, layout_engine=ImageFont.Layout.BASIC)


@cache
def _glyph(path: Path, character: str) -> Glyph:
    font = _font(path)
    left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
    picture = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(picture).text((-left, -top), character, 255, font, anchor="ls")
    return Glyph(np.asarray(picture), left, top, font.getlength(character))
