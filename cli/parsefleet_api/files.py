"""Writes users' files, whole or not at all."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Mapping
from pathlib import Path

from parsefleet.errors import InputError

_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"))


def write_files(files: Mapping[Path, bytes | bytearray], flag: str = "--out") -> None:
    """Writes each file beside its place, and moves none there until all are on the disk. It makes their folders."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, content in files.items():
            if path.absolute().parent in _DEVICE_FOLDERS or (path.exists() and not path.is_file()):
                path.write_bytes(content)  # Such as /dev/stdout or a pipe, which must not be replaced.
                continue
            target = Path(os.path.realpath(path))  # A link stays a link.
            partial = target.with_name(f".{uuid.uuid4().hex}.partial")
            staged[partial] = target
            _stage(content, partial, target)
        for partial, path in staged.items():
            partial.replace(path)
    except OSError as error:
        raise unwritable(path, error, flag) from error
    finally:
        for partial in staged:
            with contextlib.suppress(OSError):
                partial.unlink()


def _stage(content: bytes | bytearray, partial: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("wb") as file:
        if target.exists():
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            shutil.copymode(target, partial)  # Before it has content: its owner may have kept it private.
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # Some file systems report a full disk only now.


def unwritable(path: Path, error: OSError, flag: str = "--out") -> InputError:
    advice = "Make room, or give" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Give"
    return InputError(f"{path} cannot be written: {error.strerror}. {advice} another {flag}.")
