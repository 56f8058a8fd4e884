"""Converts a JPEG, PNG or TIFF to the forms that vendors take."""

import io
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, cast

from PIL import ExifTags, Image, ImageOps, ImageSequence

from parsefleet import limits
from parsefleet.errors import DocumentError
from parsefleet.pdf.document import from_pictures

_FORMATS = ("JPEG", "PNG", "TIFF")
_PAGE_FORMATS = (*_FORMATS, "WEBP", "GIF", "BMP")
_SHRUNK_BYTES = int(1.05 * 2**20)
_SHRUNK_QUALITIES = (60, 45, 30, 20)
_SHRUNK_SIDE = 2_000
_FITTED_QUALITY = 85
_MAX_STRETCH = 4
_TOO_MANY_PIXELS = f"The picture has over {limits.MAX_PIXELS:,} pixels, which is the limit. Save it smaller."


class Room(NamedTuple):
    """A vendor's limits on one picture."""

    size_bytes: int
    side: int
    pixels: int


_PAGE_ROOM = Room(size_bytes=3 * limits.MB, side=10_000, pixels=18_000_000)  # A3 at 300 dpi.


class Picture(NamedTuple):
    file_type: str
    data: bytes


def frame_count(data: bytes) -> int:
    return sum(1 for _ in _frames(data))


def frame_at(number: int, data: bytes) -> Image.Image:
    """Returns the frame with this number, from 1, without decoding those before it."""
    return next(_frames(data, first=number))


def listed_frames(data: bytes) -> int:
    """Counts the frames without decoding them. Unlike `frame_count`, it does not show that they are sound."""
    with _opened(data) as picture:
        return min(getattr(picture, "n_frames", 1), limits.MAX_PAGES) if picture.format == "TIFF" else 1


def png_frames(data: bytes) -> list[bytes]:
    return [_encoded(frame, "PNG") for frame in _frames(data)]


def as_pdf(data: bytes) -> bytes:
    """Returns a PDF with a page for each frame."""
    return from_pictures(png_frames(data))


def page_count(data: bytes) -> int:
    """Counts the pages of a picture in any format that people keep, without decoding them."""
    with _opened(data, _PAGE_FORMATS) as picture:
        count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    if count > limits.MAX_PAGES:
        raise DocumentError("too_many_pages", _too_many_pages())
    return count


def pages_as_pdf(numbers: Iterable[int], data: bytes) -> bytes:
    """Returns a PDF of these pages of such a picture, from 1. They are upright, and small enough for any vendor."""
    with _opened(data, _PAGE_FORMATS) as picture:
        is_photo = picture.format in ("JPEG", "MPO")
        if picture.format == "JPEG" and _fits_as_it_is(_PAGE_ROOM, picture, data):
            picture.load()  # One that is cut short fails only here.
            return from_pictures([data])
        pages = []
        for number in numbers:
            picture.seek(number - 1)
            _check_pixels(picture)
            pages.append(_fit(_PAGE_ROOM, _as_shown(picture), is_photo).data)
    return from_pictures(pages)


def shrunk(data: bytes) -> bytes:
    """Returns the first frame as a JPEG of about 1 MiB at most, at full size if a lower quality is enough."""
    frame = next(_frames(data)).convert("RGB")
    for quality in _SHRUNK_QUALITIES:
        if len(jpeg := _encoded(frame, "JPEG", quality=quality)) <= _SHRUNK_BYTES:
            return jpeg
    frame.thumbnail((_SHRUNK_SIDE, _SHRUNK_SIDE))
    return _encoded(frame, "JPEG", quality=_SHRUNK_QUALITIES[0])


def fitted(room: Room, data: bytes) -> list[Picture]:
    """Returns a JPEG or PNG within the limits for each frame. A plain file that fits already stays as it is."""
    with _opened(data) as picture:
        file_type = {"JPEG": "jpeg", "PNG": "png"}.get(str(picture.format))
        if file_type and _fits_as_it_is(room, picture, data):
            return [Picture(file_type, data)]
        is_photo = picture.format in ("JPEG", "MPO")
    return [_fit(room, frame, is_photo) for frame in _frames(data)]


def _fits_as_it_is(room: Room, picture: Image.Image, data: bytes) -> bool:
    upright = picture.getexif().get(ExifTags.Base.Orientation, 1) == 1
    plain = upright and picture.mode in ("RGB", "L", "P", "1") and not picture.has_transparency_data
    return plain and len(data) <= room.size_bytes and _scale(room, picture) == 1


def _fit(room: Room, frame: Image.Image, is_photo: bool) -> Picture:
    frame = _scaled(frame, _scale(room, frame))
    if not is_photo and len(png := _encoded(frame, "PNG")) <= room.size_bytes:
        return Picture("png", png)
    while len(jpeg := _encoded(frame, "JPEG", quality=_FITTED_QUALITY)) > room.size_bytes and max(frame.size) > 1:
        frame = _scaled(frame, 0.95 * math.sqrt(room.size_bytes / len(jpeg)))
    return Picture("jpeg", jpeg)


def _scale(room: Room, frame: Image.Image) -> float:
    return min(1, room.side / max(frame.size), math.sqrt(room.pixels / (frame.width * frame.height)))


def _scaled(frame: Image.Image, scale: float) -> Image.Image:
    size = max(int(frame.width * scale), 1), max(int(frame.height * scale), 1)
    return frame.resize(size, Image.Resampling.LANCZOS)


def _frames(data: bytes, first: int = 1) -> Iterator[Image.Image]:
    """Yields the frames upright, in RGB or grey."""
    with _opened(data) as picture:
        # A phone's JPEG can hold a second picture, which is a depth map and no page.
        for number, frame in enumerate(ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture], 1):
            if number > limits.MAX_PAGES:
                raise DocumentError("too_many_pages", _too_many_pages())
            _check_pixels(frame)
            if number >= first:
                yield _as_shown(frame)


def _as_shown(frame: Image.Image) -> Image.Image:
    return _with_square_pixels(_on_paper(ImageOps.exif_transpose(frame)), is_fax=frame.mode == "1")


def _on_paper(frame: Image.Image) -> Image.Image:
    """Converts a frame to RGB or 8-bit grey, on a white background."""
    if frame.mode.startswith(("I", "F")):  # Pillow would turn all but the darkest 256 of its shades white.
        shades = frame.convert("F")
        brightest = max(cast(float, shades.getextrema()[1]), 1)
        return shades.point(lambda shade: shade * (255 / brightest)).convert("L")
    if frame.has_transparency_data:  # What lies under a clear pixel is often black, like the text.
        return Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA")).convert("RGB")
    return frame.convert("L" if frame.mode in ("1", "L") else "RGB")


def _with_square_pixels(frame: Image.Image, is_fax: bool) -> Image.Image:
    """Stretches a fax, which can have half as many lines to the inch as it has dots."""
    across, down = map(float, frame.info.get("dpi", (1, 1)))
    if is_fax and 0 < down * 1.5 < across < down * _MAX_STRETCH:
        return frame.resize((frame.width, round(frame.height * across / down)))
    return frame


@contextmanager
def _opened(data: bytes, formats: tuple[str, ...] = _FORMATS) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):  # Ours is lower.
            picture = Image.open(io.BytesIO(data), formats=formats)
        with picture:
            _check_pixels(picture)
            yield picture
    except Image.DecompressionBombError as error:
        raise DocumentError("too_large", _TOO_MANY_PIXELS) from error
    except (EOFError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise DocumentError("corrupt", "The picture is damaged, or is no JPEG, PNG or TIFF. Save it again.") from error


def _check_pixels(frame: Image.Image) -> None:
    if frame.width * frame.height > limits.MAX_PIXELS:
        raise DocumentError("too_large", _TOO_MANY_PIXELS)


def _encoded(frame: Image.Image, format_: str, **options: int) -> bytes:
    encoded = io.BytesIO()
    frame.save(encoded, format_, **options)
    return encoded.getvalue()


def _too_many_pages() -> str:
    return f"The TIFF has over {limits.MAX_PAGES:,} pages. Split it."
