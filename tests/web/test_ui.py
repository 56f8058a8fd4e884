"""`parsefleet ui`."""

import re
import signal
import socket
from urllib.parse import urlsplit

import pytest

from tests.support.needs import wait_for
from tests.support.web import client, printed, text_of


def start_ui(command, *arguments):
    """Returns the started command, its first link and its origin."""
    started = command.start("ui", *arguments)
    link = printed(started, started.out, r"Open (\S+)\n")
    return started, link, f"http://{urlsplit(link).netloc}"


def test_a_link_works_once_on_loopback_and_opens_the_browser(team, parsefleet):
    opener = parsefleet.folder / "browser"
    opener.write_text(f'#!/bin/sh\necho "$1" > {parsefleet.folder}/opened\n')
    opener.chmod(0o755)
    parsefleet.environment["BROWSER"] = str(opener)
    ui, link, origin = start_ui(parsefleet, "first", "--store", team.command.store, "--port", 0)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/sign-in\?token=[\w-]{43}&next=/runs/first/", link)
    opened = parsefleet.folder / "opened"
    wait_for(lambda: opened.exists() and opened.read_text() == f"{link}\n")

    with client(origin) as owner, client(origin) as other:
        assert "Open the link from your terminal" in text_of(owner.get("/"))
        assert owner.get(link.replace("token=", "token=é")).status_code == 401
        assert owner.get(link, headers={"Host": "other.example"}).status_code == 403
        entered = owner.get(link)
        assert entered.headers["location"] == "/runs/first/"
        assert re.match(rf"parsefleet-{urlsplit(origin).port}=.*httponly; samesite=lax", entered.headers["set-cookie"])
        assert owner.get("/runs/first/").status_code == 200
        assert other.get(link).status_code == other.get("/runs/first/").status_code == 401

        second_link = printed(ui, ui.out, r"For another browser: (\S+)\n")
        assert other.get(second_link, follow_redirects=True).status_code == 200
        assert owner.get(link, follow_redirects=True).status_code == 200  # A used link does not sign it out.
        # To a browser, another port of this machine is the same site, and is sent the cookie.
        for headers in ({"Host": "other.example"}, {"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
            assert owner.get("/", headers=headers).status_code == 403
            assert owner.post("/runs/folder/review/answers", json={}, headers=headers).status_code == 403
        assert owner.post("/runs/folder/review/answers", json={}).status_code == 400
    ui.process.send_signal(signal.SIGINT)
    assert "token" not in ui.finish().stderr


def test_an_empty_store_says_so_and_the_usual_port_may_be_busy(parsefleet):
    with socket.socket() as usual:
        usual.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            usual.bind(("127.0.0.1", 8765))
            usual.listen()
        except OSError:
            pass  # Something else keeps it busy.
        assert "Address already in use. Give another --port" in parsefleet.refused("ui", "--port", 8765)
        _, link, origin = start_ui(parsefleet, "--no-browser")
    assert urlsplit(origin).port != 8765
    with client(origin) as owner:
        assert "There are no runs yet parsefleet demo makes one" in text_of(owner.get(link, follow_redirects=True))
        assert [owner.get(path).status_code for path in ("/datasets", "/compare", "/spend")] == [200] * 3
    assert not parsefleet.store.exists()
    assert "has no run absent" in parsefleet.refused("ui", "absent")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({}, "To open it in your browser: parsefleet ui checks --store "),
        ({"PARSEFLEET_WEB_URL": "https://app.example/"}, "The explorer: https://app.example/runs/checks/\n"),
        ({"PARSEFLEET_LAUNCH_ID": "1", "PARSEFLEET_FLEET": "bench/ours"}, 'ui checks -n bench --release ours"'),
    ],
)
def test_a_run_ends_with_the_way_to_open_it(team, parsefleet, settings, said):
    parsefleet.environment = settings
    printed = parsefleet("run", "--run-id", "checks", "--store", team.command.store).stderr
    assert said in printed
    assert "review" not in printed


def test_a_run_without_labels_ends_with_the_link_to_its_review(team, parsefleet):
    parsefleet.environment = {"PARSEFLEET_WEB_URL": "https://app.example"}
    for command in (("run", "--run-id"), ("watch",)):
        printed = parsefleet(*command, "folder", "--store", team.command.store).stderr
        assert "\nThe review: https://app.example/runs/folder/review\n" in printed
