from dataclasses import dataclass

import pytest

from tests.support import web
from tests.support.commands import Parsefleet
from tests.support.needs import free_port
from tests.web.planted import make_runs


@dataclass
class Team:
    """A scorer, a provider and the web app, each real and on loopback."""

    command: Parsefleet
    """The command line, on the same store."""
    scorer_port: int
    settings: dict
    app: web.Web

    def another_app(self, **changes):
        """Starts a replica. Unless the changes are to sign-in, it takes the first app's sessions."""
        return web.serve_web(self.command, self.settings | changes)


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    command = Parsefleet(tmp_path_factory.mktemp("team"))
    try:
        make_runs(command)
        command.environment = {
            "PARSEFLEET_TOKEN": web.TOKEN,
            "PARSEFLEET_WEB_TOKEN": web.WEB_TOKEN,
            "PARSEFLEET_EXPLORER_MB": "24",
            "PARSEFLEET_MONTHLY_CEILING_USD": "40",
        }
        port = command.serve(["scorer"])["scorer"].port
        command.environment = {}
        app_port = free_port()
        url = f"http://127.0.0.1:{app_port}"
        with web.provider([url, "https://app.example"]) as issuer:
            settings = web.sign_in_settings(issuer, url) | {
                "PARSEFLEET_OIDC_SCOPES": "profile email groups",
                "PARSEFLEET_SCORER_ADDRESS": f"127.0.0.1:{port}",
                "PARSEFLEET_WEB_TOKEN": web.WEB_TOKEN,
            }
            yield Team(command, port, settings, web.serve_web(command, settings, app_port))
    finally:
        command.stop_all()


@pytest.fixture
def stranger(team):
    with web.client(team.app.url) as client:
        yield client


@pytest.fixture
def analyst(team):
    with web.client(team.app.url) as client:
        web.sign_in(client, "analyst")
        yield client


@pytest.fixture
def reviewer(team):
    with web.client(team.app.url) as client:
        web.sign_in(client, "reviewer")
        yield client


@pytest.fixture
def viewer(team):
    with web.client(team.app.url) as client:
        web.sign_in(client, "viewer")
        yield client


@pytest.fixture(scope="module")
def browser():
    with web.loopback_browser() as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """Opens tabs that share no cookie. The test fails if a script fails, or breaks the page's policy."""
    pages, faults = [], []

    def opened(**options):
        page = browser.new_page(**{"viewport": web.DESKTOP} | options)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Failed to load resource" in message.text or faults.append(message.text))
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
