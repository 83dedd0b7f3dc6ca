"""The files that one agent's `search`, `page` and `sql` work on, and its way to the host."""

import difflib
from collections import deque
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any, Self

from .channel import Message
from .files import File, Files, input_name
from .loop import running_loop

NAMES_SHOWN = 5
PARTS_REMEMBERED = 1000


class Ready:
    """A result that needs no `await`, but takes one, since the other helpers do."""

    def __await__(self) -> Generator[None, None, Self]:
        yield from ()
        return self


class Reach:
    def __init__(self, files: Files) -> None:
        self.files = files
        # The parts of files that the code was given last, so that `cite` can tell a repeated quote's place.
        self.shown: deque[Message] = deque(maxlen=PARTS_REMEMBERED)
        self._prepared: set[int] = set()

    def select(self, helper: str, *wanted: str | Path | Iterable[str | Path]) -> list[File]:
        """Every file, if none is named. A name that matches nothing is a mistake, not a miss."""
        if not self.files:
            raise ValueError(f"{helper} works on files, and `context` did not come from one")
        if not wanted:
            return list(self.files.by_name.values())
        files: dict[int, File] = {}
        for group in wanted:
            for name in map(str, [group] if isinstance(group, str | Path) else group):
                if not (found := self.find(name)):
                    raise FileNotFoundError(f"no input matches {name!r}. {self.hint(name)}")
                files.update((file.number, file) for file in found)
        return sorted(files.values())

    def find(self, name: str) -> list[File]:
        try:
            return list(self.files.select(input_name(name)).by_name.values())
        except KeyError:
            return []

    def hint(self, name: str) -> str:
        names = list(self.files)
        if len(names) > NAMES_SHOWN:
            names = difflib.get_close_matches(name, names[:5000], NAMES_SHOWN, cutoff=0)
        return f"There is {', '.join(map(repr, names))}." if names else "The input has no files."

    def note_shown(self, name: str, **part: object) -> None:
        """`part` is a `page`, or the first and last of some `lines`."""
        self.shown.append({"file": name} | part)

    def prepare(self, files: list[File]) -> list[int]:
        """Gives their numbers. Converting has a request of its own, so that it is not timed."""
        if new := [
            file.number for file in files if file.converts and file.number not in self._prepared
        ]:
            self.ask({"type": "context.prepare", "files": new})
            self._prepared.update(new)
        return [file.number for file in files]

    def ask(self, request: Message, **json_options: Any) -> Any:
        try:
            return running_loop().ask(request, **json_options)
        except OSError as error:
            raise ValueError(str(error)) from None
