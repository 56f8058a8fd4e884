"""Places in a JSON value."""

import json

from parsefleet_suites.extraction.graders.grade import Json

Path = tuple[str | int, ...]


def spell(path: Path) -> str:
    """Such as `items[3].price`. The whole document is `$`."""
    return "".join(map(_spell_step, path)).removeprefix(".") or "$"


def _spell_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if step and step != "$" and step.isprintable() and "." not in step and "[" not in step:
        return f".{step}"
    return f"[{json.dumps(step, ensure_ascii=not step.isprintable())}]"


def value_at(value: Json, path: Path) -> Json:
    """None where the path leads nowhere."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value
