"""The published board's vendors, as stand-ins that take their published times. No score from them is a vendor's."""

import contextlib
import math
import random
import threading
import time
from collections import Counter, defaultdict

from tests.support.board import contracts
from tests.support.vendors import PARSERS

MEDIAN_SECONDS = {
    **{"extend": 17, "fable": 336, "reducto": 5, "llamaparse-plus": 82, "llamaparse": 16, "datalab-tc": 34},
    **{"datalab": 24, "astra": 256, "pulse": 53, "mistral-ocr": 15, "unstructured": 65},
}
_SPREAD = 0.3  # Of the logarithm of a contract's time, since contracts differ in length.


class _Timed:
    """Mixed into a vendor's stand-in."""

    arms, scale = (), 0.0

    def __init__(self):
        super().__init__()
        self.seconds, self.due, self._repeats, self._current = [], {}, Counter(), threading.local()

    def respond(self, method, path, headers, body):
        self._current.is_dearer = b"agentic_plus" in body[:2_000] or "track-changes" in path
        try:
            return super().respond(method, path, headers, body)
        finally:
            self.requests.clear()
            self.shapes.clear()

    def take_job(self, pdf, *, marks=("~~", "~~"), **more):
        job = super().take_job(pdf, marks=marks, **more)
        arm = max(self.arms, key=len) if self._current.is_dearer else min(self.arms, key=len)
        contract = contracts.contract_of(job.lines[0].text)
        self._repeats[arm, contract] += 1
        seed, missed = f"{arm} {contract} {self._repeats[arm, contract]}", list(MEDIAN_SECONDS).index(arm) / 12
        job.pages = contracts.by_page(contracts.markdown(contract, marks, seed, missed))
        seconds = MEDIAN_SECONDS[arm] * self.scale * math.exp(random.Random(contract).gauss(0, _SPREAD))
        self.seconds.append(seconds)
        self.due[job.id] = time.monotonic() + seconds
        return job

    def polled(self, id_):
        job = self.jobs[int(id_.removeprefix("job-"))]
        job.polls += 1
        job.done = time.monotonic() >= self.due[id_]
        return job

    def finished(self, job):
        time.sleep(max(self.due[job.id] - time.monotonic(), 0))
        job.done = True
        return job


@contextlib.contextmanager
def timed_vendors(scale):
    """Yields each stand-in. Its `seconds` are those of the jobs that it took, and `due` has when each ends."""
    arms = defaultdict(list)
    for arm in MEDIAN_SECONDS:
        arms[PARSERS[arm]].append(arm)
    with contextlib.ExitStack() as stack:
        kinds = [type(kind.__name__, (_Timed, kind), {"arms": own, "scale": scale}) for kind, own in arms.items()]
        yield [stack.enter_context(kind()) for kind in kinds]
