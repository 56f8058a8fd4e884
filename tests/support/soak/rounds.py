"""Rounds of three runs at once, under faults, until all the faults have landed.

A round has these steps:
1. Its runs go as far as a tight cap, budget or ceiling lets them. The limit is then raised, and they go on to the end.
2. The faults stop. A clean run gives the figures that the others must have, and must be given every slot.
3. A run that was killed and left dead is resumed.
4. The stand-ins' books and the store are checked.
"""

import contextlib
import json
import signal
import time
from collections import Counter
from dataclasses import dataclass, field

import yaml

from tests.support import model_standin
from tests.support.soak import checks
from tests.support.soak.claims import Claims
from tests.support.soak.faults import lineups
from tests.support.soak.fleet import REPLICAS, Fleet
from tests.support.soak.injector import Injector
from tests.support.soak.providers import LIMITS, Providers
from tests.support.soak.spending import ROOMY, TEAMS, tight_limits
from tests.support.soak.store import faulty_store
from tests.support.soak.timeline import timeline
from tests.support.soak.workload import Workload

_FLAGS = (*model_standin.MODELS, "--concurrency", 4, "--json", "--cases")
_WORTH_RESUMING = (4, -signal.SIGKILL)
_LONGEST_STEP_SECONDS = 900  # It only keeps a broken run from hanging.
_LONGEST_SETTLING_SECONDS = 30
_MOST_IDLE_ROUNDS = 3


@dataclass
class Findings:
    breaches: list = field(default_factory=list)
    landed: Counter = field(default_factory=Counter)
    """By kind."""
    totals: Counter = field(default_factory=Counter)
    most_open: Counter = field(default_factory=Counter)
    """By vendor or model, while faults were landing."""
    disk: str = ""


class _RunFailedError(Exception):
    """A run cannot be brought to its end, so the soak cannot go on."""


def soak(minio, folder, faults, faults_per_round, dice, on_round=lambda findings: None):
    """Returns the findings. `on_round` gets them after each round."""
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(faulty_store(minio, folder / "disk"))
        workload = Workload(folder)
        providers = stack.enter_context(Providers(workload))
        (folder / "arms.yaml").write_text(yaml.safe_dump({"vendors": providers.vendor_limits()}))
        fleet = stack.enter_context(contextlib.closing(Fleet(folder, store, providers)))
        injector = Injector(fleet, store)
        stack.callback(injector.disarm)
        providers.injector, providers.process_named, store.on_served = injector, fleet.named, injector.at_store
        rounds = _Rounds(folder, workload, store, providers, fleet, injector)
        findings, vendors_by_round, idle_rounds = rounds.findings, lineups(), 0
        try:
            while faults:
                vendors = next(vendors_by_round)
                limits = tight_limits(dice, findings.totals["rounds"], vendors)
                left = rounds.play(faults[:faults_per_round], vendors, limits) + faults[faults_per_round:]
                idle_rounds = idle_rounds + 1 if len(left) == len(faults) else 0
                assert idle_rounds < _MOST_IDLE_ROUNDS, f"These never land: {left[:faults_per_round]}"
                faults = left
                on_round(findings)
        except _RunFailedError as error:
            findings.breaches.append(str(error))
        return findings


class _Rounds:
    def __init__(self, folder, workload, store, providers, fleet, injector):
        self.findings = Findings(disk=store.disk.description)
        self._folder, self._workload, self._history = folder, workload, store.history
        self._providers, self._fleet, self._injector = providers, fleet, injector
        self._billed_usd, self._counted_usd = Counter(), Counter()
        """By team, of the rounds that are over."""

    def play(self, faults, vendors, tight):
        """Returns the faults that did not land."""
        findings, breaches_before = self.findings, len(self.findings.breaches)
        findings.totals["rounds"] += 1
        runs = [self._workload.new_run(team, vendors) for team in TEAMS]
        self._injector.arm(faults, runs)
        for limits in filter(None, (tight, ROOMY)):
            self._drive(runs, limits)
            self._note(limits.breaches({run: sum(self._providers.bills(run).values()) for run in runs}))
        left = self._injector.disarm()
        clean = self._show_all_is_free(vendors)
        for run in runs:
            run.abandoned = False
        self._drive(runs, ROOMY)
        self._examine(runs, clean)
        if len(findings.breaches) > breaches_before:
            self._keep_evidence()
        self._history.forget()
        self._providers.forget()
        return left

    def _drive(self, runs, limits):
        """Starts and resumes the runs until each is complete, abandoned, or stopped by the limits."""
        fleet, deadline = self._fleet, time.monotonic() + _LONGEST_STEP_SECONDS
        fleet.set_budgets(limits.settings(self._counted_usd))
        drivers = dict.fromkeys(run for run in runs if not run.report and not run.abandoned)
        while drivers:
            if time.monotonic() > deadline:
                self._keep_evidence()
                raise _RunFailedError(f"These do not end: {[driver.name for driver in drivers.values()]}.")
            self._tend()
            for run, driver in list(drivers.items()):
                if driver is None or (driver.exit_code in _WORTH_RESUMING and not run.abandoned):
                    self.findings.totals["resumes"] += driver is not None
                    drivers[run] = self._start_driver(run, limits)
                elif driver.exit_code is not None:
                    self._note_end(drivers.pop(run), limits)
            time.sleep(0.05)

    def _tend(self):
        """Starts the services that are dead. One may also exit 4, if it began while the store was out."""
        self._fleet.tend()
        for process in list(self._fleet.ended):
            if process.role in REPLICAS and process.exit_code not in _WORTH_RESUMING:
                raise self._failure(process)

    def _failure(self, process):
        self._keep_evidence()
        return _RunFailedError(f"{process.name} exited {process.exit_code}: {process.log.read_text()[-600:]}")

    def _start_driver(self, run, limits):
        what = ("--run-id", run.id, "--dataset", run.id, "--arms", ",".join(["blind", *run.vendors]))
        who_pays = ("--team", run.team, "--max-cost-usd", limits.cap_usd)
        return self._fleet.start_command("driver", "run", *what, *who_pays, *_FLAGS, run=run)

    def _note_end(self, driver, limits):
        if driver.exit_code == 0:
            driver.run.report = json.loads(driver.output)
        elif not driver.run.abandoned:
            if not (limit := limits.which_stopped(driver.exit_code, driver.log.read_text())):
                raise self._failure(driver)
            self.findings.totals[f"runs stopped or refused by {limit}"] += 1

    def _show_all_is_free(self, vendors):
        """Makes the clean run, and checks that no slot and no money is still held, by an abandoned run or any other."""
        clean = self._workload.new_run(TEAMS[-1], vendors)
        with self._providers.holding_jobs_of(clean) as never_full:
            self._drive([clean], ROOMY)
        self._note(f"A run that was alone never got all {LIMITS[place]} slots of {place}." for place in never_full)
        self._note(_once_settled(lambda: checks.no_slot_taken(self._slot_tables(clean))))
        self._note(_once_settled(lambda: checks.nothing_reserved(self._teams())))
        if {row["completion"] for row in clean.report["ranking"]} != {1}:
            raise _RunFailedError(f"{clean.id} had no faults, and lacks results.")
        return clean

    def _slot_tables(self, run):
        """Those that the run has used. In any other, nobody has been there to clear what a dead process left."""
        keys = {write.key for write in self._history.writes("limits/") if write.sender.run is run}
        return {key: self._history.read(key) for key in keys}

    def _teams(self):
        """Each team's month, as `spend` gives it."""
        command = self._fleet.start_command("spend", "spend", "--json")
        while command.exit_code is None:
            time.sleep(0.05)
            self._tend()
        if command.exit_code:
            raise self._failure(command)
        return json.loads(command.output)["teams"]

    def _examine(self, runs, clean):
        findings, purchases, unknown_jobs = self.findings, self._providers.purchases, set()
        for run in (*runs, clean):
            unknown_jobs.update(self._examine_run(run, clean))
        self._note(checks.nothing_torn(self._history.writes()))
        documents = self._history.writes("documents/")
        self._note(
            checks.reads_back(documents, {one.key: self._history.read(one.key) for one in documents if one.stored_at})
        )
        self._note(
            _once_settled(lambda: checks.teams_pay_their_bills(self._teams(), self._billed_usd, self._counted_usd))
        )
        for place, limit in LIMITS.items():
            # A job whose id nobody has is never polled, so the stand-in cannot tell when it would have ended.
            known = [one for one in purchases if one.place == place and one not in unknown_jobs]
            if (most := checks.most_open(known)) > limit:
                self._note([f"{place} has a limit of {limit}, and had {most} open at once."])
            findings.most_open |= {place: checks.most_open([one for one in known if one.run is not clean])}
        while self._fleet.ended:
            self._examine_log(self._fleet.ended.pop())
        findings.landed = Counter(fault.kind for fault in self._injector.landed)
        findings.totals.update(self._injector.tally)
        self._injector.tally.clear()
        findings.totals["writes checked"] += len(self._history.writes())

    def _examine_run(self, run, clean):
        """Returns the run's jobs whose id was never stored."""
        prefix, spend, bills = f"runs/{run.id}/", run.report["spend"], self._providers.bills(run)
        purchases = [one for one in self._providers.purchases if one.run is run]
        objects, writes = self._history.objects(prefix), self._history.writes(prefix)
        claims = Claims(purchases, writes, objects)
        breaches = [
            *checks.same_accuracy(run.report, clean.report),
            *checks.reads_back(writes, objects),
            *checks.replies_recorded(purchases, objects),
            *checks.deleted_or_said(self._providers.results_left_at_azure(run), run.report),
            *checks.no_reply_bought_twice(writes, objects),
            *checks.spend_covers_bills(spend, bills),
            *claims.breaches(),
        ]
        self._note(f"{run.id}: {breach}" for breach in breaches)
        self._billed_usd[run.team] += sum(bills.values())
        self._counted_usd[run.team] += spend["total_usd"]
        if run is not clean:
            lost_to_kills = [one for one in claims.never_stored() if not one.spoiled]
            self.findings.totals.update(
                {
                    "runs under faults": 1,
                    "objects read back": len(objects),
                    "vendor purchases needed": sum(one.run is clean for one in self._providers.purchases if one.job),
                    "vendor purchases made": sum(bool(one.job) for one in purchases),
                    "jobs lost to a kill between the submit and the write of its id": len(lost_to_kills),
                    "USD billed for those jobs": sum(one.job.usd for one in lost_to_kills),
                    "USD billed": sum(bills.values()),
                    "USD counted as spent": spend["total_usd"],
                    "USD of that assumed": spend["assumed_usd"],
                }
            )
        return claims.never_stored()

    def _examine_log(self, process):
        log = process.log.read_text() if process.log.exists() else ""
        if 'File "' in log or 'File \\"' in log:
            self._note([f"{process.log} has a traceback."])

    def _note(self, breaches):
        self.findings.breaches += [f"Round {self.findings.totals['rounds']}: {breach}" for breach in breaches]

    def _keep_evidence(self):
        """Writes the round's writes, purchases and faults in the order of time, since the store's disk will be gone."""
        path = self._folder / f"round-{self.findings.totals['rounds']}.log"
        path.write_text(
            timeline(self._history.writes(), self._providers.purchases, self._fleet.ended, self._injector.began)
        )


def _once_settled(check):
    """Returns the breaches that last. What a dead process held comes free only when its lease has run out."""
    deadline = time.monotonic() + _LONGEST_SETTLING_SECONDS
    while (breaches := list(check())) and time.monotonic() < deadline:
        time.sleep(1)
    return breaches
