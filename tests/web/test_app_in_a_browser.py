"""The app in Chromium."""

import json

import pytest

from tests.support.accessibility import accessibility_faults
from tests.support.needs import wait_for
from tests.support.web import DESKTOP, PHONE, answer_provider, printed
from tests.web.planted import planted


def tab_to(page, selector):
    """Moves the focus there by the keyboard alone."""
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_a_link_to_a_case_survives_sign_in_and_the_rest_works_by_keyboard(team, page):
    link, asked = f"{team.app.url}/runs/first/#case={planted('id')}-1", []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(link, wait_until="commit")
    answer_provider(page, "analyst")
    page.wait_for_url(link)
    page.locator("dialog[open]").get_by_text(planted("answer")).first.wait_for()
    assert "this file leaves out" not in page.inner_text("#cases")
    assert [url for url in asked if planted("id") in url.partition("#")[0]] == []
    page.keyboard.press("Escape")
    page.locator(".app-bar a", has_text="Runs").press("Enter")

    page.wait_for_url(f"{team.app.url}/")
    tab_to(page, "#theme")
    page.keyboard.press("Enter")
    for run_id in ("broken", "low", "first"):  # The third tick takes the place of the first.
        tab_to(page, f"[value={run_id}]")
        page.keyboard.press("Space")
    assert page.inner_text("#chosen") == "low against first"
    page.keyboard.press("Enter")
    page.wait_for_url("**/compare?run=low&run=first")
    assert page.locator("#verdicts tbody th").all_inner_texts() == ["ours"]
    page.locator("select[name=run]").first.select_option("broken")
    assert page.locator("select[name=parser]").first.locator("option").all_inner_texts()[1:] == ["broken"]

    page.goto(f"{team.app.url}/runs/first/")
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    page.goto(f"{team.app.url}/runs/low/gate")
    page.get_by_role("button", name="Light theme").press("Enter")
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "light"
    page.get_by_text("Sign out").press("Enter")
    page.get_by_role("button", name="Sign out").press("Enter")
    page.get_by_text("You are signed out").wait_for()


def test_a_download_has_the_volume_and_the_price_that_the_explorer_shows(team, page, viewer):
    page.context.add_cookies([{"name": "parsefleet", "value": viewer.cookies["parsefleet"], "url": team.app.url}])
    page.goto(f"{team.app.url}/runs/first/#core_hour=2")
    page.get_by_label("Pages a month").fill("400k")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_label("Download the JSON report").click()
    expected = team.command.json("report", "first", "--monthly-pages", "400k", "--core-hour-usd", "2")["answer"]
    assert json.loads(download.value.path().read_text())["answer"]["leader"] == expected["leader"]
    assert expected["leader"] != viewer.get("/runs/first/report.json").json()["answer"]["leader"]
    for query in ("pages=400.00", "core_hour=nan", "core_hour=free"):
        assert viewer.get(f"/runs/first/report.md?{query}").status_code == 400


def test_every_page_fits_a_phone_and_passes_axe(team, page, analyst):
    page.context.add_cookies([{"name": "parsefleet", "value": analyst.cookies["parsefleet"], "url": team.app.url}])
    compared = "/compare?run=low&run=first&parser=ours&parser=extend"
    for path in ("/", "/datasets", compared, "/spend", "/runs/broken/status", "/runs/low/gate"):
        page.set_viewport_size(DESKTOP)
        page.goto(team.app.url + path)
        page.evaluate("document.querySelector('details')?.setAttribute('open', '')")
        assert accessibility_faults(page) == [], path
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
    page.goto(team.app.url)
    assert accessibility_faults(page, "#run\\:low") == []
    page.get_by_label("Compare low").click()
    page.get_by_label("Compare first").click()
    page.click("#compare")
    page.wait_for_url("**/compare?run=low&run=first")


def test_a_run_is_followed_from_before_it_exists_to_its_report(team, page, parsefleet):
    script = "cat >/dev/null; until mv go gone 2>/dev/null || [ -e all ]; do sleep 0.05; done; echo text"
    parsefleet.configure(arms={"slow": {"like": "command", "command": ["sh", "-c", script]}})
    ui = parsefleet.start("ui", "--port", 0, "--no-browser")
    page.clock.install()
    page.goto(printed(ui, ui.out, r"Open (\S+)\n"))
    assert "token" not in page.url
    listing = page.url

    def after_polls(selector, text):
        """Moves the page's clock on until it shows this."""

        def shown():
            page.clock.fast_forward(60_000)
            return page.locator(selector, has_text=text).count()

        wait_for(shown, every=0.2)

    page.goto(f"{listing}runs/live/#lane=kept")
    dataset = team.command.folder / planted("folder") / "contracts"
    run = parsefleet.start("run", "--dataset", dataset, "--arms", "slow", "--run-id", "live", "--concurrency", 1)
    after_polls("#status", "Parsed 0 of 3")

    page.goto(listing)
    page.get_by_label("Compare live").check()
    page.get_by_label("Search").fill("half typed")
    (parsefleet.folder / "go").touch()
    after_polls("td.status", "Parsed 1 of 3")
    assert page.evaluate("document.activeElement.value") == "half typed"
    assert page.get_by_label("Compare live").is_checked()

    page.go_back()
    page.locator("#status").wait_for()
    (parsefleet.folder / "all").touch()
    run.finish()
    after_polls(".app-context", "complete")
    assert page.url == f"{listing}runs/live/#lane=kept"

    page.goto(listing)
    ui.process.kill()
    after_polls("#connection", "not up to date")
