"""Makes `context`: from the run's input, or from what a parent packed."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from . import files, handover
from .deferred import Deferred, defer
from .files import File, Files, files_of
from .values import to_json

SAMPLE_SIZE = 50
SAMPLE_DEPTH = 10


class Loaded(NamedTuple):
    value: object
    # Why the value is a path to the file and not its contents.
    problem: str | None = None
    # The file that it came from.
    file: File | None = None


def pack(value: object) -> str:
    """Files go by name: every sandbox of a run can read the same ones."""
    if isinstance(value, str):
        return "text:" + value
    if isinstance(value, Files):
        # A log knows a child by this text, so it must not change when `File` gains a field.
        return "files:" + json.dumps([file[:5] for file in value.by_name.values()])
    if isinstance(value, Path):
        path = Path("/input", files.input_name(value.resolve()))
        is_input = any(map(path.is_relative_to, ("/input", "/converted")))
        if not is_input or (value.exists() and not path.exists()):
            raise ValueError("a child agent sees only the files under /input; pass it the contents")
        return f"path:{path}"
    return "json:" + to_json(value)


def unpack(packed: str) -> object:
    kind, _, body = packed.partition(":")
    return {"text": str, "path": Path, "json": json.loads}[kind](body)


def load(source: dict[str, Any], memory: int) -> Loaded:
    """A big file gives a `Deferred`, for `load_file` to load later."""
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
                return Loaded(Files(files_of(source["files"]), source["leftOut"]))
    [file] = files_of(source["files"])
    deferred = defer(file)
    return Loaded(deferred, None, file) if deferred else load_file(file)


def load_file(file: File) -> Loaded:
    # Parquet is for `sql`, so it is no problem that it is not text.
    if file.table == "parquet":
        return Loaded(Path("/input", file.name), None, file)
    with _kept_for_good():
        value, problem = files.load_file(file)
    # The model is given the path, so text that is only too large or malformed is not missing.
    if problem and not problem.is_gap:
        files.report(file, f"is given to the model as a path: {problem.reason}")
    return Loaded(value, problem.reason if problem else None, file)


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
