"""What a schema says about the shape of a value."""

from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from parsefleet_suites.extraction.graders.grade import Json


def is_array(node: Json) -> bool:
    """Whether this very node is typed as an array, alone or in a list of types."""
    types = node.get("type") if isinstance(node, dict) else None
    return types == "array" or (isinstance(types, list) and "array" in types)


class Shape:
    """Every schema that may apply at one place, through `$ref`, `anyOf`, `oneOf` and `allOf`.

    It unfolds only as far as the data goes, so a schema may be recursive. What it cannot read says nothing.
    """

    def __init__(self, root: Json, nodes: Iterable[Json]) -> None:
        self._root = root
        self._children: dict[str | int | None, Shape] = {}
        found: dict[int, dict[str, Json]] = {}
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if isinstance(node, dict) and id(node) not in found:
                found[id(node)] = node
                pending.append(_resolve(root, node.get("$ref")))
                for keyword in ("anyOf", "oneOf", "allOf"):
                    if isinstance(node.get(keyword), list):
                        pending.extend(node[keyword])
        self._nodes = list(found.values())

    @cached_property
    def is_tuple(self) -> bool:
        """Whether a list's elements are told apart by their places, and are not rows."""
        return any(_places(node) and not isinstance(node.get("items"), dict) for node in self._nodes)

    def child(self, step: str | int | None) -> "Shape":
        """Of an object's key, of a tuple's place, or for None of any row."""
        if not self._nodes:
            return self
        if step not in self._children:
            self._children[step] = Shape(self._root, (_child(node, step) for node in self._nodes))
        return self._children[step]


def _places(node: dict[str, Json]) -> list[Json]:
    places = node.get("prefixItems", node.get("items"))
    return places if isinstance(places, list) else []


def _child(node: dict[str, Json], step: str | int | None) -> Json:
    if step is None:
        return node.get("items")
    if isinstance(step, int):
        return _places(node)[step] if step < len(_places(node)) else None
    properties = node.get("properties")
    return properties[step] if isinstance(properties, dict) and step in properties else node.get("additionalProperties")


def _resolve(root: Json, reference: Json) -> Json:
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    node = root
    for step in unquote(reference).split("/")[1:]:
        if isinstance(node, list):
            node = {str(place): child for place, child in enumerate(node)}
        node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node
