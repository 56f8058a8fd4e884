"""The fields that an extraction got wrong in one document, for the gate."""

from parsefleet_suites.extraction.grading import shown_value
from parsefleet_suites.suite import WHOLE_CASE, CaseScore, Mistake


def mistakes(case: CaseScore) -> list[Mistake]:
    """Lists each place that cost points in any repeat, once. A failure is one mistake, in the whole document."""
    if reason := case.fields["failure"]:
        return [Mistake(WHOLE_CASE, None, f"failed: {reason}")]
    found: dict[tuple[str, bool], Mistake] = {}
    for loss in case.fields["losses"]:
        is_invented = loss["kind"] == "invented"
        if loss["points"] > 0 and (loss["path"], is_invented) not in found:
            expected, actual = (
                "(nothing)" if loss[side] is None else shown_value(loss[side]) for side in ("expected", "actual")
            )
            found[loss["path"], is_invented] = Mistake(loss["path"], expected, actual, is_invented)
    return list(found.values())
