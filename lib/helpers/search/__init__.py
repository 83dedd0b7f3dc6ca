"""`search`, `page` and `lines`, which the host runs over the files as they are on disk."""

import re
from collections.abc import Iterable
from pathlib import Path

from ...repl.agent import Agent, Functions
from ...repl.files import File
from ...repl.reach import Reach
from .hits import Hit, Hits

# An escape or a class, which re.VERBOSE keeps, or the white space or comment that it drops.
VERBOSE_TOKEN = re.compile(r"(?s)(\\.|\[\^?\]?(?:\\.|[^\]])*\])|\s+|#[^\n]*")


class Searcher:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    def search(
        self,
        pattern: str | re.Pattern[str],
        *globs: str | Iterable[str],
        case: bool = False,
        around: int = 1,
        limit: int | None = 50,
    ) -> Hits:
        """Passages that match a regular expression, with `around` lines on each side. `limit`
        counts matching lines. Passages that meet become one, unless `around` is 0."""
        flags = 0
        if isinstance(pattern, re.Pattern):
            pattern, flags, case = pattern.pattern, pattern.flags, not pattern.flags & re.IGNORECASE
        if not isinstance(pattern, str) or not pattern:
            raise TypeError("search takes a regular expression, as a str that is not empty")
        if flags & re.VERBOSE or re.match(r"\(\?\w*x\w*\)", pattern):
            pattern = VERBOSE_TOKEN.sub(r"\1", re.sub(r"^(\(\?\w*x\w*\))", r"\1(?-x)", pattern))
        if flags & re.DOTALL:
            pattern = "(?s)" + pattern
        reach = self._reach
        files = reach.prepare(reach.select("search", *globs))
        request = {"pattern": pattern, "caseSensitive": case, "around": around, "limit": limit}
        found = reach.ask({"type": "search", "files": files} | request)
        hits = Hits(Hit(*hit[:5]) for hit in found["hits"])
        hits.files, hits.limit = dict(found["counts"]), limit
        hits.total = sum(hits.files.values())
        hits.focus = {(hit[0], hit[2]): hit[5] for hit in found["hits"][:1000]}
        for hit in hits[:1000]:
            reach.note_shown(hit.file, lines=(hit.line - around, hit.line + hit.text.count("\n")))
        return hits

    def page(self, number: int | str, file: str | Path | None = None) -> str:
        """The text of one page, slide or sheet, counted from 1. A sheet's name will do too."""
        files = self._reach.select("page", *filter(None, [file]))
        documents = [each for each in files if each.loads_as == "document"] or files
        document = self._only(documents, f"page({number!r}")
        text = self._reach.ask({"type": "search.page", "file": document.number, "page": number})
        self._reach.note_shown(document.name, page=number)
        return text

    def lines(self, start: int, end: int, file: str | Path | None = None) -> str:
        """The lines from `start` to `end`, both included, each after the number that search() gives it."""
        if not (isinstance(start, int) and isinstance(end, int) and max(start, 1) <= end):
            raise ValueError("lines takes the numbers of a first and a last line, counted from 1")
        start = max(start, 1)
        only = self._only(
            self._reach.select("lines", *filter(None, [file])), f"lines({start}, {end}"
        )
        found = self._reach.ask(
            {"type": "search.lines", "file": only.number, "start": start, "end": end}
        )
        self._reach.note_shown(only.name, lines=(start, end))
        return "\n".join(f"{number}: {line}" for number, line in enumerate(found, start))

    def _only(self, files: list[File], call: str) -> File:
        if len(files) != 1:
            raise ValueError(f"name one file, as in {call}, {files[0].name!r})")
        self._reach.prepare(files)
        return files[0]


def functions(agent: Agent) -> Functions:
    searcher = Searcher(agent.reach)
    return [searcher.search, searcher.page, searcher.lines]
