"""`llm_ask`, and `batch_llm_query`, which runs any calls side by side."""

import asyncio
import inspect
from collections.abc import Awaitable, Generator, Iterable
from pathlib import Path
from typing import Any

from ...repl import trouble
from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, host_call, require_text
from ...repl.channel import Message
from ...repl.files import input_name
from ...repl.loop import LLMError, running_loop
from ...repl.output import hide
from ...repl.values import schema_json

# From this many calls on, the price is checked before any is sent.
LARGE_BATCH = 50
# The characters of text that cost about as much as an image.
IMAGE_LENGTH = 10_000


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
    request = {"type": "ask.batch_price", "count": len(asks), "length": length}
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
    # Code may put a failure into a text, where it must not read like a result.
    return [
        LLMError(f"[FAILED CALL: {result}]") if isinstance(result, LLMError) else result
        for result in results
    ]


def functions(_agent: Agent) -> Functions:
    return [llm_ask, batch_llm_query]
