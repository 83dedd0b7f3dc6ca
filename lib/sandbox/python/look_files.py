"""What the first look says of a table, a document, a database and a mapping of files."""

import csv
import heapq
import io
import os
import re
import sqlite3
from collections import Counter
from contextlib import suppress
from pathlib import Path

from .files import Entry, Files

MAX_ROWS = 10
MAX_TYPES = 6
# Past this size, counting rows or lines exactly would delay the run.
MAX_COUNTED = 20_000_000
SAMPLES = 100
SAMPLE_LENGTH = 20_000

MAPPING_HELP = (
    "A value is a str (PDF, DOCX and XLSX too), parsed JSON or YAML, or a Path if the file is binary"
    " or unreadable. `for name, text in context.texts()` gives every file that has text as a str."
    ' `context.select("src/**", "*.md")` or `.select(names)` is a smaller mapping, which a child'
    " agent can take."
)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count_lines(text: str) -> str:
    if len(text) <= MAX_COUNTED:
        return count(text.count("\n") + (text != "" and not text.endswith("\n")), "line")
    starts = range(0, len(text) - SAMPLE_LENGTH, len(text) // SAMPLES)
    found = sum(text.count("\n", start, start + SAMPLE_LENGTH) for start in starts)
    estimate = max(1, found * len(text) // (len(starts) * SAMPLE_LENGTH))
    return "about " + count(round(estimate, 2 - len(str(estimate))), "line")


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def text_layout(text: str, name: str) -> str:
    """How to find one's way in the text of a file of this name."""
    match name.lower().removesuffix(".gz").rpartition(".")[2]:
        case "csv" | "tsv":
            return _table_layout(text)
        case "pdf":
            pages = count(len(re.findall(r"(?m)^--- Page \d", text)), "page")
            return f" It has {pages}, each after a line like `--- Page 1 ---`."
        case "xlsx" | "xlsm":
            sheets = re.findall(r"\n--- Sheet (.*) ---(?=\n)", "\n" + text)
            return (
                " After each `--- Sheet NAME (N rows) ---` line, line n is row n, with tabs between"
                f" cells. {count(len(sheets), 'sheet')}: {clip(', '.join(sheets), 200)}."
            )
        case "docx":
            return " A line is a paragraph, or a table's row with tabs between cells."
    return ""


def _table_layout(text: str) -> str:
    delimiter = max(",;\t|", key=text[:4000].count)
    start = text[:MAX_COUNTED] if '"' in text else text[:100_000]
    try:
        rows = filter(any, csv.reader(io.StringIO(start), delimiter=delimiter))
        header = next(rows, [])
        records = sum(1 for _ in rows)
    except csv.Error:
        return ""
    if len(start) < len(text):
        records = text.count("\n") - text.endswith("\n")
    size = count(records, "row" if len(start) == len(text) else "line")
    return (
        f" It is a table: use the csv module with delimiter={delimiter!r}. It has {size} after the"
        f" first, which has {count(len(header), 'column')}: {clip(repr(header), 300)}."
    )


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
    size = _size(sum(entry[2] for entry in files.entries.values()))
    left_out = files.left_out and f" {re.sub(r' \(--.*?\)', '', files.left_out)}."
    return (
        f"`context` is a read-only mapping of {count(len(files), 'file')} ({size}) by relative path,"
        f" loaded on use. {MAPPING_HELP}{left_out}"
    )


def mapping_tree(files: Files) -> list[str]:
    """The commonest types, then the largest entries of the first folder that holds more than one."""
    if len(files) <= MAX_ROWS:
        return [f"{_shown(name)} {_size(entry[2])}" for name, entry in files.entries.items()]
    start = os.path.commonprefix([min(files), max(files)]).rfind("/") + 1
    types: Counter[str] = Counter()
    groups: dict[str, list[Entry]] = {}
    for name, entry in files.entries.items():
        dot = name.rfind(".")
        types[name[dot:] if dot > name.rfind("/") else "no extension"] += 1
        groups.setdefault(name[: name.find("/", start) + 1] or name, []).append(entry)
    sizes = {top: sum(entry[2] for entry in group) for top, group in groups.items()}

    lines = [", ".join(f"{n:,} {clip(kind, 12)}" for kind, n in types.most_common(MAX_TYPES))]
    lines[0] += "; the largest:"
    for top in heapq.nlargest(MAX_ROWS, sizes, key=sizes.__getitem__):
        lines.append(f"{_shown(top)} {_size(sizes[top])}")
        if top.endswith("/"):
            largest = max(groups[top], key=lambda entry: entry[2])[1]
            lines[-1] += f" in {count(len(groups[top]), 'file')}, such as {_shown(largest)}"
    return lines + [f"… and {len(groups) - MAX_ROWS:,} more"] * (len(groups) > MAX_ROWS)


def _shown(name: str) -> str:
    return clip(name if name.isprintable() else repr(name), 80)


def _size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5 or unit == "GB":
            break
        size /= 1000
    return f"{size:.3g} {unit}"
