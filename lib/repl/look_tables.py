"""What the first look says of tables. The host reads them just as `sql` will, so the two agree."""

import os
import re
from typing import Any

from .files import File
from .look_words import clip, count, size_of
from .loop import running_loop

# These bound the time that the first look takes.
MAX_FILES = 48
MAX_BYTES = 1_500_000
MAX_BYTES_OF_ONE = 500_000
MAX_CONVERTED_BYTES = 1_000_000
MAX_CONVERTED = 8
# More than this are described only in a folder that is largely tables.
FEW = 4

type Outline = dict[str, Any]
type Found = tuple[File, Outline]


def table_facts(files: list[File], room: int) -> list[str]:
    """A line for each table, or for all that have the same columns."""
    tables = [file for file in files if file.table and file.table != "json"]
    if not tables or (len(tables) > FEW and len(tables) < len(files) / 4):
        return []
    chosen = _chosen(tables) if len(files) > 1 else tables
    alike: dict[tuple[str, ...], list[Found]] = {}
    for file, outlines in zip(chosen, _outlines(chosen), strict=True):
        for outline in outlines:
            names = tuple(column["name"].lower() for column in outline["columns"])
            alike.setdefault(names, []).append((file, outline))
    groups = sorted(alike.values(), key=lambda group: -sum(file.size for file, _ in group))
    lines = [_describe(group, max(room // len(groups), 150)) for group in groups]
    if lines and (unseen := len(tables) - len(chosen)):
        lines.insert(0, f"({count(unseen, 'more table file')} not looked at.)")
    return lines


def _chosen(tables: list[File]) -> list[File]:
    """One of each series, such as sales-1.csv and sales-2.csv, comes before a second of any."""
    converted = sorted((file for file in tables if file.converts), key=lambda file: file.size)
    quick = [
        file
        for file in converted[:MAX_CONVERTED]
        if file.size <= MAX_CONVERTED_BYTES / min(len(converted), MAX_CONVERTED)
    ]
    series: dict[str, list[File]] = {}
    for file in [file for file in tables if not file.converts] + quick:
        series.setdefault(re.sub(r"\d+", "", file.name), []).append(file)
    ranked = sorted((rank, file) for each in series.values() for rank, file in enumerate(each))
    return sorted(file for _, file in ranked[:MAX_FILES])


def _outlines(files: list[File]) -> list[list[Outline]]:
    share = min(MAX_BYTES // max(len(files), 1), MAX_BYTES_OF_ONE)
    request = {"type": "sql.outlines", "files": [file.number for file in files], "bytes": share}
    return running_loop().ask(request)


def _describe(group: list[Found], room: int) -> str:
    outline = group[0][1]
    start = ", ".join([_names(group), *_facts(group)])
    if titles := outline["titles"]:
        title = " / ".join(clip(each, max(room // 3 // len(titles), 40)) for each in titles)
        start += f", {'the first ' if len(group) > 1 else ''}headed {title!r}"
        room = max(room - len(title), 100)
    columns = [
        _merged([each["columns"][n] for _, each in group]) for n in range(len(outline["columns"]))
    ]
    for describe in (_column_in_full, _column, lambda column: _quoted(column["name"])):
        listed = ", ".join(map(describe, columns))
        if len(listed) <= room:
            return f"{start}: {listed}."
    return f"{start}, {count(len(columns), 'column')}: {clip(listed, room)}"


def _names(group: list[Found]) -> str:
    names = [clip(file.name + outline["suffix"], 120) for file, outline in group]
    if len(names) == 1:
        return f"Table {names[0]!r}"
    if len(names) <= 3 or not os.path.commonprefix(names) and len(names) <= 6:
        return "Tables " + ", ".join(map(repr, names))
    return f"{len(names)} tables, from {names[0]!r} to {names[-1]!r}"


def _facts(group: list[Found]) -> list[str]:
    outlines = [outline for _, outline in group]
    in_all = " in all" if len(group) > 1 else ""
    facts = []
    if all(outline["rows"] for outline in outlines):
        repeated = sum(outline["rows"]["repeated"] for outline in outlines)
        repeats = f" ({repeated:,} repeat an earlier one)" if repeated else ""
        facts = [count(sum(each["rows"]["count"] for each in outlines), "row") + in_all + repeats]
    elif in_all:
        facts = [size_of(sum({file.number: file.size for file, _ in group}.values())) + in_all]
    if delimiters := sorted({each["delimiter"] for each in outlines if each.get("delimiter")}):
        facts.append("delimiter " + " or ".join(map(repr, delimiters)))
    if titles := max(outline["titleLines"] for outline in outlines):
        facts.append(f"after {count(titles, 'line')} of title")
    if not outlines[0]["hasHeader"]:
        facts.append("no header")
    for reason in dict.fromkeys(reason for outline in outlines for reason in outline["asides"]):
        rows = sum(outline["asides"].get(reason, 0) for outline in outlines)
        facts.append(f"without {count(rows, f'{reason} row')}")
    return facts


def _merged(columns: list[Outline]) -> Outline:
    """One column, as several files have it."""
    kinds = dict.fromkeys(re.sub(r"^DECIMAL\(.*?\)$", "DECIMAL", each["type"]) for each in columns)
    values = list(dict.fromkeys(value for each in columns for value in each.get("values") or []))
    is_listed = all("values" in each for each in columns) and len(values) <= 8
    return columns[0] | {"type": " or ".join(kinds), "values": values if is_listed else None}


def _quoted(name: str) -> str:
    return name if name.isidentifier() else '"' + clip(name, 100).replace('"', '""') + '"'


def _column(column: Outline) -> str:
    return f"{_quoted(column['name'])} {clip(column['type'], 120)}"


def _column_in_full(column: Outline) -> str:
    if column.get("doubt"):
        return f"{_column(column)} (as {column['doubt']})"
    if column.get("unit"):
        return f"{_column(column)} (in {column['unit']})"
    values = [clip(value, 30) for value in column["values"] or []]
    return f"{_column(column)} {values}" if values else _column(column)
