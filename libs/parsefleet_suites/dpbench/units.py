"""Checks that a run can be carried out and scored. Its parses are those of `parsefleet_suites.units`."""

from parsefleet import limits
from parsefleet.errors import InputError
from parsefleet.records.runs import Run
from parsefleet.text.phrases import listed
from parsefleet.units import SOURCE
from parsefleet_suites.units import Work


def require_fit_for(work: Work, mode: str) -> None:
    """Raises InputError if a reference is too long for this mode of scoring."""
    too_long = [id_ for id_, case in work.cases.items() if not case["fits_compatible"]]
    if too_long and mode == "compatible":
        raise InputError(
            f"Too long for compatible scoring, whose time grows with the square of the length: "
            f"{listed(too_long, 5)}. The limit for a reference is {limits.MAX_COMPATIBLE_CHARACTERS // 4:,} "
            f"characters, and about {limits.MAX_COMPATIBLE_CELLS // 4:,} cells or headings. Use --scoring strict."
        )


def review(run: Run) -> list[str]:
    """Refuses a run that could not be scored, or whose arms would need a PDF that the dataset lacks."""
    work = Work(run)
    require_fit_for(work, run.manifest.scoring)
    lacking = [id_ for id_ in work.cases if (id_, SOURCE) not in work.files]
    if lacking and not all(arm.supplied for arm in run.manifest.arms):
        raise InputError(
            f"The dataset lacks the PDFs of {len(lacking):,} of its {len(work.cases):,} references, such as "
            f"{lacking[0]}. `parsefleet validate` lists them. Only `score` can do without."
        )
    return list(run.manifest.dataset.notices)
