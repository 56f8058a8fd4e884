"""Runs on S3 services that differ from a MinIO of our own."""

import contextlib
import itertools

import pytest

from parsefleet.errors import InputError, NotFoundError, UnavailableError
from parsefleet.store import open_store
from parsefleet.store.marker import prepare_store
from tests.support.s3_standin import S3StandIn, error
from tests.support.samples import SAMPLE_DATASET

RUN = ("run", "--dataset", SAMPLE_DATASET, "--arms", "oracle", "--smoke", "--run-id", "r")


@pytest.fixture
def service(monkeypatch):
    with contextlib.ExitStack() as stack:

        def start(**habits):
            standin = stack.enter_context(S3StandIn(**habits))
            for name, value in standin.environment().items():
                monkeypatch.setenv(name, value)
            return standin

        yield start


@pytest.mark.parametrize("form", ["quoted", "bare"])
def test_a_conditional_write_takes_the_form_of_etag_that_the_service_wants(service, form):
    standin = service(if_match=form)
    store = open_store(standin.location)
    first = version = store.put_if("key", b"0", None)
    for number in range(1, 5):
        version = store.put_if("key", b"%d" % number, version)
        assert store.get_versioned("key") == (b"%d" % number, version)
    assert standin.refusals == (1 if form == "bare" else 0)  # The form is learnt once.
    assert store.put_if("key", b"stale", first) is None
    assert store.get("key") == b"4"


def test_a_run_completes_where_etags_must_be_bare(parsefleet, service):
    assert parsefleet.json(*RUN, "--store", service(if_match="bare").location)["status"] == "complete"


def test_a_run_ends_where_every_if_match_is_refused(parsefleet, service):
    assert "keeps refusing a conditional write" in parsefleet.refused(
        *RUN, "--store", service(if_match="refused").location
    )


def test_a_service_that_ignores_if_match_is_refused(service):
    with pytest.raises(InputError, match="ignores conditional writes"):
        prepare_store(open_store(service(if_match="ignored").location))


def test_a_conflict_that_nobody_wins_is_tried_again(service):
    standin, conflicts = service(), [error(409, "ConditionalRequestConflict")]
    standin.intercept = lambda method, _: conflicts.pop() if method == "PUT" and conflicts else None
    assert open_store(standin.location).put_if("key", b"ours", None)


def test_a_run_completes_though_the_store_throttles_it(parsefleet, service):
    standin, requests = service(), itertools.count()
    standin.intercept = lambda *_: error(429, "TooManyRequests") if next(requests) % 7 == 0 else None
    assert parsefleet.json(*RUN, "--store", standin.location)["status"] == "complete"


def test_lasting_throttling_is_an_outage_and_not_bad_input(service):
    standin = service()
    standin.intercept = lambda *_: error(429, "TooManyRequests")
    with pytest.raises(UnavailableError, match="limits our requests"):
        open_store(standin.location).put_if("key", b"ours", None)


def test_a_denied_read_of_a_missing_object_is_told_from_that_of_a_forbidden_one(service):
    standin = service()
    standin.missing, store = error(403, "AccessDenied"), open_store(standin.location)
    store.put("key-2", b"another")
    assert store.size("key") is None
    with pytest.raises(NotFoundError):
        store.get("key")
    denials = [standin.missing]
    standin.intercept = lambda *_: denials.pop() if denials else None
    with pytest.raises(InputError, match="refused access"):
        store.get("key-2")


def test_a_key_that_may_not_list_versions_fails_a_purge_only_where_there_are_some(parsefleet, service):
    standin = service()
    parsefleet.environment["PARSEFLEET_STORE"] = standin.location
    parsefleet(*RUN)
    parsefleet("purge", "--run", "r")
    standin.version_id = "1"
    said = parsefleet("purge", "--run", "r", exit_code=1).stderr
    assert "runs/r/texts/*" in parsefleet.json("purge", "--run", "r", exit_code=1)["keys_left"]
    assert "s3:ListBucketVersions" in said
