"""`cite`, which has the host find a quote in the input."""

from pathlib import Path

from ...repl.agent import Agent, Functions
from ...repl.reach import Reach, Ready
from ..search import Hit

MAX_HIT_LENGTH = 4000


class Marker(Ready, str):
    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


class Citer:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    def cite(
        self,
        quote: str | Hit,
        file: str | Path | None = None,
        *,
        page: int | None = None,
        line: int | None = None,
    ) -> str:
        """A marker such as [1], once the quote has been found. A hit of search() will do too.
        `page` or `line` picks the place of a quote that is in several."""
        is_hit = isinstance(quote, Hit)
        if isinstance(quote, Hit):
            quote, file, line = quote.text[:MAX_HIT_LENGTH], quote.file, quote.line
        if not isinstance(quote, str):
            raise TypeError(f"cite takes a str or one hit of search(), not {type(quote).__name__}")
        # A child that was given only text can still cite the files that the text came from.
        reach = self._reach
        files = reach.prepare(reach.select("cite", *filter(None, [file]))) if reach.files else None
        request = {
            "type": "cite",
            "quote": quote,
            "files": files,
            "name": file and str(file).removeprefix("/input/"),
            "line": line,
            "page": page,
            "isHit": is_hit,
            "shown": [] if is_hit else list(reach.shown),
        }
        return Marker(reach.ask(request))


def functions(agent: Agent) -> Functions:
    return [Citer(agent.reach).cite]
