"""An adapter as this gateway offers it: with the operator's settings, address, key, limits and price."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from parsefleet import identity, settings
from parsefleet.errors import InputError
from parsefleet.money.cost import is_paid
from parsefleet.money.prices import in_force
from parsefleet.network.hosts import host_of, is_http_url
from parsefleet.text.redaction import secrets_in, secrets_in_command, secrets_named
from parsefleet.units import SOURCE
from parsefleet.v1.catalog_pb2 import SELECTION_ALL, SELECTION_UNSPECIFIED, Account, Arm, ArmPrice
from parsefleet.v1.gateway_pb2 import Readiness
from parsefleet_gateway.adapter import REQUIRED, Adapter
from parsefleet_gateway.vendors.config import VARIABLE, Limits, Variant, members

COMMAND = "command"
_PUBLISHED_PAGES = 24.3  # The mean contract of the published board.


@dataclass(frozen=True, eq=False)
class VendorArm:
    """An adapter or a variant of one, with all that the operator has configured for it."""

    name: str
    adapter: Adapter
    variant: Variant
    configured: bool
    """Whether the operator's file names it."""
    price: ArmPrice | None
    all_limits: Mapping[str, Limits]
    folder: Path
    """Of the operator's file."""

    @cached_property
    def settings(self) -> dict[str, str]:
        """The adapter's settings with the variant's changes. The fingerprint is made of these."""
        pinned = {**self.adapter.settings, **self.variant.settings}
        pinned |= {key: ",".join(sorted(members(pinned[key]))) for key in self.adapter.lists if key in pinned}
        # These two are all that says which parser it is. They are hashed, since either can hold a secret.
        if self.variant.command:
            pinned["command"] = identity.digest(self.variant.command)
        if self.adapter.name == "http" and self.base_url:
            pinned["url"] = identity.digest(self.base_url)
        return pinned

    @cached_property
    def url_setting(self) -> str:
        """Where the operator sets this arm's address, as messages name it."""
        if self.variant.base_url:
            return f"the base_url of {self.name} in {VARIABLE}"
        return f"PARSEFLEET_{re.sub(r'[^A-Z0-9]', '_', self.adapter.vendor.name.upper())}_BASE_URL"

    @cached_property
    def base_url(self) -> str:
        vendor = self.adapter.vendor
        if vendor.name == COMMAND:
            return ""
        pinned = {**self.adapter.settings, **self.variant.settings}
        usual = vendor.base_url if isinstance(vendor.base_url, str) else vendor.base_url(pinned)
        regional = vendor.regions.get(pinned.get("region", ""))
        return self.variant.base_url or settings.text(self.url_setting) or regional or usual

    @property
    def host(self) -> str:
        return host_of(self.base_url) if is_http_url(self.base_url) else ""

    @cached_property
    def key_variable(self) -> str:
        """The variable that holds the key. A variant at an address of its own never inherits the vendor's."""
        if self.variant.key_variable or self.variant.base_url:
            return self.variant.key_variable or ""
        names = self.adapter.vendor.key_variables
        return next((name for name in names if settings.text(name)), names[0] if names else "")

    @property
    def key(self) -> str | None:
        return settings.key(self.key_variable) if self.key_variable else None

    def secrets(self) -> Iterator[str | None]:
        """Every secret that the arm is given: as its key, in its address, or as an argument or a variable."""
        yield self.key
        yield from secrets_in(self.base_url)
        yield from parse_qs(urlsplit(self.base_url).query).get("code", ())  # The key of an Azure Function.
        yield from secrets_in_command(self.variant.command)
        for name in self.variant.environment:
            yield from secrets_named(name, os.environ.get(name, ""))

    @property
    def key_header(self) -> tuple[str, str]:
        """The name of the header that carries the key, and any word that precedes the key."""
        name, _, scheme = (self.variant.key_header or self.adapter.vendor.key_header).partition(":")
        return name, scheme.strip()

    @property
    def signs(self) -> bool:
        """Whether requests are signed with credentials, in place of a key."""
        return not settings.text(self.key_variable) and any(map(settings.text, self._credential_variables))

    @property
    def _credential_variables(self) -> tuple[str, ...]:
        """Those of which one makes the arm sign. At an address of its own it has a key, if its vendor has keys."""
        vendor = self.adapter.vendor
        has_own_key = self.variant.key_variable or (self.variant.base_url and vendor.key_variables)
        return vendor.signer.variables if vendor.signer and not has_own_key else ()

    @property
    def account_name(self) -> str:
        """The name under which limits are shared. Each of the operator's own servers and programs has its own."""
        is_operators = self.variant.base_url or self.variant.command
        return self.name if is_operators and not self.adapter.vendor.base_url else self.adapter.vendor.name

    @cached_property
    def limits(self) -> Limits:
        return self.all_limits.get(self.account_name, Limits())

    @cached_property
    def account(self) -> Account:
        vendor = self.adapter.vendor
        return Account(
            vendor=self.account_name,
            concurrency=self.limits.concurrency or vendor.concurrency,
            requests_per_minute=self.limits.requests_per_minute or vendor.requests_per_minute,
            self_hosted=vendor.self_hosted,
            polled=self.adapter.poll is not None,
            per_run=vendor.name == COMMAND and not self.limits.concurrency,
        )

    @property
    def program(self) -> str | None:
        """The path of the arm's program. None if it is not found."""
        if not self.variant.command:
            return None
        name = self.variant.command[0]
        path = settings.user_path(name)
        return shutil.which(str(self.folder.absolute() / path if "/" in name else path))

    def describe(self) -> Arm:
        published = self.adapter.published_seconds
        tagged, scanned = published or (0, 0)
        own_server = self.adapter.vendor.self_hosted and bool(self.base_url)
        among_all = published or own_server or self.configured or (self.adapter.extracts and self.price is not None)
        return Arm(
            name=self.name,
            summary=self.variant.summary
            or (self.adapter.summary if self.name == self.adapter.name else self._variant_summary),
            settings=self.settings,
            fingerprint=identity.fingerprint(self.name, self.settings),
            input_role=SOURCE,
            price=in_force(self.price) if self.price else None,  # A gateway can outlive a price.
            selection=SELECTION_ALL if among_all else SELECTION_UNSPECIFIED,
            account=self.account,
            host=self.host,
            max_output_tokens=int(self.settings.get("max_output_tokens", 0)),
            extracts=self.adapter.extracts,
            observes=self.adapter.case_format is not None,
            reads_word=self.adapter.reads_word if self.variant.reads_word is None else self.variant.reads_word,
            call_per_page=self.adapter.pages_per_call == 1,
            pages_per_call=self.adapter.pages_per_call,
            seconds_per_page=tagged / _PUBLISHED_PAGES,
            seconds_per_scanned_page=scanned / _PUBLISHED_PAGES,
        )

    def readiness(self) -> Readiness:
        variable = self.key_variable or next(iter(self._credential_variables), "")
        present = (self.signs or bool(settings.text(self.key_variable))) if variable else None
        return Readiness(
            key_variable=variable,
            key_present=present,
            obstacles=self._problems(present),
            lacks_address=self.adapter.vendor.name != COMMAND and not self.host,
        )

    @property
    def _variant_summary(self) -> str:
        changed = ", ".join(f"{name} {value}" for name, value in self.variant.settings.items() if name != "prompt")
        return f"Like {self.adapter.name}" + (f", with {changed}." if changed else ".")

    @property
    def _key_serves_another_host(self) -> bool:
        other = settings.text(self.adapter.vendor.key_shared_with) if self.adapter.vendor.key_shared_with else None
        chosen = self.variant.key_variable or self.variant.base_url or settings.text(self.url_setting)
        return bool(other and not chosen and not (is_http_url(other) and host_of(other) == self.host))

    def _problems(self, key_present: bool | None) -> Iterator[str]:
        """Yields each reason why the arm cannot run, with its fix."""
        vendor = self.adapter.vendor
        if vendor.name == COMMAND:
            if not self.variant.command:
                yield f"{self.name} needs a program. Give its `command` in the file that {VARIABLE} names."
            elif not self.program:
                yield f"{self.name} cannot find its program {self.variant.command[0]}. Install it, or fix `command`."
        elif problem := vendor.problem(self.settings):
            yield problem
        elif not self.base_url:
            yield f"{self.name} needs its server's address. Set {self.url_setting}."
        elif not self.host:
            yield f"{self.url_setting} must look like https://HOST or http://HOST:PORT."
        if missing := [name for name, value in self.settings.items() if value == REQUIRED]:
            yield f"{self.name} needs the setting `{missing[0]}`. Give it in the file that {VARIABLE} names."
        if key_present is False and (self.variant.key_variable or not vendor.key_optional):
            names = filter(None, [self.key_variable, *self._credential_variables])
            yield f"{self.name} needs a key. Set {' or '.join(names)}."
        if key_present and self.host and urlsplit(self.base_url).username and self.key_header[0] == "Authorization":
            yield f"The user and password in {self.url_setting} would replace {self.key_variable}. Keep one of them."
        if self.variant.settings.get("region") and not self.variant.base_url and settings.text(self.url_setting):
            yield f"{self.name} names a region, but {self.url_setting} overrides it. Give it a `base_url` instead."
        if self._key_serves_another_host:
            yield (
                f"{self.key_variable} belongs to {vendor.key_shared_with}, so {self.name} will not send it to "
                f"{self.host}. Set {self.url_setting}, or give {self.name} a `key_variable` of its own in {VARIABLE}."
            )
        if vendor.signer and self.signs and (problem := vendor.signer.problem()):
            yield problem
        try:
            _ = self.key
        except InputError as error:
            yield str(error)
        if self.price is None and is_paid(self.describe()):
            yield (
                f"{self.name} has no price, so no cap could hold. Give it one in the file that {VARIABLE} names "
                "(0 is allowed): price: {usd_per_page: 0}"
            )
