"""What `table` gives: facts as a dict, which prints in a few lines."""

from typing import Any

from ...repl.look_words import clip, count
from ...repl.reach import Ready

MAX_COLUMNS_IN_FULL = 40


class Description(Ready, dict[str, Any]):
    def __repr__(self) -> str:
        name, columns = self["name"], self["columns"]
        lines = [f"{name!r}: {count(self['count'], 'record')}, {count(len(columns), 'column')}."]
        lines += self["layout"]
        lines += map(_column, columns[:MAX_COLUMNS_IN_FULL])
        if more := columns[MAX_COLUMNS_IN_FULL:]:
            lines.append("And " + clip(", ".join(column["name"] for column in more), 400))
        if self["layout"]:
            lines.append(f"Every row as it is written is in {name.partition('#')[0] + '#cells'!r}.")
        return "\n".join(lines)


def _column(column: dict[str, Any]) -> str:
    kind = clip(column["type"].partition("(38")[0], 80)
    facts = [f"{kind} in {column['unit']}" if column.get("unit") else kind]
    if column["empty"]:
        facts.append(f"{column['empty']:,} empty")
    if column["min"] is not None:
        facts.append(f"{clip(column['min'], 30)} to {clip(column['max'], 30)}")
    if repeated := [f"{clip(value, 30)!r} {n:,}" for value, n in column["commonest"] if n > 1]:
        facts.append("commonest " + ", ".join(repeated))
    if column["unfit"]:
        facts.append("NULL for " + ", ".join(map(repr, column["unfit"])))
    if column.get("doubt"):
        facts.append(f"text because {column['doubt']}")
    return f'- "{column["name"]}" ' + "; ".join(facts)
