"""The selected files: what each one gives, and the mapping of many."""

import codecs
import gc
import glob
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, KeysView, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from . import readers, trouble
from .loop import running_loop

HEAD_BYTES = 8192
# The input's files also appear here: see inside/working_folder.ts.
WORKING_FOLDER = "/tmp/work"

# Python's heap limit, in bytes.
memory = 0
# By name, how many bytes of a file that has been loaded were not UTF-8.
undecoded: dict[str, int] = {}


class File(NamedTuple):
    """What the host knows of a file before it is opened: see files/formats.ts."""

    number: int
    name: str
    size: int
    loads_as: str
    # The host has to convert it.
    converts: bool
    table: str | None


class Problem(NamedTuple):
    """Why a file gives only a path."""

    reason: str
    # The file is text, which code can read in pieces or parse in its own way.
    has_text: bool = True
    # The host has opened a gap for it.
    is_gap: bool = False


class NoText(Exception):
    def __init__(self, path: str, problem: Problem) -> None:
        self.path, self.problem = path, problem


def files_of(rows: Iterable[list[Any]]) -> Iterator[File]:
    """Several times faster than calling `File`, which matters for a large folder."""
    return map(partial(tuple.__new__, File), rows)


def input_name(file: str | Path) -> str:
    """The name of an input, from any way of writing its path."""
    path = os.path.normpath(os.path.join(WORKING_FOLDER, file))
    return re.sub(f"^(/input|{WORKING_FOLDER})/", "", path)


def locate(file: File) -> tuple[str, int, bytes]:
    """The path of the file's text, its size and its first bytes."""
    if not file.converts and file.table != "parquet":
        path = "/input/" + file.name
        head = _read_head(path, file.size)
        if _is_plain(head):
            return path, file.size, head
    opened = _open(file)
    if opened["problem"]:
        raise NoText(opened["path"], Problem(opened["problem"], False, opened["isGap"]))
    return opened["path"], opened["size"], _read_head(opened["path"], opened["size"])


def start_of(file: File) -> str:
    """The start of a plain file, which costs no conversion and opens no gap. Else nothing."""
    try:
        head = b"" if file.converts else _read_head("/input/" + file.name, min(file.size, 1000))
    except OSError:
        return ""
    return head.decode("utf-8-sig", errors="ignore") if _is_plain(head) else ""


def load_file(file: File) -> tuple[object, Problem | None]:
    """The file's value, or its path and the reason."""
    path = "/input/" + file.name
    try:
        path, size, head = locate(file)
        decoder = readers.Decoder()
        value = _parse(path, size, head, file.loads_as, decoder)
        if decoder.undecoded and file.name not in undecoded:
            _report_undecoded(file, decoder.undecoded, path)
        return value, None
    except NoText as error:
        path, problem = error.path, error.problem
    except MemoryError:
        problem = Problem(f"it does not fit in Python's {memory >> 20} MB (--max-memory-mb)")
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        problem = Problem(f"it is not valid {file.loads_as.upper()} ({where}: {error.msg})")
    except readers.TooDeep:
        problem = Problem(f"it is nested too deeply (the limit is {readers.MAX_DEPTH:,} levels)")
    except (OSError, ValueError) as error:
        # The file has changed, or else the host has refused its YAML.
        reason = _open(file)["problem"]
        problem = Problem(reason, False, True) if reason else Problem(str(error))
    return Path(path), problem


def report(file: File, fact: str, *, is_gap: bool = False) -> None:
    """A gap closes if the code goes on to read the file to its end. What is no gap is told to the
    user, after the file's name."""
    request = {"type": "context.report", "file": file.number, "fact": fact, "isGap": is_gap}
    running_loop().ask(request)


def report_use(file: File) -> None:
    running_loop().ask({"type": "context.reads", "changed": [], "used": [file.number], "whole": []})


def _open(file: File) -> dict[str, Any]:
    return running_loop().ask({"type": "context.open", "file": file.number})


def _report_undecoded(file: File, count: int, path: str) -> None:
    undecoded[file.name] = count
    fact = f"has {count:,} {'byte that is' if count == 1 else 'bytes that are'} not UTF-8"
    report(file, f"{fact}, which the model sees as \ufffd")
    if len(undecoded) == 1:
        trouble.warn(
            f"Note: {file.name!r} {fact}, shown as \ufffd; open({path!r}, encoding=…) reads another"
            " encoding."
        )
    else:
        trouble.warn("Note: so have further files, which `context.undecoded` lists.")


def _is_plain(head: bytes) -> bool:
    """UTF-8 with no NUL is text, unless it is a PDF. That saves asking the host, which judges all else."""
    if head.startswith(b"%PDF-"):
        return False
    return 0 not in head and "\ufffd" not in codecs.utf_8_decode(head[:HEAD_BYTES], "replace")[0]


def _read_head(path: str, size: int) -> bytes:
    """The start of a file, or all of a small one."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, size if size <= readers.BLOCK else HEAD_BYTES)
    finally:
        os.close(descriptor)


def _parse(path: str, size: int, head: bytes, loads_as: str, decoder: readers.Decoder) -> object:
    # Reading needs room for the pieces and for the whole.
    if size > memory // 2:
        raise MemoryError
    if loads_as == "jsonl":
        return readers.read_jsonl(decoder.blocks(path))
    text = decoder.decode(head) if len(head) == size else "".join(decoder.blocks(path))
    if loads_as == "yaml":
        return running_loop().ask({"type": "context.yaml", "yaml": text})
    return readers.parse_json(text) if loads_as == "json" else text


class Files(Mapping[str, object]):
    """Maps each file's name to its value, which is loaded on use. The value is a str, parsed JSON
    or YAML, or the Path of a file that cannot be loaded; `problems` then says why."""

    def __init__(self, files: Iterable[File], left_out: str = "") -> None:
        self.by_name = {file.name: file for file in files}
        self.left_out = left_out
        self.problems: dict[str, str] = {}
        self.undecoded = undecoded
        self._parsed: dict[str, object] = {}
        self._parsed_bytes = 0

    def __getitem__(self, name: str) -> object:
        if not isinstance(name, str):
            raise TypeError("this is a mapping of files: index it by a name, or loop over .texts()")
        file = self.by_name.get(name) or self.by_name[_composed(name)]
        name = file.name
        if file.loads_as == "text" and file.size <= readers.BLOCK and not file.converts:
            return self._load(file)
        # What is slow to load is kept for a while, so that indexing in a loop stays quick.
        if name not in self._parsed:
            if self._parsed_bytes > memory // 64:
                self._parsed, self._parsed_bytes = {}, 0
            with paused_collector():
                value = self._parsed[name] = self._load(file)
            self._parsed_bytes += len(value) if isinstance(value, str) else _weight(file)
        return self._parsed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def __contains__(self, name: object) -> bool:
        return name in self.by_name or (isinstance(name, str) and _composed(name) in self.by_name)

    def __repr__(self) -> str:
        names = [repr(name[:80]) for name, _ in zip(self.by_name, range(5))]
        return f"<mapping of {len(self):,} files: {', '.join(names + ['…'] * (len(self) > 5))}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a mapping of files belongs to one run; keep list(mapping) instead")

    def forget(self) -> None:
        """Drops the problems, and the parsed values, which code may have changed in place."""
        self.problems.clear()
        self._parsed, self._parsed_bytes = {}, 0

    def keys(self) -> KeysView[str]:
        return self.by_name.keys()

    def texts(self) -> Iterator[tuple[str, str]]:
        """(name, text) of each file that has text. JSON and YAML are left unparsed."""
        for name, file in self.by_name.items():
            text = self._load(file if file.loads_as == "text" else file._replace(loads_as="text"))
            if isinstance(text, str):
                yield name, text

    def select(self, *wanted: str | Iterable[str]) -> Files:
        """The files with these names, in these folders, or matching these globs. A glob with no
        slash matches at any depth."""
        names: set[str] = set()
        for pattern in chain.from_iterable([w] if isinstance(w, str) else w for w in wanted):
            names.update(self._matching(pattern))
        return Files(sorted(self.by_name[name] for name in names))

    def _matching(self, pattern: str) -> list[str]:
        if pattern in self.by_name:
            return [pattern]
        if (pattern := _composed(pattern)) in self.by_name:
            return [pattern]
        folder = pattern.rstrip("/") + "/"
        names = [name for name in self.by_name if name.startswith(folder)]
        if names:
            return names
        if not glob.has_magic(pattern):
            raise KeyError(pattern)
        anchored = pattern if "/" in pattern else "**/" + pattern
        matches = re.compile(glob.translate(anchored, recursive=True, include_hidden=True)).match
        return list(filter(matches, self.by_name))

    def _load(self, file: File) -> object:
        value, problem = load_file(file)
        # A further try at parsing has read the file to its end, which has closed its gap.
        if problem and (file.name not in self.problems or file.loads_as != "text"):
            self.problems[file.name] = problem.reason
            if problem.has_text:
                report(file, problem.reason, is_gap=True)
        return value


def _composed(name: str) -> str:
    """The name in NFC, as the host has it. A name pasted from macOS has separate accents."""
    return unicodedata.normalize("NFC", name)


def _weight(file: File) -> int:
    """Roughly the size of the text that was parsed."""
    return file.size * (20 if file.converts else 1)


@contextmanager
def paused_collector() -> Iterator[None]:
    """Parsing makes no cycles, and the collector would walk the growing value again and again."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
