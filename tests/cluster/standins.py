"""Runs in a pod: two vendors, a model, and a switchboard that tells what they were asked and can hold their work."""

import threading

from tests.support.model_standin import ModelStandIn
from tests.support.standin import Reply, StandIn
from tests.support.vendors.extractors import Extend
from tests.support.vendors.parsers import Reducto

PORTS = VENDOR_PORT, LIMITED_VENDOR_PORT, MODEL_PORT, SWITCHBOARD_PORT = 8001, 8003, 8002, 8000


class Switchboard(StandIn):
    def __init__(self, vendor, limited, model):
        self.vendor, self.limited, self.model = vendor, limited, model
        self.answering = threading.Event()
        self.answering.set()
        model.intercept = lambda call: self.answering.wait(120) and None

    def respond(self, method, path, headers, body):
        action, _, what = path.strip("/").partition("/")
        if what:
            gate = {"vendor": self.vendor.finishing, "limited": self.limited.finishing, "model": self.answering}[what]
            hold = self.vendor.hold_all_but_the_next if what == "vendor" else gate.clear
            hold() if action == "hold" else gate.set()
        limited = {"most_open": self.limited.most_open, "bought": [[job.sha256, job.usd] for job in self.limited.jobs]}
        counts = {"jobs": len(self.vendor.jobs), "model_calls": len(self.model.calls)}
        return Reply(counts | {"billed_usd": self.vendor.billed_usd + self.model.billed_usd, "limited": limited})


if __name__ == "__main__":
    standins = Extend(), Reducto(), ModelStandIn()
    for standin, port in zip((*standins, Switchboard(*standins)), PORTS, strict=True):
        standin.address = ("0.0.0.0", port)
        standin.__enter__()
    threading.Event().wait()
