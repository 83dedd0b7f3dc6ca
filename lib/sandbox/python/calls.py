"""The REPL's sub-calls."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn

from . import handover, trouble
from .channel import Message
from .files import input_name
from .inputs import pack, unpack
from .look import describe
from .loop import LLMError, running_loop
from .output import hide
from .values import schema_json, to_json

# From these sizes on, the price is checked before anything is sent.
LARGE_BATCH = 50
LARGE_MAP_LENGTH = 5_000_000

# The characters of text that cost about as much as an image.
IMAGE_LENGTH = 10_000


class UnawaitedCall(Coroutine[Any, Any, Any]):
    """Starts when it is first awaited, is paid for once, and refuses to pass for its result."""

    def __init__(self, name: str, start: Callable[[], Awaitable[Any]]) -> None:
        # Of an `llm_ask`, so that a batch can be priced.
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


def llm_ask(prompt: str, schema: object = None, images: Iterable[object] = ()) -> UnawaitedCall:
    """One completion, with no REPL: its text, or with a schema the checked value. An image is an
    input's name or Path, or (name, page) for a PDF."""
    require_text(prompt, "llm_ask's prompt")
    names = _image_names(images)
    request = {"type": "ask", "prompt": prompt, "schema": schema_json(schema), "images": names}
    call = host_call("llm_ask", request)
    call._prompt_length = len(prompt) + IMAGE_LENGTH * len(names)
    return call


def _image_names(images: Iterable[object] | None) -> list[Message]:
    match images:
        case str() | Path() | (str() | Path(), int()):
            images = [images]
    names: list[Message] = []
    for image in images or []:
        match image:
            case str() | Path():
                names.append({"name": input_name(image), "page": None})
            case (str() | Path() as file, int(page)):
                names.append({"name": input_name(file), "page": page})
            case _:
                raise TypeError("an image is an input's name or Path, or (name, page) for a PDF")
    return names


def as_items(items: Iterable[object], helper: str) -> list[object]:
    if isinstance(items, str | bytes | Mapping):
        raise TypeError(f"{helper} takes a list of items, not a {type(items).__name__}")
    return list(items)


def as_item(item: object) -> str:
    return item if isinstance(item, str) else to_json(item)


def llm_map(items: Iterable[object], instruction: str, schema: object = None) -> UnawaitedCall:
    """One result for each item, in order. Many items share a call."""
    require_text(instruction, "llm_map's instruction")
    texts: list[Any] = as_items(items, "llm_map")
    if set(map(type, texts)) != {str}:
        texts = list(map(as_item, texts))
    job = {"instruction": instruction, "schema": schema_json(schema)}
    request = {"type": "map", "items": texts} | job
    if sum(map(len, texts)) < LARGE_MAP_LENGTH:
        return host_call("llm_map", request)

    async def check_first() -> list[Any]:
        distinct = set(texts)
        size = {"total": len(texts), "count": len(distinct), "length": sum(map(len, distinct))}
        del distinct
        await running_loop().request({"type": "map_price"} | size | job)
        return await running_loop().request(request)

    return UnawaitedCall("llm_map", check_first)


def saved_map(name: str) -> tuple[str, object]:
    """The instruction and schema of a map that an earlier run made."""
    return tuple(running_loop().ask({"type": "saved_map", "id": name}))


def query_child(
    context: object,
    schema: object,
    instruction: str | None,
    share: tuple[Message, str],
    parent_size: int,
) -> UnawaitedCall:
    """`share` is the child's share of the tools, and their description."""
    if instruction is not None:
        require_text(instruction, "llm_query's instruction")
    if isinstance(context, str):
        kind, body = "text", context
    else:
        kind, _, body = (packed := pack(context)).partition(":")
        context = unpack(packed)
    names, tools = share
    request = {
        "type": "query",
        "look": f"{describe(context)}\n\n{tools}".strip(),
        "schema": schema_json(schema),
        "instruction": instruction,
        "share": names,
        "parentSize": parent_size,
    }
    return UnawaitedCall(
        "llm_query", lambda: running_loop().request(request | handover.send(kind, body))
    )


def batch_llm_query(*calls: Awaitable[Any] | Iterable[Awaitable[Any]]) -> UnawaitedCall:
    """Runs calls side by side: their results in order, with an exception for each that failed."""
    if len(calls) == 1 and isinstance(calls[0], (list, tuple, Generator, map)):
        calls = tuple(calls[0])
    for call in calls:
        if not inspect.isawaitable(call):
            raise TypeError(
                f"batch_llm_query takes calls that are not yet awaited, not {type(call).__name__}: "
                "await batch_llm_query(*[llm_ask(p) for p in prompts])"
            )
    return UnawaitedCall("batch_llm_query", lambda: _gather(calls))


async def _check_price(calls: Iterable[Any]) -> None:
    asks = [c for c in calls if isinstance(c, UnawaitedCall) and c._prompt_length and not c._future]
    if len(asks) < LARGE_BATCH:
        return
    length = sum(call._prompt_length for call in asks)
    request = {"type": "batch_price", "count": len(asks), "length": length}
    if not await running_loop().request(request):
        # The first call tells the model's price.
        await asyncio.gather(asks[0], return_exceptions=True)
        await running_loop().request(request)


async def _gather(calls: Iterable[Any]) -> list[Any]:
    await _check_price(calls)
    results = await asyncio.gather(*calls, return_exceptions=True)
    errors = [
        result
        for result in results
        if isinstance(result, BaseException) and getattr(result, "is_from_tool", True)
    ]
    if errors:
        first = hide(f"{type(errors[0]).__name__}: {errors[0]}")[:200]
        trouble.warn(f"Note: {len(errors)} of {len(results)} calls failed. The first: {first}")
    # Put into a text, a failure must not read like a result.
    return [
        LLMError(f"[FAILED CALL: {result}]") if isinstance(result, LLMError) else result
        for result in results
    ]
