import base64
import json
import os
import signal
import subprocess
import tempfile
import urllib.request
import uuid
from contextlib import contextmanager

from minio import Minio, MinioAdmin
from minio.credentials import StaticProvider

from tests.support.needs import free_port, wait_for


def answers(url):
    try:
        with urllib.request.urlopen(url, timeout=5):
            return True
    except OSError:
        return False


class MinioServer:
    """A real MinIO on loopback. It keeps its data and its port from one start to the next."""

    user, password = "test-user", "test-password"
    kms_key = "test-key"

    def __init__(self, program, folder):
        self.address = f"127.0.0.1:{free_port()}"
        self.settings = {
            "PARSEFLEET_S3_ENDPOINT": f"http://{self.address}",
            "PARSEFLEET_S3_ACCESS_KEY": self.user,
            "PARSEFLEET_S3_SECRET_KEY": self.password,
        }
        self._command = [program, "server", "--address", self.address, "--certs-dir", folder / "certs", folder / "data"]
        self._process = None

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        wait_for(self._is_up)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def _is_up(self):
        if self._process is None or self._process.poll() is not None:  # It exits if a client has its port just then.
            environment = os.environ | {
                "MINIO_UPDATE": "off",
                "MINIO_BROWSER": "off",
                "MINIO_ROOT_USER": self.user,
                "MINIO_ROOT_PASSWORD": self.password,
                "MINIO_KMS_SECRET_KEY": f"{self.kms_key}:{base64.b64encode(bytes(32)).decode()}",
            }
            self._process = subprocess.Popen(
                self._command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        return answers(f"http://{self.address}/minio/health/cluster")


@contextmanager
def minio_server(program, folder):
    """Yields the settings that reach it."""
    server = MinioServer(program, folder)
    try:
        server.start()
        yield server.settings
    finally:
        server.kill()


class Bucket:
    """A new bucket, as its administrator sees it. Our store is below a prefix of it."""

    def __init__(self, settings, object_lock=False):
        self._address = settings["PARSEFLEET_S3_ENDPOINT"].removeprefix("http://")
        self._root = StaticProvider(MinioServer.user, MinioServer.password)
        self.client = Minio(self._address, credentials=self._root, secure=False)
        self.name = f"test-{uuid.uuid4().hex[:12]}"
        self.location = f"s3://{self.name}/team/ours"
        self.client.make_bucket(self.name, object_lock=object_lock)

    def limited_user(self, *more_actions, denied=()):
        """Returns the settings of a user who may list, read, write and delete below our prefix, and nothing else."""
        bucket = f"arn:aws:s3:::{self.name}"
        actions = ["s3:ListBucket", "s3:GetObject", "s3:PutObject", "s3:DeleteObject", *more_actions]
        listing = [action for action in actions if action.startswith("s3:List")]
        on_objects = [action for action in actions if action not in listing]
        within = {"StringLike": {"s3:prefix": ["team/ours/*"]}}
        statements = [
            {"Effect": "Allow", "Action": listing, "Resource": [bucket], "Condition": within},
            {"Effect": "Allow", "Action": on_objects, "Resource": [f"{bucket}/team/ours/*"]},
            *({"Effect": "Deny", "Action": [action], "Resource": [bucket, f"{bucket}/*"]} for action in denied),
        ]
        return self.user_with(statements)

    def user_with(self, statements):
        """Returns the settings of a new user with that policy."""
        user = uuid.uuid4().hex[:12]
        admin = MinioAdmin(endpoint=self._address, credentials=self._root, secure=False)
        with tempfile.NamedTemporaryFile("w") as policy:
            json.dump({"Version": "2012-10-17", "Statement": statements}, policy)
            policy.flush()
            admin.policy_add(user, policy.name)
        admin.user_add(user, MinioServer.password)
        admin.policy_set(user, user=user)
        return {"PARSEFLEET_S3_ACCESS_KEY": user, "PARSEFLEET_S3_SECRET_KEY": MinioServer.password}

    def versions(self):
        """Every version that has content, old ones too."""
        found = self.client.list_objects(self.name, recursive=True, include_version=True)
        return [version for version in found if not version.is_delete_marker]

    def read(self, version):
        with self.client.get_object(self.name, version.object_name, version_id=version.version_id) as response:
            return response.read()
