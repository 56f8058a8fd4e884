"""Who gets in to `serve web`."""

import re
import signal
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from parsefleet.errors import InputError
from parsefleet_web.access.oidc import OpenIdConnect, _groups
from parsefleet_web.access.settings import read_settings
from parsefleet_web.app import create_app
from tests.support.needs import wait_for
from tests.support.web import callback_for, client, sign_in, sign_in_settings, text_of

OPEN = {"/healthz", "/sign-in", "/sign-in/callback", "/sign-in/return", "/sign-out"}


@pytest.fixture
def settings(monkeypatch):
    def read(**changes):
        for name, value in (sign_in_settings("https://id.example", "https://app.example") | changes).items():
            monkeypatch.setenv(name, value)
        return read_settings()

    return read


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def test_signed_out_every_route_refuses_but_health_and_sign_in(stranger, settings):
    routes = create_app(None, OpenIdConnect(settings())).routes
    paths = [re.sub(r"\{\w+\}", "first", route.path).replace("report.first", "report.json") for route in routes]
    assert {"/", "/runs/first/", "/runs/first/parts/first", "/runs/first/report.json", *OPEN} < set(paths)
    for path in {*paths, "/no-such-page"} - OPEN:
        answers = [stranger.request(method, path) for method in ("GET", "HEAD", "POST")]
        assert [answer.status_code for answer in answers] == [401] * 3, path
        assert text_of(answers[0]) == "Sign in Use your organisation's account. Sign in"
    for path in OPEN:
        assert "first" not in text_of(stranger.get(path))


def test_the_flow_has_pkce_state_and_a_nonce_and_ends_where_it_began(team, stranger):
    link = re.search(r'id="sign-in"[^>]*href="([^"]*)"', stranger.get("/spend?month=2026-01").text)[1]
    at_provider = stranger.get(link).headers["location"]
    asked = query_of(at_provider)
    assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
    assert asked["redirect_uri"] == f"{team.app.url}/sign-in/callback"
    assert min(len(asked["state"]), len(asked["nonce"])) >= 20

    callback = callback_for("analyst", at_provider)
    done = stranger.get(callback)
    assert done.headers["location"] == "/spend?month=2026-01"
    assert "httponly; samesite=lax" in done.headers["set-cookie"]
    assert "<bdi>An &lt;analyst&gt;</bdi> · analyst" in stranger.get("/").text
    assert query_of(callback)["code"] not in team.app.started.err.read_text()


def test_a_sign_in_counts_only_in_the_browser_that_began_it_and_with_its_own_nonce(team, stranger):
    at_provider = stranger.get("/sign-in").headers["location"]
    with client(team.app.url) as other:
        assert "expired" in text_of(other.get(callback_for("analyst", at_provider)))
        assert other.get("/").status_code == 401
    with_other_nonce = at_provider.replace(query_of(at_provider)["nonce"], "another")
    assert stranger.get(callback_for("analyst", with_other_nonce)).status_code == 403
    state = query_of(stranger.get("/sign-in").headers["location"])["state"]
    denied = stranger.get("/sign-in/callback", params={"state": state, "error": "no", "error_description": "Call us"})
    assert (denied.status_code, "Call us" in denied.text) == (403, False)
    assert stranger.get("/").status_code == 401


@pytest.mark.parametrize("who", ["outsider", "groupless"])
def test_without_a_role_nobody_gets_in(team, analyst, who):
    refused = sign_in(analyst, who)
    assert (refused.status_code, f"You are known as {who}" in text_of(refused)) == (403, True)
    assert analyst.get("/").status_code == 401
    assert f"Refused the subject '{who}'" in team.app.started.err.read_text()


def test_groups_are_found_where_providers_put_them():
    claims = {"one": "a", "realm_access": {"roles": ["a", 1, "b"]}, "https://corp.example/groups": ["c"], "odd": 7}
    names = ("one", "realm_access.roles", "https://corp.example/groups", "odd", "one.more", "absent")
    assert [_groups(claims, name) for name in names] == [["a"], ["a", "b"], ["c"], None, None, None]


def test_sign_in_leads_only_to_this_app(stranger):
    for elsewhere in ("https://other.example/", "//other.example", "/\\other.example", "/\t/other.example", "spend"):
        assert sign_in(stranger, "viewer", next=elsewhere).headers["location"] == "/"


def test_signing_out_ends_the_session_and_only_our_own_page_can_ask(team, analyst):
    assert analyst.post("/sign-out", headers={"Origin": "https://other.example"}).status_code == 403
    assert analyst.get("/sign-out").status_code == analyst.get("/").status_code == 200
    signed_out = analyst.post("/sign-out", headers={"Origin": team.app.url}, follow_redirects=True)
    assert "You are signed out" in text_of(signed_out)
    assert analyst.get("/").status_code == 401


def test_behind_tls_any_replica_takes_a_session_until_it_ends(team, analyst):
    shared = {"PARSEFLEET_WEB_URL": "https://App.example:443/", "PARSEFLEET_WEB_SESSION_SECONDS": "2"}
    replicas = [team.another_app(**shared) for _ in range(2)]
    with client(replicas[0].url) as first, client(replicas[1].url) as second:

        def cookie_of(response):
            assert re.fullmatch(r"__Host-parsefleet=.*; secure", response.headers["set-cookie"])
            return {"Cookie": response.headers["set-cookie"].partition(";")[0]}

        begun = first.get("/sign-in")
        callback = callback_for("viewer", begun.headers["location"])
        assert callback.startswith("https://app.example/sign-in/callback?")
        session = cookie_of(second.get(callback.removeprefix("https://app.example"), headers=cookie_of(begun)))
        ends_by = time.time() + 2
        assert first.get("/runs/first", headers=session).headers["location"] == "/runs/first/"
        renewed = cookie_of(first.get("/sign-in", headers=session))  # A newer signature does not make it last longer.
        wait_for(lambda: time.time() > ends_by)
        assert [first.get("/runs/first", headers=one).status_code for one in (session, renewed)] == [401, 401]
    for replica in replicas:
        replica.started.process.send_signal(signal.SIGTERM)
    assert all("Stopped." in replica.started.finish().stderr for replica in replicas)


def test_a_change_of_who_may_sign_in_ends_every_session(settings):
    def key(**changes):
        return OpenIdConnect(settings(**changes)).sessions.args[0]

    assert key() == key() != key(PARSEFLEET_WEB_ANALYST_GROUPS="fewer")


def test_a_provider_that_is_down_or_refuses_the_secret_is_said_to(team, dead_port):
    app = team.another_app(PARSEFLEET_OIDC_CLIENT_SECRET="a-wrong-secret")
    with client(app.url) as browser:
        callback = callback_for("analyst", browser.get("/sign-in").headers["location"])
        assert "Sign-in failed" in text_of(browser.get(callback.removeprefix(team.app.url)))
    assert "invalid_client" in app.started.err.read_text()
    app = team.another_app(PARSEFLEET_OIDC_ISSUER=f"http://127.0.0.1:{dead_port}")
    with client(app.url) as browser:
        assert "provider does not answer" in text_of(browser.get("/sign-in"))
        assert browser.get("/healthz").status_code == 200


def test_without_sign_in_it_does_not_start(parsefleet):
    message = parsefleet.refused("serve", "web")
    assert "does not start without sign-in" in message
    assert all(name in message for name in sign_in_settings("", ""))
    parsefleet.environment = sign_in_settings("https://id.example", "https://app.example")
    assert "PARSEFLEET_SCORER_ADDRESS" in parsefleet.refused("serve", "web")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PARSEFLEET_WEB_URL", "app.example"),
        ("PARSEFLEET_WEB_URL", "https://corp.example/parsefleet"),
        ("PARSEFLEET_OIDC_ISSUER", "id.example"),
        ("PARSEFLEET_WEB_SESSION_KEY", "short"),
        ("PARSEFLEET_WEB_VIEWER_GROUPS", "[staff]"),
        ("PARSEFLEET_WEB_SESSION_SECONDS", "0"),
    ],
)
def test_a_bad_setting_is_named(settings, name, value):
    with pytest.raises(InputError, match=f"^{name}"):
        settings(**{name: value})
