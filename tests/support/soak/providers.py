"""The stand-ins for vendors and models, with their own books: who bought what, through which process, and when."""

import base64
import contextlib
import dataclasses
import itertools
import json
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.support.model_standin import Call, ModelStandIn, error
from tests.support.soak.faults import BLOCKING, MODELS, VENDORS
from tests.support.standin import DROP, StandIn
from tests.support.vendors import PARSERS
from tests.support.vendors.base import Job

LIMITS = dict.fromkeys(VENDORS, 2) | {"extend": 1, "mistral-ocr": 1, "datalab": 3} | dict.fromkeys(MODELS, 3)
"""The most jobs or calls at once, over all runs. Each run alone would start more."""

_CALL_SECONDS, _DOCUMENT_SECONDS = 0.05, 0.3  # So that calls which may overlap do.
_LONGEST_HOLD_SECONDS = 40  # It only keeps a leaked slot from hanging the soak.


@dataclass(eq=False)
class Purchase:
    """A vendor's job, or a call to a model."""

    place: str
    run: object
    sender: object
    opened_at: float = dataclasses.field(default_factory=time.time)
    closed_at: float | None = None
    spoiled: bool = False
    """Whether a fault took the place of its reply."""
    job: Job | None = None
    document: str = ""
    """The SHA-256 of the whole, where the job was given a part."""
    receipt: object = None
    """Of a model's reply: what its record must hold."""


class Providers:
    """All requests come in by one door: the gateways' HTTP proxy, and a base URL for the reader and for the judge."""

    def __init__(self, workload):
        self.purchases = []
        self.injector = self.process_named = None
        self._workload = workload
        self._vendors = {arm: _keeping_books(PARSERS[arm])(self, arm) for arm in VENDORS}
        self._models = defaultdict(_Model)
        """By role and run, so that each has a bill of its own."""
        self._doors = {role: _Door(self._serve_model) for role in MODELS} | {"gateway": _Door(self._serve_vendor)}
        self._current = threading.local()
        self._held_run, self._may_finish = None, {}
        self._closing = contextlib.ExitStack()

    def __enter__(self):
        for standin in (*self._vendors.values(), *self._doors.values()):
            self._closing.enter_context(standin)
        self._arm_at = {standin.url: arm for arm, standin in self._vendors.items()}
        return self

    def __exit__(self, *error):
        self._closing.close()

    def vendor_limits(self):
        """The section `vendors` of the operator's file."""
        rates = {"requests_per_minute": 10**6}
        return {standin.name: {"concurrency": LIMITS[arm]} | rates for arm, standin in self._vendors.items()}

    def environment(self, role, name):
        """The settings of a process. Its name is in them, and so comes with each request that it sends."""
        if role in MODELS:
            own = {"BASE_URL": f"{self._doors[role].url}/{name}/v1", "API_KEY": ModelStandIn.key}
            own["SHARED_CONCURRENCY"] = str(LIMITS[role])
            return {f"PARSEFLEET_{role.upper()}_{variable}": value for variable, value in own.items()}
        if role != "gateway":
            return {}
        proxy = self._doors[role].url.replace("//", f"//{name}:x@")
        settings = dict.fromkeys(("HTTP_PROXY", "http_proxy"), proxy) | dict.fromkeys(("NO_PROXY", "no_proxy"), "")
        return settings | {key: value for one in self._vendors.values() for key, value in one.environment().items()}

    def bills(self, run):
        """What the run was billed for each stage."""
        read, judge = (self._models[role, run].billed_usd for role in MODELS)
        parse = sum(one.job.usd for one in self.purchases if one.run is run and one.job)
        return {"parse": parse, "read": read, "judge": judge}

    def results_left_at_azure(self, run):
        """The run's jobs that ended, and were not deleted."""
        jobs = (one.job for one in self.purchases if one.run is run and one.place == "azure")
        return [job for job in jobs if job.done and job.id not in self._vendors["azure"].deleted]

    @contextlib.contextmanager
    def holding_jobs_of(self, run):
        """Ends none of the run's jobs at a place until the place's limit is reached. It yields those that never are."""
        self._may_finish = {place: threading.Event() for place in (*run.vendors, *MODELS)}
        self._held_run, self._hold_ends = run, {}
        never_full = []
        yield never_full
        never_full += [place for place, event in self._may_finish.items() if not event.is_set()]
        self._held_run = None

    def forget(self):
        self.purchases = []
        self._models.clear()
        for standin in self._vendors.values():
            standin.requests, standin.shapes = [], []

    def open_job(self, arm, job):
        run, document = self._workload.owner_of_page(job.lines[0].page_size[0])
        self._current.bought = self._open(Purchase(arm, run, self._current.sender, job=job, document=document))
        self._current.run = run
        return self._current.bought

    def note_poll(self, purchase):
        self._current.run = purchase.run

    def is_held(self, purchase):
        place = purchase.place
        if purchase.run is not self._held_run or purchase is self._first_at(place):
            return False
        ends_at = self._hold_ends.setdefault(place, time.time() + _LONGEST_HOLD_SECONDS)
        return time.time() < ends_at and not self._may_finish[place].is_set()

    def work_on(self, purchase):
        """Takes the time of a call that blocks."""
        time.sleep(_DOCUMENT_SECONDS if purchase.place in BLOCKING else _CALL_SECONDS)
        if self.is_held(purchase):
            self._may_finish[purchase.place].wait(self._hold_ends[purchase.place] - time.time())
        purchase.closed_at = time.time()

    def _first_at(self, place):
        """A run buys one job alone, to learn the price, so that one is never held."""
        return next(one for one in self.purchases if one.run is self._held_run and one.place == place)

    def _open(self, purchase):
        self.purchases.append(purchase)
        if purchase.run is self._held_run:
            others = (one for one in self.purchases if one.run is purchase.run and one.place == purchase.place)
            if sum(one.closed_at is None for one in others) >= LIMITS[purchase.place]:
                self._may_finish[purchase.place].set()
        return purchase

    def _serve_vendor(self, method, url, headers, body):
        parts = urlsplit(url)
        origin, path = f"http://{parts.netloc}", f"{parts.path}?{parts.query}"
        if origin == (issuer := self._vendors["documentai"].issuer).url:
            return issuer.respond(method, path, headers, body)
        arm, current = self._arm_at[origin], self._current
        current.sender, current.bought, current.run = self.process_named(_proxy_user(headers)), None, None
        if self.injector.is_rate_limited(arm):
            return error(429)
        reply = self._vendors[arm].respond(method, path, headers, body)
        trouble = self.injector.at_provider(arm, current.sender, current.run, current.bought)
        return _spoil(reply, trouble, arm)

    def _serve_model(self, method, path, headers, body):
        sender = self.process_named(path.split("/")[1])
        if method == "GET":  # A probe is no work.
            return ModelStandIn().respond(method, path, headers, body)
        if self.injector.is_rate_limited(sender.role):
            return error(429)
        run, body = self._workload.owner_of_prompt(body)
        model, purchase = self._models[sender.role, run], self._open(Purchase(sender.role, run, sender))
        self.work_on(purchase)
        trouble = self.injector.at_provider(sender.role, sender, run, purchase)
        reply, purchase.receipt = model.answer(path, headers, body, whole=trouble != "reply cut at its cap")
        return _spoil(reply, trouble, sender.role)


def _spoil(reply, trouble, place):
    """Whatever becomes of the reply, the work is done and billed: the worst that a vendor can do."""
    billed_error = error(502 if place == "gemini" else 500)  # Google does not bill a 500.
    halved = dataclasses.replace(reply, whole=False)
    return {"storm of 500": billed_error, "dropped connection": DROP, "half a body": halved}.get(trouble, reply)


def _proxy_user(headers):
    return base64.b64decode(headers["proxy-authorization"].removeprefix("Basic ")).decode().partition(":")[0]


class _Door(StandIn):
    def __init__(self, respond):
        self.respond = respond


class _Model(ModelStandIn):
    _serials = itertools.count()

    def answer(self, path, headers, body, whole):
        """Returns the reply, and its receipt: an answer with the size of its prompt, or a verdict's serial number."""
        call = Call(path, headers, json.loads(body), next(self._clock))
        why = f"Call {next(self._serials)}."
        text = self.usual(call).replace('"So."', f'"{why}"') if call.is_judging else self.usual(call)
        reply = self.completion(call, text if whole else text[: len(text) // 2], whole)
        call.ended = next(self._clock)
        return reply, why if call.is_judging else (text, reply.body["usage"]["input_tokens"])


def _keeping_books(standin_class):
    class KeepingBooks(standin_class):
        def __init__(self, providers, arm):
            super().__init__()
            self._providers, self._arm, self._purchases = providers, arm, {}

        def _open_job(self, *arguments, **options):
            job = super()._open_job(*arguments, **options)
            self._purchases[job.id] = self._providers.open_job(self._arm, job)
            return job

        def polled(self, id_):
            purchase = self._purchases[id_]
            self._providers.note_poll(purchase)
            purchase.job.polls += 1
            if purchase.job.polls > 1 and not purchase.job.done and not self._providers.is_held(purchase):
                purchase.job.done, purchase.closed_at = True, time.time()
            return purchase.job

        def finished(self, job):
            self._providers.work_on(self._purchases[job.id])
            return super().finished(job)

    return KeepingBooks
