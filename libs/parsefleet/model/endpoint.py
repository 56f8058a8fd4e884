"""Where a service's model calls go. Only the service's own settings decide that, never a request."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from parsefleet import settings
from parsefleet.errors import InputError
from parsefleet.network.hosts import host_of, is_http_url

_OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_HOSTS = ("api.openai.com", ".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_APIS = ("responses", "chat")


def speaks_openai(base_url: str, model: str) -> bool:
    """Whether OpenAI's own extensions are understood. A proxy in front of its models passes them on."""
    return _is_openai_url(base_url) or model.startswith(("gpt-4", "gpt-5", "gpt-6"))


def _is_openai_url(base_url: str) -> bool:
    return (urlsplit(base_url).hostname or "").endswith(_OPENAI_HOSTS)


@dataclass(frozen=True)
class Endpoint:
    """The address, the key and the limits of the reader's or the judge's model calls."""

    prefix: str
    """Of this service's own variables, such as PARSEFLEET_READER."""
    own_pair: bool
    """Whether the address and the key come from those, and not from OPENAI_BASE_URL and OPENAI_API_KEY."""
    base_url: str = field(repr=False)
    api_key: str | None = field(repr=False)
    api: str | None
    azure_api_version: str | None
    max_output_tokens: int
    timeout_seconds: float
    concurrency: int
    """The most calls that this replica has in flight, over all runs."""
    shared_concurrency: int
    """The most calls to one model, over all runs and replicas. Zero means no limit. Drivers keep to it."""

    @classmethod
    def from_settings(cls, role: str, default_output_tokens: int) -> "Endpoint":
        prefix = f"PARSEFLEET_{role.upper()}"
        # The two pairs are never mixed, so that a key cannot reach a host that it was not meant for.
        own_pair = bool(settings.text(f"{prefix}_BASE_URL") or settings.text(f"{prefix}_API_KEY"))
        pair = prefix if own_pair else "OPENAI"
        base_url = settings.text(f"{pair}_BASE_URL")
        if base_url is None and settings.text("OPENAI_BASE_URL"):
            raise InputError(f"{prefix}_API_KEY is set, so OPENAI_BASE_URL is not used. Set {prefix}_BASE_URL too.")
        if base_url and not is_http_url(base_url):
            raise InputError(f"{pair}_BASE_URL must look like https://HOST/v1 or http://HOST:PORT/v1.")
        api_key = settings.key(f"{pair}_API_KEY")
        api = settings.text(f"{prefix}_API")
        if api not in (None, *_APIS):
            raise InputError(f"{prefix}_API is {api!r}. Set it to responses or chat.")
        return cls(
            prefix=prefix,
            own_pair=own_pair,
            base_url=base_url or _OPENAI_URL,
            api_key=api_key,
            api=api,
            azure_api_version=settings.text(f"{prefix}_API_VERSION"),
            max_output_tokens=settings.positive_integer(f"{prefix}_MAX_OUTPUT_TOKENS", default_output_tokens),
            timeout_seconds=settings.positive_number(f"{prefix}_TIMEOUT_SECONDS", 180),
            concurrency=settings.positive_integer(f"{prefix}_CONCURRENCY", 512),
            shared_concurrency=min(settings.positive_integer(f"{prefix}_SHARED_CONCURRENCY", 0), 2**31 - 1),
        )

    @property
    def host(self) -> str:
        return host_of(self.base_url)

    @property
    def is_openai(self) -> bool:
        """Whether it is OpenAI itself, or Azure's copy of it."""
        return bool(self.azure_api_version) or _is_openai_url(self.base_url)

    def variable(self, name: str) -> str:
        """The name under which BASE_URL or API_KEY is read, for messages."""
        return f"{self.prefix if self.own_pair else 'OPENAI'}_{name}"

    def speaks_openai(self, model: str) -> bool:
        return self.is_openai or speaks_openai(self.base_url, model)

    def api_for(self, model: str) -> str:
        """`responses` or `chat`."""
        return self.api or ("responses" if self.speaks_openai(model) else "chat")
