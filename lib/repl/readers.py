"""Turns a UTF-8 file into text, or into the JSON that it holds."""

import codecs
import json
import math
import re
from collections.abc import Iterable, Iterator

BLOCK = 1 << 20
# The JSON parser recurses, and far enough past this it takes the interpreter down.
MAX_DEPTH = 1000
BRACKETS = bytes.maketrans(b"{}", b"[]"), bytes(set(range(256)) - set(b"[]{}"))
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class TooDeep(ValueError):
    pass


class Decoder:
    """Decodes one file, with \\n line ends, and with U+FFFD for the bytes that are not UTF-8."""

    def __init__(self) -> None:
        self.undecoded = 0
        self._is_at_start = True

    def decode(self, data: bytes) -> str:
        """`data` must not end inside a character, or between CR and LF."""
        if self._is_at_start:
            data, self._is_at_start = data.removeprefix(codecs.BOM_UTF8), False
        text = data.decode(errors="replace")
        if "\ufffd" in text:
            self.undecoded += len(data) - len(data.decode(errors="ignore").encode())
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def blocks(self, path: str) -> Iterator[str]:
        """Each ends with a whole line."""
        with open(path, "rb") as file:
            while block := file.read(BLOCK) + file.readline():
                yield self.decode(block)


def parse_json(text: str) -> object:
    _check_depth(text)
    return json.loads(text)


def _check_depth(text: str) -> None:
    # Brackets in strings are rare, and finding the strings is slow.
    if len(text) > MAX_DEPTH and _is_deep(text) and _is_deep(STRING.sub("", text)):
        raise TooDeep


def _is_deep(text: str) -> bool:
    depth = 0
    for brackets in _brackets_in(text):
        depth = max(0, depth + 2 * brackets.count(b"[") - len(brackets))
        if depth > MAX_DEPTH:
            return True
    return False


def _brackets_in(text: str) -> Iterator[bytes]:
    """In pieces too short to hide a dangerous depth."""
    for start in range(0, len(text), BLOCK):
        brackets = text[start : start + BLOCK].encode().translate(*BRACKETS)
        yield from (brackets[at : at + MAX_DEPTH] for at in range(0, len(brackets), MAX_DEPTH))


def read_jsonl(blocks: Iterable[str]) -> list[object]:
    records: list[object] = []
    lines_before = 0
    for block in blocks:
        lines = block.split("\n")
        records += _parse_together(block, lines) or _parse_each(lines, lines_before)
        lines_before += len(lines) - 1
    return records


def _parse_together(block: str, lines: list[str]) -> list[object] | None:
    """Parses many lines in one call, which is much faster and shares their keys.

    A marker goes between the lines. If every marker comes back in its place, each line held
    exactly one value. The marker is spelt NaN, so a block that has its own is left alone.
    """
    if "NaN" in block:
        return None
    marker = object()
    constants = {"NaN": marker, "Infinity": math.inf, "-Infinity": -math.inf}
    filled = list(filter(str.strip, lines))
    joined = "[" + "\n,NaN,".join(filled) + "]"
    try:
        _check_depth(joined)
        values = json.loads(joined, parse_constant=constants.get)
    except json.JSONDecodeError, TooDeep:
        return None
    in_place = len(values) == 2 * len(filled) - 1 and values[1::2] == [marker] * (len(filled) - 1)
    return values[::2] if in_place else None


def _parse_each(lines: list[str], lines_before: int) -> list[object]:
    records = []
    for number, line in enumerate(lines, lines_before + 1):
        try:
            if line.strip():
                records.append(parse_json(line))
        except json.JSONDecodeError as error:
            error.lineno = number
            raise
    return records
