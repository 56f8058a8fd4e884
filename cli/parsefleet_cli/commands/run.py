"""`parsefleet run`, and the printing of a run's end, which `demo`, `score` and `submit` share."""

import json
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING

from parsefleet_api import DEFAULT_STORE
from parsefleet_api.progress import print_notice
from parsefleet_cli import console, in_a_pod
from parsefleet_cli.flags import (
    Cases,
    Store,
    taking_a_spec,
    taking_run_reports,
)
from parsefleet_cli.gate_reports import GateReports

if TYPE_CHECKING:
    from parsefleet_api.runs import Ending
    from parsefleet_jobs.planning.spec import Spec


@taking_run_reports
@taking_a_spec
def run(spec: "Spec", reports: GateReports, store: Store = DEFAULT_STORE, cases: Cases = False) -> None:
    """Run a benchmark and print its board."""
    run_spec(spec, store, reports, cases)


def run_spec(
    spec: "Spec", location: str, reports: GateReports, cases: bool, outputs: Mapping[str, str] | None = None
) -> None:
    from parsefleet.v1.scorer_pb2 import ReportRequest
    from parsefleet_api.locations import how_to_open
    from parsefleet_api.runs import SuiteRun
    from parsefleet_cli.stopping import run_until_signal, with_resume_command

    as_json, formats = reports.as_json or in_a_pod.is_job(), [format_ for format_, _ in reports.layouts()]
    prints_table = not (as_json or reports.takes_standard_output)
    wanted = ReportRequest(format="json" if as_json else "table", cases=cases, width=console.table_width(), save=True)
    wanted.MergeFrom(ReportRequest(monthly_pages=spec.monthly_pages or 0, core_hour_usd=spec.core_hour_usd))
    with console.showing_progress() as progress:
        work = SuiteRun(spec, location, progress, outputs or {})
        ending = run_until_signal(work, lambda: work.run(wanted, formats), ["run"])
    if in_a_pod.is_job():
        in_a_pod.log_ending(work.run_id, ending, how_to_open(work.run_id, work.suite, location))
    if work.already_complete:
        if not prints_table or not sys.stdout.isatty():
            print_notice(work.already_complete)
        if prints_table:
            print(work.already_complete, end="\n\n")
    if not reports.takes_standard_output:
        print_ending(ending, as_json)
    # A run that stopped short has not passed, whatever the gate says of the part that it did.
    if ending.gate_reports and (ending.gate_error or not ending.incomplete):
        reports.deliver(ending.gate_reports)
    if ending.report and prints_table:
        print_notice(f"\n{how_to_open(work.run_id, work.suite, location)}")
        if work.explorer_file:
            print_notice(f"As one file, to keep or send: {work.explorer_file}")
    if ending.incomplete:
        raise with_resume_command(ending.incomplete, work, ["run"])
    if ending.gate_error:
        raise ending.gate_error


def print_ending(ending: "Ending", as_json: bool) -> None:
    """Prints the board and then the gate. As JSON they are one document."""
    board = ending.report
    if not board:
        return
    if as_json and ending.gate_report is not None:
        console.print_json(json.loads(board) | {"gate": json.loads(ending.gate_report or "null")})
    elif ending.gate_report:
        print(board, ending.gate_report, sep="\n", end="")
    else:
        print(board, end="")
    sys.stdout.flush()
