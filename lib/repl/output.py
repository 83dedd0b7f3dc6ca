"""What the model sees of a step: its output, cut to head and tail, and a short traceback."""

import contextlib
import gc
import io
import linecache
import traceback
from typing import Any

# The file name of every block starts with this.
BLOCK_PREFIX = "<block "
MAX_FRAMES = 4
MAX_MESSAGE = 600
# What to use for the packages that models reach for.
INSTEAD = [
    (
        "pandas polars numpy duckdb pyarrow openpyxl xlrd",
        "use sql(\"SELECT … FROM 'name.csv'\"), which reads CSV, JSON, Parquet, sheets and lists",
    ),
    (
        "PyPDF2 pypdf pdfplumber pdfminer fitz pymupdf docx pptx",
        "documents are text already: use search(regex), page(number) or `context`",
    ),
]
# Writers that leave their file unfinished until they are closed, from the innermost out.
PACKERS = ("_ZipWriteFile", "TarFile", "ZipFile", "GzipFile", "BZ2File", "LZMAFile", "ZstdFile")

# Each value of the user's `env_variables`, and what stands for it, as core/mask.ts has them.
secrets: dict[str, str] = {}


def hide(text: str) -> str:
    """Masks secrets. The host does too, but could not recognise one that a cut has split."""
    for value, mark in secrets.items():
        text = text.replace(value, mark)
    return text


def flush_files() -> None:
    """For inside/output_files.ts, as code often leaves a file open."""
    for value in gc.get_objects():
        if type(value) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                value.flush()


def finish_files() -> None:
    """For inside/output_files.ts, once the code has given its answer."""
    flush_files()
    kinds = (*PACKERS, "Connection")
    writers: list[Any] = [value for value in gc.get_objects() if type(value).__name__ in kinds]
    for writer in sorted(writers, key=lambda writer: kinds.index(type(writer).__name__)):
        with contextlib.suppress(Exception):
            if type(writer).__module__ == "sqlite3":
                writer.commit()
            elif writer.writable() if isinstance(writer, io.IOBase) else writer.mode != "r":
                writer.close()
    flush_files()


class Capture(io.TextIOBase):
    """Stands in for stdout and stderr, and holds little more than it will show."""

    encoding = "utf-8"

    def __init__(self, limit: int) -> None:
        self._limit = limit
        # The most that its text can take in a message, with every character escaped.
        self.max_bytes = 8 * limit + 1000
        self._clear()

    def _clear(self) -> None:
        self._head = self._tail = ""
        self._total = 0

    @property
    def room(self) -> int:
        """How much more can be printed with nothing cut. Once little is left, a cut comes anyway."""
        return max(self._limit - self._total, self._limit // 4)

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Does nothing: later steps still write here."""

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        length, text = len(text), hide(text)
        if self._total < self._limit:
            self._head += text[: self._limit - self._total]
        self._total += len(text)
        self._tail = (self._tail + text[-self._limit :])[-self._limit :]
        return length

    def write_line(self, text: str) -> None:
        self.write(text + "\n" if self._tail[-1:] in ("", "\n") else f"\n{text}\n")

    def take(self) -> str:
        text = self._head
        if self._total > self._limit:
            half = self._limit // 2
            cut = f"\n[… {self._total - 2 * half:,} of {self._total:,} characters cut …]\n"
            text = self._head[:half] + cut + self._tail[len(self._tail) - half :]
        self._clear()
        return text.encode(errors="backslashreplace").decode()


def format_error(error: BaseException, summary: str | None = None) -> str:
    """The model's own frames, then `summary` or the error's type and message."""
    places = [
        (frame.f_code, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith(BLOCK_PREFIX)
    ]
    frames = [
        f"  {code.co_filename}, line {number}, in {code.co_name}\n"
        f"    {linecache.getline(code.co_filename, number or 0).strip():.160}\n"
        for code, number in places
    ]
    if len(frames) > MAX_FRAMES:
        frames[1 : 1 - MAX_FRAMES] = [f"  … {len(frames) - MAX_FRAMES} more frames\n"]
    header = "Traceback (most recent call last):\n" if frames else ""
    return header + "".join(frames) + (summary or _summarize(error))


def _summarize(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name in ("requests", "httpx"):
        return (
            f"ModuleNotFoundError: No module named {error.name!r}. "
            "The network is reached only by http_request(url), with the user's --allow-hosts."
        )
    if isinstance(error, ModuleNotFoundError):
        instead = next((hint for names, hint in INSTEAD if error.name in names.split()), None)
        return (
            f"ModuleNotFoundError: No module named {error.name!r}. "
            f"Nothing can be installed here; {instead or 'use the standard library'}."
        )
    if isinstance(error, OSError) and "processes" in str(error):
        return (
            "OSError: the sandbox cannot start processes. Use search(regex) for grep, sql(query)"
            " for awk, sort or wc, and pathlib for the files under /input."
        )
    if isinstance(error, PermissionError) and "output" in str(error):
        return f"PermissionError: {error}. Only the root agent saves files: return the content."
    if isinstance(error, MemoryError):
        return "MemoryError: Python's memory is used up; work in smaller pieces."
    report = traceback.TracebackException.from_exception(error, lookup_lines=False)
    text = hide("".join(report.format_exception_only(show_group=True)).rstrip())
    if len(text) > MAX_MESSAGE:
        return f"{text[: MAX_MESSAGE // 2]} … {text[-MAX_MESSAGE // 2 :]}"
    return text
