"""Two runs compared, or two of their parsers."""

from starlette.requests import Request
from starlette.responses import Response

from parsefleet.errors import InputError
from parsefleet.v1.scorer_pb2 import RunSummary, Side
from parsefleet_web.pages.run import has_board
from parsefleet_web.rendering import page
from parsefleet_web.scorer import Scorer

_SCORING_MODES = ("strict", "compatible")


async def comparison(request: Request) -> Response:
    """Shows the form, and the verdicts once the query names two runs: `run` and `parser`, each given twice."""
    scorer, query = Scorer(request), request.query_params
    runs = {run.run_id: run for run in await scorer.runs() if has_board(run)}
    run_ids, parsers = [*query.getlist("run"), "", ""][:2], [*query.getlist("parser"), "", ""][:2]
    # The form keeps a parser when another run is chosen, which may lack it.
    sides = [
        Side(run_id=run_id, arm=parser if run_id in runs and parser in runs[run_id].arms else "")
        for run_id, parser in zip(run_ids, parsers, strict=True)
    ]
    scoring = query["scoring"] if query.get("scoring") in _SCORING_MODES else ""
    problem, result = "", None
    if len(query.getlist("run")) > 2:
        problem = "Choose two runs. The history of a dataset shows more at once."
    elif unknown := [run_id for run_id in run_ids if run_id and run_id not in runs]:
        problem = f"There is no run {unknown[0]} with a board."
    elif all(run_ids) and not (problem := _why_not(sides, [runs[run_id] for run_id in run_ids])):
        try:
            result = await scorer.comparison(sides[0], sides[1], scoring)
        except InputError as error:
            problem = scorer.explain(error, "They differ in their reader, judge or scoring, or they share no case.")
            problem = problem.replace("Give --scoring", "Choose a scoring above")
    values = {"runs": runs, "sides": sides, "scoring": scoring, "modes": _SCORING_MODES}
    return page(request, "compare.html", values | {"problem": problem, "result": result}, 422 if problem else 200)


def _why_not(sides: list[Side], runs: list[RunSummary]) -> str:
    """Says why two runs cannot be compared, in the form's terms, if that shows without scoring them."""
    first, second = runs
    first_arm, second_arm = sides[0].arm or sides[1].arm, sides[1].arm or sides[0].arm
    if first.suite != second.suite:
        return f"{first.run_id} is of the suite {first.suite}, and {second.run_id} is of {second.suite}."
    if first.run_id == second.run_id and first_arm == second_arm:
        return "Both sides are the same. Choose two runs, or two parsers of one run."
    if first_arm and (first_arm not in first.arms or second_arm not in second.arms):
        return f"Only one of the runs has {first_arm}. Choose a parser of each."
    if not first_arm and set(first.arms).isdisjoint(second.arms):
        return f"{first.run_id} and {second.run_id} have no parser in common. Choose one of each."
    return ""
