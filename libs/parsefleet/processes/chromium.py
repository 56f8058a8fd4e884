"""Starts the Chromium that is installed, headless and with no network. Needs the extra `math`."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from typing import TYPE_CHECKING

from parsefleet import settings

if TYPE_CHECKING:
    from playwright.sync_api import Page

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "chromium-headless-shell",
    "google-chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-smooth-scrolling",
    "--font-render-hinting=none",  # Else the headless shell would place glyphs otherwise than the whole browser.
    # An offline page does not stop the browser's own requests. These two do.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # The address bar's popups cost more than a page does. This flag replaces Playwright's, so it repeats what matters.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,LensOverlay,MediaRouter,OptimizationHints,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,PaintHolding,DestroyProfileOnBrowserClose",
]


def find_chromium() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


@contextlib.contextmanager
def offline_page(width: int, height: int) -> Iterator["Page"]:
    """Yields a blank page that cannot use the network.

    Playwright holds the thread's event loop meanwhile. Open, use and close it on one thread that runs no other.
    """
    from playwright.sync_api import sync_playwright

    has_sandbox = os.geteuid() != 0 and settings.text("PARSEFLEET_CHROMIUM_SANDBOX") != "off"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS, chromium_sandbox=has_sandbox)
        with contextlib.closing(browser):
            yield browser.new_page(offline=True, viewport={"width": width, "height": height})
