"""What each role may call. An RPC that is not in the table is refused, and so is a field that a role's entry lacks."""

import re
from typing import Any

from parsefleet.errors import InputError
from parsefleet.rpc.callers import Caller, Role
from parsefleet.store.layout import rerun_prefix

ANY_FIELD = "*"

_LADDER = (Role.VIEWER, Role.REVIEWER, Role.ANALYST, Role.RUNNER, Role.ADMIN)
_SHOWING = "format width scoring"
_COSTS = "monthly_pages core_hour_usd"
_GATE = "run_id baseline baseline_file max_drop min_score for_log"
_ANSWER = "run_id item_id reply reviewer note correction leave_out"

# For each RPC, the fields of its request that each role may set. A role on the ladder also has the entries of those
# below it, and an admin may set any field. `authorize` then narrows what the fields may say.
_TABLE: dict[str, dict[Role, str]] = {
    # The gateway, the reader and the judge spend keys, which only a run's driver may do.
    "ListArms": {Role.JOB: ANY_FIELD},
    "Parse": {Role.JOB: ANY_FIELD},
    "Extract": {Role.JOB: ANY_FIELD},
    "FreeSlots": {Role.JOB: "arm"},
    "PrintWordFiles": {Role.JOB: ANY_FIELD},
    "RenderFormulas": {Role.JOB: ANY_FIELD},
    "DescribeReader": {Role.JOB: ANY_FIELD},
    "Read": {Role.JOB: ANY_FIELD},
    "DescribeJudge": {Role.JOB: ANY_FIELD},
    "Judge": {Role.JOB: ANY_FIELD},
    "AskModel": {Role.JOB: ANY_FIELD},
    "SignIn": {},  # It takes any caller, since its request holds the proof.
    # Boards.
    "DescribeScorer": {Role.VIEWER: "", Role.WEB: "", Role.JOB: ""},
    "DescribeCaller": {Role.VIEWER: "", Role.JOB: ""},
    "ListRuns": {Role.VIEWER: "private", Role.WEB: "private"},
    "GetRun": {Role.VIEWER: "run_id private", Role.WEB: "run_id private", Role.JOB: "run_id private"},
    "GetSpend": {Role.VIEWER: "month quick", Role.WEB: "month quick"},
    "Explore": {Role.VIEWER: "run_id private", Role.ANALYST: "part", Role.WEB: "run_id part private"},
    "Report": {
        Role.VIEWER: f"run_id more_run_ids cases private margin scan_share place_flags {_SHOWING} {_COSTS}",
        Role.WEB: f"run_id more_run_ids format cases private {_COSTS}",
        Role.JOB: f"run_id cases save place_flags format width {_COSTS}",
    },
    "Compare": {
        Role.VIEWER: f"first second cases private margin {_SHOWING}",
        Role.WEB: "first second format scoring private",
    },
    "Gate": {
        Role.VIEWER: f"{_GATE} arms private {_SHOWING}",
        Role.WEB: "run_id baseline max_drop min_score format private",
        Role.JOB: f"{_GATE} format width save create_baseline can_rerun",
    },
    "RecordRefusal": {Role.WEB: "run_id page"},
    # Reviews.
    "GetReview": {
        Role.REVIEWER: "run_id blind place_flags",
        Role.WEB: "run_id blind place_flags",
        Role.JOB: "run_id place_flags",
    },
    "NextItems": {Role.REVIEWER: "run_id count holder", Role.WEB: "run_id count holder"},
    "DrawItem": {Role.REVIEWER: "run_id item_id whole_page", Role.WEB: "run_id item_id whole_page"},
    "AnswerItem": {Role.REVIEWER: _ANSWER, Role.WEB: _ANSWER},
    "UndoAnswer": {Role.REVIEWER: "run_id item_id reviewer holder", Role.WEB: "run_id item_id reviewer holder"},
    "ImportAnswers": {Role.REVIEWER: "content run_id file_name reviewer again dry_run"},
    "ChooseModelItems": {Role.RUNNER: "run_id", Role.JOB: "run_id count"},
    "DrawModelItem": {Role.JOB: "run_id item_id"},
    # Content.
    "ListBaselines": {Role.ANALYST: ""},
    "ListDatasets": {Role.ANALYST: ""},
    "MakeBaselineFile": {Role.ANALYST: "run_id scoring", Role.JOB: "run_id"},
    "SampleAnswers": {Role.ANALYST: "run_id size seed"},
    "Audit": {Role.ANALYST: "run_id labels format width"},
    "Export": {Role.ANALYST: "run_id layout"},
    "Publish": {Role.ANALYST: "run_ids scoring private signed"},
    # Runs. The scorer holds a runner to their teams, which it finds in the store.
    "PushDataset": {Role.RUNNER: "content replace"},
    "PushFile": {Role.RUNNER: "content sha256"},
    "LaunchRun": {Role.RUNNER: "command"},
    "CancelRun": {Role.RUNNER: "run_id"},
    # Only for an admin.
    "SetBaseline": {},
    "Purge": {},
    "ListAuditRecords": {},
}
_ON_THE_REVIEWED_RUN = ("GetReview", "ChooseModelItems", "DrawModelItem", "Report")
_RERUN_SUFFIX = re.compile(r"[0-9a-f]{12}")


class DeniedError(InputError):
    """The caller's role does not allow the request."""


def _fields(entries: dict[Role, str], role: Role) -> frozenset[str] | None:
    """The fields that a role may set, with those that it inherits. None if it may not make the call."""
    if role == Role.ADMIN:
        return frozenset([ANY_FIELD])
    held = _LADDER[: _LADDER.index(role) + 1] if role in _LADDER else (role,)
    found = [entries[one] for one in held if one in entries]
    return frozenset(" ".join(found).split()) if found else None


_ALLOWED = {(method, role): _fields(entries, role) for method, entries in _TABLE.items() for role in Role}


def require_method(caller: Caller, method: str) -> None:
    """Refuses an RPC that the caller may not make, whatever its request."""
    if method not in _TABLE:
        raise DeniedError(f"No role may call {method}.")
    if _ALLOWED[method, caller.role] is None:
        raise denied(caller, method, _least_role(method))


def authorize(caller: Caller, method: str, request: Any) -> None:
    """Refuses a request that the caller may not make, and narrows one to the form that they may have."""
    if caller.role == Role.ADMIN:
        return
    allowed = _ALLOWED[method, caller.role] or frozenset()
    if ANY_FIELD not in allowed:
        for field, _ in request.ListFields():
            if field.name not in allowed:
                raise denied(caller, f"`{field.name}` in {method}", _least_role(method, field.name))
    if caller.role == Role.JOB:
        _hold_to_its_run(caller, method, request)
    elif caller.role != Role.WEB:
        _narrow_for_person(caller, request)


def require_team(caller: Caller, team: str, act: str) -> None:
    """Refuses an act, such as "cancel", on a run of a team that the caller does not run for."""
    if not caller.runs_for(team):
        whose, value = (f"of the team {team}", f"teams.{team}.runners") if team else ("of no team", "roles.runner")
        raise DeniedError(
            f"To {act} a run {whose}, you must be one of its runners or an admin. {caller.name} runs for "
            f"{', '.join(own or 'no team' for own in caller.teams)}. An operator adds you to `{value}` in the "
            "chart's values."
        )


def denied(caller: Caller, what: str, needed: Role) -> DeniedError:
    """The refusal of something that takes another role. It says how to get that."""
    if caller.role == Role.WEB:
        return DeniedError(f"The web token does not allow {what}.")
    if caller.role == Role.JOB:
        return DeniedError(f"The credential of the Job of {caller.run_id} serves that run only, and not {what}.")
    return DeniedError(
        f"{what} needs the role {needed}, and {caller.name} has the role {caller.role}. {how_to_get(needed)}"
    )


def how_to_get(role: Role) -> str:
    where = "`teams.NAME.runners` or `roles.runner`" if role == Role.RUNNER else f"`roles.{role}`"
    return f"An operator adds you, or a group of yours, to {where} in the chart's values."


def _least_role(method: str, field: str | None = None) -> Role:
    for role in _LADDER:
        allowed = _ALLOWED[method, role]
        if allowed is not None and (field is None or field in allowed):
            return role
    return Role.ADMIN


def _narrow_for_person(caller: Caller, request: Any) -> None:
    fields = request.DESCRIPTOR.fields_by_name
    if not caller.sees_content:
        for name in {"private", "blind"}.intersection(fields):
            setattr(request, name, True)
    if "reviewer" in fields:
        if request.reviewer not in ("", caller.name):
            raise denied(caller, "An answer in another's name", Role.ADMIN)
        request.reviewer = caller.name


def _hold_to_its_run(caller: Caller, method: str, request: Any) -> None:
    work = request.work if method == "Extract" else request
    run_id = getattr(work, "run_id", None)
    if run_id is not None and run_id != caller.run_id and not _is_part_of_its_work(caller, method, work):
        raise denied(caller, f"{method} of another run", Role.ADMIN)
    if method == "Gate":
        if request.baseline not in ("", caller.baseline):
            raise denied(caller, "a baseline that its spec does not name", Role.ADMIN)
        if request.create_baseline and not caller.creates_baseline:
            raise denied(caller, "the creating of a baseline", Role.ADMIN)


def _is_part_of_its_work(caller: Caller, method: str, work: Any) -> bool:
    """Whether a request for another run is one of a model's review, or free work of a rerun that its gate needs."""
    if method in _ON_THE_REVIEWED_RUN:
        return bool(caller.reviewed_run_id) and work.run_id == caller.reviewed_run_id
    prefix = rerun_prefix(caller.run_id)
    is_rerun = work.run_id.startswith(prefix) and _RERUN_SUFFIX.fullmatch(work.run_id.removeprefix(prefix))
    return bool(is_rerun) and "allowance" in work.DESCRIPTOR.fields_by_name and not work.allowance.ByteSize()
