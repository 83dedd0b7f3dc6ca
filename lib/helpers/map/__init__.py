"""`llm_map`: one result for each item."""

from collections.abc import Iterable, Mapping
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, as_item, as_items, host_call, require_text
from ...repl.channel import Message
from ...repl.loop import running_loop
from ...repl.values import schema_json, to_json

# From this many characters on, the price is checked before the items are sent to the host.
LARGE_MAP_LENGTH = 5_000_000


def llm_map(
    items: Iterable[object],
    instruction: str,
    schema: object = None,
    *,
    examples: Mapping[Any, object] | Iterable[tuple[object, object]] = (),
    agreement: float | None = None,
) -> UnawaitedCall:
    """One result for each item, in order. Many items share a call. `examples` fixes some items'
    results, and steers the rest. With `agreement`, a classifier labels most of the items."""
    pairs = examples.items() if isinstance(examples, Mapping) else examples or ()
    fixed = [(as_item(item), to_json(result)) for item, result in pairs]
    return start_map(items, instruction, schema, {"examples": fixed, "agreement": agreement})


def start_map(
    items: Iterable[object], instruction: str, schema: object, options: Message
) -> UnawaitedCall:
    """`options` are further fields of the request in host.ts."""
    require_text(instruction, "llm_map's instruction")
    texts: list[Any] = as_items(items, "llm_map")
    if set(map(type, texts)) != {str}:
        texts = list(map(as_item, texts))
    job = {"instruction": instruction, "schema": schema_json(schema)}
    request = {"type": "map", "items": texts} | job | options
    if any(options.values()) or sum(map(len, texts)) < LARGE_MAP_LENGTH:
        return host_call("llm_map", request)

    async def check_first() -> list[Any]:
        distinct = set(texts)
        size = {"total": len(texts), "count": len(distinct), "length": sum(map(len, distinct))}
        del distinct
        await running_loop().request({"type": "map.map_price"} | size | job)
        return await running_loop().request(request)

    return UnawaitedCall("llm_map", check_first)


def saved_map(name: str) -> tuple[str, object]:
    """The instruction and schema of a map that an earlier run made."""
    return tuple(running_loop().ask({"type": "map.saved_map", "id": name}))


def functions(_agent: Agent) -> Functions:
    return [llm_map, saved_map]
