"""Chooses the parsers for a suite that has no labels, and so scores each parser against the others."""

from collections.abc import Sequence

from parsefleet.errors import InputError
from parsefleet.text.phrases import listed
from parsefleet.v1.catalog_pb2 import SELECTION_DEFAULT, Arm
from parsefleet_jobs.planning.offer import Offer
from parsefleet_jobs.planning.select_arms import LIGHT_PARSERS, Kind, is_not_installed, kind_of

_BUILT_IN = ("", "pymupdf4llm")  # By distribution. PyMuPDF brings the second along.


def with_free_parsers_by_default(offer: Offer) -> Offer:
    """Makes a run that names no arms take every free parser that is ready, each once, and nothing else."""
    chosen: dict[str, str] = {}
    for arm in sorted(offer.arms, key=lambda arm: ("@" in arm.name, arm.name)):
        if _is_free_and_here(arm) and not offer.readiness[arm.name].obstacles:
            # Another version of a parser is for comparing versions, and is taken only by name.
            chosen.setdefault(arm.name.partition("@")[0] if arm.HasField("open_source") else arm.name, arm.name)
    return offer.with_defaults(set(chosen.values()))


def require_rivals(names: Sequence[str], offer: Offer | None = None) -> None:
    """Refuses fewer than two parsers. With an offer, it names some that could be added."""
    if len(set(names)) > 1:
        return
    free = [arm.name for arm in offer.arms if arm.selection == SELECTION_DEFAULT] if offer else []
    ways = [f"add {listed([name for name in free if name not in names], 4, 'or') or 'it'} to --arms"]
    if offer and (installable := _installable(offer)):
        ways.append(f"install one, as with `parsefleet arms install {installable[0]}`")
    ways.append("give `parsefleet score` more --outputs")
    raise InputError(
        f"A second parser is needed, and this run has {f'only {names[0]}' if names else 'none'}. Without labels, "
        f"parsers are scored by where they disagree. To get one, {'; or '.join(ways)}."
    )


def more_to_install(arms: Sequence[Arm], offer: Offer) -> str | None:
    """If these are only the parsers that come with parsefleet, says which could be installed."""
    if any(arm.open_source.distribution not in _BUILT_IN for arm in arms) or not (installable := _installable(offer)):
        return None
    return (
        "No open-source parser is installed. The built-in ones all read PDFs with MuPDF, and what they all miss cannot "
        f"be seen. For more free parsers: parsefleet arms install {' '.join(installable)}"
    )


def _is_free_and_here(arm: Arm) -> bool:
    """Whether it is a parser that is known to cost nothing, and that sends the documents nowhere."""
    if kind_of(arm) is not Kind.PARSES or arm.reference or arm.host or not arm.selection:
        return False
    if arm.HasField("account"):  # The operator's own program.
        price = arm.price
        return arm.HasField("price") and not (price.usd_per_page or price.max_usd_per_page or price.HasField("tokens"))
    return arm.HasField("open_source") or arm.selection == SELECTION_DEFAULT


def _installable(offer: Offer) -> list[str]:
    """Returns the light parsers that lack nothing but their installation."""
    missing = (arm.name for arm in offer.arms if arm.name in LIGHT_PARSERS and is_not_installed(arm))
    return [name for name in missing if len(offer.readiness[name].obstacles) == 1]
