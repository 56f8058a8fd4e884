"""Checks a request or a reply against the model that the vendor's own SDK has for it."""

import dataclasses
import functools
import importlib
import warnings
from collections.abc import Iterator

import pydantic


def check(model, value):
    """Raises if the SDK would refuse the value, or does not know one of its fields."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # The SDKs' own.
        _check(model, value)


def _check(model, value):
    module, _, name = model.partition(":")
    if module == "botocore":
        from botocore.validate import validate_parameters

        validate_parameters(value, _bedrock().shape_for(name))
        return
    shape = getattr(importlib.import_module(module), name)
    if module.startswith("tika"):
        assert shape(value).content == value["X-TIKA:content"]
        assert shape(value).page_count == int(value["xmpTPg:NPages"])
    elif dataclasses.is_dataclass(shape):
        shape(**value)
    else:
        _require_known(value, _adapter(shape).validate_python(value), model)


@functools.cache
def _adapter(shape):
    return pydantic.TypeAdapter(shape)


@functools.cache
def _bedrock():
    import botocore.session

    return botocore.session.Session().get_service_model("bedrock-runtime")


def _require_known(sent, taken, path):
    if isinstance(taken, pydantic.BaseModel):
        taken = {field.alias or name: getattr(taken, name) for name, field in type(taken).model_fields.items()}
    if isinstance(sent, dict):
        taken = {str(name): value for name, value in taken.items()}  # JSON has no numbers for keys.
        for name, value in sent.items():
            assert name in taken, f"{path} has no {name}"
            _require_known(value, taken[name], f"{path}.{name}")
    elif isinstance(sent, list) and isinstance(taken, list | Iterator):  # An Iterable is checked only as it is read.
        for one, other in zip(sent, taken, strict=True):
            _require_known(one, other, path)
