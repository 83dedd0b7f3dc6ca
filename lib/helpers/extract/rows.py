"""The rows that `llm_extract` gives: plain dicts, which carry the evidence for each value."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...repl.look_words import clip

ROWS_SHOWN = 20
DOUBTS_SHOWN = 20
QUOTES_SHOWN_UP_TO = 5
# Every pair of columns is tried, so a wider table is not taken for a long one.
MOST_LONG_COLUMNS = 12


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
# A row's index, the row, and the cells of its file.
type Known = tuple[int, Mapping[str, Any], dict[str, Cell]]


def cells_of(rows: list[Mapping[str, Any]]) -> dict[str, dict[int, Cell]]:
    """The evidence by column and row, also for a renamed column or a table of file, field and value.
    A changed value is in doubt."""
    known = [(index, row, cells) for index, row in enumerate(rows) if (cells := _known_of(row))]
    names = {name for _, row, _ in known for name in row}
    fields = {field for _, _, cells in known for field in cells}
    found = {
        name: _pairs_of(known, name, name)
        if name in fields
        else _renamed([_pairs_of(known, name, field) for field in fields - names])
        for name in names
    }
    if long := max(_long_columns(known, names), key=lambda each: _alike(each[1]), default=None):
        name, pairs = long
        if _alike(pairs) > _alike(found[name]):
            found[name] = pairs
    return {
        name: {index: _checked(value, cell) for index, (value, cell) in pairs.items()}
        for name, pairs in found.items()
    }


def _long_columns(known: list[Known], names: set[str]) -> Iterator[tuple[str, Pairs]]:
    """Each way to read the table as long: one column says which field a row is about, by its name
    or in other words, and another has the value."""
    fields = {_spelling(field): field for _, _, cells in known for field in cells}
    for label in names if len(names) <= MOST_LONG_COLUMNS else ():
        groups: dict[str, list[Known]] = {}
        for each in known:
            if isinstance(text := each[1].get(label), str) and text not in extracted:
                groups.setdefault(_spelling(text), []).append(each)
        is_named = not fields.keys().isdisjoint(groups)
        if not (is_named or 1 < len(groups) <= len(fields) and _repeats_files(known)):
            continue
        for name in names - {label}:
            pairs: Pairs = {}
            for text, group in groups.items():
                pairs |= (
                    _pairs_of(group, name, fields[text])
                    if text in fields
                    else _renamed([_pairs_of(group, name, field) for field in fields.values()])
                )
            yield name, pairs


def _repeats_files(known: list[Known]) -> bool:
    return len({next(iter(cells.values())).file for _, _, cells in known}) < len(known)


def _spelling(name: str) -> str:
    return name.replace("_", " ").casefold()


def _pairs_of(known: list[Known], name: str, field: str) -> Pairs:
    return {
        index: (row[name], cells[field])
        for index, row, cells in known
        if name in row and field in cells
    }


def _alike(pairs: Pairs) -> int:
    """How many stated values are as they were read."""
    return sum(
        cell.value is not None and _are_alike(value, cell.value) for value, cell in pairs.values()
    )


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
