"""What the first look says of a text and of a database."""

import sqlite3
from contextlib import suppress
from pathlib import Path

from .look_words import clip, count

# Past this size, counting rows or lines exactly would delay the run.
MAX_COUNTED = 20_000_000
SAMPLES = 100
SAMPLE_LENGTH = 20_000
SQLITE_MARK = b"SQLite format 3\0"


def count_lines(text: str) -> str:
    if len(text) <= MAX_COUNTED:
        return count(text.count("\n") + (text != "" and not text.endswith("\n")), "line")
    starts = range(0, len(text) - SAMPLE_LENGTH, len(text) // SAMPLES)
    found = sum(text.count("\n", start, start + SAMPLE_LENGTH) for start in starts)
    estimate = max(1, found * len(text) // (len(starts) * SAMPLE_LENGTH))
    return "about " + count(round(estimate, 2 - len(str(estimate))), "line")


def database_tables(path: Path) -> list[str]:
    lines = []
    try:
        database = sqlite3.connect(path)
        listed = "SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view')"
        for name, kind in database.execute(f"{listed} AND name NOT GLOB 'sqlite_*'").fetchall():
            lines.append(name)
            with suppress(sqlite3.Error):
                columns = database.execute("SELECT name FROM pragma_table_info(?)", [name])
                lines[-1] += f"({clip(', '.join(column for (column,) in columns), 200)})"
                if kind == "table" and path.stat().st_size <= MAX_COUNTED:
                    quoted = name.replace('"', '""')
                    [[rows]] = database.execute(f'SELECT count(*) FROM "{quoted}"')
                    lines[-1] += f": {count(rows, 'row')}"
    except sqlite3.Error as error:
        lines.append(f"(unreadable: {error})")
    return lines
