"""What a schema says about the shape of a value."""

from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from parsefleet_suites.extraction.graders.grade import Json

_TYPES = {"string", "number", "integer", "boolean", "array", "object", "null"}


def is_array(node: Json) -> bool:
    """Whether this very node is typed as an array, alone or in a list of types."""
    types = node.get("type") if isinstance(node, dict) else None
    return types == "array" or (isinstance(types, list) and "array" in types)


def type_of(value: Json) -> str:
    """Its name in JSON Schema, where 2.0 is an integer."""
    if isinstance(value, float):
        return "integer" if value.is_integer() else "number"
    return {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}.get(type(value), "null")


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

    @property
    def nodes(self) -> list[dict[str, Json]]:
        """The schemas that may apply here."""
        return self._nodes

    @property
    def is_empty(self) -> bool:
        """Whether no schema applies here."""
        return not self._nodes

    @cached_property
    def is_tuple(self) -> bool:
        """Whether a list's elements are told apart by their places, and are not rows."""
        return any(_places(node) and not isinstance(node.get("items"), dict) for node in self._nodes)

    @cached_property
    def types(self) -> frozenset[str]:
        """The types that a value may have here. Empty if the schema leaves that open, or cannot be read."""
        types: set[str] = set()
        for node in self._nodes:
            allowed = [node["const"]] if "const" in node else node.get("enum")
            if "type" in node:
                names = node["type"] if isinstance(node["type"], list) else [node["type"]]
                types.update(str(name).strip().lower() for name in names)
            elif isinstance(allowed, list):
                types.update(map(type_of, allowed))
            elif not node.keys() & {"anyOf", "oneOf", "allOf"} and _resolve(self._root, node.get("$ref")) is None:
                return frozenset()
        return frozenset(types) if types <= _TYPES else frozenset()

    @cached_property
    def is_date(self) -> bool:
        """Whether any text here must be a date, written as YYYY-MM-DD."""
        texts = [node for node in self._nodes if "string" in str(node.get("type"))]
        return bool(texts) and all(node.get("format") == "date" for node in texts)

    @cached_property
    def choices(self) -> list[Json]:
        """The only values that an `enum` allows here. Empty if there is none, or another branch allows more."""
        typed = [node for node in self._nodes if "enum" in node or node.get("type", "null") != "null"]
        if not all(isinstance(node.get("enum"), list) for node in typed):
            return []
        return [choice for node in typed for choice in node["enum"] if isinstance(choice, str | int | float)]

    @cached_property
    def keys(self) -> frozenset[str]:
        """The keys that an object is asked for. Empty if the schema names none, or invites others too."""
        if any(node.get("additionalProperties") or "patternProperties" in node for node in self._nodes):
            return frozenset()
        return self.named_keys

    @cached_property
    def named_keys(self) -> frozenset[str]:
        """The keys that the schema names here, whether or not it allows others."""
        named = (node["properties"] for node in self._nodes if isinstance(node.get("properties"), dict))
        return frozenset(key for properties in named for key in properties)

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
    if isinstance(properties, dict) and step in properties:
        return properties[step]
    return None if "patternProperties" in node else node.get("additionalProperties")  # A pattern may claim the key.


def _resolve(root: Json, reference: Json) -> Json:
    if not isinstance(reference, str) or not (reference == "#" or reference.startswith("#/")):
        return None
    node = root
    for step in unquote(reference).split("/")[1:]:
        if isinstance(node, list):
            node = {str(place): child for place, child in enumerate(node)}
        node = node.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node
