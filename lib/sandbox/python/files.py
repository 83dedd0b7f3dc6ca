"""The selected files: what each one gives, and the mapping of many."""

import asyncio
import codecs
import gc
import glob
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, KeysView, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NoReturn

from . import readers

# A file's number, name, size and format, and whether the host has to convert it: see core/input.ts.
type Entry = tuple[int, str, int, str, bool]

HEAD_BYTES = 8192
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SQLITE_MARK = b"SQLite format 3\0"
NOTES_PER_CAUSE = 3

BINARY = "it is binary (or UTF-16 with no BOM, which needs --encoding)"
NOT_UTF8 = "it is not valid UTF-8 (--encoding names another encoding)"

# Python's heap limit, in bytes.
memory = 0


class Unloadable(Exception):
    pass


def load_file(entry: Entry) -> tuple[object, str | None]:
    """The file's value, or its path and the reason."""
    number, name, size, form, converts = entry
    path = original = "/input/" + name
    try:
        head = b"" if converts or form == "yaml" else _read_head(path, size)
        if converts or form == "yaml" or head.startswith(UTF16_MARKS):
            if _convert(number):
                path = f"/converted/{number}-{_plain_name(name, form)}"
            size = os.path.getsize(path)
            head = _read_head(path, size)
        return _parse(path, size, head, form), None
    except Unloadable as error:
        problem = str(error)
    except MemoryError:
        problem = f"it does not fit in Python's {memory >> 20} MB (--max-memory-mb)"
    except UnicodeDecodeError:
        problem = BINARY if 0 in head else NOT_UTF8
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        problem = f"it is not valid {form.upper()} ({where}: {error.msg})"
    except readers.TooDeep:
        problem = f"it is nested too deeply (the limit is {readers.MAX_DEPTH:,} levels)"
    except OSError:
        problem = "it can no longer be read"
    return Path(original if form == "yaml" else path), problem


def report(entry: Entry, problem: str) -> None:
    """Tells the user."""
    asyncio.get_running_loop().ask({"type": "unloaded", "file": entry[0], "problem": problem})


def _convert(number: int) -> bool:
    """False if the file turned out to need no conversion."""
    result = asyncio.get_running_loop().ask({"type": "convert", "file": number})
    if "problem" in result:
        raise Unloadable(result["problem"])
    return result["changed"]


def _plain_name(name: str, form: str) -> str:
    plain = re.sub(r"(?i)\.gz$", "", name.rpartition("/")[2])
    return plain + ".txt" if form == "document" else plain


def _read_head(path: str, size: int) -> bytes:
    """All of a small file."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, size if size <= readers.BLOCK else HEAD_BYTES)
    finally:
        os.close(descriptor)


def _parse(path: str, size: int, head: bytes, form: str) -> object:
    if head.startswith(SQLITE_MARK):
        raise Unloadable("it is a SQLite database")
    # Text may hold a stray NUL.
    if 0 in head and head.count(0, 0, HEAD_BYTES) > min(size, HEAD_BYTES) / 20:
        raise Unloadable(BINARY)
    # Reading needs room for the pieces and for the whole.
    if size > memory // 2:
        raise MemoryError
    if form == "jsonl":
        with readers.open_text(path) as file:
            return readers.read_jsonl(file)
    if len(head) == size:
        text = readers.decode(head)
    else:
        with readers.open_text(path) as file:
            text = readers.read_text(file)
    return readers.parse_json(text) if form in ("json", "yaml") else text


class Files(Mapping[str, object]):
    """Maps each file's name to its value, which is loaded on use. The value is a str, parsed JSON
    or YAML, or the Path of a file that cannot be loaded; `problems` then says why."""

    def __init__(self, entries: Iterable[Entry], left_out: str = "") -> None:
        self.entries = {entry[1]: entry for entry in entries}
        self.left_out = left_out
        self.problems: dict[str, str] = {}
        self._causes: Counter[str] = Counter()
        self._parsed: dict[str, object] = {}
        self._parsed_bytes = 0

    def __getitem__(self, name: str) -> object:
        if not isinstance(name, str):
            raise TypeError("this is a mapping of files: index it by a name, or loop over .texts()")
        entry = self.entries[name]
        if entry[3] == "text" and entry[2] <= readers.BLOCK and not entry[4]:
            return self._load(entry)
        # What is slow to load is kept for a while, so that indexing in a loop stays quick.
        if name not in self._parsed:
            if self._parsed_bytes > memory // 64:
                self._parsed, self._parsed_bytes = {}, 0
            with paused_collector():
                value = self._parsed[name] = self._load(entry)
            self._parsed_bytes += len(value) if isinstance(value, str) else _weight(entry)
        return self._parsed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __repr__(self) -> str:
        names = [repr(name[:80]) for name, _ in zip(self.entries, range(5))]
        return f"<mapping of {len(self):,} files: {', '.join(names + ['…'] * (len(self) > 5))}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a mapping of files belongs to one run; keep list(mapping) instead")

    def keys(self) -> KeysView[str]:
        return self.entries.keys()

    def texts(self) -> Iterator[tuple[str, str]]:
        """(name, text) of each file that has text. JSON and YAML are left unparsed."""
        for number, name, size, form, converts in self.entries.values():
            text = self._load(
                (number, name, size, form if form == "document" else "text", converts)
            )
            if isinstance(text, str):
                yield name, text

    def select(self, *wanted: str | Iterable[str]) -> "Files":
        """The files with these names, in these folders, or matching these globs. A glob with no
        slash matches at any depth."""
        names: set[str] = set()
        for pattern in chain.from_iterable([w] if isinstance(w, str) else w for w in wanted):
            names.update(self._matching(pattern))
        return Files(sorted(self.entries[name] for name in names))

    def _matching(self, pattern: str) -> list[str]:
        if pattern in self.entries:
            return [pattern]
        folder = pattern.rstrip("/") + "/"
        names = [name for name in self.entries if name.startswith(folder)]
        if names:
            return names
        if not glob.has_magic(pattern):
            raise KeyError(pattern)
        anchored = pattern if "/" in pattern else "**/" + pattern
        matches = re.compile(glob.translate(anchored, recursive=True, include_hidden=True)).match
        return list(filter(matches, self.entries))

    def _load(self, entry: Entry) -> object:
        value, problem = load_file(entry)
        if problem and entry[1] not in self.problems:
            self._note(entry, problem)
        return value

    def _note(self, entry: Entry, problem: str) -> None:
        name, cause = entry[1], problem.partition(" (")[0]
        self.problems[name] = problem
        self._causes[cause] += 1
        if self._causes[cause] < NOTES_PER_CAUSE:
            more = ""
        elif self._causes[cause] == NOTES_PER_CAUSE:
            more = "; further files like it are not listed"
        else:
            return
        report(entry, problem + more)
        where = more and " (see .problems)"
        print(f"Note: {name!r} gives only a Path: {problem}{more}{where}", file=sys.stderr)


def _weight(entry: Entry) -> int:
    """Roughly the size of the text that was parsed."""
    return entry[2] * (20 if entry[4] else 1)


@contextmanager
def paused_collector() -> Iterator[None]:
    """Parsing makes no cycles, and the collector would walk the growing value again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
