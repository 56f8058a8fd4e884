"""The web app's tests: a real OpenID provider on loopback, a client that signs in at it, and a browser."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from html.parser import HTMLParser

import httpx
import pytest

from parsefleet.processes import chromium
from tests.support.needs import ROOT, wait_for

TOKEN, WEB_TOKEN = "opens-every-service", "only-for-the-web-app"
CLIENT_ID, CLIENT_SECRET = "parsefleet", "the-client-secret"
# The viewer's groups are not in the ID token, as with some providers.
PEOPLE = {
    "analyst": {"name": "An <analyst>", "groups": ["staff", "cn=documents,ou=teams"]},
    "reviewer": {"name": "A reviewer", "groups": ["checkers"]},
    "viewer": {"email": "viewer@corp.example", "userinfo": {"groups": ["staff"]}},
    "outsider": {"groups": ["sales", "Staff", "documents"]},
    "groupless": {},
}
DESKTOP, PHONE = {"width": 1280, "height": 500}, {"width": 390, "height": 500}
_NO_TLS = {"verify": False}  # All is plain HTTP on loopback, and loading the public certificates is slow.


@contextlib.contextmanager
def provider(app_urls, host="127.0.0.1"):
    """Runs an OpenID provider that knows PEOPLE, insists on PKCE, and returns only to these apps. Gives its issuer."""
    node = shutil.which("node") or shutil.which("node", path=ROOT / ".tools/npm/bin")
    if not (node and (ROOT / "node_modules/oidc-provider").exists()):
        pytest.skip("oidc-provider is not installed: run npm ci")
    callbacks = [f"{url}/sign-in/callback" for url in app_urls]
    registered = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET, "redirect_uris": callbacks}
    setup = json.dumps({"host": host, "client": registered, "people": PEOPLE})
    command = [node, ROOT / "tests/support/openid_provider.mjs", setup]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[-1] for line in process.stdout if line.startswith("The issuer is"))
        finally:
            process.kill()


def sign_in_settings(issuer, url):
    return {
        "PARSEFLEET_WEB_URL": url,
        "PARSEFLEET_WEB_SESSION_KEY": "signs the cookies of these tests only",
        "PARSEFLEET_WEB_VIEWER_GROUPS": "staff, finance",
        "PARSEFLEET_WEB_REVIEWER_GROUPS": "checkers",
        "PARSEFLEET_WEB_ANALYST_GROUPS": '["cn=documents,ou=teams"]',
        "PARSEFLEET_OIDC_ISSUER": issuer,
        "PARSEFLEET_OIDC_CLIENT_ID": CLIENT_ID,
        "PARSEFLEET_OIDC_CLIENT_SECRET": CLIENT_SECRET,
    }


@dataclass
class Web:
    started: object
    url: str
    metrics_port: int


def serve_web(command, settings, port=0):
    """Starts `serve web` with nothing but these settings."""
    own, command.environment = command.environment, settings
    started = command.start("serve", "web", "--port", port, "--metrics-port", 0)
    command.environment = own
    port, metrics_port = (printed(started, started.err, line) for line in (r"HTTP on \S+:(\d+)", r"on port (\d+),"))
    return Web(started, f"http://127.0.0.1:{port}", int(metrics_port))


def printed(started, file, pattern):
    """Waits for a command to print this, and returns the pattern's group."""

    def found():
        assert started.process.poll() is None, started.err.read_text()
        return re.search(pattern, file.read_text())

    return wait_for(found)[1]


def client(url):
    return httpx.Client(base_url=url, timeout=60, **_NO_TLS)


def callback_for(who, provider_url):
    """Answers the provider's form, and returns the address to which it sends the browser back."""
    with client(httpx.URL(provider_url).join("/")) as browser:
        form = browser.get(provider_url).headers["location"]
        return browser.get(browser.post(form, data={"who": who}).headers["location"]).headers["location"]


def sign_in(browser, who, **query):
    """Takes an HTTP client through the whole flow, and returns the app's last answer."""
    return browser.get(callback_for(who, browser.get("/sign-in", params=query).headers["location"]))


def text_of(response):
    """What a page's <main> says."""
    parser, pieces = HTMLParser(), []
    parser.handle_data = pieces.append
    parser.feed(response.text.partition("<main")[2].partition("</main>")[0].partition(">")[2])
    return " ".join("".join(pieces).split())


@contextlib.contextmanager
def loopback_browser(*mapped):
    """Chromium, which can reach only loopback and the hosts in `mapped`: pairs of a name and its address."""
    from playwright.sync_api import sync_playwright

    program = chromium.find_chromium() or pytest.skip("chromium is not installed")
    rules = [*(f"MAP {host} {address}" for host, address in mapped), "MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"]
    flags = [*chromium._FLAGS, f"--host-resolver-rules={', '.join(rules)}"]  # The last of a flag holds.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags, chromium_sandbox=os.geteuid() != 0)
        with contextlib.closing(browser):
            yield browser


def answer_provider(page, who):
    """Fills in the provider's form in a browser."""
    field = page.locator("input[name=who]")
    field.fill(who)
    field.press("Enter")


def item_on(page, other_than=None):
    """Waits until the review page takes an answer, and returns the id of the item that it shows."""
    other = f':not([data-item="{other_than}"])' if other_than else ""
    return page.locator(f'#review{other}:has(#yes[aria-disabled="false"])').get_attribute("data-item")


def until_stored(page):
    page.locator('#review[data-unsent="0"]').wait_for()
