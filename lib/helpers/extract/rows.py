"""The rows that `llm_extract` gives: plain dicts, which carry the evidence for each value."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...repl.look_words import clip

ROWS_SHOWN = 10
DOUBTS_SHOWN = 20
QUOTES_SHOWN_UP_TO = 5


class Quote(NamedTuple):
    text: str
    page: int | None
    line: int | None


@dataclass(frozen=True)
class Cell:
    value: Any
    # found, absent, unclear, unread, unchecked or failed
    state: str
    note: str | None
    quotes: tuple[Quote, ...]
    file: str
    # The field's description.
    asked: str

    @property
    def quote(self) -> str | list[str] | None:
        """A list if there are several. `page` and `line` are those of the first."""
        texts = [quote.text for quote in self.quotes]
        return texts if len(texts) > 1 else next(iter(texts), None)

    @property
    def page(self) -> int | None:
        return self.quotes[0].page if self.quotes else None

    @property
    def line(self) -> int | None:
        return self.quotes[0].line if self.quotes else None

    def __repr__(self) -> str:
        quote = " … ".join(" ".join(quote.text.split()) for quote in self.quotes)
        facts = [self.state, self.page and f"page {self.page}", quote and f'"{clip(quote, 200)}"']
        return f"{self.value!r} ({', '.join(map(str, filter(None, [*facts, self.note])))})"


class Row(dict[str, Any]):
    """`file`, and each field's value. `cells` has the evidence for each."""

    cells: dict[str, Cell]


class Rows(list[Row]):
    def __repr__(self) -> str:
        """The first rows and the cells in doubt, which is what needs a look."""
        cells = [(row, name, cell) for row in self for name, cell in row.cells.items()]
        states = Counter(cell.state for _, _, cell in cells).most_common()
        lines = [f"{len(self):,} rows. Cells: {', '.join(f'{n:,} {s}' for s, n in states)}."]
        if len(self) <= QUOTES_SHOWN_UP_TO:
            return "\n".join(lines + [f"{row.get('file')}: {row.cells}" for row in self])
        lines += map(dict.__repr__, self[:ROWS_SHOWN])
        lines += ["…"] * (len(self) > ROWS_SHOWN)
        doubts = [each for each in cells if each[2].state not in ("found", "absent")]
        lines += [f"{row.get('file')} {name}: {cell}" for row, name, cell in doubts[:DOUBTS_SHOWN]]
        return "\n".join(lines + ["…"] * (len(doubts) > DOUBTS_SHOWN))


# By file. Code often builds new dicts from the rows, and these must not lose their evidence.
extracted: dict[str, dict[str, Cell]] = {}


def cells_of(row: Mapping[str, Any]) -> dict[str, Cell]:
    """The evidence for a row's columns, also for one that was renamed. A changed value is in doubt."""
    file = next((v for v in row.values() if isinstance(v, str) and v in extracted), "")
    known = extracted.get(file, {}) | getattr(row, "cells", {})
    found = {}
    for name, value in row.items():
        alike = [cell for cell in known.values() if _are_alike(value, cell.value)]
        if cell := known.get(name):
            changed = f"Changed after it was read. The document gave {cell.value!r}"
            found[name] = cell if cell in alike else replace(cell, state="unclear", note=changed)
        elif len(alike) == 1 and alike[0].value is not None:
            found[name] = alike[0]
    return found


def _are_alike(value: object, read: object) -> bool:
    """A list may have been joined, a date parsed, or None left empty."""
    if isinstance(read, list) and isinstance(value, str):
        return any(
            value == mark.join(map(str, read)) for mark in (", ", "; ", "\n", " / ", " and ")
        )
    return str("" if value is None else value) == str("" if read is None else read)
