"""Settings from the environment. An empty variable counts as unset."""

import getpass
import math
import os
import re
from pathlib import Path

from parsefleet.errors import InputError


def text(name: str) -> str | None:
    """Returns a variable's value without white space around it, or None."""
    return os.environ.get(name, "").strip() or None


def key(name: str) -> str | None:
    """Returns an API key, or None. It refuses characters that a bad paste brings."""
    value = text(name)
    if value and not (value.isascii() and value.isprintable()):
        raise InputError(f"{name} holds characters that no key has. Paste it again.")
    return value


def usd(name: str) -> float | None:
    """Returns a sum of dollars, or None."""
    value = text(name)
    if value is not None and not re.fullmatch(r"\d{1,12}(\.\d+)?", value):
        raise InputError(f"{name} is {value!r}. Set it to a number of dollars, such as 2500, or unset it.")
    return None if value is None else float(value)


def user_name() -> str:
    """Returns the login name of whoever runs this process. A container's user may have only a number."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"


def user_path(text: str) -> Path:
    """Expands `~`. Unlike Path.expanduser, it leaves a name that is no user's as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def positive_number(name: str, default: float) -> float:
    value = text(name)
    if value is None:
        return default
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not 0 < number < 2**31:
        raise InputError(f"{name} is {value!r}. Set it to a number above 0, or unset it to get {default:g}.")
    return number


def number(name: str, default: float) -> float:
    """As `positive_number`, but it also takes 0."""
    return 0 if text(name) == "0" else positive_number(name, default)


def positive_integer(name: str, default: int) -> int:
    return math.ceil(positive_number(name, default))
