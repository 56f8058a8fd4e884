"""The models behind a reader or a judge: describes them, calls them, and meters each call."""

import asyncio
import importlib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from parsefleet import identity, telemetry
from parsefleet.errors import InputError
from parsefleet.model.endpoint import Endpoint
from parsefleet.model.wire import Prompt
from parsefleet.money.cost import charge_for, worst_call_usd, worst_picture_tokens
from parsefleet.money.prices import model_prices
from parsefleet.network.hosts import forbidden
from parsefleet.records.kinds import now
from parsefleet.v1.catalog_pb2 import Destinations, Model, TokenPrice
from parsefleet.v1.records_pb2 import FAILURE_KIND_TRANSIENT, Allowance, Attempt, Charge, Failure, Usage

if TYPE_CHECKING:
    from parsefleet.model.client import ModelClient

_CHAT_TEMPLATE_BYTES = 512  # An endpoint wraps the messages in tokens of its own.


@dataclass(frozen=True)
class Role:
    """What is particular to the reader, the judge or the reviewer."""

    name: str
    stage: str
    builtin: str | None
    builtin_version: str
    prompt_texts: Mapping[str, str]
    default_output_tokens: int
    service: str = ""
    """Whose settings give its endpoint, if it is no service of its own."""


@dataclass(frozen=True)
class Reply:
    """One metered call: its attempt for the record, and its text."""

    attempt: Attempt
    text: str = ""
    usage: Usage | None = None


class Models:
    """The models that one service can call, and its built-in rule."""

    def __init__(self, role: Role) -> None:
        self._role = role

    def describe(self, name: str) -> Model:
        """A model's settings, price and fingerprint. Its `host` is empty for the built-in rule."""
        role = self._role
        if name == role.builtin:
            model = Model(name=name, settings={"version": role.builtin_version}, price=TokenPrice())
        else:
            cap = self._endpoint.max_output_tokens
            model = Model(
                name=name,
                # The host is left out, so that an endpoint can move or be fixed without orphaning a run.
                settings={"prompt": identity.digest(dict(role.prompt_texts)), "max_output_tokens": str(cap)},
                host=self._endpoint.host,
                price=self._prices.get(name),
                max_output_tokens=cap,
                shared_concurrency=self._endpoint.shared_concurrency,
                prompt_overhead_bytes=len("".join(role.prompt_texts.values()).encode()) + _CHAT_TEMPLATE_BYTES,
            )
        model.fingerprint = identity.fingerprint(name, model.settings)
        return model

    async def why_unavailable(self, model: Model, offline: bool = False) -> str:
        """Why the model cannot be called now. Empty if it can."""
        if not model.host:
            return ""
        if not model.HasField("price"):
            return self._no_price(model)
        if self._endpoint.is_openai and not self._endpoint.api_key:
            return f"The {self._role.name} {model.name} needs a key. Set {self._endpoint.variable('API_KEY')}."
        if offline:
            return ""
        # The SDK takes a second to import, which free runs should not pay and health checks should not wait for.
        failures = await asyncio.to_thread(importlib.import_module, "parsefleet.model.failures")
        if await self._client.reachable():
            return ""
        return f"The {self._role.name} {model.name} cannot be reached. {failures.unreachable(self._endpoint)}"

    def resolve(self, name: str, fingerprint: str, destinations: Destinations | None = None) -> Model:
        """The model that a request names, if it is the one that the run began with."""
        model = self.describe(name)
        if model.fingerprint != fingerprint:
            raise InputError(
                f"This service's {self._role.name} {name} has other settings than the run's. "
                "Give every replica the run's release and settings, or start a new run with --reuse."
            )
        if not model.HasField("price"):
            raise InputError(self._no_price(model))
        if problem := forbidden(f"The {self._role.name} {name}", model.host, destinations):
            raise InputError(problem)
        return model

    def check_allowance(self, model: Model, prompts: Iterable[Prompt], allowance: Allowance) -> None:
        """Refuses calls whose worst case the allowance does not cover."""
        worst = math.fsum(worst_usd(model, prompt) for prompt in prompts)
        if worst > allowance.usd * (1 + 1e-9):
            raise InputError(
                f"These calls to {model.name} could cost ${worst:.6f}, and their allowance is ${allowance.usd:.6f}. "
                "If its price was changed, give every replica the same one and resume."
            )

    async def call(self, model: Model, prompt: Prompt, record: Callable[[Reply], None]) -> Reply:
        """Makes one call, and hands the metered reply to `record`, even when the service is stopped in mid-call."""
        worst = worst_usd(model, prompt)
        try:
            outcome = await self._client.call(model, prompt)
        except asyncio.CancelledError:
            message = f"The {self._role.name} was stopped during a call."
            failure = Failure(kind=FAILURE_KIND_TRANSIENT, reason="interrupted", message=message)
            attempt = Attempt(end_time=now(), charge=charge_for(model.price, None, worst), failure=failure)
            record(self._metered(model, Reply(attempt)))
            raise
        charge = charge_for(model.price, outcome.usage, worst) if outcome.billable else Charge(usd=0.0)
        attempt = Attempt(end_time=now(), duration_seconds=outcome.seconds, charge=charge, failure=outcome.failure)
        reply = self._metered(model, Reply(attempt, outcome.text, outcome.usage))
        record(reply)
        return reply

    def export_metrics(self) -> None:
        for name in self._prices:
            telemetry.expect_model(self._role.stage, name)

    async def close(self) -> None:
        if "_client" in self.__dict__:
            await self._client.close()

    # Read on first use, so that a fault in these settings cannot stop a run that calls no model.
    @cached_property
    def _endpoint(self) -> Endpoint:
        return Endpoint.from_settings(self._role.service or self._role.name, self._role.default_output_tokens)

    @cached_property
    def slots(self) -> asyncio.Semaphore:
        """Limits this replica's calls in flight. Take one before deciding to call, since the wait can be long."""
        return asyncio.Semaphore(self._endpoint.concurrency)

    @cached_property
    def _prices(self) -> dict[str, TokenPrice]:
        return model_prices()

    @cached_property
    def _client(self) -> "ModelClient":
        from parsefleet.model.client import ModelClient

        try:
            return ModelClient(self._endpoint)
        except Exception as error:  # The HTTP library has many ways to refuse what it reads from the environment.
            raise InputError(
                f"No HTTP client could be set up for the {self._role.name} ({type(error).__name__}). Check "
                f"{self._endpoint.variable('BASE_URL')}, and the proxy and certificate variables of the environment."
            ) from error

    def _metered(self, model: Model, reply: Reply) -> Reply:
        telemetry.count_model_call(self._role.stage, model.name, reply.attempt, reply.usage)
        return reply

    def _no_price(self, model: Model) -> str:
        builtin = f"{self._role.builtin} or " if self._role.builtin else ""
        return (
            f"The {self._role.name} {model.name} has no price, so no cap could hold. Use {builtin}one "
            f"of {', '.join(self._prices)}; or set PARSEFLEET_PRICES to a YAML file with its USD per million tokens "
            f'(0 is allowed): models: {{"{model.name}": {{input: 0, output: 0}}}}'
        )


def worst_usd(model: Model, prompt: Prompt) -> float:
    """Returns the most that a call with this prompt can cost."""
    picture = worst_picture_tokens(model) if prompt.picture else 0
    return worst_call_usd(model, prompt.size_bytes + _CHAT_TEMPLATE_BYTES + picture)
