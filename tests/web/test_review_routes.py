"""What the review page's script asks for and sends, and who may."""

import json

import pytest

from parsefleet.store import layout
from tests.support.explorer import data_of
from tests.support.web import text_of
from tests.web.planted import FOLDER_ARMS, planted
from tests.web.test_app_pages import cell

REVIEW = "/runs/folder/review"


def next_items(person, tab, count=1):
    return person.post(f"{REVIEW}/items", json={"tab": tab, "count": count}).json()["items"]


def test_a_reviewer_gets_items_and_pictures_and_no_parsers_name(reviewer, analyst):
    for person in (reviewer, analyst):
        (item,) = next_items(person, "a")
        assert (item["document"], item["kind"]) == (f"{planted('file')}.pdf", "text")
        assert planted("text") in item["text"]
        picture = person.get(f"{REVIEW}/pictures/{item['id']}")
        assert picture.json()["url"].startswith("data:image/")
        left, top, right, bottom = picture.json()["spot"]
        assert (0 < left < right < 1, 0 < top < bottom < 1) == (True, True)
        sent = json.dumps(item) + person.get(REVIEW).text + person.get(f"{REVIEW}/status").text + picture.json()["note"]
        assert [arm for arm in FOLDER_ARMS if arm in sent] == []
    assert reviewer.get(f"{REVIEW}/pictures/0123").status_code == 404
    assert "checks needs no review" in text_of(reviewer.get("/runs/checks/review"))


def test_an_answer_is_its_persons_and_counts_once_and_every_page_follows(team, reviewer, analyst, viewer):
    def pages():
        """The answers that the status counts, and what the explorers hold."""
        explorers = [data_of(person.get("/runs/folder/").text) for person in (analyst, viewer)]
        return reviewer.get(f"{REVIEW}/status").json()["status"]["answers"], *explorers

    # An answer counts only once the items before it have theirs, and other tests' tabs may still hold some.
    (team.command.store / layout.holds("folder")).unlink(missing_ok=True)
    before, earlier, (item,) = pages(), team.command.review_answers(), next_items(reviewer, "a")
    write = {"tab": "a", "id": item["id"], "verdict": "no", "note": "<b>faint</b>", "text": "put right"}
    for _ in range(2):  # As after a reply that was lost.
        assert reviewer.post(f"{REVIEW}/answers", json=write).status_code == 200
    (stored,) = team.command.review_answers()[len(earlier) :]
    assert (stored["item"]["id"], stored["reviewer"], stored["reply"]) == (item["id"], "reviewer", "REPLY_NO")
    assert (stored["note"], stored["correction"]["text"]) == ("<b>faint</b>", "put right")
    after = pages()
    assert after[0] > before[0]
    assert [one == other for one, other in zip(before, after, strict=True)] == [False] * 3

    undo = {"tab": "a", "id": item["id"], "verdict": None}
    assert analyst.post(f"{REVIEW}/answers", json=undo).status_code == 200
    assert pages()[0] == after[0]  # Nobody takes back another's answer.
    assert reviewer.post(f"{REVIEW}/answers", json=undo).status_code == 200
    assert pages()[0] == before[0]


def test_pages_say_that_a_run_waits_and_link_those_who_may_review(reviewer, viewer):
    assert cell(viewer.get("/"), "status:folder") == "complete waits for review"
    for path in ("/", "/datasets", "/runs/folder/", "/runs/folder/status"):
        pages = [person.get(path).text for person in (reviewer, viewer)]
        assert ["waits for review" in page for page in pages] == [True, True], path
        assert [f'href="{REVIEW}"' in page for page in pages] == [True, False], path


@pytest.mark.parametrize(
    ("who", "headers", "change", "status"),
    [
        ("viewer", {}, {}, 403),
        ("stranger", {}, {}, 401),
        ("reviewer", {"Origin": "https://other.example"}, {}, 403),
        ("reviewer", {"Origin": "null"}, {}, 403),
        ("reviewer", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"}, {}, 403),
        ("reviewer", {"Content-Type": "text/plain"}, {}, 415),
        ("reviewer", {}, {"reviewer": "analyst"}, 400),
        ("reviewer", {}, {"model": "gpt"}, 400),
        ("reviewer", {}, {"tab": ""}, 400),
        ("reviewer", {}, {"note": "long" * 20_000}, 413),
    ],
)
def test_no_other_write_is_taken(team, analyst, request, who, headers, change, status):
    person, before, (item,) = request.getfixturevalue(who), team.command.review_answers(), next_items(analyst, "a")
    for path, body in (("answers", {"id": item["id"], "verdict": "yes"}), ("items", {"count": 1})):
        refused = person.post(f"{REVIEW}/{path}", json=body | {"tab": "b"} | change, headers=headers)
        assert (refused.status_code, planted("text") in refused.text) == (status, False)
    assert team.command.review_answers() == before


def test_the_audit_log_names_the_person_and_their_role(team, reviewer, viewer):
    for item in next_items(reviewer, "ad", count=2):
        reviewer.get(f"{REVIEW}/pictures/{item['id']}")
        reviewer.post(f"{REVIEW}/answers", json={"tab": "ad", "id": item["id"], "verdict": "unsure"})
    assert viewer.get(REVIEW).status_code == 403
    records = team.command.json("audit-log", "--run", "folder", "--since", "1h")["records"]
    found = [(one["who"], one["role"], one["act"], one["object"]) for one in records]
    assert ("viewer@corp.example", "viewer", "refused", "the web app's review") in found
    assert ("A reviewer", "reviewer", "reviewed", "answers on the page") in found
    assert ("A reviewer", "reviewer", "exported", "pictures of review items") in found
