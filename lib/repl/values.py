"""Turns Python values and types into JSON text, or says why that would lose their meaning."""

import dataclasses
import datetime
import inspect
import json
import math
import types
import typing
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

SCHEMA_TYPES: dict[object, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
DATE_PATTERN = "^[0-9]{4}-[01][0-9]-[0-3][0-9]$"


def to_json(value: object) -> str:
    try:
        return _encode(value)
    except RecursionError:
        raise ValueError("the value contains itself, or is nested too deeply for JSON") from None


def _encode(value: object) -> str:
    match value:
        case str():
            return encode_basestring(value)
        case None | bool():
            return json.dumps(value)
        case int():
            return int.__repr__(value)
        case float() if math.isfinite(value):
            return float.__repr__(value)
        case Decimal() if value.is_finite():
            return str(value)
        case float() | Decimal():
            raise ValueError(f"JSON cannot hold {value}; use None or a str in its place")
        case datetime.date() | datetime.time():
            return encode_basestring(value.isoformat())
        case Mapping():
            return _encode_mapping(value)
        case set() | frozenset():
            return _encode(_in_order(value))
        case list() | tuple() | deque() | range() | Set() | ValuesView():
            return "[" + ",".join([_encode(item) for item in value]) + "]"
        case _ if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return _encode(dataclasses.asdict(value))
    raise TypeError(_refusal(value))


def _encode_mapping(mapping: Mapping[object, object]) -> str:
    members: dict[str, str] = {}
    for key, value in mapping.items():
        name = _encode(key)
        if name[0] in "[{":
            raise TypeError(
                f"a JSON key cannot be a {type(key).__name__}; use a str, or a list of pairs"
            )
        if name[0] != '"':
            name = f'"{name}"'
        if name in members:
            raise ValueError(f"two keys would both become {name} in JSON")
        members[name] = f"{name}:{_encode(value)}"
    return "{" + ",".join(members.values()) + "}"


def _in_order(members: Set[Any]) -> list[Any]:
    try:
        return sorted(members)
    except TypeError:
        return sorted(members, key=_encode)


def _refusal(value: object) -> str:
    if inspect.isawaitable(value):
        return (
            "the value holds a call that was not awaited: put `await` before it to get its result"
        )
    if isinstance(value, BaseException):
        return f"the value holds a failure, not a result: {type(value).__name__}: {value}"
    return f"JSON cannot hold a {type(value).__name__}; convert it to a str, number, list or dict"


def schema_json(schema: object) -> str | None:
    """A JSON Schema, from one or from a type such as list[str]."""
    return (
        None
        if schema is None
        else to_json(schema if isinstance(schema, dict) else _schema_of(schema))
    )


def _schema_of(kind: object) -> dict[str, object]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return {}
    if kind is datetime.date:
        return {"type": "string", "description": "YYYY-MM-DD", "pattern": DATE_PATTERN}
    if isinstance(kind, type) and kind in SCHEMA_TYPES:
        return {"type": SCHEMA_TYPES[kind]}
    if origin is list and len(arguments) == 1:
        return {"type": "array", "items": _schema_of(arguments[0])}
    if origin is dict and len(arguments) == 2 and arguments[0] is str:
        return {"type": "object", "additionalProperties": _schema_of(arguments[1])}
    if origin is typing.Literal:
        return {"enum": arguments}
    if origin is types.UnionType:
        return {"anyOf": [_schema_of(argument) for argument in arguments]}
    raise TypeError(
        f"schema must be a JSON Schema dict or a type such as int or list[str], not {kind!r:.60}"
    )
