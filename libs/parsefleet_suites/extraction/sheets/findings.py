"""Collects what is wrong with the sheets, so that people can fix it all in one go."""

from dataclasses import dataclass, field

from parsefleet.errors import many_problems


@dataclass
class Findings:
    """Problems stop the run, and may quote a cell. Notices reach reports, so they give only addresses and headers."""

    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def raise_problems(self, location: str) -> None:
        if self.problems:
            raise many_problems(f"The dataset {location}", list(dict.fromkeys(self.problems)))
