"""Makes `context`: from the run's input, or from what a parent packed."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from . import files, handover, trouble
from .deferred import Deferred, defer
from .files import Entry, Files
from .values import to_json

SAMPLE_SIZE = 50
SAMPLE_DEPTH = 10


class Loaded(NamedTuple):
    value: object
    # Why the value is a path to the file and not its contents.
    problem: str | None = None
    # The file that it came from.
    entry: Entry | None = None


def pack(value: object) -> str:
    """Files go by name: every sandbox of a run can read the same ones."""
    if isinstance(value, str):
        return "text:" + value
    if isinstance(value, Files):
        return "files:" + json.dumps(list(value.entries.values()))
    if isinstance(value, Path):
        path = Path("/input", files.input_name(value.resolve()))
        is_input = any(map(path.is_relative_to, ("/input", "/converted")))
        if not is_input or (value.exists() and not path.exists()):
            raise ValueError("a child agent sees only the files under /input; pass it the contents")
        return f"path:{path}"
    return "json:" + to_json(value)


def unpack(packed: str) -> object:
    kind, _, body = packed.partition(":")
    if kind == "files":
        return Files(json.loads(body))
    return {"text": str, "path": Path, "json": json.loads}[kind](body)


def load(source: dict[str, Any], memory: int) -> Loaded:
    """A big file gives a `Deferred`, for `load_entry` to load later."""
    files.memory = memory
    with _kept_for_good():
        match source["kind"]:
            case "packed":
                return Loaded(unpack(source["packed"]))
            case "pieces":
                return Loaded(handover.receive(source["count"]))
            case "value":
                return Loaded(json.loads(source["json"]))
            case "mapping":
                return Loaded(Files(source["files"], source["leftOut"]))
    [entry] = source["files"]
    deferred = defer(entry)
    return Loaded(deferred, None, entry) if deferred else load_entry(entry)


def load_entry(entry: Entry) -> Loaded:
    with _kept_for_good():
        value, problem = files.load_file(entry)
    # Parquet is for `sql`, so it is no problem that it is not text.
    if not problem or (problem.reason == files.BINARY and entry[1].lower().endswith(".parquet")):
        return Loaded(value, None, entry)
    # The model is given the path, so text that is only too large or malformed is not missing.
    is_gap = not problem.has_text and files.lacks_text(entry[1], problem)
    preface = "" if is_gap else "is given to the model as a path: "
    trouble.report_file(entry[0], preface + problem.reason, is_gap=is_gap)
    return Loaded(value, problem.reason, entry)


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """The collector never needs to walk the input."""
    with files.paused_collector():
        yield
        gc.freeze()


def rough_size(value: object, depth: int = 0) -> int:
    """About as many characters as `pack` would give, from a sample."""
    if isinstance(value, Files | Path):
        return 0
    if isinstance(value, Deferred):
        return value.size
    if isinstance(value, str):
        return len(value) + 2
    if not isinstance(value, dict | list | tuple) or depth > SAMPLE_DEPTH:
        return len(repr(value))
    members = list(value.items()) if isinstance(value, dict) else value
    sample = members[:: len(members) // SAMPLE_SIZE + 1]
    sampled = sum(rough_size(member, depth + 1) + 1 for member in sample)
    return sampled * len(members) // max(len(sample), 1)
