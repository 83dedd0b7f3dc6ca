"""What a run gives, and how a notebook shows it."""

import json
from html import escape
from typing import Any

ROWS_SHOWN = 50


class Result(dict[str, Any]):
    """Has results, log_file, usage, gaps, notes, sources, files and coverage."""

    # An answer in prose, as the command has laid it out.
    answer_html: str | None = None

    def _repr_html_(self) -> str:
        cost = self["usage"]["cost"]
        spent = f"Calls: {self['usage']['calls']}." + (f" Cost: ${cost:.4f}." if cost else "")
        parts = [
            _list("Missing", self["gaps"]),
            _answer(self["results"], self.answer_html),
            _list("Notes", self["notes"]),
            _list("Sources", [_source(source) for source in self["sources"]]),
            _list("Files", self["files"]),
            f"<p><small>{spent} Log: {_text(self['log_file'])}</small></p>",
        ]
        # Without these classes, the text between two dollar signs would be set as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _answer(value: Any, prose: str | None) -> str:
    if not (value and isinstance(value, list) and all(isinstance(row, dict) for row in value)):
        return f'<div style="white-space: pre-wrap">{prose or _text(value, indent=2)}</div>'
    shown = value[:ROWS_SHOWN]
    names = list(dict.fromkeys(name for row in shown for name in row))
    head = "".join(f"<th>{_text(name)}</th>" for name in names)
    rows = ["".join(f"<td>{_text(row.get(name, ''))}</td>" for name in names) for row in shown]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    count = f"<p>The first {ROWS_SHOWN} of {len(value):,} rows</p>" if shown != value else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{count}"


def _source(source: dict[str, Any]) -> str:
    place = f"page {source['page']}" if source["page"] else f"line {source['line']}"
    return f"[{source['n']}] {source['file']}, {place}: “{source['quote']}”"


def _list(heading: str, items: list[str]) -> str:
    lines = "".join(f"<li>{_text(item)}</li>" for item in items)
    return lines and f"<p><b>{heading}</b></p><ul>{lines}</ul>"


def _text(value: Any, indent: int | None = None) -> str:
    is_text = isinstance(value, str)
    return escape(value if is_text else json.dumps(value, ensure_ascii=False, indent=indent))
