"""`llm_extract`: the same fields from each of many documents."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, require_text
from ...repl.channel import Message
from ...repl.loop import running_loop
from ...repl.reach import Reach
from ...repl.values import schema_json
from .rows import Cell, Quote, Row, Rows


class Extractor:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    def llm_extract(
        self,
        files: Iterable[str | Path] | str | Path,
        fields: Mapping[str, object],
        instruction: str | None = None,
        *,
        whole: bool = False,
    ) -> UnawaitedCall:
        """A row for each file. A field is a description, (description, schema) or (description,
        schema, pattern). With `whole`, long documents are read whole too."""
        reach = self._reach
        if not isinstance(fields, Mapping) or "file" in fields:
            raise TypeError(
                'fields is a dict of each column\'s name, but not "file", and its description'
            )
        # With one input, `context` is that file's text.
        is_text = isinstance(files, str) and len(reach.files) == 1 and not reach.find(files[:1000])
        is_text = is_text and ("\n" in str(files) or " " in str(files))
        # One name at a time, so that the rows are in the caller's order.
        names = [files] if isinstance(files, str | Path) else files
        groups = [reach.select("llm_extract", *[] if is_text else [name]) for name in names]
        chosen = list({file.number: file for group in groups for file in group}.values())
        columns = [_field(name, field) for name, field in fields.items()]
        request = {"files": [file.number for file in chosen], "fields": columns, "whole": whole}

        async def run() -> Rows:
            table = await running_loop().request(
                {"type": "extract", "instruction": instruction} | request
            )
            return Rows(_row(file.name, columns, cells) for file, cells in zip(chosen, table))

        return UnawaitedCall("llm_extract", run)


def _field(name: str, field: object) -> Message:
    description, schema, pattern = (
        *(field if isinstance(field, tuple | list) else [field]),
        None,
        None,
    )[:3]
    require_text(description, f"The description of {name!r}")
    return {
        "name": name,
        "description": description,
        "schema": schema_json(schema),
        "pattern": pattern.pattern if isinstance(pattern, re.Pattern) else pattern,
    }


def _row(file: str, columns: list[Message], found: list[list[Any]]) -> Row:
    cells = {
        column["name"]: Cell(
            json.loads(value),
            state,
            note,
            tuple(Quote(*each) for each in quotes),
            file,
            column["description"],
        )
        for column, (value, state, note, quotes) in zip(columns, found)
    }
    # Parsed again, so that a list which code changes in place shows as changed.
    row = Row({"file": file} | {name: json.loads(each[0]) for name, each in zip(cells, found)})
    row.set_cells(cells)
    return row


def functions(agent: Agent) -> Functions:
    return [Extractor(agent.reach).llm_extract]
