"""A small adapter for the lab suite: it reads text files, and searches a folder of them by their words.

Usage: adapter.py INPUT.json OUTPUT.json
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def parse(given: Json) -> Json:
    path = Path(given["path"])
    return {"kind": "content", "records": [{"url": path.name, "title": path.stem, "content": path.read_text("utf-8")}]}


def retrieve(given: Json) -> Json:
    wanted, hits = words(given["query"]), list[Json]()
    for path in sorted(Path(given["pack_path"]).rglob("*")):
        if path.is_file() and (shared := wanted & words(path.read_text("utf-8"))):
            hits.append({"identity": path.stem, "score": len(shared) / len(wanted)})
    hits.sort(key=lambda hit: -hit["score"])
    return {"kind": "retrieval", "results": hits[: given["max_results"]]}


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def observe(given: Json) -> Json:
    lane = {"parse": parse, "retrieval": retrieve}.get(given["lane"])
    if lane is None:
        return {"status": "unsupported"}
    try:
        return {"status": "completed", "payload": lane(given)}
    except (OSError, UnicodeDecodeError):  # A refusal is an observation, which a case can expect. A crash is not.
        return {"status": "failed", "failure_category": "parse", "error": "The file is missing, or is not UTF-8 text."}


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:])
    target.write_text(json.dumps(observe(json.loads(source.read_text("utf-8")))), "utf-8")
