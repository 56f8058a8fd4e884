"""What a stand-in extracts: a value made up from the schema, the same in any vendor's dialect of it."""

GUIDELINES = "Give each amount before tax."
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "Order",
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": 'The "number" at the top', "examples": ["A-1"]},
        "title": {"type": ["string", "null"], "default": None},
        "signed": {"type": "string", "format": "date", "x_source": "footer"},
        "status": {"type": "string", "enum": ["open", "paid"]},
        "total": {"anyOf": [{"type": "number"}, {"type": "null"}]},
        "tags": {"type": ["array", "null"], "items": {"type": "string"}, "minItems": 1},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line", "description": "A row of the table"}},
    },
    "required": ["id", "lines"],
    "$defs": {"line": {"type": "object", "properties": {"id": {"type": "integer"}, "format": {"type": "boolean"}}}},
}
"""It has something for each dialect to convert, and properties named like keywords."""

_LEAVES = {"string": "Text, naïve", "number": 1.5, "integer": 2, "boolean": True}


def invented(schema, root=None):
    root = root or schema
    if "$ref" in schema:
        return invented(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return invented(next(one for one in branches if one.get("type") != "null"), root)
    if "enum" in schema:
        return next(one for one in schema["enum"] if one is not None)
    types = schema.get("type", "object" if "properties" in schema else "string")
    kind = next((one for one in ([types] if isinstance(types, str) else types) if one != "null"), "null").lower()
    if kind == "object":
        return {name: invented(child, root) for name, child in schema.get("properties", {}).items()}
    if kind == "array":
        return [invented(schema.get("items", {}), root) for _ in range(2)]
    return _LEAVES.get(kind)


def nodes(schema):
    """Every part of a schema, for a stand-in to hold to its vendor's rules."""
    yield schema
    named = [child for keyword in ("properties", "$defs") for child in schema.get(keyword, {}).values()]
    listed = [child for keyword in ("anyOf", "oneOf", "allOf") for child in schema.get(keyword, [])]
    for child in [*named, *listed, schema.get("items")]:
        if isinstance(child, dict):
            yield from nodes(child)
