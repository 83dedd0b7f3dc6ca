"""What the first look says of a mapping of files: its structure, in as much detail as fits."""

import heapq
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from .files import File, Files, start_of
from .look_words import clip, count, size_of

# From this many on, files whose names differ only in their numbers are listed as one. Fewer are
# too, if there is no room for their names.
MIN_ALIKE = (10, 3)
# Up to this many files, or sets of like files, each gets its size and its first line.
MAX_DETAILED = 30
MAX_FOLDERS = 60
MAX_TYPES = 3
FIRST_LINE_LENGTHS = (160, 70)
# No line is shorter, which tells early that a way of listing cannot fit.
MIN_LINE = 4
NUMBER = re.compile(r"\d+")

name, size = attrgetter("name"), attrgetter("size")


def mapping_facts(files: Files) -> str:
    total = size_of(sum(map(size, files.by_name.values())))
    left_out = files.left_out and f" {re.sub(r' \(--.*?\)', '', files.left_out)}."
    return (
        f"`context` is a read-only mapping of {count(len(files), 'file')} ({total}) by relative path,"
        f" loaded on use.{left_out}"
    )


class Listing:
    def __init__(self, files: Files) -> None:
        every = list(files.by_name.values())
        largest = heapq.nlargest(2, every, key=size)
        dwarfs_others = len(every) > MAX_DETAILED and largest[0].size > 10 * largest[1].size
        # These get lines of their own, so that they are not lost among the names.
        self._standouts = [files.by_name["stdin"]] if "stdin" in files else []
        self._standouts += [file for file in largest[:dwarfs_others] if file.name != "stdin"]
        self._files = (
            [file for file in every if file not in self._standouts] if self._standouts else every
        )
        self._starts: dict[int, str] = {}

    def within(self, room: int) -> str:
        """The most detailed way of listing that fits, or else the least."""
        head = [self._detailed([file], FIRST_LINE_LENGTHS[0]) for file in self._standouts]
        text = ""
        for lines in self._ways(room):
            if len(text := "\n".join(head + lines)) <= room:
                break
        return text

    def _ways(self, room: int) -> Iterator[list[str]]:
        for least in MIN_ALIKE:
            sets: list[list[File]] = []
            for alike in self._by_shape:
                sets += [alike] if len(alike) >= least else [[file] for file in alike]
            for length in FIRST_LINE_LENGTHS if len(sets) <= MAX_DETAILED else ():
                yield [self._detailed(alike, length) for alike in sets]
            if len(sets) * MIN_LINE <= room:
                yield _names(sets)
        yield from self._summaries

    @cached_property
    def _by_shape(self) -> list[list[File]]:
        """Groups the files whose names differ only in their numbers."""
        shapes = NUMBER.sub("0", "\0".join(map(name, self._files))).split("\0")
        by_shape: dict[str, list[File]] = {}
        for shape, file in zip(shapes, self._files):
            by_shape.setdefault(shape, []).append(file)
        return list(by_shape.values())

    def _detailed(self, alike: list[File], length: int) -> str:
        first = alike[0]
        line = f"{_span(alike, 0)} {size_of(sum(map(size, alike)))}"
        # A table's columns have lines of their own.
        if first.number not in self._starts:
            self._starts[first.number] = "" if first.table == "delimited" else start_of(first)
        start = self._starts[first.number].lstrip().partition("\n")[0].rstrip()
        return f"{line}, starts {clip(start, length)!r}" if start else line

    @cached_property
    def _summaries(self) -> list[list[str]]:
        """A line for each folder, at fewer and fewer levels."""
        start = _shared_folder(self._files)
        folders: dict[str, list[File]] = {}
        for file in self._files:
            folders.setdefault(file.name[: file.name.rfind("/") + 1], []).append(file)
        summaries = []
        for depth in (3, 2, 1):
            groups: dict[str, list[File]] = {}
            for folder, files in folders.items():
                steps = folder[start:].split("/")[:-1][:depth]
                groups.setdefault(folder[:start] + "/".join([*steps, ""]), []).extend(files)
            if depth == 1 and len(groups) > MAX_FOLDERS:
                largest = heapq.nlargest(MAX_FOLDERS, groups.items(), key=lambda each: len(each[1]))
                title = f"{count(len(groups), 'folder')}, of which the largest:"
                return [*summaries, [title, *(_summary(*group, 0) for group in largest)]]
            if len(groups) <= MAX_FOLDERS:
                for examples in (MAX_DETAILED // len(groups) + 1, 0):
                    summaries.append([_summary(*group, examples) for group in groups.items()])
        return summaries


def _names(sets: list[list[File]]) -> list[str]:
    """A line for each folder."""
    folders: dict[str, list[str]] = {}
    for alike in sets:
        cut = _shared_folder(alike)
        folders.setdefault(alike[0].name[:cut], []).append(_span(alike, cut))
    return [
        (f"in {_shown(folder)}: " if folder else "") + ", ".join(names)
        for folder, names in folders.items()
    ]


def _summary(folder: str, files: list[File], examples: int) -> str:
    types = Counter(os.path.splitext(file.name)[1] for file in files[:: len(files) // 200 + 1])
    kinds = " ".join(clip(kind, 12) for kind, _ in types.most_common(MAX_TYPES) if kind)
    line = f"in {_shown(folder or './')}: {count(len(files), 'file')} {kinds}".rstrip()
    if not examples:
        return line
    some = files[:: (len(files) - 1) // examples + 1]
    return f"{line}, such as {', '.join(_shown(file.name[len(folder) :]) for file in some)}"


def _shared_folder(files: list[File]) -> int:
    """The length of the folder's name that all the names start with."""
    return os.path.commonprefix(list(map(name, files))).rfind("/") + 1


def _span(alike: list[File], cut: int) -> str:
    # The names are sorted as text, where 10 comes before 9.
    names = sorted(map(name, alike), key=len)
    first, last = _shown(names[0][cut:]), _shown(names[-1][cut:])
    return first if len(alike) == 1 else f"{first} … {last} ({len(alike):,} files)"


def _shown(path: str) -> str:
    return clip(path if path.isprintable() and ", " not in path else repr(path), 80)
