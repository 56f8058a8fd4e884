from parsefleet.errors import InputError
from parsefleet.rpc.client import Peer
from parsefleet.v1.scorer_pb2 import CompareRequest, GateRequest, ReportRequest, Side
from parsefleet.v1.scorer_pb2_grpc import ScorerServiceStub
from parsefleet_cli.delivery import deliver, layout_of
from parsefleet_cli.flags import Shown, Where
from parsefleet_cli.places import ask_scorer, place_of_runs
from parsefleet_cli.scorer_calls import fetch_gate, fetch_report


def print_report(request: ReportRequest, where: Where, shown: Shown) -> None:
    request.format, request.width = layout_of(shown)
    deliver(ask_scorer(place_of_runs(where, request.run_id), lambda scorer: fetch_report(scorer, request)), shown.out)


def side(text: str) -> Side:
    run_id, colon, arm = text.partition(":")
    if not run_id or (colon and not arm):
        raise InputError(f"{text!r} names no {'arm' if run_id else 'run'}. Write RUN or RUN:ARM.")
    return Side(run_id=run_id, arm=arm)


def print_comparison(request: CompareRequest, where: Where, shown: Shown) -> None:
    request.format, request.width = layout_of(shown)

    async def fetch(scorer: Peer) -> str:
        async with scorer.call() as channel:
            return b"".join([piece.content async for piece in ScorerServiceStub(channel).Compare(request)]).decode()

    deliver(ask_scorer(place_of_runs(where, request.first.run_id), fetch), shown.out)


def print_gate(request: GateRequest, where: Where, shown: Shown) -> None:
    request.format, request.width = layout_of(shown)
    text, failure = ask_scorer(place_of_runs(where, request.run_id), lambda scorer: fetch_gate(scorer, request))
    deliver(text, shown.out)
    if failure:
        raise failure
