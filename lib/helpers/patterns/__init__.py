"""`patterns`: log lines grouped by shape. The host finds the shapes: see shapes.ts."""

import io
import pickle
import zlib
from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from ...repl import files
from ...repl.agent import Agent, Functions
from ...repl.loop import Request, running_loop

BLOCK_LINES = 20_000
BLOCK_LENGTH = 2_000_000
# The rest of a longer line does not decide its shape.
MAX_LINE = 2000


class Blocks:
    """The lines that were read. Past a share of the memory, they are kept compressed."""

    def __init__(self) -> None:
        self._blocks: list[list[str] | bytes] = []
        self._size = 0

    def add(self, lines: list[str], size: int) -> int:
        self._size += size
        is_large = self._size > files.memory // 8
        self._blocks.append(zlib.compress(pickle.dumps(lines), 1) if is_large else lines)
        return len(self._blocks) - 1

    def __getitem__(self, number: int) -> list[str]:
        block = self._blocks[number]
        return pickle.loads(zlib.decompress(block)) if isinstance(block, bytes) else block


class Pattern:
    """Lines of one shape. `template` has <*> where they vary, and `example` is the first."""

    def __init__(self, template: str, example: str, blocks: Blocks) -> None:
        self.template, self.example, self.count = template, example, 0
        self._blocks = blocks
        self._places: dict[int, list[array[int]]] = {}

    def add(self, block: int, numbers: array[int]) -> None:
        self._places.setdefault(block, []).append(numbers)
        self.count += len(numbers)

    @cached_property
    def lines(self) -> list[str]:
        found: list[str] = []
        for block, numbers in self._places.items():
            found += map(self._blocks[block].__getitem__, sorted(chain(*numbers)))
        return found

    def __repr__(self) -> str:
        return f"{self.count:,} × {self.template:.300}"


def patterns(lines: Iterable[str] | Path) -> list[Pattern]:
    """Log lines grouped by shape, commonest first. Each has .template, .count and .lines."""
    loop, blocks = running_loop(), Blocks()
    groups: list[tuple[str, str, int, array[int]]] = []

    def collect(block: list[str], size: int, pending: Request) -> None:
        number = blocks.add(block, size)
        for template, numbers in loop.reply_to(pending):
            groups.append((template, block[numbers[0]], number, array("I", numbers)))

    # The host works on one block while the next is read.
    under_way = None
    for block, text in _blocks_of(lines):
        sent = block, len(text), loop.send({"type": "patterns.group_block", "text": text})
        if under_way:
            collect(*under_way)
        under_way = sent
    if under_way:
        collect(*under_way)
    drafts = list(dict.fromkeys(group[0] for group in groups))
    final = dict(zip(drafts, loop.ask({"type": "patterns.merge_blocks", "templates": drafts})))
    found: dict[str, Pattern] = {}
    for draft, example, number, numbers in groups:
        if (template := final[draft]) not in found:
            found[template] = Pattern(template, example, blocks)
        found[template].add(number, numbers)
    return sorted(found.values(), key=lambda pattern: -pattern.count)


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


def functions(_agent: Agent) -> Functions:
    return [patterns]
