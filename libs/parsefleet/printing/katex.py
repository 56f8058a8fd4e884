"""Renders formulas with KaTeX in this machine's Chromium."""

import base64
import contextlib
import functools
import importlib.util
import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from parsefleet import settings
from parsefleet.errors import InputError, UnavailableError
from parsefleet.formats import userfiles
from parsefleet.processes import chromium

if TYPE_CHECKING:
    from playwright.sync_api import Page

SETTING = "PARSEFLEET_KATEX"
_DEBIAN_FOLDER = Path("/usr/share/javascript/katex")
_SCRIPT, _STYLES = "katex.min.js", "katex.min.css"
_ADVICE = f"Set {SETTING} to the folder `katex/dist` of npm's package, or to `off`."
_MAX_CHARACTERS = 20_000
# KaTeX counts expansions and not their size, so a macro that doubles its argument would use up the memory.
_DEFINES_MACRO = re.compile(r"\\(?:[gex]?def|(?:future)?let|(?:new|renew|provide)command)(?![A-Za-z])")
_LOAD_FONTS = "async () => { await Promise.all([...document.fonts].map((font) => font.load())); return katex.version; }"


def is_off() -> bool:
    return (settings.text(SETTING) or "").lower() == "off"


def missing() -> str | None:
    """Returns what math tests lack and how to get it, or None. Raises if the setting names a folder without KaTeX."""
    if is_off():
        return f"{SETTING} is off. Unset it to run math tests."
    has_katex = all((_folder() / name).exists() for name in (_SCRIPT, _STYLES, "fonts"))
    if settings.text(SETTING) and not has_katex:
        raise InputError(f"{SETTING} names no folder with {_SCRIPT}, {_STYLES} and fonts. {_ADVICE}")
    needs = {
        "the extra (`pip install 'parsefleet[math]'`)": importlib.util.find_spec("playwright"),
        "Chromium (`apt-get install chromium`)": chromium.find_chromium(),
        f"KaTeX (`apt-get install libjs-katex`, or set {SETTING} to npm's `katex/dist`)": has_katex,
    }
    lacking = [need for need, is_met in needs.items() if not is_met]
    return f"Math tests need {' and '.join(lacking)}." if lacking else None


def version() -> str:
    """Returns KaTeX's version, without starting a browser. Nothing may be `missing`."""
    script = _read(_SCRIPT).decode(errors="replace")
    stated = re.search(r"""version\s*[:=]\s*["'](\d+\.\d+\.\d+[^"']*)""", script)
    # Some builds of the script hold it in a variable. The style sheet has it for its own check.
    stated = stated or re.search(r"""katex-version:+after\s*\{\s*content:\s*["']([^"']+)""", _styles())
    return stated[1] if stated else "unknown"


def _folder() -> Path:
    named = settings.text(SETTING)
    return settings.user_path(named) if named else _DEBIAN_FOLDER


def _read(name: str) -> bytes:
    try:
        return userfiles.read_file(_folder() / name)
    except InputError as error:
        raise InputError(f"KaTeX's file {name} is missing or cannot be read. {_ADVICE}") from error


def _styles() -> str:
    return _read(_STYLES).decode(errors="replace")


def _styles_with_fonts() -> str:
    """Returns the style sheet with its fonts inline, so that the page requests nothing."""

    def inline(source: re.Match[str]) -> str:
        return f"src:url(data:font/woff2;base64,{base64.b64encode(_read(source[1])).decode()})"

    return re.sub(r"""src:\s*url\(["']?(fonts/[\w-]+\.woff2)[^;}]*""", inline, _styles())


@contextlib.contextmanager
def _browser_faults(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Playwright raises a bare Exception when its driver has gone.
        cause = "it has no sandbox here" if "sandboxing failed" in str(error) else str(error).partition("\n")[0]
        raise UnavailableError(
            f"Chromium {what}: {cause.rstrip('.')}. Fix that and try again, or set {SETTING}=off to leave math out."
        ) from error


class Browser:
    """A page with KaTeX. It starts with the first formula, and ends with `stack`. Nothing may be `missing`."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.version = version()
        self._stack = stack
        self._script = resources.files(__package__).joinpath("katex.js").read_text()

    def render(self, formulas: Sequence[str]) -> str:
        """Returns a JSON list of each formula's `mathml`, `characters` and `centres`.

        It has null for a formula that KaTeX refuses or that is beyond our bounds.
        """
        if not formulas:
            return "[]"
        safe = [None if len(one) > _MAX_CHARACTERS or _DEFINES_MACRO.search(one) else one for one in formulas]
        page = self._page
        with _browser_faults("stopped while it rendered formulas"):
            return str(page.evaluate(self._script, safe))

    @functools.cached_property
    def _page(self) -> "Page":
        styles, script = _styles_with_fonts(), _read(_SCRIPT).decode(errors="replace")
        with _browser_faults("did not start"):
            page = self._stack.enter_context(chromium.offline_page(width=800, height=600))
        with _browser_faults("could not load KaTeX"):
            page.set_content(f"<!doctype html><style>{styles}</style><body>")
            page.add_script_tag(content=script)
            page.evaluate(_LOAD_FONTS)
        return page
