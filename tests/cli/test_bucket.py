"""The documented policy and encryption, on a real MinIO."""

import json

import pytest
from minio.versioningconfig import VersioningConfig

from parsefleet.errors import InputError
from parsefleet.store import open_store
from parsefleet.store.marker import prepare_store
from tests.support.minio import Bucket, MinioServer
from tests.support.needs import ROOT
from tests.support.samples import SAMPLE_DATASET

RUN = ("run", "--dataset", SAMPLE_DATASET, "--arms", "oracle", "--smoke", "--run-id", "r")
PAGE = (ROOT / "docs/reference/bucket.md").read_text()
POLICY, FOR_VERSIONS, _ = (block.partition("```")[0] for block in PAGE.split("```json\n")[1:])
ACTIONS = [action for statement in json.loads(POLICY)["Statement"] for action in statement["Action"]]
KMS = {"PARSEFLEET_S3_KMS_KEY_ID": MinioServer.kms_key}


def new_bucket(minio, versioned=True):
    bucket = Bucket(minio)
    if versioned:
        bucket.client.set_bucket_versioning(bucket.name, VersioningConfig("Enabled"))
    return bucket


def documented_user(bucket, versioned=False, without=None):
    def read(block):
        return json.loads(block.replace("corp-parsefleet", bucket.name).replace("ours/", "team/ours/"))

    statements = read(POLICY)["Statement"] + (read(FOR_VERSIONS) if versioned else [])
    for statement in statements:
        statement["Action"] = [action for action in statement["Action"] if action != without]
    return bucket.user_with([statement for statement in statements if statement["Action"]])


def store_with(bucket, settings, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return open_store(bucket.location)


def encryption_of(bucket):
    found = (
        bucket.client.stat_object(bucket.name, one.object_name, version_id=one.version_id) for one in bucket.versions()
    )
    return {one.metadata.get("x-amz-server-side-encryption") for one in found}


@pytest.mark.parametrize(("versioned", "settings", "encryption"), [(False, {}, None), (True, KMS, "aws:kms")])
def test_the_policy_is_enough_to_run_report_and_purge(parsefleet, minio, versioned, settings, encryption):
    bucket = new_bucket(minio, versioned)
    parsefleet.environment = (
        minio | documented_user(bucket, versioned) | settings | {"PARSEFLEET_STORE": bucket.location}
    )
    assert parsefleet.json(*RUN)["status"] == "complete"
    assert parsefleet.json("report", "r")["ranking"]
    assert encryption_of(bucket) == {encryption}
    assert "refused access" in parsefleet.refused(*RUN, "--store", f"s3://{bucket.name}/team/theirs")
    parsefleet("purge", "--run", "r")
    assert not [one for one in bucket.versions() if "/documents/" in one.object_name]


@pytest.mark.parametrize("without", [None, *ACTIONS])
def test_each_action_of_the_policy_is_needed(minio, monkeypatch, without):
    bucket = new_bucket(minio)
    store = store_with(bucket, minio | documented_user(bucket, without=without), monkeypatch)
    try:  # What a run's start and a purge do.
        prepare_store(store)
        store.put("documents/one", b"text")
        store.delete("documents/one")
        works = store.erase_old_versions(["documents/"]) == []
    except InputError as error:
        works = "refused access" not in str(error)
    assert works == (without is None)


@pytest.mark.parametrize(
    ("settings", "encryption"),
    [(KMS, "aws:kms"), ({"PARSEFLEET_S3_SSE": "SSE-KMS"}, "aws:kms"), ({"PARSEFLEET_S3_SSE": "SSE-S3"}, "AES256")],
)
def test_every_write_is_encrypted_and_conditions_still_hold(minio, monkeypatch, settings, encryption):
    bucket = new_bucket(minio)
    store = store_with(bucket, minio | documented_user(bucket) | settings, monkeypatch)
    store.put("large", bytes(6 * 2**20))  # The SDK would send this in parts.
    first = store.put_if("lease", b"1", None)
    assert store.get_versioned("lease") == (b"1", first)
    assert store.put_if("lease", b"2", first)
    assert store.put_if("lease", b"3", first) is store.put_if("lease", b"3", None) is None
    assert (store.size("large"), encryption_of(bucket)) == (6 * 2**20, {encryption})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"PARSEFLEET_S3_KMS_KEY_ID": "no-such-key"}, "KeyNotFound.*PARSEFLEET_S3_KMS_KEY_ID"),
        ({"PARSEFLEET_S3_SSE": "kms"}, "Set it to SSE-KMS or SSE-S3"),
        (KMS | {"PARSEFLEET_S3_SSE": "SSE-S3"}, "takes no key"),
    ],
)
def test_a_wrong_encryption_is_named(minio, monkeypatch, settings, message):
    with pytest.raises(InputError, match=message):
        prepare_store(store_with(Bucket(minio), minio | settings, monkeypatch))
