"""PyYAML's safe loader, without the ways in which it silently changes what was written, or grows without bound."""

import re
from collections.abc import Container, Hashable
from typing import Any

import yaml

from parsefleet import limits
from parsefleet.errors import DocumentError

_OCTAL_OR_BASE_60 = re.compile(r"[-+]?0\d+|.*:.*")


class Loader(yaml.SafeLoader):
    def __init__(self, text: str, name: str, limit: int, texts: Container[str]) -> None:
        """Under the keys in `texts`, a value stays as written, where YAML would read 1.50 as 1.5 and `no` as false."""
        super().__init__(text)
        self._name, self._limit, self._texts = name, limit, texts
        self._values = self._characters = 0
        """So far, with the anchors written out."""
        self._anchored: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        values, characters = self._values, self._characters
        node = super().compose_node(parent, index)
        mark = event.start_mark
        if not isinstance(event, yaml.AliasEvent):
            self._count(1, len(event.value) if isinstance(event, yaml.ScalarEvent) else 0)
            if event.anchor:
                self._anchored[node] = self._values - values, self._characters - characters
        elif node in self._anchored:
            self._count(*self._anchored[node])
        else:
            raise yaml.MarkedYAMLError(problem="an anchor is used within itself", problem_mark=mark)
        is_number = isinstance(node, yaml.ScalarNode) and node.tag.endswith((":int", ":float"))
        if is_number and _OCTAL_OR_BASE_60.fullmatch(node.value):  # Else 010 is 8, and 12:30 is 750.
            node.tag = self.DEFAULT_SCALAR_TAG
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuses a repeated key, where YAML would silently keep the last."""
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
                if key.value in self._texts:
                    for one in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                        if isinstance(one, yaml.ScalarNode) and not one.tag.endswith(":null"):
                            one.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)

    def _count(self, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > limits.MAX_YAML_VALUES or self._characters > self._limit:
            raise DocumentError(
                "too_large",
                f"{self._name}, with its anchors written out, is over the limit of {limits.MAX_YAML_VALUES:,} values "
                f"or {self._limit // limits.MB} MB. Split it.",
            )
