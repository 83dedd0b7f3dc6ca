"""`search` and `page`, which the host runs over the files as they are on disk."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...repl.agent import Agent, Functions
from ...repl.reach import Reach, Ready

FILES_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Hit:
    file: str
    page: int | None
    # Of its first match, from 1, in the whole text of the file.
    line: int
    text: str

    def __repr__(self) -> str:
        page = f", page {self.page}" if self.page else ""
        return f"[{self.file}{page}, line {self.line}]\n{self.text}"


class Hits(Ready, list[Hit]):
    """`total` counts every matching line, shown or not, and `files` counts them by file."""

    total = 0
    files: dict[str, int]
    limit: int | None = None

    def __repr__(self) -> str:
        if not self.total:
            return "No line matches."
        summary = f"{self.total:,} matching line{'s' * (self.total > 1)}"
        if len(self.files) > 1:
            most = sorted(self.files, key=lambda name: -self.files[name])[:FILES_SHOWN]
            counts = [f"{name} {self.files[name]:,}" for name in most]
            more = ["…"] * (len(self.files) > FILES_SHOWN)
            summary += f" in {len(self.files):,} files ({', '.join(counts + more)})"
        if self.limit is not None and self.total > self.limit:
            summary += f"; only the first {self.limit:,} are here"
        return "\n".join([f"{summary}.", *map(repr, self)])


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
        if isinstance(pattern, re.Pattern):
            pattern, case = pattern.pattern, not pattern.flags & re.IGNORECASE
        if not isinstance(pattern, str) or not pattern:
            raise TypeError("search takes a regular expression, as a str that is not empty")
        entries = self._reach.select("search", *globs)
        request = {"pattern": pattern, "caseSensitive": case, "around": around, "limit": limit}
        found = self._reach.ask({"type": "search", "files": self._reach.prepare(entries)} | request)
        hits = Hits(Hit(*hit) for hit in found["hits"])
        hits.files, hits.limit = dict(found["counts"]), limit
        hits.total = sum(hits.files.values())
        numbers = self._reach.files.by_name
        self._reach.seen_pages += [
            (numbers[hit.file].number, hit.page) for hit in hits[::-1] if hit.page
        ]
        return hits

    def page(self, number: int | str, file: str | Path | None = None) -> str:
        """The text of one page, slide or sheet, counted from 1. A sheet's name will do too."""
        entries = self._reach.select("page", *filter(None, [file]))
        documents = [entry for entry in entries if entry.loads_as == "document"] or entries
        if len(documents) != 1:
            raise ValueError(f"name one file, as in page({number!r}, {documents[0].name!r})")
        [document] = self._reach.prepare(documents)
        if isinstance(number, int) and number > 0:
            self._reach.seen_pages.append((document, number))
        return str(self._reach.ask({"type": "search.page", "file": document, "page": number}))


def functions(agent: Agent) -> Functions:
    searcher = Searcher(agent.reach)
    return [searcher.search, searcher.page]
