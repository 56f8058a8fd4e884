"""What `gate` prints."""

from typing import Any

from parsefleet_scorer.lanes import arm_in_lane
from parsefleet_scorer.ranking import Row
from parsefleet_scorer.render.page import Grid, Output, Page
from parsefleet_scorer.wording import change, changes, grading, rate


def gate_output(data: dict[str, Any], headline: str) -> Output:
    arms, baseline = data["arms"], data["baseline_run_id"]
    against = f"the baseline {data['baseline']} ({baseline})" if data["baseline"] else baseline
    header = ["Arm", "Gate", headline, "Baseline's", "Change", "95% interval", "Completion", "Baseline's"]
    causes = [f"{arm_in_lane(row)}: {cause['message']}" for row in arms for cause in row["causes"]]
    page = Page(
        title=f"Run {data['run_id']} {'passes' if data['passed'] else 'trips'} the gate, against {against}",
        summary=causes or ["No arm is shown to have fallen by more than noise, and no critical case stopped passing."],
        facts=[grading(data)],
        grids=[Grid("", header, list(map(_cells, arms)), labels=2)],
        notes=[
            *(f"Advisory for {arm_in_lane(row)}: {advisory}" for row in arms for advisory in row["advisories"]),
            "A change is in points, over the cases that both runs scored. A fall within its interval can go unseen.",
            *data["notices"],
        ],
    )
    about = {name: data[name] for name in ("run_id", "baseline_run_id")}
    rows = [row | about | {"causes": " ".join(cause["check"] for cause in row["causes"])} for row in arms]
    return Output(data, rows, page)


def _cells(row: Row) -> list[str]:
    return [
        *(arm_in_lane(row), "TRIPPED" if row["tripped"] else "passed", rate(row["score"]), rate(row["baseline_score"])),
        *(change(row["difference"]), changes(row["ci95"]), rate(row["completion"]), rate(row["baseline_completion"])),
    ]
