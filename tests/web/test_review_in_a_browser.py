"""The review page in Chromium."""

import json
from dataclasses import dataclass

import pytest

from parsefleet.store import layout
from tests.support.accessibility import accessibility_faults
from tests.support.commands import Parsefleet
from tests.support.folders import Folder, make_folder
from tests.support.needs import wait_for
from tests.support.web import answer_provider, client, item_on, printed, until_stored

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 700}
BOXES = """() => ["question", "words", "picture", "whole", "yes", "undo", "progress"].map((id) => {
    const { x, y, height } = document.getElementById(id).closest("p, div, button, progress").getBoundingClientRect();
    return [x, y, height];
})"""

SET_HIDDEN = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@dataclass
class Review:
    """`parsefleet review`, on a folder with a good parser and a poor one."""

    command: Parsefleet
    folder: Folder
    url: str
    cookie: dict

    def open(self, page):
        page.context.add_cookies([self.cookie])
        page.goto(self.url)
        return item_on(page)

    def standing(self, item_id):
        """The last that was stored of an item."""
        return [answer for answer in self.command.review_answers() if answer["item"]["id"] == item_id][-1]


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    command = Parsefleet(tmp_path_factory.mktemp("review"))
    try:
        folder = make_folder(command.folder, documents=8, qualities={"exact": 0, "poor": 0.4})
        command("score", *folder.flags, "--run-id", "first")
        started = command.start("review", "first", "--port", 0, "--no-browser")
        link = printed(started, started.out, r"Open (\S+)\n")
        with client(link) as owner:
            url = str(owner.get(link, follow_redirects=True).url)
            ((name, value),) = owner.cookies.items()
        assert url.endswith("/runs/first/review")
        yield Review(command, folder, url, {"name": name, "value": value, "domain": "127.0.0.1", "path": "/"})
    finally:
        command.stop_all()


def test_a_key_answers_once_and_undo_and_reload_lose_nothing(review, new_page):
    page = new_page(viewport=LAPTOP)
    first = review.open(page)
    boxes = page.evaluate(BOXES)
    assert accessibility_faults(page) == []

    page.keyboard.down("y")
    second = item_on(page, other_than=first)
    page.keyboard.down("y")  # Still held, so this is a repeat.
    page.keyboard.up("y")
    page.evaluate("for (const key of 'nny') dispatchEvent(new KeyboardEvent('keydown', { key }))")
    third = item_on(page, other_than=second)
    page.evaluate("dispatchEvent(new KeyboardEvent('keydown', { key: 'г', code: 'KeyU' }))")  # A Russian layout.
    fourth = item_on(page, other_than=third)
    until_stored(page)
    stored = [(answer["item"]["id"], answer["reply"]) for answer in review.command.review_answers()]
    assert stored == [(first, "REPLY_YES"), (second, "REPLY_NO"), (third, "REPLY_UNSURE")]
    assert page.evaluate(BOXES) == boxes

    page.keyboard.press("w")
    page.get_by_alt_text("The whole page").wait_for()
    page.keyboard.press("z")
    assert page.evaluate("document.activeElement.scrollHeight > 1.9 * document.activeElement.clientHeight")
    assert page.evaluate(BOXES) == boxes

    page.reload()
    assert item_on(page) == fourth
    for key, item, before in (("Backspace", third, fourth), ("Control+z", second, third), ("Backspace", first, second)):
        page.keyboard.press(key)
        assert item_on(page, other_than=before) == item
    page.keyboard.press("e")
    assert accessibility_faults(page, "#remarks") == []
    page.keyboard.type("any")  # Letters that answer, outside the dialog.
    page.keyboard.press("Enter")
    page.keyboard.press("u")
    assert item_on(page, other_than=first) == second
    until_stored(page)
    assert (review.standing(first)["reply"], review.standing(first)["note"]) == ("REPLY_UNSURE", "any")
    assert [review.standing(item)["reply"] for item in (second, third)] == ["REPLY_WITHDRAWN"] * 2

    holds = review.command.store / layout.holds("first")
    assert second in holds.read_text()
    page.evaluate(SET_HIDDEN, True)
    wait_for(lambda: second not in holds.read_text())


def test_on_a_phone_words_stay_text_and_a_failed_store_is_shown_and_kept(review, new_page):
    page, words = new_page(viewport=PHONE, has_touch=True, is_mobile=True), "שלום <img src=x> 合同 " + "long " * 40

    def with_hard_words(route):
        reply = route.fetch().json()
        route.fulfill(json=reply | {"items": [item | {"text": words} for item in reply["items"]]})

    page.route("**/review/items", with_hard_words)
    page.route("**/review/answers", lambda route: route.abort())
    first = review.open(page)
    assert page.text_content("#first") == words
    assert page.evaluate("getComputedStyle(document.getElementById('first')).direction") == "rtl"
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate("document.getElementById('undo').getBoundingClientRect().bottom") <= PHONE["height"]

    before = review.command.review_answers()
    page.tap("#unsure")
    second = item_on(page, other_than=first)
    page.dblclick("#unsure")
    page.locator("#connection", has_text="2 answers are not stored yet").wait_for()
    assert accessibility_faults(page) == []
    asked = []
    page.on("dialog", lambda dialog: asked.append(dialog.type) or dialog.accept())
    page.reload()
    page.locator("#connection", has_text="2 answers are not stored yet").wait_for()
    assert (asked, review.command.review_answers()) == (["beforeunload"], before)

    page.unroute("**/review/answers")
    until_stored(page)
    assert [answer["item"]["id"] for answer in review.command.review_answers()[len(before) :]] == [first, second]
    assert page.text_content("#connection") == ""

    page.route("**/review/answers", lambda route: route.fulfill(status=404, json={"error": "It is gone."}))
    item_on(page)
    page.tap("#unsure")
    page.locator("#tally", has_text="not stored").wait_for()
    assert page.text_content("#connection") == "1 answer is not stored. It is gone."
    page.unroute_all(behavior="wait")


def test_it_says_when_to_stop_and_one_may_go_on(review, new_page):
    review.command("review", "first", "--export", "items.jsonl", "--count", 60)
    items = [json.loads(line) for line in (review.command.folder / "items.jsonl").read_text().splitlines()]
    lines = [json.dumps(item | {"answer": review.folder.answer(item)}) for item in items]
    (review.command.folder / "items.jsonl").write_text("\n".join(lines))
    page = new_page(viewport=LAPTOP)
    first = review.open(page)
    assert "answers to name a winner" in page.inner_text("#headline")

    review.command("review", "first", "--import", "items.jsonl")
    page.evaluate(SET_HIDDEN, False)  # As when one comes back to the tab.
    page.get_by_role("heading", name="You can stop: the winner is clear.").wait_for()
    assert "exact" not in page.inner_text("main")
    assert accessibility_faults(page, "#desk") == []
    stored = len(review.command.review_answers())
    page.keyboard.press("y")
    page.keyboard.press("g")
    assert item_on(page) == first
    page.click("#unsure")
    until_stored(page)
    assert [answer["reply"] for answer in review.command.review_answers()[stored:]] == ["REPLY_UNSURE"]
    page.locator("#standing a").click()
    page.locator(".app-context", has_text="reviewed").wait_for()
    assert "Use exact" in page.inner_text("main")


def test_two_people_sign_in_and_get_different_items(team, new_page):
    pages, answered = {who: new_page() for who in ("reviewer", "analyst")}, []
    for who, page in pages.items():
        page.goto(f"{team.app.url}/runs/folder/review", wait_until="commit")
        answer_provider(page, who)
    for _ in range(2):
        for who, page in pages.items():
            answered.append((item_on(page), who))
            page.keyboard.press("y")
            until_stored(page)
    assert len(dict(answered)) == 4
    assert [(answer["item"]["id"], answer["reviewer"]) for answer in team.command.review_answers()[-4:]] == answered
