"""Stands in for the Hugging Face Hub: one dataset repository, at one commit, served from a folder."""

import hashlib
import re
from urllib.parse import unquote

from tests.support.standin import Reply, StandIn


class HubStandIn(StandIn):
    def __init__(self, folder, repo, commit):
        self.folder, self.repo, self.commit = folder, repo, commit
        self.requests = []

    def respond(self, method, path, headers, body):
        self.requests.append((method, unquote(path)))
        found = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)/(revision|resolve|tree)/([^/?]+)/?(.*)", unquote(path))
        if not found or found[1] != self.repo:
            return Reply({}, 401, {"X-Error-Code": "RepoNotFound"})
        if found[3] not in (self.commit, "main"):
            return Reply({}, 404, {"X-Error-Code": "RevisionNotFound"})
        if found[2] == "revision":
            return Reply({"id": self.repo, "sha": self.commit})
        if found[2] == "tree":
            files = (file.relative_to(self.folder) for file in self.folder.rglob("*") if file.is_file())
            return Reply([{"type": "file", "path": str(path), "size": 1, "oid": "0"} for path in files])
        file = self.folder / found[4]
        if not file.is_file():
            return Reply({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": self.commit})
        data = file.read_bytes()
        return Reply(data, 200, {"X-Repo-Commit": self.commit, "ETag": f'"{hashlib.sha1(data).hexdigest()}"'})
