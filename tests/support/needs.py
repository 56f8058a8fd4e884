import hashlib
import shutil
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def need_program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def need_data(name):
    folder = ROOT.parent / "shared" / "data" / name
    return folder if folder.is_dir() else pytest.skip(f"the public documents are not in ../shared/data/{name}")


def need_katex():
    from parsefleet.printing import katex

    if missing := katex.missing():
        pytest.skip(missing)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60, every=0.02):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every)
    return result


def need_parser(name):
    """Returns the environment of a real open-source parser, in the image's version. It is installed once."""
    from parsefleet.errors import UnavailableError
    from parsefleet_gateway.open_source import installer, packages
    from tests.support.quiet import Quiet

    if missing := packages.find_package(name)[0].missing_program():
        pytest.skip(f"{name} {missing}")
    pins = ROOT / "docker/arms-constraints.txt"
    folder = ROOT / ".tools/arms" / hashlib.sha256(pins.read_bytes()).hexdigest()[:8]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARSEFLEET_ARMS_DIR", str(folder))
        if "@" not in name:
            patch.setenv("UV_CONSTRAINT", str(pins))
        try:
            return installer.install([name], Quiet())[0].folder
        except UnavailableError as error:
            pytest.skip(f"the package index cannot be reached: {error}")
