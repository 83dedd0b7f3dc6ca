"""`patterns`: log lines grouped by shape. The host finds the shapes: see shapes.ts."""

import io
import os
import pickle
import time
import zlib
from array import array
from base64 import b64decode
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, repeat
from pathlib import Path
from typing import Any

from ...repl import files
from ...repl.agent import Agent, Functions
from ...repl.look_words import clip
from ...repl.loop import running_loop

BLOCK_LINES = 20_000
BLOCK_LENGTH = 2_000_000
# The rest of a longer line does not decide its shape.
MAX_LINE = 2000
# A printed group shows what its <*> stood for in this many of its first lines.
LINES_SAMPLED = 100
VALUES_SHOWN = 2
VALUES_LENGTH = 100


class Blocks:
    """The lines that were read. Past a share of the memory, they are kept compressed."""

    def __init__(self) -> None:
        self._blocks: list[list[str] | bytes] = []
        self._starts = [0]
        self._size = 0
        self._latest: tuple[int, list[str]] = -1, []
        # The numbers of the lines, group after group.
        self.order = array("I")

    def add(self, lines: list[str], size: int) -> None:
        self._size += size
        is_large = self._size > files.memory // 8
        self._blocks.append(zlib.compress(pickle.dumps(lines), 1) if is_large else lines)
        self._starts.append(self._starts[-1] + len(lines))

    def __getitem__(self, number: int) -> list[str]:
        block = self._blocks[number]
        return pickle.loads(zlib.decompress(block)) if isinstance(block, bytes) else block

    def lines(self, start: int, count: int) -> list[str]:
        """The lines whose numbers are in `order[start : start + count]`."""
        found = []
        for number in self.order[start : start + count]:
            block = bisect_right(self._starts, number) - 1
            if block != self._latest[0]:
                self._latest = block, self[block]
            found.append(self._latest[1][number - self._starts[block]])
        return found


class Pattern:
    """Lines of one shape. `template` has <*> where they vary, and `example` is the first."""

    __slots__ = "_blocks", "_lines", "_start", "_template", "count"

    def __init__(self, template: str | None, count: int, start: int, blocks: Blocks) -> None:
        self._template, self.count, self._start, self._blocks = template, count, start, blocks
        self._lines: list[str] | None = None

    @property
    def template(self) -> str:
        return self.example if self._template is None else self._template

    @property
    def example(self) -> str:
        return self._first(1)[0]

    @property
    def lines(self) -> list[str]:
        self._lines = self._lines or self._first(self.count)
        return self._lines

    @property
    def values(self) -> list[Counter[str]]:
        """For each <*>, how often it stood for what."""
        return _values_in(self.lines, self.template)

    def __repr__(self) -> str:
        slots = _values_in(self._first(LINES_SAMPLED), self.template)
        examples = [
            "|".join(clip(value, 15) for value, _ in counts.most_common(VALUES_SHOWN))
            + "|…" * (len(counts) > VALUES_SHOWN)
            for counts in slots
        ]
        # The first fields are usually times and ids, so they are dropped first.
        while len("; ".join(examples)) > VALUES_LENGTH and len(examples) > 1:
            del examples[0]
        values = "; ".join(["…"] * (len(examples) < len(slots)) + examples)
        return f"{self.count:,} × {self.template:.300}" + f"  (<*>: {values})" * bool(slots)

    def __getstate__(self) -> dict[str, Any]:
        return {"template": self.template, "lines": self.lines}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A session of 0.2.0 has the numbers of the lines in each block, in place of the lines."""
        self._template = state["template"]
        self._lines = lines = state.get("lines") or [
            state["_blocks"][block][number]
            for block, numbers in state["_places"].items()
            for number in sorted(chain(*numbers))
        ]
        self.count = len(lines)

    def _first(self, count: int) -> list[str]:
        count = min(count, self.count)
        return self._lines[:count] if self._lines else self._blocks.lines(self._start, count)


def _values_in(lines: Sequence[str], template: str) -> list[Counter[str]]:
    start, *parts = " ".join(template.split()).split("<*>")
    values: list[Counter[str]] = [Counter() for _ in parts]
    for line in lines:
        rest = " ".join(line.split())[len(start) :]
        for counts, part in zip(values, parts):
            if counts is values[-1]:
                value = rest.removesuffix(part)
            else:
                value, _, rest = rest.partition(part) if part else ("", "", rest)
            counts[value] += 1
    return values


def _group(lines: Iterable[str] | Path) -> list[Pattern]:
    loop, blocks, call = running_loop(), Blocks(), time.monotonic_ns() // 1000
    # The host works on one block while the next is read.
    pending = None
    for block, text in _blocks_of(lines):
        earlier, pending = pending, loop.send({"type": "patterns.add", "call": call, "text": text})
        blocks.add(block, len(text))
        if earlier:
            loop.reply_to(earlier)
    if pending:
        loop.reply_to(pending)
    groups = loop.ask({"type": "patterns.finish", "call": call})
    blocks.order.frombytes(b64decode(groups["lines"]))
    templates, counts = chain(groups["templates"], repeat(None)), groups["counts"]
    with files.paused_collector():
        return list(map(Pattern, templates, counts, accumulate(counts, initial=0), repeat(blocks)))


def _blocks_of(lines: Iterable[str] | Path) -> Iterator[tuple[list[str], str]]:
    """Each block's lines, and the text that the host gets for them."""
    if isinstance(lines, Path):
        lines = lines.open(encoding="utf-8-sig", errors="replace")
    if isinstance(lines, io.TextIOBase):
        # Several times faster than reading a line at a time.
        while text := lines.read(BLOCK_LENGTH) + lines.readline():
            block = text.removesuffix("\n").split("\n")
            yield block, _as_text(block)
        return
    rest = iter(lines.splitlines() if isinstance(lines, str) else lines)
    while block := list(islice(rest, BLOCK_LINES)):
        if not isinstance(block[0], str):
            raise TypeError(f"patterns takes lines of text, not a {type(block[0]).__name__}")
        yield block, _as_text(block)


def _as_text(block: list[str]) -> str:
    """One line for each item, whatever it holds."""
    if max(map(len, block)) <= MAX_LINE and (text := "\n".join(block)).count("\n") < len(block):
        return text
    return "\n".join(line[:MAX_LINE].replace("\n", " ") for line in block)


def _path_of_text(path: str | Path, inputs: files.Files) -> Path:
    """A compressed log, or one in another encoding, gives the same text as in `context`."""
    file = inputs.by_name.get(files.input_name(os.path.abspath(path)))
    try:
        return Path(files.locate(file)[0] if file else path)
    except files.NoText as error:
        raise ValueError(f"{path}: {error.problem.reason}.") from None


def functions(agent: Agent) -> Functions:
    def patterns(lines: Iterable[str] | Path) -> list[Pattern]:
        """Log lines grouped by shape, commonest first. Each has .template, .count, .lines and .values."""
        is_name = isinstance(lines, str) and len(lines) < MAX_LINE and os.path.isfile(lines)
        if isinstance(lines, Path) or (isinstance(lines, str) and is_name):
            lines = _path_of_text(lines, agent.reach.files)
        return _group(lines)

    patterns.__qualname__ = "patterns"
    return [patterns]
