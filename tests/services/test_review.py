"""The review of a run without labels: where its answers live, and all that must follow them."""

import codecs
import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pytest
from minio.versioningconfig import VersioningConfig

import parsefleet
from parsefleet import identity
from parsefleet.errors import CheckFailedError, InputError, NotFoundError, UnavailableError
from parsefleet.processes.workers import Workers
from parsefleet.records import cache, reviews
from parsefleet.records.kinds import now
from parsefleet.records.runs import RunRecords, read_run
from parsefleet.store import codec, layout, open_store
from parsefleet.store.folder import FolderStore
from parsefleet.v1 import scorer_pb2 as pb
from parsefleet.v1.review_pb2 import REPLY_NO, REPLY_UNSURE, REPLY_YES
from parsefleet.v1.run_pb2 import RUN_STATUS_RUNNING, RunState
from parsefleet_scorer.admin.listing import RunListing
from parsefleet_scorer.admin.purge import purge
from parsefleet_scorer.board.build import build_board
from parsefleet_scorer.bundles.folder import open_bundle
from parsefleet_scorer.bundles.imports import import_runs
from parsefleet_scorer.bundles.publish import bundle_files
from parsefleet_scorer.bundles.verify import verify
from parsefleet_scorer.monitoring.survey import Survey
from parsefleet_scorer.reports.run import run_report
from parsefleet_scorer.reports.served import ServedExplorers
from parsefleet_scorer.review import asking, holds
from parsefleet_scorer.review.importing import import_answers
from parsefleet_scorer.review.reviews import Reviews
from parsefleet_suites.unlabelled.answers import answer_log
from tests.support.explorer import parts_of
from tests.support.folders import make_folder
from tests.support.forging import rehash
from tests.support.minio import Bucket
from tests.support.quiet import Quiet
from tests.support.released import count_every_run_as_large

MARKER = "Zanzibar7391"
REPLIES = {"yes": REPLY_YES, "no": REPLY_NO, "unsure": REPLY_UNSURE}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With two runs beside it: `first`, and `second`, which adds the best parser."""
    made = make_folder(tmp_path_factory.mktemp("folder"), documents=10)
    common = {"suite": "unlabelled", "dataset": made.documents, "store": made.documents.parent / "store", "quiet": True}
    parsefleet.score(outputs={name: made.outputs[name] for name in ("good", "fair", "poor")}, run_id="first", **common)
    parsefleet.score(outputs=made.outputs, run_id="second", **common)
    return made


@pytest.fixture
def store(folder, tmp_path):
    return FolderStore(shutil.copytree(folder.documents.parent / "store", tmp_path / "store"))


@dataclass
class Scorer:
    """The scorer's part in a review, without gRPC."""

    reviews: Reviews

    def items(self, count=0, run_id="first", holder=""):
        pieces = asking.next_items(self.reviews.open(run_id), pb.NextItemsRequest(count=count, holder=holder))
        items = [codec.to_dict(item) for piece in pieces for item in piece.items]
        return [item | {"position": place, "export": pieces[0].export_id} for place, item in enumerate(items, 1)]

    def answer(self, item, reply, reviewer="ann", run_id="first", **more):
        request = pb.AnswerItemRequest(item_id=item["id"], reply=REPLIES[reply], reviewer=reviewer, **more)
        asking.answer_item(self.reviews.open(run_id), request)
        self._wait()

    def undo(self, reviewer="ann", **more):
        return asking.undo_answer(self.reviews.open("first"), pb.UndoAnswerRequest(reviewer=reviewer, **more))

    def take(self, lines, run_id="first", reviewer="ann", **more):
        """Imports a file, and returns those of its counts that are not 0."""
        content = lines if isinstance(lines, bytes) else as_file(lines).encode()
        request = pb.ImportAnswersRequest(file_name="a.jsonl", reviewer=reviewer, **more)
        counts = import_answers(self.reviews.open(run_id), content, request)
        self._wait()
        return {field.name: value for field, value in counts.ListFields()}

    def status(self, run_id="first", blind=False):
        return self.reviews.open(run_id).status([], blind)

    def _wait(self):
        """Other runs' reports are withdrawn in the background."""
        self.reviews.reports._background.submit(int).result()


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start_one(store):
            reviews = stack.enter_context(closing(Reviews(store)))
            stack.callback(lambda: reviews.reports._unsaved.clear())  # Saving reports is for the tests that ask.
            return Scorer(reviews)

        yield start_one


@pytest.fixture
def scorer(start, store):
    return start(store)


def as_file(lines):
    return "".join(json.dumps(line) + "\n" for line in lines)


def answered(folder, items):
    return [item | {"answer": folder.answer(item)} for item in items]


def standing(store, run_id="first"):
    """The answers that count, as a new reader finds them."""
    return answer_log([(read_run(store, run_id), RunRecords(store, run_id))]).answers()


def scores(store, run_id="first"):
    return {arm: row["score"] for arm, row in build_board(store, run_id).rows.items()}


def contents(store):
    return {key: gzip.decompress(store.get(key)) if key.endswith(".gz") else store.get(key) for key in store.keys("")}


def publish(store, root, private=False):
    for path, content in bundle_files(store, pb.PublishRequest(run_ids=["first"], private=private)):
        FolderStore(root).put(path, content)
    return root


def test_an_answer_is_stored_under_its_document_and_can_be_changed_or_taken_back(scorer, store, folder):
    item, second = scorer.items(2)
    assert scorer.items(2) == [item, second]
    for _ in range(2):
        scorer.answer(item, "yes", note="faint")
    (key,) = reviews.answer_keys(store, [identity.sha256((folder.documents / item["document"]).read_bytes())])
    stored = json.loads(contents(store)[key])
    assert [stored[name] for name in ("format_version", "reply", "reviewer", "note")] == [
        1,
        "REPLY_YES",
        "ann",
        "faint",
    ]
    assert [stored["item"][name] for name in ("id", "page", "text")] == [item["id"], 1, item["text"]]
    scorer.answer(item, "no")
    scorer.answer(second, "unsure")
    assert standing(store).drawn == {item["id"]: "no", second["id"]: "unsure"}
    assert not {item["id"], second["id"]} & {one["id"] for one in scorer.items()}
    assert scorer.undo("bob") is None
    assert [scorer.undo().id, scorer.undo().id, scorer.undo()] == [second["id"], item["id"], None]
    assert standing(store).drawn == {}
    assert [one["id"] for one in scorer.items(2)] == [item["id"], second["id"]]
    with pytest.raises(NotFoundError, match="no such item"):
        scorer.answer({"id": "0" * 20}, "yes")


def test_the_majority_of_people_stands_and_a_model_overrides_nobody(scorer, store):
    (item,), review = scorer.items(1), scorer.reviews.open("first")
    for reviewer, reply, stands in [("ann", "yes", "yes"), ("bob", "no", "unsure"), ("cy", "no", "no")]:
        scorer.answer(item, reply, reviewer)
        assert standing(store).drawn == {item["id"]: stands}
    scorer.undo("bob", item_id=item["id"])
    scorer.answer(item, "unsure", "cy")
    by_model = review.new_answer(review.index_of(item["id"]))
    by_model.reply, by_model.model = REPLY_NO, "a-model"
    review.save([by_model])
    assert (standing(store).drawn, standing(store).by_model) == ({item["id"]: "yes"}, {item["id"]: "no"})


def test_a_later_answer_stands_though_its_scorers_clock_is_behind(scorer, store):
    (item,), review = scorer.items(1), scorer.reviews.open("first")
    ahead = review.new_answer(review.index_of(item["id"]))
    ahead.reply, ahead.reviewer, ahead.create_time.seconds = REPLY_YES, "ann", now().seconds + 600
    reviews.store_answers(store, [ahead])
    scorer.answer(item, "no")
    assert standing(store).drawn == {item["id"]: "no"}


@pytest.mark.parametrize("kind", ["folder", "minio"])
def test_people_at_two_scorers_get_different_items_and_lose_no_answer(start, store, folder, kind, request):
    if kind == "minio":
        source, store = store, open_store(request.getfixturevalue("s3_location"))
        store.create()
        for key in source.keys(""):
            store.put(key, source.get(key))
    scorers = start(store), start(store)

    def work(name):
        done = []
        for turn in range(3):
            (item,) = scorers[turn % 2].items(1, holder=name)
            scorers[1 - turn % 2].answer(item, folder.answer(item), name)
            done.append(item["id"])
        return done

    with ThreadPoolExecutor() as people:
        ids = [id_ for done in people.map(work, ["ann", "bob", "cy"]) for id_ in done]
    assert sorted(ids) == sorted(standing(store).drawn)
    assert scorers[0].status() == scorers[1].status()
    assert scorers[0].status().answers == 9


def test_a_holder_gets_its_items_back_and_an_abandoned_one_is_offered_again(scorer, store, monkeypatch):
    def ids(count, holder=""):
        return [item["id"] for item in scorer.items(count, holder=holder)]

    best = ids(5)
    assert (ids(2, "tab 1"), ids(2, "tab 2"), ids(2, "tab 1"), ids(5)) == (best[:2], best[2:4], best[:2], best)
    scorer.answer({"id": best[0]}, "yes")
    assert ids(2, "tab 1")[0] == best[1]
    # A scorer that has not read that answer yet gives the item to nobody else.
    assert holds.take_items(store, "first", "tab 4", 1, bool, lambda: best[:1]) == []
    scorer.undo(item_id=best[0], holder="tab 1")
    assert ids(2, "tab 1") == best[:2]
    later = now()
    later.seconds += holds.HOLD_SECONDS
    monkeypatch.setattr(holds, "now", lambda: later)
    assert ids(4, "tab 3") == best[:4]


def test_reading_takes_few_requests_however_many_answers_there_are(start, store, folder, monkeypatch):
    monkeypatch.setattr(cache, "MANY_CHUNKS", 20)
    scorer = start(store)
    items = scorer.items(26)
    for item in items[:25]:
        scorer.answer(item, "yes")
    other, asked = start(store), []
    other.status()
    for name in ("get", "keys"):
        method = getattr(store, name)
        monkeypatch.setattr(store, name, lambda key, *more, method=method: asked.append(key) or method(key, *more))
    assert len(standing(store).drawn) == 25
    assert len([key for key in asked if key.startswith(layout.REVIEWS)]) == len(folder.truth)  # Only the listings.
    scorer.answer(items[25], "yes")
    asked.clear()
    assert other.status().answers == 26
    assert len({key for key in asked if key.startswith(layout.REVIEWS)} - {layout.RECENT_ANSWERS}) == 1


def test_a_run_that_cannot_be_reviewed_says_why(scorer, store):
    manifest = read_run(store, "second").manifest
    del manifest.arms[1:]
    store.put(layout.manifest("second"), codec.encode(manifest))
    with pytest.raises(InputError, match="only one parser"):
        scorer.items(1, "second")
    manifest.suite = "docfail"
    store.put(layout.manifest("second"), codec.encode(manifest))
    with pytest.raises(InputError, match="a run of docfail, which needs no review"):
        scorer.items(1, "second")
    scorer.items(1)
    store.put(layout.state("first"), codec.encode(RunState(status=RUN_STATUS_RUNNING, update_time=now())))
    with pytest.raises(InputError, match="still running"):
        scorer.items(1)


def test_a_file_counts_once_and_undoes_no_later_answer(scorer, store):
    lines = [item | {"answer": "yes"} for item in scorer.items(4)]
    one, two = (line["id"] for line in lines[:2])
    assert scorer.take(lines[:3], dry_run=True) == scorer.take(lines[:3]) == {"added": 3}
    stored = contents(store).keys()
    assert scorer.take(lines[:3]) == scorer.take(lines[:3], reviewer="bob") == {"unchanged": 3}
    assert {key for key in contents(store).keys() - stored if key.startswith(layout.REVIEWS)} == set()
    assert scorer.take([{"id": one, "answer": "no"}]) == {"changed": 1}
    assert scorer.take(lines[:3]) == {"unchanged": 2, "superseded": 1}
    assert scorer.take(lines[:3], again=True) == {"unchanged": 2, "changed": 1}
    scorer.answer({"id": two}, "no")
    assert scorer.take(lines) == {"added": 1, "unchanged": 2, "superseded": 1}
    assert standing(store).drawn == {line["id"]: "yes" for line in lines} | {two: "no"}
    scorer.undo(item_id=two)
    assert scorer.take(lines) == {"added": 1, "unchanged": 3}
    assert scorer.take([{"id": one, "answer": "no"}, {"id": two, "answer": "yes"}], reviewer="bob")["disputed"] == 1


def test_an_import_that_was_cut_off_is_finished_by_the_next(scorer, store, folder, monkeypatch):
    lines, put = answered(folder, scorer.items(20)), store.put
    lost = layout.reviews(identity.sha256((folder.documents / lines[0]["document"]).read_bytes()))

    def failing(key, data):
        if key.startswith(lost):
            raise UnavailableError("The store is down.")
        put(key, data)

    monkeypatch.setattr(store, "put", failing)
    with pytest.raises(UnavailableError):
        scorer.take(lines)
    monkeypatch.undo()
    assert scorer.status().open_items == build_board(store, "first").report["review"]["open_items"]
    scorer.take(lines)
    assert standing(store).drawn == {line["id"]: line["answer"] for line in lines}


FORMS = {
    "windows": lambda lines: codecs.BOM_UTF8 + as_file(lines).replace("\n", "\r\n\r\n").encode(),
    "utf-16": lambda lines: as_file(lines).encode("utf-16"),
    "reversed": lambda lines: lines[::-1] + lines[:2],
    "bare": lambda lines: [{"ID": line["id"], "Answer": f" {line['answer'][0].upper()}"} for line in lines[::-1]],
    "booleans": lambda lines: [line | {"answer": line["answer"] == "yes", "note": None, "by": 1} for line in lines],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_gives_the_same_answers_however_it_was_saved(scorer, store, folder, form):
    lines = answered(folder, scorer.items(15))
    assert scorer.take(FORMS[form](lines)) == {"added": 15}
    assert standing(store).drawn == {line["id"]: line["answer"] for line in lines}


def test_every_bad_line_is_named_and_nothing_is_stored(scorer, store):
    good, item, *others = (item | {"answer": "yes"} for item in scorer.items(40) if item["text"])
    bad = {
        'write "yes", "no" or "unsure"': item | {"answer": "maybe"},
        "no item with this `id`": item | {"id": "0" * 20},
        "`id` is missing": {"answer": "yes"},
        "`text` was changed": item | {"text": MARKER},
        "line 1 has the same `id` and another answer": good | {"answer": "no"},
        "Did you mean `answer`": {"id": item["id"], "anwser": "yes"},
        "kept only with an `answer`": {"id": item["id"], "note": MARKER},
        'Answer "no"': others[0] | {"correction": MARKER},
        "at most 2000 characters": others[1] | {"note": MARKER * 200},
    }
    with pytest.raises(InputError) as refusal:
        scorer.take(as_file([good, *bad.values()]).encode() + b"{oops")
    problems = str(refusal.value).splitlines()[1:]
    for number, (problem, expected) in enumerate(zip(problems, [*bad, "not JSON"], strict=True), 2):
        assert f"a.jsonl, line {number}: " in problem
        assert expected in problem
    assert MARKER not in str(refusal.value)
    assert store.keys(layout.REVIEWS) == []
    corrected = item | {"answer": "no", "text": MARKER, "correction": MARKER, "leave_out": True}
    assert scorer.take([corrected, good | {"answer": ""}])["unanswered"] == 1
    kept = answer_log([(read_run(store, "first"), RunRecords(store, "first"))]).by_people[item["id"]]
    assert (kept.item.text, kept.correction.text, kept.leave_out) == (item["text"], MARKER, True)


@pytest.mark.parametrize("fields", [("id", "answer", "position", "export"), ("id", "answer")])
def test_answers_after_a_gap_count_only_once_it_is_filled(scorer, store, folder, fields):
    lines = [{name: line[name] for name in fields} for line in answered(folder, scorer.items(60))]
    assert scorer.take(lines[40:]) == {"added": 20, "picked": 20}
    assert scorer.status().answers == 0
    assert scorer.take(lines[:5] + lines[6:40]) == {"added": 39, "upgraded": 20}
    assert (len(standing(store).drawn), standing(store).picked) == (59, {})
    assert scorer.items(60)[0]["position"] == 1
    assert lines[5]["id"] in [item["id"] for item in scorer.items(60)]


def test_answering_only_the_items_against_one_parser_moves_no_score(scorer, store, folder):
    before, review = scores(store), scorer.reviews.open("first")
    pool = review.pool
    stated = pool.stated[pool.group, pool.output_of[review.contest.entries[0].columns["good"][0]]]
    lines = answered(folder, scorer.items())
    against = [line for line in lines if stated[pool.index[line["id"]]] == (line["answer"] == "no")]
    assert len(against) > 50
    assert scorer.take(against) == {"added": len(against), "picked": len(against)}
    board = build_board(store, "first")
    assert (scores(store), board.report["answer"]["use"]) == (before, [])
    assert {row["tier"] for row in board.rows.values()} == {1}


def test_a_whole_review_leaves_no_doubt(scorer, store, folder):
    lines = answered(folder, scorer.items(run_id="second"))
    assert scorer.take(lines, "second") == {"added": len(lines)}
    board = build_board(store, "second")
    assert board.rows["exact"]["score"] == 1
    assert {doubt for arm in board.scores.arms for doubt in arm.cases[0].doubt} == {0}
    assert (scorer.items(run_id="second"), scorer.status("second").next_step) == ([], "stop")
    assert scorer.status("second").use == ["exact"]
    assert "exact" not in str(scorer.status("second", blind=True))


def test_a_run_with_one_more_parser_uses_the_answers_and_asks_none_again(scorer, store, folder):
    lines = answered(folder, scorer.items(80))
    before = scores(store, "second")
    scorer.take(lines)
    assert {line["id"] for line in lines}.isdisjoint(item["id"] for item in scorer.items(run_id="second"))
    assert scorer.status("second").answers >= 30
    assert scores(store, "second") != before


def test_every_kept_or_saved_report_follows_the_answers(scorer, store, folder, monkeypatch):
    count_every_run_as_large(monkeypatch)
    survey, listing = Survey(store), RunListing(store)

    def gauges():
        return {one.labels[-1]: one.latest[""]["score"] for one in survey.histories(survey.runs())}

    def saved(run_id):
        report = json.loads(contents(store)[layout.report(run_id)])
        return {row["arm"]: row["score"] for row in report["ranking"]}

    with closing(ServedExplorers(store)) as explorers:
        before, page = scores(store, "second"), explorers.explore(pb.ExploreRequest(run_id="second"))
        assert (saved("second"), set(gauges().values())) == (before, {None})  # A provisional score is no gauge.
        assert listing.summary("first", private=True).review.next_step == "answer"
        scorer.take(answered(folder, scorer.items(80)))
        assert not store.size(layout.report("first"))
        assert scores(store, "second") != before
        assert explorers.explore(pb.ExploreRequest(run_id="second")) != page
    scorer.reviews.reports.save_now()
    assert saved("first") == scores(store)
    assert listing.summary("first").review == scorer.status(blind=True)
    assert [b"New answers have changed" in store.get(layout.explorer(id_)) for id_ in ("first", "second")] == [0, 1]
    assert not (store.size(layout.report("second")))
    assert not (listing.summary("second").HasField("review"))
    assert set(gauges().values()) == {None}  # Nobody has looked at what its newcomer alone states.
    scorer.take(answered(folder, scorer.items(10, run_id="second")), run_id="second")
    assert gauges() == scores(store, "second")


def test_an_explorer_is_saved_again_without_drawing_a_page(store, monkeypatch):
    monkeypatch.setenv("PARSEFLEET_EXPLORER_MB", "24")
    request = pb.ReportRequest(run_id="first", format="html")
    drawn = run_report(store, request)
    assert any(name.startswith("picture-") for name in parts_of(drawn.decode()))
    monkeypatch.delattr(Workers, "run")
    assert run_report(store, request) == drawn


def test_a_bundle_carries_the_answers_but_not_who_gave_them(scorer, store, folder, tmp_path):
    scorer.take([line | {"note": MARKER} for line in answered(folder, scorer.items(40))], reviewer=MARKER)
    foreign = next(
        item for item in scorer.items(run_id="second") if item["id"] not in scorer.reviews.open("first").pool.index
    )
    scorer.answer(foreign, "yes", run_id="second")
    published, root = scores(store), publish(store, tmp_path / "bundle")
    everything = b"".join(contents(FolderStore(root)).values())
    assert MARKER.encode() not in everything
    assert foreign["id"].encode() not in everything
    scorer.take([item | {"answer": "no"} for item in scorer.items(10)])
    findings = verify(*open_bundle(root), [], Quiet())
    assert (findings.problems, findings.boards[0].report["review"]["answers"]) == ([], 40)

    elsewhere = FolderStore(shutil.copytree(folder.documents.parent / "store", tmp_path / "elsewhere"))
    own = scores(elsewhere)
    import_runs(*open_bundle(root), elsewhere, "theirs")
    assert (scores(elsewhere, "theirs"), scores(elsewhere)) == (published, own)
    purge(elsewhere, pb.PurgeRequest(document_id="doc-03"))
    assert 0 < len(standing(elsewhere, "theirs").drawn) < 40

    file = root / layout.bundled_answers("first")
    honest = gzip.decompress(file.read_bytes())
    file.write_bytes(gzip.compress(honest.replace(b"REPLY_NO", b"REPLY_YES", 1)))
    rehash(root)
    assert "its records give" in verify(*open_bundle(root), [], Quiet()).problems[0]
    file.write_bytes(gzip.compress(honest.replace(b"REPLY_NO", b"REPLY_WITHDRAWN", 1)))
    rehash(root)
    with pytest.raises(CheckFailedError, match="no yes, no or unsure"):
        import_runs(*open_bundle(root), elsewhere, "forged")


def test_a_private_bundle_verifies_with_the_reviews_doubt_and_no_content(scorer, store, folder, tmp_path):
    scorer.take(answered(folder, scorer.items(40)))
    root = publish(store, tmp_path / "bundle", private=True)
    findings, board = verify(*open_bundle(root), [], Quiet()), build_board(store, "first")
    assert (findings.problems, findings.boards[0].scores.review) == ([], board.scores.review)
    for arm, row in board.rows.items():
        assert findings.boards[0].rows[arm]["ci95"] == pytest.approx(row["ci95"], abs=0.01)
    everything = b"".join(contents(FolderStore(root)).values()).decode().lower()
    words = ["doc-01", *(" ".join(pages[0].heading).lower() for pages in folder.truth.values())]
    assert [word for word in words if word in everything] == []


def test_answers_go_with_the_last_run_that_has_their_document(scorer, store, folder):
    lines = [line | {"note": MARKER} for line in answered(folder, scorer.items(60))]
    scorer.take(lines)
    documents = len({line["document"] for line in lines})
    assert purge(store, pb.PurgeRequest(run_id="first")).reviewed_document_count == 0
    assert purge(store, pb.PurgeRequest(run_id="second", dry_run=True)).reviewed_document_count == documents
    assert len(standing(store, "second").drawn) == 60
    assert purge(store, pb.PurgeRequest(run_id="second")).reviewed_document_count == documents
    assert [key for key, data in contents(store).items() if MARKER.encode() in data] == []


def test_a_purged_document_leaves_no_version_of_an_answer(start, store, folder, minio, monkeypatch):
    monkeypatch.setattr(cache, "MANY_CHUNKS", 2)
    for name, value in minio.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket(minio)
    bucket.client.set_bucket_versioning(bucket.name, VersioningConfig("Enabled"))
    source, store = store, open_store(bucket.location)
    for key in source.keys(""):
        store.put(key, source.get(key))
    scorer = start(store)
    lines = answered(folder, scorer.items(20))
    gone = [line for line in lines if line["document"] == lines[0]["document"]]
    scorer.take([line | {"note": MARKER * (line in gone)} for line in lines])
    build_board(store, "second")  # It packs the answers.

    def keys_with_the_marker():
        def has_it(data):
            pieces = gzip.decompress(data).split(b".jsonl.gz \n") if data[:2] == b"\x1f\x8b" else [data]
            return MARKER.encode() in pieces[0] or len(pieces) > 1  # A pack from before the purge has it, zipped.

        return [version.object_name for version in bucket.versions() if has_it(bucket.read(version))]

    assert len(keys_with_the_marker()) >= 2
    assert purge(store, pb.PurgeRequest(document_id=lines[0]["document"])).reviewed_document_count == 1
    assert keys_with_the_marker() == []
    assert len(standing(store).drawn) == 20 - len(gone)
    with pytest.raises(NotFoundError):
        scorer.answer(gone[0], "yes")


def test_items_that_a_tab_gives_up_go_to_the_next_reviewer_at_once(scorer):
    held = [item["id"] for item in scorer.items(3, holder="closed")]
    assert scorer.items(0, holder="closed") == []
    assert [item["id"] for item in scorer.items(3, holder="next")] == held
