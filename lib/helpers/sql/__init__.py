"""`sql`, which the host runs on DuckDB over the input's files and the code's own lists."""

import glob
import sys
from collections import ChainMap
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.channel import Message
from ...repl.files import Files
from ...repl.reach import Reach, Ready
from ...repl.values import to_json


class Rows(Ready, list[dict[str, Any]]):
    pass


class Database:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    def sql(self, query: str, **lists: object) -> Rows:
        """The rows of one SELECT, as dicts. A table is an input's name, a glob, 'book.xlsx/Sheet',
        or a list, by its variable's name or as a keyword."""
        if not isinstance(query, str):
            raise TypeError(f"sql takes a str, not {type(query).__name__}")
        caller = sys._getframe(1)
        variables = ChainMap(lists, caller.f_locals, caller.f_globals)
        names = self._reach.ask({"type": "sql.tables", "query": query})
        tables = [{"name": name} | self._table(name, variables) for name in names]
        request = {"type": "sql", "query": query, "tables": tables}
        return Rows(self._reach.ask(request, parse_float=_number))

    def _table(self, name: str, variables: Mapping[str, object]) -> Message:
        value, files = variables.get(name), self._reach.files
        if isinstance(value, list | tuple | dict):
            return {"rows": "\n".join(map(to_json, _records(name, value)))}
        if isinstance(value, Files):
            entries = list(value.by_name.values())
        elif name == "context":
            entries = list(files.by_name.values())
        else:
            entries = self._reach.find(name)
        sheet = None
        if not entries and "/" in name:
            book, _, sheet = name.rpartition("/")
            entries = [entry for entry in self._reach.find(book) if entry.loads_as == "document"]
        if not entries:
            raise ValueError(
                f"there is no table {name!r}: a table is an input's name in quotes, or a list of"
                f" dicts. {self._reach.hint(name)}"
            )
        is_glob = len(entries) > 1 or (glob.has_magic(name) and name not in files)
        return {"files": self._reach.prepare(entries), "sheet": sheet, "isGlob": is_glob}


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
    return [Database(agent.reach).sql]
