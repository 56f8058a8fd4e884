"""What the arm of a lab case is given. The suite stores it as the case's document, and the gateway reads it."""

from typing import Any

import pydantic

FILE_TYPE = "lab"


class Fixture(pydantic.BaseModel):
    sha256: str
    """Names it among the store's documents."""
    is_folder: bool
    """It is then stored as a zip file."""


class LabInput(pydantic.BaseModel):
    input: dict[str, Any]
    """With its defaults filled in. Nothing of what the case expects is here."""
    fixtures: dict[str, Fixture]
    """By the field of the input that names each. One that the dataset lacks is left out."""
