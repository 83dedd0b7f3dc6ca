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

# From this many on, files whose names differ only in their numbers share a line.
MIN_ALIKE = 4
# Up to this many files, or sets of like files, each gets its size and its first line.
MAX_DETAILED = 30
MAX_TYPES = 3
FIRST_LINE_LENGTHS = (160, 70)
# No line is shorter, which tells early that a way of listing cannot fit.
MIN_LINE = 4
NUMBER = re.compile(r"\d+")

size = attrgetter("size")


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
        if len(self._sets) <= MAX_DETAILED:
            for length in FIRST_LINE_LENGTHS:
                yield [self._detailed(alike, length) for alike in self._sets]
        if len(self._sets) * MIN_LINE <= room:
            yield self._names()
        yield from self._summaries

    @cached_property
    def _sets(self) -> list[list[File]]:
        """Each holds like files, or one file."""
        shapes = NUMBER.sub("0", "\0".join(file.name for file in self._files)).split("\0")
        by_shape: dict[str, list[File]] = {}
        for shape, file in zip(shapes, self._files):
            by_shape.setdefault(shape, []).append(file)
        sets = []
        for alike in by_shape.values():
            sets += [alike] if len(alike) >= MIN_ALIKE else [[file] for file in alike]
        return sets

    def _detailed(self, alike: list[File], length: int) -> str:
        first = alike[0]
        line = f"{_span(alike, 0)} {size_of(sum(map(size, alike)))}"
        # A table's columns have lines of their own.
        if first.number not in self._starts:
            self._starts[first.number] = "" if first.table == "delimited" else start_of(first)
        start = self._starts[first.number].lstrip().partition("\n")[0].rstrip()
        return f"{line}, starts {clip(start, length)!r}" if start else line

    def _names(self) -> list[str]:
        """A line for each folder."""
        folders: dict[str, list[str]] = {}
        for alike in self._sets:
            cut = os.path.commonprefix([alike[0].name, alike[-1].name]).rfind("/") + 1
            folders.setdefault(alike[0].name[:cut], []).append(_span(alike, cut))
        return [
            (f"in {_shown(folder)}: " if folder else "") + ", ".join(names)
            for folder, names in folders.items()
        ]

    @cached_property
    def _summaries(self) -> list[list[str]]:
        """A line for each folder, at fewer and fewer levels. The largest come first in the last."""
        names = [alike[at].name for alike in self._sets for at in (0, -1)]
        start = os.path.commonprefix(names).rfind("/") + 1
        folders: dict[str, list[File]] = {}
        for file in self._files:
            folders.setdefault(file.name[: file.name.rfind("/") + 1], []).append(file)
        summaries = []
        for depth in (3, 2, 1):
            groups: dict[str, list[File]] = {}
            for folder, files in folders.items():
                steps = folder[start:].split("/")[:-1][:depth]
                groups.setdefault(folder[:start] + "/".join([*steps, ""]), []).extend(files)
            if depth == 1:
                groups = dict(sorted(groups.items(), key=lambda group: -sum(map(size, group[1]))))
            if depth == 1 or len(groups) <= MAX_DETAILED:
                shown = list(groups.items())[: 2 * MAX_DETAILED]
                lines = [_summary(*group, max(1, MAX_DETAILED // len(groups))) for group in shown]
                summaries.append([f"{count(len(groups), 'folder')}:"] * (len(groups) > 9) + lines)
        return summaries


def _summary(folder: str, files: list[File], examples: int) -> str:
    types = Counter(os.path.splitext(file.name)[1] for file in files[:: len(files) // 500 + 1])
    kinds = " ".join(clip(kind, 12) for kind, _ in types.most_common(MAX_TYPES) if kind)
    some = files[:: -(-len(files) // examples)] if examples > 1 else [max(files, key=size)]
    names = ", ".join(_shown(file.name[len(folder) :]) for file in some)
    facts = ", ".join(filter(None, [size_of(sum(map(size, files))), kinds]))
    return f"in {_shown(folder or './')}: {count(len(files), 'file')} ({facts}) such as {names}"


def _span(alike: list[File], cut: int) -> str:
    first, last = _shown(alike[0].name[cut:]), _shown(alike[-1].name[cut:])
    return first if len(alike) == 1 else f"{first} … {last} ({len(alike):,} files)"


def _shown(name: str) -> str:
    return clip(name if name.isprintable() and ", " not in name else repr(name), 80)
