"""Makes `context`: from the run's input, or from what a parent packed."""

import gc
import json
from pathlib import Path
from typing import Any, NamedTuple

from . import files, trouble
from .files import Files
from .values import to_json

SAMPLE_SIZE = 50
SAMPLE_DEPTH = 10


class Loaded(NamedTuple):
    value: object
    # Why the value is a path to the file and not its contents.
    problem: str | None = None
    # The file that it came from.
    name: str = ""


def pack(value: object) -> str:
    """Files go by name: every sandbox of a run can read the same ones."""
    if isinstance(value, str):
        return "text:" + value
    if isinstance(value, Files):
        return "files:" + json.dumps(list(value.entries.values()))
    if isinstance(value, Path):
        if not any(map(value.resolve().is_relative_to, ("/input", "/converted"))):
            raise ValueError("a child agent sees only the files under /input; pass it the contents")
        return f"path:{value.resolve()}"
    return "json:" + to_json(value)


def unpack(packed: str) -> object:
    kind, _, body = packed.partition(":")
    if kind == "files":
        return Files(json.loads(body))
    return {"text": str, "path": Path, "json": json.loads}[kind](body)


def load(source: dict[str, Any], memory: int) -> Loaded:
    files.memory = memory
    with files.paused_collector():
        loaded = _load(source)
        gc.freeze()
    return loaded


def _load(source: dict[str, Any]) -> Loaded:
    match source["kind"]:
        case "packed":
            return Loaded(unpack(source["packed"]))
        case "value":
            return Loaded(json.loads(source["json"]))
        case "mapping":
            return Loaded(Files(source["files"], source["leftOut"]))
    [entry] = source["files"]
    value, problem = files.load_file(entry)
    if not problem:
        return Loaded(value, None, entry[1])
    # The model is given the path, so text that is only too large or malformed is not missing.
    is_gap = not problem.has_text and files.lacks_text(entry[1], problem)
    trouble.report_file(entry[0], problem.reason, is_gap=is_gap)
    return Loaded(value, problem.reason, entry[1])


def rough_size(value: object, depth: int = 0) -> int:
    """About as many characters as `pack` would give, from a sample."""
    if isinstance(value, Files | Path):
        return 0
    if isinstance(value, str):
        return len(value) + 2
    if not isinstance(value, dict | list | tuple) or depth > SAMPLE_DEPTH:
        return len(repr(value))
    members = list(value.items()) if isinstance(value, dict) else value
    sample = members[:: len(members) // SAMPLE_SIZE + 1]
    sampled = sum(rough_size(member, depth + 1) + 1 for member in sample)
    return sampled * len(members) // max(len(sample), 1)
