"""`llm_map`: one result for each item."""

from collections.abc import Iterable
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, as_item, as_items, host_call, require_text
from ...repl.loop import running_loop
from ...repl.values import schema_json

# From this many characters on, the price is checked before the items are sent to the host.
LARGE_MAP_LENGTH = 5_000_000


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
        await running_loop().request({"type": "map.map_price"} | size | job)
        return await running_loop().request(request)

    return UnawaitedCall("llm_map", check_first)


def saved_map(name: str) -> tuple[str, object]:
    """The instruction and schema of a map that an earlier run made."""
    return tuple(running_loop().ask({"type": "map.saved_map", "id": name}))


def functions(_agent: Agent) -> Functions:
    return [llm_map, saved_map]
