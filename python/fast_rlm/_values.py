"""Turns DataFrames, and the values found in them, into plain data. It imports neither library."""

import datetime
import decimal
import json
import math
import os
import uuid
from collections.abc import Mapping
from typing import Any


def is_frame(value: object) -> bool:
    """A DataFrame or a Series of pandas or Polars."""
    return hasattr(value, "to_numpy") and (hasattr(value, "columns") or hasattr(value, "to_frame"))


def plain(value: Any) -> Any:
    """A missing value of any kind becomes None, and a time becomes ISO 8601 text."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return _record(list(value.items()))
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        # As text, where a float would lose digits.
        is_exact = not value.is_finite() or decimal.Decimal(repr(float(value))) == value
        return plain(float(value)) if is_exact else str(value)
    if is_frame(value):
        return _records(value if hasattr(value, "columns") else value.to_frame())
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return _from_numpy(value)
    is_span = type(value).__name__ in ("Period", "Interval")
    if is_span or isinstance(value, datetime.timedelta | uuid.UUID | os.PathLike):
        return str(value)
    raise TypeError(f"The input holds a {type(value).__name__}: make it text, a number or a list")


def _from_numpy(value: Any) -> Any:
    if value.ndim > 0:
        return [plain(item) for item in value]
    # tolist would give a time as a count of nanoseconds.
    if value.dtype.kind in "mM":
        return None if str(value) == "NaT" else str(value)
    return plain(value.tolist())


def _records(frame: Any) -> list[dict[str, Any]]:
    if hasattr(frame, "iter_rows"):
        rows = frame.iter_rows()
    else:
        # An index of unnamed integers only numbers the rows. Any other is data.
        if frame.index.names != [None] or frame.index.dtype.kind not in "iu":
            is_column = set(frame.index.names) <= set(frame.columns)
            frame = frame.reset_index(drop=is_column and _repeats_columns(frame))
        rows = frame.itertuples(index=False, name=None)
    names = [_name(column) for column in frame.columns]
    return [_record(list(zip(names, row, strict=True))) for row in rows]


def _repeats_columns(frame: Any) -> bool:
    """As after `set_index(name, drop=False)`."""
    index = frame.index
    return all(list(index.get_level_values(name)) == list(frame[name]) for name in index.names)


def _name(key: Any) -> str:
    if isinstance(key, tuple):
        return " ".join(map(_name, key)).strip()
    name = plain(key)
    return name if isinstance(name, str) else json.dumps(name)


def _record(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    record = {key if isinstance(key, str) else _name(key): plain(value) for key, value in pairs}
    if len(record) < len(pairs):
        names = [_name(key) for key, _ in pairs]
        repeated = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"Two columns or keys are both named {repeated!r}: rename one")
    return record
