"""Every write that reached the store, and what the store holds now, read with MinIO's client and none of our code."""

import gzip
import hashlib
import json
import re
import zlib
from dataclasses import dataclass

import urllib3
from minio import Minio

BUCKET = "soak"


@dataclass(frozen=True)
class Write:
    sender: object
    key: str
    data: bytes | None
    """None for a deletion."""
    sent_at: float
    stored_at: float | None
    """None if MinIO failed or died before it answered. The write may have landed all the same."""


class History:
    def __init__(self, server):
        self._http = urllib3.PoolManager(retries=urllib3.Retry(5, backoff_factor=0.2, status_forcelist=[503]))
        self._client = Minio(
            endpoint=server.address,
            access_key=server.user,
            secret_key=server.password,
            secure=False,
            region="us-east-1",
            http_client=self._http,
        )
        self._client.make_bucket(BUCKET)
        self._writes = []

    def close(self):
        self._http.clear()

    def note(self, write):
        self._writes.append(write)

    def writes(self, prefix=""):
        """Those since `forget`, oldest first."""
        return sorted((one for one in self._writes if one.key.startswith(prefix)), key=lambda one: one.sent_at)

    def forget(self):
        self._writes = []

    def objects(self, prefix):
        """Reads back the objects below a prefix, by key."""
        listed = self._client.list_objects(BUCKET, prefix=prefix, recursive=True)
        return {one.object_name: self.read(one.object_name) for one in listed}

    def read(self, key):
        with self._client.get_object(BUCKET, key) as response:
            return response.read()


def values(key, data):
    """The JSON in an object."""
    data = gzip.decompress(data) if key.endswith(".gz") else data
    return list(map(json.loads, data.splitlines() if ".jsonl" in key else [data]))


def records(objects, log):
    """The records of one of a run's logs. After a crash a line can stand twice, and counts once."""
    chunks = (values(key, data) for key, data in objects.items() if key.split("/")[2] == log and is_whole(key, data))
    return list({json.dumps(record, sort_keys=True): record for chunk in chunks for record in chunk}.values())


def is_whole(key, data):
    if named := re.search(r"(?:^documents|/texts)/([0-9a-f]{64})", key):
        return hashlib.sha256(data).hexdigest() == named[1]
    if key.endswith(".html"):
        return data.rstrip().endswith(b"</html>")
    try:
        return bool(gzip.decompress(data) if "/_cache/" in key else values(key, data))
    except (ValueError, OSError, EOFError, zlib.error):
        return False
