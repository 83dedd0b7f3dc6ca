"""The selected files: what each one gives, and the mapping of many."""

import codecs
import gc
import glob
import json
import os
import re
from collections.abc import Iterable, Iterator, KeysView, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple, NoReturn

from . import readers, trouble
from .loop import running_loop

# A file's number, name, size and format, and whether the host has to convert it: see core/input.ts.
type Entry = tuple[int, str, int, str, bool]

HEAD_BYTES = 8192
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
SQLITE_MARK = b"SQLite format 3\0"
# A binary file of such a name should have had text. Any other is a picture, a program or the like.
TEXT_NAME = re.compile(
    r"(?i)\.(txt|log|out|csv|tsv|md|jsonl?|ndjson|xml|html?|ya?ml|sql|rtf|eml|msg|mbox|epub|parquet"
    r"|pdf|docx?|pptx?|xls[xmb]?|od[tsp]|zip|gz|tgz|zst|xz|bz2|tar|7z|rar)(\.\d+)?$"
)

BINARY = "it is binary (or UTF-16 with no BOM, which needs --encoding)"
CHANGED = "it has changed or gone since the run began"
DATABASE = "it is a SQLite database"
# The input's files also appear here: see inside/working_folder.ts.
WORKING_FOLDER = "/tmp/work"
MAX_UNDECODED_NOTES = 5

# Python's heap limit, in bytes.
memory = 0
# By name, how many bytes of a file that has been loaded were not UTF-8.
undecoded: dict[str, int] = {}


class Unloadable(Exception):
    pass


class Problem(NamedTuple):
    reason: str
    # The file is text, which code can read in pieces or parse in its own way.
    has_text: bool


def input_name(file: str | Path) -> str:
    """The name of an input, from any way of writing its path."""
    path = os.path.normpath(os.path.join(WORKING_FOLDER, file))
    return re.sub(f"^(/input|{WORKING_FOLDER})/", "", path)


def locate(entry: Entry) -> tuple[str, int, bytes]:
    """The path of the file's plain form, its size and its first bytes."""
    number, name, size, form, converts = entry
    path = "/input/" + name
    head = b"" if converts or form == "yaml" else _read_head(path, size)
    if converts or form == "yaml" or head.startswith(UTF16_MARKS):
        if _convert(number):
            path = f"/converted/{number}-{_plain_name(name, form)}"
        size = os.path.getsize(path)
        head = _read_head(path, size)
    return path, size, head


def load_file(entry: Entry) -> tuple[object, Problem | None]:
    """The file's value, or its path and the reason."""
    form = entry[3]
    path = original = "/input/" + entry[1]
    try:
        path, size, head = locate(entry)
        decoder = readers.Decoder()
        value = _parse(path, size, head, form, decoder)
        if decoder.undecoded and entry[1] not in undecoded:
            _report_undecoded(entry, decoder.undecoded, path)
        return value, None
    except Unloadable as error:
        problem = Problem(str(error), False)
    except MemoryError:
        problem = Problem(f"it does not fit in Python's {memory >> 20} MB (--max-memory-mb)", True)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        problem = Problem(f"it is not valid {form.upper()} ({where}: {error.msg})", True)
    except readers.TooDeep:
        limit = f"{readers.MAX_DEPTH:,} levels"
        problem = Problem(f"it is nested too deeply (the limit is {limit})", True)
    except OSError:
        problem = Problem(CHANGED, False)
    return Path(original if form == "yaml" else path), problem


def _report_undecoded(entry: Entry, count: int, path: str) -> None:
    number, name = entry[:2]
    undecoded[name] = count
    fact = f"has {count:,} {'byte that is' if count == 1 else 'bytes that are'} not UTF-8"
    trouble.report_file(number, f"{fact}, which the model sees as \ufffd", is_gap=False)
    if len(undecoded) <= MAX_UNDECODED_NOTES:
        trouble.warn(
            f"Note: {name!r} {fact}, shown as \ufffd. If it is in another encoding, read it with"
            f" open({path!r}, encoding=…)."
        )
    else:
        trouble.warn("Note: so have further files, which `context.undecoded` lists.")


def lacks_text(name: str, problem: Problem) -> bool:
    """Whether the file should have given text. A picture, a program or a database should not."""
    return bool(TEXT_NAME.search(name)) if problem.reason == BINARY else problem.reason != DATABASE


def _convert(number: int) -> bool:
    """False if the file turned out to need no conversion."""
    result = running_loop().ask({"type": "context.convert", "file": number})
    if "problem" in result:
        raise Unloadable(result["problem"])
    return result["changed"]


def _plain_name(name: str, form: str) -> str:
    plain = re.sub(r"(?i)\.(gz|zst|xz|bz2)$", "", name.rpartition("/")[2])
    return plain + ".txt" if form == "document" else plain


def _read_head(path: str, size: int) -> bytes:
    """All of a small file."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, size if size <= readers.BLOCK else HEAD_BYTES)
    finally:
        os.close(descriptor)


def _parse(path: str, size: int, head: bytes, form: str, decoder: readers.Decoder) -> object:
    if head.startswith(SQLITE_MARK):
        raise Unloadable(DATABASE)
    if _is_binary(head[:HEAD_BYTES]):
        raise Unloadable(BINARY)
    # Reading needs room for the pieces and for the whole.
    if size > memory // 2:
        raise MemoryError
    if form == "jsonl":
        return readers.read_jsonl(decoder.blocks(path))
    text = decoder.decode(head) if len(head) == size else "".join(decoder.blocks(path))
    return readers.parse_json(text) if form in ("json", "yaml") else text


def _is_binary(head: bytes) -> bool:
    """Text may hold a stray NUL, and a stray byte that is not UTF-8. core/binary.ts has the rule too."""
    if 0 not in head:
        return False
    return head.count(0) + head.decode(errors="replace").count("\ufffd") > len(head) / 20


class Files(Mapping[str, object]):
    """Maps each file's name to its value, which is loaded on use. The value is a str, parsed JSON
    or YAML, or the Path of a file that cannot be loaded; `problems` then says why."""

    def __init__(self, entries: Iterable[Entry], left_out: str = "") -> None:
        self.entries = {entry[1]: entry for entry in entries}
        self.left_out = left_out
        self.problems: dict[str, str] = {}
        self.undecoded = undecoded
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

    def forget(self) -> None:
        """Drops the problems, and the parsed values, which code may have changed in place."""
        self.problems.clear()
        self._parsed, self._parsed_bytes = {}, 0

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

    def select(self, *wanted: str | Iterable[str]) -> Files:
        """The files with these names, in these folders, or matching these globs. A glob with no
        slash matches at any depth."""
        names: set[str] = set()
        for pattern in chain.from_iterable([w] if isinstance(w, str) else w for w in wanted):
            names.update(self._matching(pattern))
        return Files(sorted(self.entries[name] for name in names))

    def ending_in(self, ending: re.Pattern[str]) -> list[Entry]:
        """For a MULTILINE pattern. One search of all the names is far quicker than one of each."""
        if not ending.search("\n".join(self.entries)):
            return []
        return [entry for name, entry in self.entries.items() if ending.search(name)]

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
            self._report(entry, problem, str(value))
        return value

    def _report(self, entry: Entry, problem: Problem, path: str) -> None:
        number, name = entry[:2]
        self.problems[name] = problem.reason
        if lacks_text(name, problem):
            text_at = path if problem.has_text else None
            trouble.report_file(number, problem.reason, is_gap=True, text_at=text_at)
        elif problem.reason == DATABASE:
            trouble.warn(f"Note: {name!r} gives only a Path: {DATABASE}, for sqlite3.connect.")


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
