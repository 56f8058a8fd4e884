"""The disk under the soak's MinIO, which can be filled and freed again."""

import contextlib
import errno
import os
import resource
import shutil
import subprocess

_SIZE_MB = 256
_BLOCK_BYTES = 4096


@contextlib.contextmanager
def small_disk(folder):
    """Yields a tmpfs at that folder. If this user may not mount one, it yields a limit on the size of files."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={_SIZE_MB}m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        yield _FileSizeLimit()
        return
    try:
        yield _Tmpfs(folder)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class _Tmpfs:
    description = f"a tmpfs of {_SIZE_MB} MB"

    def __init__(self, folder):
        self._ballast = folder / "ballast"

    def fill(self, pid):
        """Takes every block that is left. Each write then fails with ENOSPC, and MinIO answers 507."""
        with self._ballast.open("wb") as ballast:
            size, step = 0, _SIZE_MB * 2**20
            while step >= _BLOCK_BYTES:
                if step <= shutil.disk_usage(self._ballast).free:
                    try:
                        os.posix_fallocate(ballast.fileno(), size, step)
                        size += step
                    except OSError as error:  # MinIO took some of it meanwhile.
                        if error.errno != errno.ENOSPC:
                            raise
                else:
                    step //= 2

    def free(self, pid):
        self._ballast.unlink()


class _FileSizeLimit:
    description = "a limit on the size of MinIO's files, since no tmpfs could be mounted"

    def fill(self, pid):
        """Lets that process grow no file. Each write then fails with EFBIG, and MinIO answers 500."""
        self._limit(pid, 0)

    def free(self, pid):
        self._limit(pid, resource.getrlimit(resource.RLIMIT_FSIZE)[0])

    def _limit(self, pid, size):
        with contextlib.suppress(ProcessLookupError):  # It is being restarted, and the next has no limit.
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
