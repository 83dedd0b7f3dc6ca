"""What the helpers that call a model or a tool have in common."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Mapping
from typing import Any, NoReturn

from .channel import Message
from .loop import running_loop
from .values import to_json


class UnawaitedCall(Coroutine[Any, Any, Any]):
    """Starts when it is first awaited, is paid for once, and refuses to pass for its result."""

    def __init__(self, name: str, start: Callable[[], Awaitable[Any]]) -> None:
        # Set for an `llm_ask`, so that a batch can be priced.
        self._prompt_length = 0
        self._advice = f"{name}(...) was not awaited: write `await {name}(...)` to get its result"
        self._start = start
        self._future: asyncio.Future[Any] | None = None
        self._steps: Generator[Any, Any, Any] | None = None

    def __await__(self) -> Generator[Any, Any, Any]:
        if self._future is None or self._future.cancelled():
            self._future = asyncio.ensure_future(self._start())
        return (yield from self._future)

    def send(self, value: Any) -> Any:
        return self._resume(lambda steps: steps.send(value))

    def throw(self, *error: Any) -> Any:
        return self._resume(lambda steps: steps.throw(*error))

    def close(self) -> None:
        if self._steps:
            self._steps.close()

    def _resume(self, advance: Callable[[Generator[Any, Any, Any]], Any]) -> Any:
        if self._steps is None or inspect.getgeneratorstate(self._steps) != "GEN_SUSPENDED":
            self._steps = self.__await__()
        return advance(self._steps)

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError(self._advice)

    __repr__ = __str__ = __format__ = __add__ = __radd__ = __bool__ = __len__ = _refuse
    __iter__ = __getitem__ = __contains__ = __int__ = __float__ = __lt__ = __gt__ = _refuse
    __hash__ = object.__hash__

    def __eq__(self, other: object) -> bool:
        return self is other if inspect.isawaitable(other) else self._refuse()

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(self._advice)


def host_call(name: str, request: Message) -> UnawaitedCall:
    return UnawaitedCall(name, lambda: running_loop().request(request))


def tool_call(name: str, tool: str, argument: object) -> UnawaitedCall:
    return host_call(name, {"type": "tool", "tool": tool, "input": to_json(argument)})


def wait_for[T](call: Awaitable[T]) -> T:
    """Lets a plain function use the host."""
    return running_loop().run_until_complete(call)


def require_text(value: object, what: str) -> None:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, not {type(value).__name__}")


def as_items(items: Iterable[object], helper: str) -> list[object]:
    if isinstance(items, str | bytes | Mapping):
        raise TypeError(f"{helper} takes a list of items, not a {type(items).__name__}")
    return list(items)


def as_item(item: object) -> str:
    return item if isinstance(item, str) else to_json(item)
