"""Who is making a call: their name, their role, and how those are known."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from parsefleet import settings

NAME = "PARSEFLEET_CALLER"
JOB_TOKEN_FILE = "PARSEFLEET_JOB_TOKEN_FILE"

_LONGEST_NAME = 200


class Role(StrEnum):
    """Each of the first five may do all that those before it may. The last two are for programs."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ANALYST = "analyst"
    RUNNER = "runner"
    ADMIN = "admin"
    WEB = "web"
    JOB = "job"


class Credential(StrEnum):
    """What a caller showed. It says how far their name can be trusted."""

    NONE = "none"
    """The service takes any caller. The name is the client's word."""
    SHARED_TOKEN = "shared-token"
    """The name is the client's word."""
    WEB_TOKEN = "web-token"
    """The name is that of the person whom the web app has signed in."""
    KUBERNETES = "kubernetes"
    """The role is verified. The name is the client's word, which the cluster's audit log confirms by `token_id`."""
    JOB = "job"
    """The pod is verified. The name is the submitter's, as it stands on the Job."""


@dataclass(frozen=True)
class Caller:
    name: str
    role: Role = Role.ADMIN
    teams: tuple[str, ...] = ()
    """The teams that a runner or a Job runs for. An empty name stands for runs without a team."""
    run_id: str = ""
    """The run that a Job serves."""
    credential: Credential = Credential.NONE
    token_id: str = ""
    """The `jti` of the Kubernetes token that proved the role."""
    reviewed_run_id: str = ""
    """If that run is a model's review: the run whose items it answers."""
    person_role: str = ""
    """The role that the web app has given the person whom it calls for. It is only recorded, and allows nothing."""
    baseline: str = ""
    """The baseline that a Job's run is gated against."""
    creates_baseline: bool = False
    """Whether a Job's run may become that baseline, if there is none."""
    sets_alerts: bool = True
    """Whether a gate that they save becomes the result that its baseline's alerts follow. A runner's Job's does not."""

    @property
    def sees_content(self) -> bool:
        """Whether they may see more of a run than its private forms."""
        return self.role not in (Role.VIEWER, Role.REVIEWER)

    def runs_for(self, team: str) -> bool:
        """Whether they may submit, resume and cancel this team's runs."""
        return self.role == Role.ADMIN or team in self.teams


_current: ContextVar[Caller | None] = ContextVar("caller", default=None)


def current_caller() -> Caller:
    """The caller of the RPC that is being served, also within `asyncio.to_thread`. Outside any, this process's user."""
    return _current.get() or _own_caller()


def _own_caller() -> Caller:
    """This process's user. A Job's driver signs in as its pod, and is no admin."""
    if settings.text(JOB_TOKEN_FILE):
        return Caller(own_name(), Role.JOB, credential=Credential.JOB)
    return Caller(own_name())


@contextlib.contextmanager
def acting_as(caller: Caller) -> Iterator[None]:
    """Makes this the current caller while the block runs."""
    previous = _current.get()
    _current.set(caller)
    try:
        yield
    finally:
        _current.set(previous)  # A `reset` fails in a generator that another task closes.


def own_name() -> str:
    """The name under which this process calls: in a Job its submitter's, and else the login name."""
    return plain_name(settings.text(NAME) or settings.user_name())


def plain_name(given: str) -> str:
    """Makes a name that a client gave fit for one line of a log."""
    return "".join(char if char.isprintable() else "?" for char in given[:_LONGEST_NAME]).strip() or "unnamed"
