"""The rows that `llm_extract` gives: plain dicts, which carry the evidence for each value."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...repl.look_words import clip

ROWS_SHOWN = 20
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

    def set_cells(self, cells: dict[str, Cell]) -> None:
        self.cells = cells
        for name, cell in cells.items():
            extracted.setdefault(cell.file, {})[name] = cell

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A follow-up restores its rows into a new REPL, where `extracted` is empty."""
        self.set_cells(state["cells"])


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

# By the row's index: a column's value, and a field's cell.
type Pairs = dict[int, tuple[object, Cell]]


def cells_of(rows: list[Mapping[str, Any]]) -> dict[str, dict[int, Cell]]:
    """The evidence by column and row, also for a renamed column. A changed value is in doubt."""
    known = [(index, row, cells) for index, row in enumerate(rows) if (cells := _known_of(row))]
    names = {name for _, row, _ in known for name in row}
    fields = {field for _, _, cells in known for field in cells}

    def pairs_of(name: str, field: str) -> Pairs:
        return {
            index: (row[name], cells[field])
            for index, row, cells in known
            if name in row and field in cells
        }

    found = {}
    for name in names:
        pairs = (
            pairs_of(name, name)
            if name in fields
            else _renamed([pairs_of(name, field) for field in fields - names])
        )
        found[name] = {index: _checked(value, cell) for index, (value, cell) in pairs.items()}
    return found


def _known_of(row: Mapping[str, Any]) -> dict[str, Cell]:
    file = next((v for v in row.values() if isinstance(v, str) and v in extracted), "")
    return extracted.get(file, {}) | getattr(row, "cells", {})


def _renamed(candidates: list[Pairs]) -> Pairs:
    """The one field whose values the column has. Single cells may be equal by chance."""

    def fit_of(pairs: Pairs) -> int:
        alike = [cell.value for value, cell in pairs.values() if _are_alike(value, cell.value)]
        stated = {str(value) for value in alike if value is not None}
        changed = len(pairs) - len(alike)
        # A few values may have been corrected, but two columns of yes and no often mostly agree.
        fits = len(stated) > 2 and len(alike) > 2 * changed if changed else bool(stated)
        return len(alike) if fits else 0

    fits = list(map(fit_of, candidates))
    best = max(fits, default=0)
    return candidates[fits.index(best)] if best and fits.count(best) == 1 else {}


def _checked(value: object, cell: Cell) -> Cell:
    changed = f"Changed after it was read. The document gave {cell.value!r}"
    return cell if _are_alike(value, cell.value) else replace(cell, state="unclear", note=changed)


def _are_alike(value: object, read: object) -> bool:
    """A list may have been joined, a date parsed, or None left empty."""
    if isinstance(read, list) and isinstance(value, str):
        return any(
            value == mark.join(map(str, read)) for mark in (", ", "; ", "\n", " / ", " and ")
        )
    return str("" if value is None else value) == str("" if read is None else read)
