"""What the first look says of a table. The host reads it just as `sql` will, so the two agree."""

import re
from typing import Any

from .files import File
from .look_words import clip, count
from .loop import running_loop

type Outline = dict[str, Any]


def table_facts(file: File, room: int) -> list[str]:
    """A line for each table in the file. One that cannot be made out gets none."""
    outlines = _outlines(file)
    return [_describe(file.name, outline, room // len(outlines)) for outline in outlines]


def _outlines(file: File) -> list[Outline]:
    ask = running_loop().ask
    try:
        return ask({"type": "sql.outline", "file": file.number})
    except OSError:
        return []


def _describe(name: str, outline: Outline, room: int) -> str:
    table = f"{name}/{outline['sheet']}" if outline.get("sheet") else name
    facts = []
    if rows := outline["rows"]:
        repeats = f" ({rows['repeated']:,} repeat an earlier one)" if rows["repeated"] else ""
        facts.append(count(rows["count"], "row") + repeats)
    if outline.get("delimiter"):
        facts.append(f"delimiter {outline['delimiter']!r}")
    if outline["titleLines"]:
        facts.append(f"after {count(outline['titleLines'], 'line')} of title")
    if not outline["hasHeader"]:
        facts.append("no header")
    start = ", ".join([f"Table {clip(table, 120)!r}", *facts])
    columns = outline["columns"]
    for describe in (_column_in_full, _column, lambda column: _quoted(column["name"])):
        listed = ", ".join(map(describe, columns))
        if len(listed) <= room:
            return f"{start}: {listed}."
    return f"{start}, {count(len(columns), 'column')}: {clip(listed, room)}"


def _quoted(name: str) -> str:
    return name if name.isidentifier() else '"' + clip(name, 60).replace('"', '""') + '"'


def _column(column: Outline) -> str:
    kind = re.sub(r"^DECIMAL\(.*?\)$", "DECIMAL", column["type"])
    return f"{_quoted(column['name'])} {clip(kind, 120)}"


def _column_in_full(column: Outline) -> str:
    if column.get("doubt"):
        return f"{_column(column)} (as {column['doubt']})"
    if column.get("unit"):
        return f"{_column(column)} (in {column['unit']})"
    values = [clip(value, 30) for value in column.get("values") or []]
    return f"{_column(column)} {values}" if values else _column(column)
