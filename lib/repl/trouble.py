"""What went wrong during an order. It reaches the host apart from the output, so that neither a cut
nor a call of FINAL can hide it."""

import os

from .channel import Message

_warnings: list[str] = []
_problems: list[Message] = []
# For each file that is missing, where its text can still be read, and that path's access time.
_readable: dict[int, tuple[str, float]] = {}


def warn(text: str) -> None:
    """The model is shown this once, and cannot finish until it has been."""
    if text not in _warnings:
        _warnings.append(text)


def report_file(file: int, problem: str, *, is_gap: bool, text_at: str | None = None) -> None:
    """The gap closes if the code goes on to read `text_at` to its end. What is no gap is told to the
    user, after the file's name."""
    _problems.append({"file": file, "problem": problem, "isGap": is_gap})
    if is_gap and text_at:
        _readable[file] = text_at, os.path.getatime(text_at)


def note_access_times() -> None:
    """Each process has times of its own, and an agent may have moved from another."""
    _readable.update(
        {file: (path, os.path.getatime(path)) for file, (path, _) in _readable.items()}
    )


def take() -> Message:
    """The fields of the `done` message."""
    # inside/input_files.ts moves a file's access time on only when it has been read to its end.
    read = [file for file, (path, time) in _readable.items() if os.path.getatime(path) != time]
    for file in read:
        del _readable[file]
    fields = {"warnings": _warnings[:], "problems": _problems[:], "readWhole": read}
    _warnings.clear()
    _problems.clear()
    return fields
