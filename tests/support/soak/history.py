"""Every version of every object that was ever stored, read with MinIO's client and none of our code."""

import gzip
import hashlib
import json
import re
import zlib
from concurrent.futures import ThreadPoolExecutor

import urllib3
from minio import Minio
from minio.error import MinioException
from minio.versioningconfig import VersioningConfig

from tests.support.soak.fleet import STORE_BUCKET


class History:
    def __init__(self, store):
        self._http = urllib3.PoolManager(maxsize=4, retries=False, timeout=30)
        self._client = Minio(
            endpoint=store.address,
            access_key=store.user,
            secret_key=store.password,
            secure=False,
            region="us-east-1",
            http_client=self._http,
        )
        self._client.make_bucket(STORE_BUCKET)
        self._client.set_bucket_versioning(STORE_BUCKET, VersioningConfig("Enabled"))

    def close(self):
        self._http.clear()

    def state(self, run_id):
        """Empty if it cannot be had just now."""
        try:
            return json.loads(self._get(f"runs/{run_id}/state.json"))
        except (MinioException, urllib3.exceptions.HTTPError):
            return {}

    def versions(self, prefix):
        """Each as its key and its bytes, oldest first."""
        listed = self._client.list_objects(STORE_BUCKET, prefix=prefix, recursive=True, include_version=True)
        newest_first = sorted(listed, key=lambda one: one.last_modified, reverse=True)  # So is the listing, on a tie.
        listed = newest_first[::-1]
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda one: (one.object_name, self._get(one.object_name, one.version_id)), listed))

    def _get(self, key, version=None):
        response = self._client.get_object(STORE_BUCKET, key, version_id=version)
        try:
            return response.read()
        finally:
            response.release_conn()


def values(key, data):
    """The JSON in an object."""
    data = gzip.decompress(data) if key.endswith(".gz") else data
    return list(map(json.loads, data.splitlines() if ".jsonl" in key else [data]))


def is_whole(key, data):
    if named := re.search(r"(?:^documents|/texts)/([0-9a-f]{64})", key):
        return hashlib.sha256(data).hexdigest() == named[1]
    if key.endswith(".html"):
        return data.rstrip().endswith(b"</html>")
    try:
        return bool(gzip.decompress(data) if "/_cache/" in key else values(key, data))
    except (ValueError, OSError, EOFError, zlib.error):
        return False
