import os
import signal
import subprocess
import urllib.request
from contextlib import contextmanager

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

    def __init__(self, program, folder):
        self.address = f"127.0.0.1:{free_port()}"
        self.settings = {
            "PARSEFLEET_S3_ENDPOINT": f"http://{self.address}",
            "PARSEFLEET_S3_ACCESS_KEY": self.user,
            "PARSEFLEET_S3_SECRET_KEY": self.password,
        }
        self._command = [program, "server", "--address", self.address, "--certs-dir", folder / "certs", folder / "data"]
        self._process = None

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
