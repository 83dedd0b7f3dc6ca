"""What a helper may use of the REPL that it joins. Each helper's `functions` is given one."""

from collections.abc import Callable
from typing import Any, Protocol

from .channel import Message
from .reach import Reach

type Functions = list[Callable[..., Any]]


class Agent(Protocol):
    reach: Reach

    @property
    def context_size(self) -> int: ...

    def as_context(self, value: object) -> object: ...

    def share_tools(
        self, functions: Functions | None, servers: list[str] | None
    ) -> tuple[Message, str]: ...
