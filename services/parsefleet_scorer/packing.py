"""How evidence is stored in an HTML file."""

import base64
import gzip
import json

WRAPPING_BYTES = 80  # Of the element that holds one packed value.


def packed(value: object) -> str:
    """JSON, in gzip, in base64."""
    return _base64(gzip.compress(json.dumps(value, default=vars, separators=(",", ":")).encode(), 6, mtime=0))


def data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{_base64(data)}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
