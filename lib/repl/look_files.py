"""What the first look says of a database and a mapping of files."""

import heapq
import os
import re
import sqlite3
from collections import Counter
from contextlib import suppress
from pathlib import Path

from .files import File, Files
from .look_words import clip, count, size_of

MAX_ROWS = 10
MAX_TYPES = 6
# Past this size, counting rows or lines exactly would delay the run.
MAX_COUNTED = 20_000_000
SAMPLES = 100
SAMPLE_LENGTH = 20_000
SQLITE_MARK = b"SQLite format 3\0"


def count_lines(text: str) -> str:
    if len(text) <= MAX_COUNTED:
        return count(text.count("\n") + (text != "" and not text.endswith("\n")), "line")
    starts = range(0, len(text) - SAMPLE_LENGTH, len(text) // SAMPLES)
    found = sum(text.count("\n", start, start + SAMPLE_LENGTH) for start in starts)
    estimate = max(1, found * len(text) // (len(starts) * SAMPLE_LENGTH))
    return "about " + count(round(estimate, 2 - len(str(estimate))), "line")


def database_tables(path: Path) -> list[str]:
    lines = []
    try:
        database = sqlite3.connect(path)
        listed = "SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view')"
        for name, kind in database.execute(f"{listed} AND name NOT GLOB 'sqlite_*'").fetchall():
            lines.append(name)
            with suppress(sqlite3.Error):
                columns = database.execute("SELECT name FROM pragma_table_info(?)", [name])
                lines[-1] += f"({clip(', '.join(column for (column,) in columns), 200)})"
                if kind == "table" and path.stat().st_size <= MAX_COUNTED:
                    quoted = name.replace('"', '""')
                    [[rows]] = database.execute(f'SELECT count(*) FROM "{quoted}"')
                    lines[-1] += f": {count(rows, 'row')}"
    except sqlite3.Error as error:
        lines.append(f"(unreadable: {error})")
    return lines


def mapping_facts(files: Files) -> str:
    size = size_of(sum(file.size for file in files.by_name.values()))
    left_out = files.left_out and f" {re.sub(r' \(--.*?\)', '', files.left_out)}."
    return (
        f"`context` is a read-only mapping of {count(len(files), 'file')} ({size}) by relative path,"
        f" loaded on use.{left_out}"
    )


def all_names(files: Files, room: int) -> str | None:
    """A line for each folder, if that fits."""
    if not MAX_ROWS < len(files) < room // 3:
        return None
    folders: dict[str, list[str]] = {}
    for name in files:
        folder, slash, base = name.rpartition("/")
        is_plain = base.isprintable() and ", " not in base
        folders.setdefault(folder + slash, []).append(base if is_plain else repr(base))
    lines = [
        (f"in {_shown(folder)}: " if folder else "") + ", ".join(names)
        for folder, names in folders.items()
    ]
    listing = "\n".join(lines)
    return listing if len(listing) <= room else None


def mapping_tree(files: Files) -> list[str]:
    """The commonest types, then the largest entries of the first folder that holds more than one."""
    if len(files) <= MAX_ROWS:
        return [f"{_shown(name)} {size_of(file.size)}" for name, file in files.by_name.items()]
    start = os.path.commonprefix([min(files), max(files)]).rfind("/") + 1
    types: Counter[str] = Counter()
    groups: dict[str, list[File]] = {}
    for name, file in files.by_name.items():
        dot = name.rfind(".")
        types[name[dot:] if dot > name.rfind("/") else "no extension"] += 1
        groups.setdefault(name[: name.find("/", start) + 1] or name, []).append(file)
    sizes = {top: sum(file.size for file in group) for top, group in groups.items()}

    lines = [", ".join(f"{n:,} {clip(kind, 12)}" for kind, n in types.most_common(MAX_TYPES))]
    lines[0] += "; the largest:"
    for top in heapq.nlargest(MAX_ROWS, sizes, key=sizes.__getitem__):
        lines.append(f"{_shown(top)} {size_of(sizes[top])}")
        if top.endswith("/"):
            largest = max(groups[top], key=lambda file: file.size).name
            lines[-1] += f" in {count(len(groups[top]), 'file')}, such as {_shown(largest)}"
    return lines + [f"… and {len(groups) - MAX_ROWS:,} more"] * (len(groups) > MAX_ROWS)


def _shown(name: str) -> str:
    return clip(name if name.isprintable() else repr(name), 80)
