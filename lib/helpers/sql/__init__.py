"""`sql` and `table`, which the host runs on DuckDB over the input's files and the code's lists."""

import glob
import re
import sys
from collections import ChainMap
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ...repl import watch
from ...repl.agent import Agent, Functions
from ...repl.channel import Message
from ...repl.files import File, Files
from ...repl.reach import Reach, Ready
from ...repl.values import to_json
from .description import Description

PICK = re.compile(r"(.+)#([1-9]\d*|cells)", re.DOTALL)


class Rows(Ready, list[dict[str, Any]]):
    pass


class Database:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach
        # By file, sheet and pick, with the latest last.
        self._overrules: dict[tuple[int, str | None, int | str | None], Message] = {}

    def sql(self, query: str, **lists: object) -> Rows:
        """The rows of one SELECT, as dicts. A table is an input's name, a glob, 'book.xlsx/Sheet',
        or a list, by its variable's name or as a keyword."""
        if not isinstance(query, str):
            raise TypeError(f"sql takes a str, not {type(query).__name__}")
        caller = sys._getframe(1)
        variables = ChainMap(lists, caller.f_locals, caller.f_globals)
        names = self._reach.ask({"type": "sql.tables", "query": query})
        tables = [self._table(name, variables) for name in names]
        request = {"type": "sql", "query": query, "tables": tables}
        return Rows(self._reach.ask(request, parse_float=_number))

    def table(
        self,
        name: str,
        *,
        header: int | Iterable[int] | None = None,
        rows: range | tuple[int, int] | None = None,
    ) -> Description:
        """How a table is read, and what its columns hold. Rows count from 1, as in a sheet.
        `header` is the header's row or rows, or [] for none. `rows` is a range, or (first, last),
        in which every row is a record. Both hold for later `sql`. 'NAME#cells' is the raw cells."""
        if not isinstance(name, str):
            raise TypeError(f"table takes a name, not {type(name).__name__}")
        caller = sys._getframe(1)
        table = self._table(name, ChainMap(caller.f_locals, caller.f_globals))
        said: list[Message] = []
        if header is not None or rows is not None:
            if "files" not in table or table["pick"] == "cells":
                raise ValueError(f"{name} has no header or rows to set")
            layout = {"header": _row_numbers(header), "rows": _span(rows)}
            said = [{"file": file, "sheet": table["sheet"]} | layout for file in table["files"]]
            table["overrules"] += said
        facts = self._reach.ask({"type": "sql", "tables": [table]})
        # Only now, so that a layout which cannot be read leaves the last one standing.
        for overrule in said:
            key = overrule["file"], table["sheet"], table["pick"]
            self._overrules.pop(key, None)
            self._overrules[key] = overrule
        return Description(facts, name=name)

    def _table(self, name: str, variables: ChainMap[str, Any]) -> Message:
        value, stem, pick = variables.get(name), name, None
        if isinstance(value, list | tuple | dict):
            # The last of the maps holds the caller's globals.
            if value is variables.maps[-1].get(name):
                watch.note_read(name)
            return {"name": name, "rows": "\n".join(map(to_json, _records(name, value)))}
        if name not in self._reach.files and (match := PICK.fullmatch(name)):
            stem, pick = match[1], match[2] if match[2] == "cells" else int(match[2])
        files, sheet = (
            (list(value.by_name.values()), None) if isinstance(value, Files) else self._find(stem)
        )
        numbers = self._reach.prepare(files)
        wanted = set(numbers)
        return {
            "name": name,
            "files": numbers,
            "sheet": sheet,
            "pick": pick,
            "isGlob": len(files) > 1 or (glob.has_magic(stem) and not self._is_named(stem)),
            "overrules": [
                overrule
                for (file, _, its_pick), overrule in self._overrules.items()
                if file in wanted and its_pick == pick
            ],
        }

    def _is_named(self, name: str) -> bool:
        return name in self._reach.files or name.rpartition("/")[0] in self._reach.files

    def _find(self, name: str) -> tuple[list[File], str | None]:
        if name == "context" and self._reach.files:
            return list(self._reach.files.by_name.values()), None
        if files := self._matching(name):
            return files, None
        book, _, sheet = name.rpartition("/")
        # A folder of that name is no workbook.
        if book and (
            files := [f for f in self._matching(book) if not f.name.startswith(f"{book}/")]
        ):
            return files, sheet
        raise ValueError(
            f"there is no table {name!r}: a table is an input's name in quotes, or a list of"
            f" dicts. {self._reach.hint(name)}"
        )

    def _matching(self, name: str) -> list[File]:
        """Windows programs write `.CSV`, and a sum over `*.csv` must not leave that file out."""
        stem, dot, extension = name.rpartition(".")
        if dot and extension.isalnum() and glob.has_magic(stem) and name not in self._reach.files:
            name = stem + dot + "".join(f"[{c.lower()}{c.upper()}]" for c in extension)
        return self._reach.find(name)


def _row_numbers(header: int | Iterable[int] | None) -> list[int] | None:
    numbers = [header] if isinstance(header, int) else None if header is None else list(header)
    if not all(type(number) is int and number > 0 for number in numbers or []):
        raise ValueError("header takes row numbers, which count from 1, or [] for no header")
    return numbers


def _span(rows: range | tuple[int, int] | None) -> list[int] | None:
    match rows:
        case None:
            return None
        case range(step=1) if 0 < rows.start < rows.stop:
            return [rows.start, rows.stop - 1]
        case (int(first), int(last)) if not isinstance(rows, range) and 0 < first <= last:
            return [first, last]
    raise ValueError("rows takes a range of row numbers, which count from 1, or (first, last)")


def _records(name: str, items: list[Any] | tuple[Any, ...] | dict[Any, Any]) -> list[object]:
    if not items:
        raise ValueError(f"{name} is empty, so it has no columns")
    if isinstance(items, dict):
        return [{"key": key, "value": value} for key, value in items.items()]
    return [_record(item) for item in items]


def _record(item: object) -> object:
    if isinstance(item, list | tuple):
        return {f"column{number}": value for number, value in enumerate(item, 1)}
    return {"value": item} if isinstance(item, str | int | float | None) else item


def _number(text: str) -> float | Decimal:
    """A float, unless that would lose a digit."""
    number = float(text)
    return number if len(text) < 16 or Decimal(repr(number)) == Decimal(text) else Decimal(text)


def functions(agent: Agent) -> Functions:
    database = Database(agent.reach)
    return [database.sql, database.table]
