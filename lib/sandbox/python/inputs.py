"""Makes `context`: from the run's input, or from what a parent packed."""

import gc
import json
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from .values import to_json

BLOCK_CHARACTERS = 1 << 20


class Loaded(NamedTuple):
    value: object
    # Why the value is a path to the file and not its contents.
    problem: str | None = None


def pack(value: object) -> str:
    if isinstance(value, str):
        return "text:" + value
    if isinstance(value, Path):
        if not value.resolve().is_relative_to("/input"):
            raise ValueError("a child agent sees only the files under /input; pass it the contents")
        return f"path:{value.resolve()}"
    return "json:" + to_json(value)


def unpack(packed: str) -> object:
    kind, _, body = packed.partition(":")
    return {"text": str, "path": Path, "json": json.loads}[kind](body)


def load(source: dict[str, Any], memory: int) -> Loaded:
    # Parsing makes no cycles, and the collector would walk the growing value again and again.
    gc.disable()
    try:
        match source["kind"]:
            case "packed":
                return Loaded(unpack(source["packed"]))
            case "value":
                return Loaded(json.loads(source["json"]))
            case _:
                return _load_file(source, memory)
    finally:
        gc.freeze()
        gc.enable()


def _load_file(source: dict[str, Any], memory: int) -> Loaded:
    path, kind = Path(source["path"]), source["format"]
    if kind == "path":
        return Loaded(path, source["problem"])
    if source["crash"]:
        return Loaded(
            path, f"loading it crashed Python ({source['crash']}); it may be nested too deeply"
        )
    try:
        # Reading needs room for the pieces and for the whole.
        if os.path.getsize(source["readFrom"]) > memory // 2:
            raise MemoryError
        with open(source["readFrom"], encoding="utf-8-sig") as file:
            return Loaded(READERS[kind](file))
    except MemoryError:
        return Loaded(path, f"it does not fit in Python's {memory >> 20} MB (--max-memory-mb)")
    except UnicodeDecodeError:
        return Loaded(path, "it is not valid UTF-8 (--encoding names another encoding)")
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        return Loaded(path, f"it is not valid {kind.upper()} ({where}: {error.msg})")


def _read_text(file: TextIO) -> str:
    return "".join(iter(lambda: file.read(BLOCK_CHARACTERS), ""))


def _read_jsonl(file: TextIO) -> list[object]:
    records: list[object] = []
    lines_before = 0
    while block := file.read(BLOCK_CHARACTERS) + file.readline():
        lines = block.split("\n")
        records += _parse_together(block, lines) or _parse_each(lines, lines_before)
        lines_before += len(lines) - 1
    return records


def _parse_together(block: str, lines: list[str]) -> list[object] | None:
    """Parses many lines in one call, which is much faster and shares their keys.

    A marker goes between the lines. If every marker comes back in its place, each line held
    exactly one value. The marker is spelt NaN, so a block that has its own is left alone.
    """
    if "NaN" in block:
        return None
    marker = object()
    constants = {"NaN": marker, "Infinity": math.inf, "-Infinity": -math.inf}
    filled = list(filter(str.strip, lines))
    try:
        values = json.loads("[" + "\n,NaN,".join(filled) + "]", parse_constant=constants.get)
    except json.JSONDecodeError:
        return None
    in_place = len(values) == 2 * len(filled) - 1 and values[1::2] == [marker] * (len(filled) - 1)
    return values[::2] if in_place else None


def _parse_each(lines: list[str], lines_before: int) -> list[object]:
    records = []
    for number, line in enumerate(lines, lines_before + 1):
        try:
            if line.strip():
                records.append(json.loads(line))
        except json.JSONDecodeError as error:
            error.lineno = number
            raise
    return records


READERS: dict[str, Callable[[TextIO], object]] = {
    "text": _read_text,
    "json": lambda file: json.loads(_read_text(file)),
    "jsonl": _read_jsonl,
}
