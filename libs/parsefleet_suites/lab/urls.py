"""URLs as checks compare them. None is ever fetched."""

from collections.abc import Iterable
from urllib.parse import urlsplit


def comparable(url: str) -> str:
    return url.partition("#")[0].rstrip("/")


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def is_within(url: str, domains: Iterable[str]) -> bool:
    return any(f".{host_of(url)}".endswith(f".{domain.lower()}") for domain in domains)
