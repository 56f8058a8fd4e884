"""Limits on input, far above real use. docs/reference/limits.md states them."""

import math
from collections.abc import Iterator

from parsefleet.errors import DocumentError

MB = 1_000_000

MAX_FILE_BYTES = 200 * MB
MAX_SETTINGS_BYTES = 1 * MB
MAX_CASES_BYTES = 20 * MB
MAX_BASELINE_BYTES = 50 * MB
MAX_YAML_VALUES = 250_000
MAX_UNZIPPED_BYTES = 500 * MB
MAX_XML_BYTES = 100 * MB
MAX_ZIP_ENTRIES = 10_000
MAX_SHEET_CELLS = 1_000_000
MAX_CELL_CHARACTERS = 32_767
MAX_JSON_DEPTH = 100
MAX_PAGES = 2_000
MAX_FOLDER_FILES = 100_000
MAX_RANKED_PAGES = 5_000
MAX_PIXELS = 80_000_000
MAX_PDF_SECONDS = 300
MAX_PATTERN_CPU_SECONDS = 3
MAX_TABLE_COLUMNS = 500
MAX_TABLE_SLOTS = 200_000
MAX_COMPATIBLE_CHARACTERS = 1_000_000
MAX_COMPATIBLE_CELLS = 16_000
MAX_NOTE_CHARACTERS = 2_000
MAX_MODEL_ANSWERS = 600
EXPLORER_MB = 24

PIECE_BYTES = 2**20


def pieces(content: bytes) -> Iterator[bytes]:
    """Cuts a file or a report for streaming. Even an empty one has one piece."""
    return (content[start : start + PIECE_BYTES] for start in range(0, len(content) or 1, PIECE_BYTES))


def check_size(name: str, size: int, limit: int = MAX_FILE_BYTES) -> None:
    """Raises DocumentError for a size in bytes that is over the limit."""
    if size > limit:
        shown = math.ceil(size * 10 / MB) / 10  # Up, or it could read as no more than the limit.
        raise DocumentError(
            "too_large", f"{name} is {shown:,.1f} MB, and the limit is {limit // MB} MB. Split it or leave it out."
        )


def check_file_count(name: str, count: int) -> None:
    if count > MAX_ZIP_ENTRIES:
        raise DocumentError("too_large", f"{name} has over {MAX_ZIP_ENTRIES:,} files, which is the limit. Split it.")
