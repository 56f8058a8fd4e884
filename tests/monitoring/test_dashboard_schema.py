"""Holds the committed dashboards to Grafana's schema, through the typed models that Grafana generates from it."""

import enum
import json
import types
import typing
import warnings

import pytest

from tests.support.dashboards import FOLDER

# The SDK prefers a schema that only the newest Grafanas read.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from grafana_foundation_sdk.cog.encoder import JSONEncoder
    from grafana_foundation_sdk.cog.plugins import register_default_plugins
    from grafana_foundation_sdk.models import units
    from grafana_foundation_sdk.models.dashboard import Dashboard, DataTransformerConfig

UNITS = {unit for name, unit in vars(units).items() if name[0].isupper() and isinstance(unit, str)}


def fits(value, kind):
    """Whether a value is of a model's type. The models take what they are given, and check nothing themselves."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, one) for one in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is list:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict) and all(fits(item, arguments[1]) for item in value.values())
    if issubclass(kind, enum.Enum):
        return value in list(kind)
    if kind in (int, float):
        return type(value) in (int, kind)
    hints = typing.get_type_hints(type(value))
    return isinstance(value, kind) and all(fits(getattr(value, name), one) for name, one in hints.items())


def faults(board):
    register_default_plugins()
    model = Dashboard.from_json(board)
    panels = [panel for panel in model.panels if panel.type_val != "row"]
    for panel in panels:  # The SDK leaves these as they are.
        panel.transformations = panel.transformations and list(
            map(DataTransformerConfig.from_json, panel.transformations)
        )
    used = [panel.field_config.defaults.unit for panel in panels]
    used += [one.value for panel in panels for change in panel.field_config.overrides for one in change.properties]
    checks = {
        # A model drops a field that the schema lacks, and adds one that it requires.
        "fields": json.loads(JSONEncoder().encode(model)) == board,
        "types": fits(model, Dashboard),
        "plugins": not any(isinstance(one, dict) for panel in panels for one in (panel.options, *panel.targets)),
        "units": all(unit is None or unit in UNITS or unit.startswith("suffix:") for unit in used),
    }
    return [name for name, holds in checks.items() if not holds]


@pytest.mark.parametrize("file", sorted(FOLDER.iterdir()), ids=lambda file: file.stem)
def test_a_dashboard_fits_the_schema(file):
    assert faults(json.loads(file.read_text("utf-8"))) == []


@pytest.mark.parametrize(
    ("good", "bad", "fault"),
    [
        ('"legendFormat"', '"legendFromat"', "fields"),
        ('"showPoints"', '"showDots"', "fields"),
        ('"calcs"', '"calculations"', "fields"),
        ('"schemaVersion"', '"version"', "fields"),
        ('"h": 8', '"h": "8"', "types"),
        ('"placement": "bottom"', '"placement": "below"', "types"),
        ('"multi": true', '"multi": 1', "types"),
        ('"type": "bargauge"', '"type": "bar-gauge"', "plugins"),
        ('"currencyUSD"', '"dollars"', "units"),
    ],
)
def test_a_dashboard_that_does_not_fit_is_caught(good, bad, fault):
    text = (FOLDER / "cost-and-accuracy.json").read_text("utf-8")
    assert fault in faults(json.loads(text.replace(good, bad, 1)))
