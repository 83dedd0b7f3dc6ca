"""A search's result, and how it prints within the limit on a step's output."""

import sys
from dataclasses import dataclass

from ...repl.output import Capture
from ...repl.reach import Ready

FILES_SHOWN = 8
# A passage is cut to no less than this. Beyond that, the last hits are only named.
SHORTEST_PASSAGE = 200
# Shares of the room left in the step's output: for the whole result, and for naming omitted hits.
ROOM_SHARE = 0.9
OMITTED_SHARE = 0.1


@dataclass(frozen=True, repr=False)
class Hit:
    file: str
    page: int | None
    # The line of its first match, from 1, in the whole text of the file.
    line: int
    text: str
    # The title, header or date that it seems to stand under.
    heading: str = ""

    def __repr__(self) -> str:
        return f"{_label(self)}\n{self.text}"


class Hits(Ready, list[Hit]):
    """`total` counts every matching line, shown or not, and `files` counts them by file."""

    total = 0
    files: dict[str, int]
    limit: int | None = None
    # By a hit's file and line, where in its text the match is.
    focus: dict[tuple[str, int], int] = {}

    def __repr__(self) -> str:
        if not self.total:
            return "No line matches."
        output = sys.stdout
        room = int(output.room * ROOM_SHARE) if isinstance(output, Capture) else sys.maxsize
        hits = self[: room // 10]
        length = min(room, max((len(hit.text) for hit in hits), default=0))
        while sum(map(len, blocks := self._blocks(hits, length))) > room:
            if length <= SHORTEST_PASSAGE:
                break
            length = max(SHORTEST_PASSAGE, length * 4 // 5)
        text = self._summary()
        is_whole = len(hits) == len(self) and len(text) + sum(map(len, blocks)) <= room
        for shown, block in enumerate(blocks):
            if not is_whole and len(text) + len(block) > room * (1 - OMITTED_SHARE):
                return text + _name_omitted(self[shown:], room - len(text))
            text += block
        return text

    def _summary(self) -> str:
        summary = f"{self.total:,} matching line{'s' * (self.total > 1)}"
        if len(self.files) > 1:
            most = sorted(self.files, key=lambda name: -self.files[name])[:FILES_SHOWN]
            counts = [f"{name} {self.files[name]:,}" for name in most]
            more = ["…"] * (len(self.files) > FILES_SHOWN)
            summary += f" in {len(self.files):,} files ({', '.join(counts + more)})"
        if self.limit is not None and self.total > self.limit:
            summary += f"; only the first {self.limit:,} are here"
        return f"{summary}."

    def _blocks(self, hits: list[Hit], length: int) -> list[str]:
        """Each hit as it prints, without a heading or a line that its neighbour shows."""
        blocks = []
        for before, hit, after in zip([None, *hits], hits, [*hits[1:], None]):
            text = hit.text
            if after and (after.file, after.line) == (hit.file, hit.line + 1):
                text = text.removesuffix("\n" + after.text.partition("\n")[0])
            if len(text) > length:
                focus = self.focus.get((hit.file, hit.line), 0)
                start = max(0, min(focus - length // 3, len(text) - length))
                text = "…" * (start > 0) + text[start : start + length] + "…"
            is_repeat = before is not None and before.heading == hit.heading
            blocks.append(f"\n{_label(hit, with_heading=not is_repeat)}\n{text}")
        return blocks


def _label(hit: Hit, with_heading: bool = True) -> str:
    page = f", page {hit.page}" if hit.page else ""
    heading = f" under: {hit.heading}" if hit.heading and with_heading else ""
    return f"[{hit.file}{page}, line {hit.line}]{heading}"


def _name_omitted(hits: list[Hit], room: int) -> str:
    lines: dict[str, list[str]] = {}
    for hit in hits[:room]:
        lines.setdefault(hit.file, []).append(str(hit.line))
    places = "; ".join(f"{file} at lines {', '.join(found)}" for file, found in lines.items())
    text = f"\nNo room to print {len(hits):,} more, which lines() can show: {places}"
    return text if len(text) <= room else text[: max(room, 60) - 1].rpartition(" ")[0] + "…"
