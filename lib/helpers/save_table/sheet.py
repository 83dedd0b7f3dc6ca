"""A list of dicts as typed columns, with the evidence for each cell that has any."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice
from typing import Any, NamedTuple

from ...repl.loop import running_loop
from ...repl.values import to_json
from ..extract.rows import cells_of, extracted

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
MARKER = re.compile(r" ?\[(\d{1,6})\]")
MARKED_PHRASE = re.compile(r"\w[^\x00-\x1f\"]{0,20}?\[\d{1,6}\]")
PHRASES_CHECKED = 50
PLAIN_TYPES = {str, int, bool, date, datetime, type(None)}


class Source(NamedTuple):
    file: str
    page: int | None
    line: int | None
    quote: str
    # The number that `cite` gave it.
    marker: int | None = None


class Evidence(NamedTuple):
    # Of a cell of `llm_extract`.
    state: str | None
    note: str | None
    sources: list[Source]


@dataclass
class Column:
    name: str
    values: list[Any]
    # By the row's index.
    evidence: dict[int, Evidence] = field(default_factory=dict)
    asked: str | None = None

    def __post_init__(self) -> None:
        self.set_values(self.values)

    def set_values(self, values: list[Any]) -> None:
        self.values, self.types = values, set(map(type, values)) - {type(None)}


def columns_of(table: Iterable[Mapping[str, Any]]) -> list[Column]:
    rows = list(table)
    if not all(issubclass(kind, Mapping) for kind in set(map(type, rows))):
        raise TypeError(
            "save_table takes a list of dicts, or a dict of such lists for several sheets"
        )
    columns = {
        name: Column(str(name), [row.get(name) for row in rows])
        for name in dict.fromkeys(chain.from_iterable(rows))
    }
    if not columns:
        # An empty week must not stop a job, and every format needs a column.
        return [Column("no rows", [])]
    for name, cells in cells_of(rows).items() if extracted else ():
        for index, cell in cells.items():
            sources = [Source(cell.file, page, line, text) for text, page, line in cell.quotes]
            columns[name].evidence[index] = Evidence(cell.state, cell.note, sources)
        columns[name].asked = "; ".join(dict.fromkeys(c.asked for c in cells.values())) or None
    for column in columns.values():
        is_finite = column.types == {float} and math.isfinite(sum(filter(None, column.values)))
        if not (is_finite or column.types <= PLAIN_TYPES):
            column.set_values(list(map(_plain, column.values)))
        if str in column.types:
            _take_markers(column)
            _parse_dates(column)
    return list(columns.values())


def _plain(value: object) -> object:
    match value:
        case float():
            return None if math.isnan(value) else value if math.isfinite(value) else str(value)
        case Decimal():
            return value if value.is_finite() else _plain(float(value))
        case str():
            return str(value)
        case list() | tuple() if all(isinstance(each, str | int | float) for each in value):
            return "; ".join(map(str, value))
    return value if type(value) in PLAIN_TYPES else to_json(value)


def _texts(column: Column) -> Iterable[str]:
    is_all_text = column.types == {str} and None not in column.values
    return column.values if is_all_text else (each for each in column.values if type(each) is str)


def _take_markers(column: Column) -> None:
    """A column is data, and stays as it is, if it has a number in brackets that `cite` never gave,
    or one that the input has after the same words."""
    text = "\n".join(_texts(column))
    numbers = set(map(int, MARKER.findall(text))) if "[" in text else set()
    if not numbers:
        return
    phrases = [match[0] for match in islice(MARKED_PHRASE.finditer(text), PHRASES_CHECKED)]
    request = {"type": "save_table.sources", "markers": list(numbers), "phrases": phrases}
    found = running_loop().ask(request)
    if not found:
        return
    sources = {
        each["n"]: Source(each["file"], each["page"], each["line"], each["quote"], each["n"])
        for each in found
    }
    for index, value in enumerate(column.values):
        if type(value) is str and (cited := [sources[int(n)] for n in MARKER.findall(value)]):
            state, note, earlier = column.evidence.get(index, (None, None, []))
            column.evidence[index] = Evidence(state, note, earlier + cited)
            column.values[index] = MARKER.sub("", value).strip()


def _parse_dates(column: Column) -> None:
    if column.types == {str} and all(map(ISO_DATE.fullmatch, _texts(column))):
        try:
            column.set_values([value and date.fromisoformat(value) for value in column.values])
        except ValueError:
            pass  # Such as the 30th of February, which must stay as it is written.


def with_evidence(columns: list[Column]) -> list[Column]:
    """For a file with no comments: after the columns, further ones that hold their evidence."""
    names = {column.name.lower() for column in columns}
    further: list[Column] = []

    def add(column: Column, suffix: str, value_of: Callable[[Evidence], object]) -> None:
        found = map(column.evidence.get, range(len(column.values)))
        values = [each and value_of(each) or None for each in found]
        name = f"{column.name}_{suffix}"
        while name.lower() in names:
            name += "_"
        if any(values):
            further.append(Column(name, values))

    for column in (column for column in columns if column.evidence):
        add(column, "state", lambda each: each.state)
        add(column, "quote", lambda each: " … ".join(source.quote for source in each.sources))
        add(column, "page", lambda each: each.sources and each.sources[0].page)
        add(column, "line", lambda each: each.sources and each.sources[0].line)
        add(
            column,
            "source",
            lambda each: "; ".join(f"[{s.marker}] {s.file}" for s in each.sources if s.marker),
        )
        add(column, "note", lambda each: each.note)
    return columns + further
