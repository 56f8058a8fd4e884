"""A store in MinIO or any other S3 service."""

import hashlib
import io
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio.datatypes import Object
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error
from minio.helpers import MAX_PART_SIZE
from minio.signer import sign_v4_s3
from minio.sse import Sse
from minio.time import to_amz_date

from parsefleet import settings
from parsefleet.errors import InputError, NotFoundError, ParsefleetError, UnavailableError
from parsefleet.store import s3_access

_REFUSALS = {"AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch"}
_WRONG_REGION = {"AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect"}
_ENCRYPTION_REFUSALS = {"InvalidArgument", "InvalidEncryptionMethod", "NotImplemented"}
_ERROR_CODE = re.compile(rb"<Code>([\w.:]+)</Code>")
_CONDITION_FAILED = (404, 409, 412)
_CONFLICT_WAITS_SECONDS = (0, 0.1, 0.5, 1, 2)

_PROBE = ".versioning-probe"


class S3Store:
    """A `Store` in a bucket. Its address and keys come from the PARSEFLEET_S3_ settings."""

    def __init__(self, location: str) -> None:
        self.location = location.rstrip("/")
        self._bucket, _, prefix = self.location.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        endpoint, self._credentials = s3_access.required("ENDPOINT"), s3_access.credentials()
        self._region = settings.text("PARSEFLEET_S3_REGION") or "us-east-1"
        self._encryption = s3_access.encryption()
        try:
            url = urlsplit(endpoint if "://" in endpoint else f"https://{endpoint}")
            if url.scheme not in ("http", "https") or url.path.strip("/") or url.username:
                raise ValueError("not a bare origin")
            self._http = s3_access.http_client(url.geturl())
            self._client = Minio(
                endpoint=url.netloc,
                credentials=self._credentials,
                secure=url.scheme == "https",
                region=self._region,
                http_client=self._http,
            )
        except ValueError as error:
            raise InputError("PARSEFLEET_S3_ENDPOINT must look like https://HOST or http://HOST:PORT.") from error
        self._origin = f"{url.scheme}://{url.netloc}"
        self._quotes_etags = True

    def create(self) -> None:
        with self._translating_errors():
            if self._bucket_exists():
                return
            try:
                self._client.make_bucket(self._bucket)
            except S3Error as error:
                if error.code == "AccessDenied":
                    raise InputError(
                        f"{self._origin} has no bucket {self._bucket}, and the key may not create one. "
                        "Check its name, or create it."
                    ) from error
                if error.code != "BucketAlreadyOwnedByYou":  # Services that start together race for it.
                    raise

    def _bucket_exists(self) -> bool:
        """Asks with a listing of our prefix. A HEAD of the bucket would need the right to list all of it."""
        try:
            next(self._client.list_objects(self._bucket, prefix=self._prefix), None)
        except S3Error as error:
            if error.code == "NoSuchBucket":
                return False
            raise
        return True

    def get(self, key: str) -> bytes:
        return self.get_versioned(key)[0]

    def get_versioned(self, key: str) -> tuple[bytes, str]:
        with self._reading(key):
            response = self._client.get_object(self._bucket, self._prefix + key)
            try:
                return response.read(), response.headers["ETag"].strip('"')
            finally:
                response.close()
                response.release_conn()

    def size(self, key: str) -> int | None:
        try:
            with self._reading(key):
                return self._client.stat_object(self._bucket, self._prefix + key).size
        except NotFoundError:
            return None

    def put(self, key: str, data: bytes) -> None:
        # In one request: the parts of a cut-off upload would outlive a purge, and aborting it takes one more right.
        with self._translating_errors():
            self._client.put_object(
                self._bucket,
                self._prefix + key,
                io.BytesIO(data),
                len(data),
                sse=self._encryption,
                part_size=MAX_PART_SIZE,
            )

    def put_if(self, key: str, data: bytes, version: str | None) -> str | None:
        quoted = self._quotes_etags
        for wait in _CONFLICT_WAITS_SECONDS:
            time.sleep(wait)
            if written := self._put_once(key, data, _condition(version, quoted)):
                if version:
                    self._quotes_etags = quoted
                return written
            try:
                stored, stored_version = self.get_versioned(key)
            except NotFoundError:
                stored, stored_version = None, None
            if stored_version != version:
                return stored_version if stored == data else None  # A retried PUT can lose to its own first attempt.
            # The condition holds, and yet was refused. Either a rival's write is under way, or this service wants the
            # ETag in its other form: HTTP puts it in quotes, which Ceph RGW and DigitalOcean Spaces do not accept.
            quoted = not quoted
        raise InputError(
            f"{self._origin} keeps refusing a conditional write in {self.location}, though its condition holds. "
            "Use a service that supports If-Match and If-None-Match on PUT."
        )

    def _put_once(self, key: str, data: bytes, condition: dict[str, str]) -> str | None:
        """Sends one conditional PUT. Returns the new version, or None if the service says that the condition failed."""
        # The SDK has no conditional PUT: it would send the condition as metadata, and overwrite.
        with self._translating_errors():
            url, headers = self._signed_put(key, data)
            # A refusal can leave a dead connection in the pool, hence `close`.
            headers |= {"Connection": "close"} | condition
            response = self._http.request("PUT", url, body=data, headers=headers, redirect=False)
        if response.status == HTTPStatus.OK:
            return response.headers["ETag"].strip('"')
        code = found[1].decode() if (found := _ERROR_CODE.search(response.data)) else ""
        if error := self._explain(code):  # First, since an unknown KMS key can be a 404 too.
            raise error
        if response.status in _CONDITION_FAILED:
            return None
        if response.status == HTTPStatus.INSUFFICIENT_STORAGE:
            raise UnavailableError(f"The store {self.location} is full. Make room, and try again.")
        raise InputError(
            f"{self._origin} answered {response.status} to a conditional write in {self.location}. "
            "Check that the key may write there, and that the service supports If-Match and If-None-Match."
        )

    def _signed_put(self, key: str, data: bytes) -> tuple[str, dict[str, str]]:
        """Returns a PUT's URL and headers. A presigned URL would leave the encryption's unsigned, which AWS refuses."""
        url = urlsplit(self._client.presigned_put_object(self._bucket, self._prefix + key))._replace(query="")
        credentials, now, digest = self._credentials.retrieve(), datetime.now(UTC), hashlib.sha256(data).hexdigest()
        headers = {"Host": url.netloc, "x-amz-date": to_amz_date(now), "x-amz-content-sha256": digest}
        if credentials.session_token:
            headers["X-Amz-Security-Token"] = credentials.session_token
        if self._encryption:
            headers |= self._encryption.headers()
        signed = sign_v4_s3(
            method="PUT",
            url=url,
            region=self._region,
            headers={**headers},
            credentials=credentials,
            content_sha256=digest,
            date=now,
        )
        return url.geturl(), {name: str(value) for name, value in signed.items()}

    def delete(self, key: str) -> None:
        with self._translating_errors():
            self._client.remove_object(self._bucket, self._prefix + key)

    def sweep(self, prefix: str) -> None:
        """Does nothing: a cut-off upload leaves nothing here."""

    def erase_old_versions(self, prefixes: Sequence[str]) -> list[str]:
        with self._translating_errors():
            left = _erase_versions(self._client, self._bucket, self._prefix, prefixes, self._encryption)
        return [key.removeprefix(self._prefix) for key in left]

    def keys(self, prefix: str, after: str = "") -> list[str]:
        return list(self._list(prefix, after, recursive=True))

    def versions(self, prefix: str) -> dict[str, str]:
        return self._list(prefix, "", recursive=True)

    def folders(self, prefix: str) -> list[str]:
        names = self._list(prefix, "", recursive=False)
        return sorted(name[len(prefix) : -1] for name in names if name.endswith("/"))

    def _list(self, prefix: str, after: str, *, recursive: bool) -> dict[str, str]:
        """Returns each key with its ETag."""
        with self._translating_errors():
            found = self._client.list_objects(
                self._bucket,
                prefix=self._prefix + prefix,
                recursive=recursive,
                start_after=self._prefix + after if after else None,
            )
            return {str(item.object_name).removeprefix(self._prefix): str(item.etag) for item in found}

    @contextmanager
    def _reading(self, key: str) -> Iterator[None]:
        """Translates the errors of a read.

        AWS denies access to a missing object unless the caller may list the bucket, so a listing decides which it is.
        """
        with self._translating_errors(key):
            try:
                yield
            except S3Error as error:
                if error.code == "AccessDenied" and key not in self._list(key, "", recursive=False):
                    raise self._missing(key) from error
                raise

    def _missing(self, key: str) -> NotFoundError:
        return NotFoundError(f"The store {self.location} has no {key}.")

    def _explain(self, code: str) -> ParsefleetError | None:
        """Returns our error for a code that any request can meet, or None."""
        if code in _REFUSALS:
            return InputError(
                f"{self._origin} refused access to {self.location} ({code}). "
                "Check PARSEFLEET_S3_ACCESS_KEY and PARSEFLEET_S3_SECRET_KEY, or the workload's identity, "
                "and what it may do, also with the bucket's KMS key if there is one."
            )
        if code in _WRONG_REGION:
            return InputError(f"{self.location} is in another region. Set PARSEFLEET_S3_REGION.")
        if "Throttling" in code:  # AWS passes its KMS's limit on as a 400.
            return UnavailableError(f"The store at {self._origin} limits our requests ({code}). Try again.")
        if code.lower().startswith("kms") or (self._encryption and code in _ENCRYPTION_REFUSALS):
            return InputError(
                f"{self._origin} cannot encrypt or decrypt in {self.location} ({code}). Check PARSEFLEET_S3_SSE and "
                "PARSEFLEET_S3_KMS_KEY_ID, that the key is enabled, and that the service has a KMS."
            )
        return None

    @contextmanager
    def _translating_errors(self, key: str = "") -> Iterator[None]:
        """Turns the SDK's errors into ours. Its messages can hold signed URLs, so none is passed on."""
        try:
            yield
        except S3Error as error:
            if error.code == "NoSuchKey":
                raise self._missing(key) from error
            if error.code == "NoSuchBucket":
                raise NotFoundError(f"{self._origin} has no bucket {self._bucket}. Check its name.") from error
            if explained := self._explain(str(error.code)):
                raise explained from error
            raise UnavailableError(f"The store {self.location} answered {error.code}. Try again.") from error
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            if isinstance(getattr(error, "reason", None), urllib3.exceptions.ResponseError):
                raise UnavailableError(
                    f"The store at {self._origin} is overloaded, or limits our requests. Try again."
                ) from error
            raise UnavailableError(
                f"The store at {self._origin} does not answer. "
                "Check that it is running, and that PARSEFLEET_S3_ENDPOINT has the right scheme, host and port. "
                "A private CA needs SSL_CERT_FILE."
            ) from error
        except ValueError as error:
            raise InputError(f"{self.location} is not a valid s3://BUCKET/PREFIX. Check the bucket's name.") from error


def _condition(version: str | None, quoted: bool) -> dict[str, str]:
    if version is None:
        return {"If-None-Match": "*"}
    return {"If-Match": f'"{version}"' if quoted else version}


def _erase_versions(client: Minio, bucket: str, root: str, prefixes: Sequence[str], sse: Sse | None) -> list[str]:
    """Deletes the old versions of every key that starts with `root` and then one of the prefixes.

    Returns the keys that still have one. If the caller may not list versions, it returns each prefix with a `*`.
    """
    if not _may_have_versions(client, bucket, root, sse):
        return []
    left = []
    for prefix in prefixes:
        try:
            left += _erase_below(client, bucket, root + prefix)
        except S3Error as error:
            if error.code != "AccessDenied":
                raise
            left.append(f"{root}{prefix}*")
    return left


def _may_have_versions(client: Minio, bucket: str, root: str, sse: Sse | None) -> bool:
    """Whether versioning is on, or has ever been."""
    try:
        return client.get_bucket_versioning(bucket).status is not None
    except S3Error as error:
        if error.code == "NotImplemented":
            return False
        if error.code != "AccessDenied":
            raise
    # The caller may not read the bucket's settings. What it may see are the versions, or else the id of a new one.
    try:
        next(client.list_objects(bucket, prefix=root + _PROBE, include_version=True), None)
    except S3Error:
        version_id = client.put_object(bucket, root + _PROBE, io.BytesIO(), 0, sse=sse).version_id
        client.remove_object(bucket, root + _PROBE)
        return version_id is not None
    return True


def _erase_below(client: Minio, bucket: str, prefix: str) -> list[str]:
    """Deletes the old versions below a prefix, and returns the keys that still have one."""
    versions = _versions(client, bucket, prefix)
    if old := [version for version in versions if _is_old(version)]:
        _delete(client, bucket, old)
        versions = _versions(client, bucket, prefix)
    left = {str(version.object_name) for version in versions if _is_old(version)}
    # A delete marker stays over a version that could not be deleted, which would otherwise become the object again.
    _delete(
        client,
        bucket,
        [version for version in versions if version.is_delete_marker and version.object_name not in left],
    )
    return sorted(left)


def _versions(client: Minio, bucket: str, prefix: str) -> list[Object]:
    return list(client.list_objects(bucket, prefix=prefix, recursive=True, include_version=True))


def _is_old(version: Object) -> bool:
    return not version.is_delete_marker and version.is_latest == "false"


def _delete(client: Minio, bucket: str, versions: Sequence[Object]) -> None:
    """Deletes these versions. A version that is locked or forbidden is passed over. The next listing shows it."""
    doomed = [DeleteObject(str(version.object_name), version.version_id or "null") for version in versions]
    try:
        list(client.remove_objects(bucket, doomed))  # Nothing is sent until its errors are read.
    except S3Error as error:
        if error.code != "AccessDenied":
            raise
