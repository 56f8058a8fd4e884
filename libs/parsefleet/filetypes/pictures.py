"""A JPEG, PNG or TIFF in the forms that vendors take."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps, ImageSequence

from parsefleet import limits
from parsefleet.errors import DocumentError
from parsefleet.pdf.document import from_pictures


def frame_count(data: bytes) -> int:
    return sum(1 for _ in _frames(data))


def png_frames(data: bytes) -> list[bytes]:
    return [_encoded(frame, "PNG") for frame in _frames(data)]


def as_pdf(data: bytes) -> bytes:
    """A page for each frame."""
    return from_pictures(png_frames(data))


def _frames(data: bytes) -> Iterator[Image.Image]:
    """Upright, in RGB, RGBA or grey."""
    with _opened(data) as picture:
        # A phone's JPEG can hold a second picture, which is a depth map and no page.
        for number, frame in enumerate(ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture], 1):
            if number > limits.MAX_PAGES:
                raise DocumentError("too_many_pages", f"The TIFF has over {limits.MAX_PAGES:,} pages. Split it.")
            upright = ImageOps.exif_transpose(frame)
            yield upright if upright.mode in ("RGB", "RGBA", "L") else upright.convert("RGB")


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG", "PNG", "TIFF"]) as picture:
            yield picture
    except Image.DecompressionBombError as error:
        raise DocumentError("too_large", "The picture has too many pixels. Save it smaller.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise DocumentError("corrupt", "The picture is damaged, or is no JPEG, PNG or TIFF. Save it again.") from error


def _encoded(frame: Image.Image, format_: str, **options: int) -> bytes:
    encoded = io.BytesIO()
    frame.save(encoded, format_, **options)
    return encoded.getvalue()
