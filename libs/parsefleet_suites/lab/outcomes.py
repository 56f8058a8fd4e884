"""Sorts a trial that did not complete by its cause, and says whether that was a refusal or a crash."""

import re

from parsefleet_suites.lab.cases import OutcomeClass
from parsefleet_suites.lab.observations import Category, Observation

_HINTS: dict[Category, tuple[str, ...]] = {
    "robots": ("robots",),
    "auth_wall": ("auth", "login", "log in", "sign in"),
    "paywall": ("paywall", "subscription", "subscribe"),
    "bot_challenge": ("captcha", "client challenge", "verify you are human"),
    "timeout": ("timeout", "timed out"),
}
_BY_STATUS: dict[str, Category] = {"unsupported": "unsupported", "budget_blocked": "budget"}
_CRASH = re.compile(
    r"traceback|segmentation fault|core dumped|panicked|out of memory|no module named|no such file|command not found"
)
_BAD_DOCUMENT = re.compile(
    r"\b(pars(e|ed|ing)|malformed|corrupt(ed)?|damaged|truncated|encrypted|decrypt|password|unreadable"
    r"|(invalid|not a( valid)?) (pdf|docx|zip|json|xml|document|file|schema))\b(?![./]\w)"
)


def category_of(observation: Observation, strict: bool) -> Category | None:
    """Strictly, a failure whose cause is unknown has none."""
    if observation.status == "completed":
        return None
    error, stated = (observation.error or "").casefold(), observation.failure_category
    hinted = next((category for category, hints in _HINTS.items() if any(hint in error for hint in hints)), None)
    if not strict:
        return stated or hinted or _BY_STATUS.get(observation.status, "other")
    if stated:
        return None if stated == "other" else stated
    if has_crashed(observation):
        return None
    return hinted or _BY_STATUS.get(observation.status) or ("parse" if _BAD_DOCUMENT.search(error) else None)


def has_crashed(observation: Observation) -> bool:
    return observation.status == "failed" and bool(_CRASH.search((observation.error or "").casefold()))


def outcome_of(observation: Observation, strict: bool) -> OutcomeClass:
    if observation.status == "completed":
        return "extract"
    category = category_of(observation, strict)
    return "typed_refusal" if category == "robots" else "typed_error" if category else "untyped_error"


def is_refusal(observation: Observation) -> bool:
    """Whether the input was the cause. To run out of time or money says nothing of it."""
    return category_of(observation, strict=True) not in (None, "timeout", "budget")
