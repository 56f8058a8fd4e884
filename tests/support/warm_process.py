"""Commands and workers in processes that are forked with their imports done, which are most of a short one's time.

A cold command, and the test of the workers themselves, spawn their workers as the product does.
"""

import gc
import multiprocessing
import os
import pkgutil
import signal
import sys
from multiprocessing import forkserver, reduction

from parsefleet.processes import workers
from parsefleet_gateway import arms

# Nothing here may act on a setting that it reads when it is imported, as the Hub's client does.
_IMPORTED = [
    *(f"parsefleet_{name}.service" for name in ("gateway", "reader", "judge", "scorer")),
    *(f"parsefleet_cli.{name}" for name in ("app", "main")),
    *(f"parsefleet_api.{name}" for name in ("cluster", "plans", "runs", "serve", "web")),
    "parsefleet_web.access.oidc",
    "parsefleet_cli.stopping",
    "rich.cells",
    *(module.name for module in pkgutil.iter_modules(arms.__path__, f"{arms.__name__}.")),
    "parsefleet.model.client",
    "parsefleet.pdf.document",
    "parsefleet_strike.text_layer.reader",
    "parsefleet.store.s3",
    "parsefleet_suites.redline.definition",
    "_strptime",
    "anyio._backends._asyncio",
    "google.protobuf.descriptor_pb2",
    "httpcore",
    "httpcore2",
    "kubernetes.client.api.core_v1_api",
    "openai.resources.chat",
    "pymupdf",
    "scipy.special",
]
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(_IMPORTED)


class WarmProcess:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, folder, environment, out, err):
        self.args = arguments
        self._process = _CONTEXT.Process(target=_run, args=(arguments, folder, environment, out, err))
        self._process.start()

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.returncode is not None, f"{self.args} did not end"
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self._process.pid, number)

    def kill(self):
        self._process.kill()


def _run(arguments, folder, environment, out, err):
    from parsefleet_cli.main import main

    forkserver.ForkServer.ensure_running = lambda self: None  # Its workers come from the server that it came from.
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell has its background jobs ignore it.
    os.chdir(folder)
    _settle_in(environment)
    for descriptor, path in ((1, out), (2, err)):
        with path.open("w") as file:
            os.dup2(file.fileno(), descriptor)
    sys.argv[1:] = arguments
    main()


def _settle_in(environment):
    gc.freeze()  # Else a collection would walk, and so copy, all that is shared with the server.
    os.environ.clear()
    os.environ.update(environment)


class _StandardError:
    """Arrives in a new process as a handle on the sender's."""

    def __reduce__(self):
        return list, ([reduction.DupFd(2)],)


class _WarmWorker:
    """As much of `subprocess.Popen` as the workers' pool uses."""

    def __init__(self, pipe):
        self._process = _CONTEXT.Process(target=_work, args=(pipe, dict(os.environ), _StandardError()), daemon=True)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self._process.exitcode

    def kill(self):
        self._process.kill()


def _work(pipe, environment, stderr):
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _settle_in(environment)
    os.dup2(stderr[0].detach(), 2)
    workers._serve(pipe)


spawn_cold_worker = workers._spawn
# From 3.14, a forked command lacks the key with which to ask the server for a worker.
if sys.version_info < (3, 14):
    workers._spawn = _WarmWorker
