"""`parsefleet submit`."""

import shlex
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from parsefleet_api.progress import print_notice
from parsefleet_cli import console
from parsefleet_cli.commands.run import print_ending
from parsefleet_cli.flags import Cases, Json, taking_a_cluster, taking_a_spec

if TYPE_CHECKING:
    from parsefleet.rpc.client import Peer
    from parsefleet_api.locations import Where
    from parsefleet_jobs.planning.spec import Spec


@taking_a_spec
@taking_a_cluster
def submit(
    spec: "Spec",
    where: "Where",
    dry_run: Annotated[bool, Option("--dry-run", help="Print the Job's manifest, and send nothing.")] = False,
    watch: Annotated[bool, Option("--watch", help="Follow the run, and print its board.")] = False,
    as_json: Json = False,
    cases: Cases = False,
) -> None:
    """Run a benchmark as a Kubernetes Job. A local dataset is uploaded."""
    if dry_run and watch:
        raise BadParameter("give --dry-run or --watch, not both.")
    if dry_run:
        _print_manifest(spec, where, as_json)
    else:
        _submit(spec, where, watch, as_json, cases)


def _print_manifest(spec: "Spec", where: "Where", as_json: bool) -> None:
    import yaml

    from parsefleet_api.cluster import render_job

    with console.showing_progress() as progress:
        manifest = render_job(spec, where, progress)
    if as_json:
        console.print_json(manifest)
    else:
        print(yaml.safe_dump(manifest, sort_keys=False, allow_unicode=True), end="")


def _submit(spec: "Spec", where: "Where", watch: bool, as_json: bool, cases: bool) -> None:
    from parsefleet.v1.scorer_pb2 import ReportRequest
    from parsefleet_api import cluster
    from parsefleet_api.locations import ask_scorer, how_to_open, run_link
    from parsefleet_api.scorer import fetch_run

    release = cluster.prepare_submission(spec, where)
    run_id = spec.run_id or ""
    watch_command = shlex.join(["parsefleet", "watch", run_id, *release.flags])
    link = run_link(run_id, release)

    async def submit_and_print(scorer: "Peer") -> None:
        with console.showing_progress() as progress:
            job = await cluster.submit(scorer, spec, release, progress)
            if not watch:
                await cluster.await_admission(scorer, spec, release, progress)
        if watch:
            print_notice(f"The Job {job} goes on if you leave. To come back: {watch_command}")
            wanted = ReportRequest(format="json" if as_json else "table", cases=cases, width=console.table_width())
            wanted.MergeFrom(ReportRequest(monthly_pages=spec.monthly_pages or 0, core_hour_usd=spec.core_hour_usd))
            with console.showing_progress() as progress:
                ending = await cluster.await_ending(scorer, spec, release, wanted, progress)
            print_ending(ending, as_json)
            if ending.report:
                run = await fetch_run(scorer, run_id)  # A resume's spec does not name the suite.
                print_notice(f"\n{how_to_open(run_id, run.suite, release)}")
            if error := ending.incomplete or ending.gate_error:
                raise error
        elif as_json:
            place = {"namespace": release.cluster.namespace, "release": release.name}
            console.print_json({"run_id": run_id, "job": job, **place, "dataset": spec.dataset, "url": link})
        else:
            print(f"Run {spec.run_id}, as the Job {job}. Next: {watch_command}")
            if link:
                print(f"Or follow it at {link}")

    ask_scorer(release, submit_and_print)
