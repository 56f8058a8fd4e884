"""Tells the demo's packaged dataset from users' own, so that pages can name it and not show where it is installed."""

DEMO_FOLDER = "parsefleet_cli/demo_dataset"
"""How its location ends, wherever it is installed or copied."""
DEMO_NAME = "The demo's synthetic contracts"


def is_demo(location: str) -> bool:
    return location.endswith(f"/{DEMO_FOLDER}")
