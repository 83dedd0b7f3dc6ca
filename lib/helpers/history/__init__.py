"""`history`: the commits that touched the input's files."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path

from ...repl import trouble
from ...repl.agent import Agent, Functions
from ...repl.channel import Message
from ...repl.reach import NAMES_SHOWN, Reach, Ready

DEFAULT_LIMIT = 50
AGO = re.compile(r"\d+ (hour|day|week|month|year)s?( ago)?")


class Commits(Ready, list[Message]):
    pass


class Historian:
    def __init__(self, reach: Reach) -> None:
        self._reach = reach

    def history(
        self,
        *files: str | Path | Iterable[str],
        since: str | date | None = None,
        grep: str | None = None,
        patch: bool = False,
        limit: int | None = DEFAULT_LIMIT,
    ) -> Commits:
        """The commits that touched these files, folders or globs, or any input, newest first. Each
        is a dict of hash, date, author, message and files, and of patch if that is asked for."""
        numbers = [file.number for file in self._reach.select("history", *files)]
        query = {"since": _time(since), "grep": grep, "patch": bool(patch), "limit": limit}
        result = self._reach.ask({"type": "history", "files": numbers} | query)
        if result["hasMore"] and limit == DEFAULT_LIMIT:
            trouble.warn(f"Note: history() gave only the newest {limit}; limit=None gives all.")
        elif result["isShallow"] and not result["hasMore"]:
            trouble.warn("Note: the clone is shallow, so history() lacks its older commits.")
        if renamed := result["renamed"]:
            names = ", ".join(renamed[:NAMES_SHOWN]) + ", …" * (len(renamed) > NAMES_SHOWN)
            trouble.warn(f"Note: history() lacks the commits from before the renaming of {names}.")
        return Commits(result["commits"])


def _time(since: str | date | None) -> str | None:
    """Git takes any text for a time, reads a day as that day at this hour, and guesses a zone."""
    if since is None or AGO.fullmatch(str(since)):
        return since and str(since)
    try:
        time = datetime.fromisoformat(str(since))
    except ValueError:
        raise ValueError('since must be like "2026-03-01" or "2 weeks ago"') from None
    return time.strftime("%Y-%m-%d %H:%M:%S ") + (time.strftime("%z") or "+0000")


def functions(agent: Agent) -> Functions:
    return [Historian(agent.reach).history]
