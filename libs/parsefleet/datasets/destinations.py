"""Reads a dataset's list of the hosts that may see it."""

import re

import pydantic

from parsefleet.datasets.files import DatasetFiles
from parsefleet.formats import userfiles
from parsefleet.network.hosts import DESTINATIONS_FILE
from parsefleet.v1.catalog_pb2 import Destinations

# A limit that went unnoticed would let documents out, so the names that editors and people give it count too.
DESTINATIONS_NAMES = (
    DESTINATIONS_FILE,
    "destinations.yml",
    f"{DESTINATIONS_FILE}.txt",
    "Destinations.yaml",
    "destinations.YAML",
)
_HOST = re.compile(r"\*\.[\w.-]+|([\w.-]+|\[[0-9a-f:]+\])(:\d+)?", re.ASCII)


class _File(pydantic.BaseModel, extra="forbid"):
    allowed: list[str]

    @pydantic.field_validator("allowed")
    @classmethod
    def _hosts(cls, entries: list[str]) -> list[str]:
        hosts = [entry.strip().lower() for entry in entries]
        for host in hosts:
            if not _HOST.fullmatch(host):
                raise ValueError(f'{host!r} is not a host. Write it like api.example.com, host:8000 or "*.example.com"')
        return hosts


def read_destinations(*folders: DatasetFiles) -> Destinations | None:
    """Returns the hosts that every folder with a list allows, or None if none has a list."""
    lists = [hosts for hosts in map(_allowed, folders) if hosts is not None]
    if not lists:
        return None
    return Destinations(hosts=[host for host in lists[0] if all(host in hosts for hosts in lists)])


def _allowed(files: DatasetFiles) -> list[str] | None:
    for name in DESTINATIONS_NAMES:
        if (data := files.read_optional(name)) is not None:
            where = files.name(name)
            return userfiles.validate(userfiles.parse_yaml(data, where), _File, where).allowed
    return None
