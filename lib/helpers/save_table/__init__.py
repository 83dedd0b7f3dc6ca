"""`save_table`: rows as a file that can be sent. The host writes the workbooks and Parquet."""

import csv
import json
from base64 import b64decode
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.channel import Message
from ...repl.files import paused_collector
from ...repl.output_files import SavedPath, output_path
from ...repl.reach import Reach
from .sheet import Column, columns_of, with_evidence

# A spreadsheet keeps 15 digits of a number, and knows no day before March 1900 rightly.
MAX_DIGITS = 15
FIRST_DAY = "1900-03-01"

type Table = Iterable[Mapping[str, Any]]


class Saver:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    def save_table(self, name: str | Path, rows: Table | Mapping[str, Table]) -> str:
        """Writes /output/NAME as .xlsx, .csv or .parquet, and gives that path. `rows` is a list of
        dicts or, for a workbook, a dict of such lists by sheet."""
        path = output_path(name, "save_table")
        kind = path.suffix.lower()
        tables = dict(rows) if isinstance(rows, Mapping) else {path.stem: rows}
        if kind not in (".xlsx", ".csv", ".parquet") or (len(tables) != 1 and kind != ".xlsx"):
            raise ValueError(
                "save_table writes .xlsx, .csv or .parquet, and several sheets only as .xlsx"
            )
        with paused_collector():
            sheets = {str(sheet): columns_of(table) for sheet, table in tables.items()}
            columns = with_evidence(next(iter(sheets.values())))
            if kind == ".csv":
                # Delivery keeps formulas out. Without the mark, Excel does not read the file as UTF-8.
                with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
                    file.write("\ufeff")
                    writer = csv.writer(file)
                    writer.writerow([column.name for column in columns])
                    writer.writerows(zip(*(column.values for column in columns)))
            else:
                request = _workbook(sheets) if kind == ".xlsx" else _parquet(columns)
                path.write_bytes(b64decode(self._reach.ask(request)))
        return SavedPath(path)


def _parquet(columns: list[Column]) -> Message:
    def described(column: Column) -> Message:
        kind, values = _sql_type(column), column.values
        # As JSON numbers, these could lose digits.
        if kind.startswith(("DECIMAL", "VARCHAR")) and column.types != {str}:
            values = [None if value is None else str(value) for value in values]
        text = json.dumps(values, ensure_ascii=False, default=str, separators=(",", ":"))
        return {"name": column.name, "type": kind, "values": text}

    return {"type": "save_table.parquet", "columns": list(map(described, columns))}


def _sql_type(column: Column) -> str:
    types = column.types
    values = [] if str in types else [value for value in column.values if value is not None]
    if types == {int} and -(2**63) <= min(values) and max(values) < 2**63:
        return "BIGINT"
    if types and types <= {int, Decimal}:
        numbers = list(map(Decimal, values))
        scale = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
        fits = max(number.adjusted() for number in numbers) + scale < 38
        return f"DECIMAL(38,{scale})" if fits else "VARCHAR"
    if types == {datetime}:
        return "TIMESTAMPTZ" if values[0].tzinfo else "TIMESTAMP"
    if types and types <= {int, float, Decimal}:
        return "DOUBLE"
    return "BOOLEAN" if types == {bool} else "DATE" if types == {date} else "VARCHAR"


def _workbook(sheets: dict[str, list[Column]]) -> Message:
    def described(column: Column) -> Message:
        evidence = [
            {
                "row": row,
                "state": state,
                "note": note,
                "sources": [source._asdict() for source in sources],
            }
            for row, (state, note, sources) in column.evidence.items()
        ]
        return {
            "name": column.name,
            "asked": column.asked,
            "evidence": evidence,
            "values": _for_workbook(column),
        }

    book = [
        {"name": name, "columns": list(map(described, columns))} for name, columns in sheets.items()
    ]
    return {"type": "save_table.workbook", "sheets": json.dumps(book, ensure_ascii=False)}


def _for_workbook(column: Column) -> list[Any]:
    """A date is a list of its text. What a spreadsheet's numbers or dates would change is text."""

    def cell(value: Any) -> Any:
        if isinstance(value, date):
            text = value.isoformat()
            return text if text < FIRST_DAY or getattr(value, "tzinfo", None) else [text]
        if type(value) in (int, Decimal):
            # Zeros at the end of a fraction are no digits to lose.
            text = f"{Decimal(value):f}"
            digits = (text.rstrip("0") if "." in text else text).replace(".", "").lstrip("-0")
            return float(value) if len(digits) <= MAX_DIGITS else text
        return value

    return column.values if column.types <= {str, float, bool} else list(map(cell, column.values))


def functions(agent: Agent) -> Functions:
    return [Saver(agent.reach).save_table]
