"""`llm_estimate` and `llm_filter`, which send only some of their items through `llm_map`."""

import json
import math
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, as_item, as_items, host_call, require_text
from ...repl.channel import Message
from ...repl.values import schema_json
from ..map import llm_map

type Label = Callable[[list[Any]], Awaitable[list[Any]]]
type Counts = dict[Any, dict[str, int]]

Z = 1.96
FIRST_ROUND = 400
# With no more distinct items than this, all are labelled.
SMALL = 1000
# A little more than the intervals so far call for, which usually saves a round.
ROUND_MARGIN = 1.03
FIRST_WAVE = 30


def llm_estimate(
    items: Iterable[object], instruction: str, schema: object, margin: float = 0.02
) -> UnawaitedCall:
    """From a random sample, for each result: {"count", "low", "high"}, at 95% confidence."""
    require_text(instruction, "llm_estimate's instruction")
    rows = as_items(items, "llm_estimate")
    if not 0 < margin < 0.5:
        raise ValueError("margin is a share of all the items, such as 0.02 for 2 points")

    async def run() -> Counts:
        # The same question draws the same sample, so a later run finds it in the cache.
        draw = random.Random(f"{len(rows)} {instruction}")
        counts, sampled = await estimate(
            rows, lambda some: llm_map(some, instruction, schema), _choices(schema), margin, draw
        )
        if sampled < len(rows):
            facts: Message = {
                "total": len(rows),
                "sampled": sampled,
                "margin": _widest(counts) / len(rows),
            }
            facts["examples"] = list(map(as_item, rows[:: len(rows) // 50 + 1]))
            await host_call(
                "llm_estimate", {"type": "sampling.estimate", "instruction": instruction} | facts
            )
        return counts

    return UnawaitedCall("llm_estimate", run)


async def estimate(
    rows: Sequence[object], label: Label, choices: list[Any], margin: float, draw: random.Random
) -> tuple[Counts, int]:
    """The counts, and how many rows they rest on. Rows are drawn, so repeats weigh as they should."""
    total = len(rows)
    tally = Counter(dict.fromkeys(choices, 0))
    drawn: set[int] = set()
    wanted = FIRST_ROUND
    while True:
        if _has_few_distinct(rows, max(SMALL, wanted * 3 // 2)):
            places = [place for place in range(total) if place not in drawn]
        else:
            places = [place for place in draw.sample(range(total), wanted) if place not in drawn]
            del places[wanted - len(drawn) :]
        drawn.update(places)
        tally.update(map(_as_key, await label([rows[place] for place in places])))
        counts = {key: _interval(seen, len(drawn), total) for key, seen in tally.most_common()}
        excess = _widest(counts) / (margin * total or 1)
        if excess <= 1:
            return counts, len(drawn)
        # An interval narrows with the root of the sample's size.
        wanted = math.ceil(len(drawn) * excess**2 * ROUND_MARGIN)


def _interval(seen: int, sampled: int, total: int) -> dict[str, int]:
    """Wilson's interval with a continuity correction, which holds for rare results too."""
    if sampled == total:
        return {"count": seen, "low": seen, "high": seen}
    # A sample that is much of the whole says more than its size alone would.
    z2 = Z**2 * (total - sampled) / (total - 1)

    def bound(count: float, sign: int) -> float:
        count = min(max(count, 0), sampled)
        spread = math.sqrt(z2 * (count * (sampled - count) / sampled + z2 / 4))
        return total * (count + z2 / 2 + sign * spread) / (sampled + z2)

    return {
        "count": round(total * seen / sampled),
        "low": max(seen, math.floor(bound(seen - 0.5, -1))),
        "high": min(total - sampled + seen, math.ceil(bound(seen + 0.5, 1))),
    }


def _widest(counts: Counts) -> int:
    sides = (max(c["high"] - c["count"], c["count"] - c["low"]) for c in counts.values())
    return max(sides, default=0)


def _has_few_distinct(rows: Sequence[object], limit: int) -> bool:
    seen: set[str] = set()
    for row in rows:
        seen.add(as_item(row))
        if len(seen) > limit:
            return False
    return True


def _choices(schema: object) -> list[Any]:
    """The results that a schema lists, so that one which the sample lacks still has an interval."""
    rules = json.loads(schema_json(schema) or "{}")
    return (
        [True, False] if rules.get("type") == "boolean" else [*map(_as_key, rules.get("enum", []))]
    )


def _as_key(result: object) -> object:
    return json.dumps(result, sort_keys=True) if isinstance(result, list | dict) else result


def llm_filter(items: Iterable[object], condition: str, limit: int | None = None) -> UnawaitedCall:
    """The items that meet the condition, in order. With `limit`, it stops once it has that many."""
    require_text(condition, "llm_filter's condition")
    rows = as_items(items, "llm_filter")
    if limit is not None and not (isinstance(limit, int) and limit >= 0):
        raise ValueError("limit is a number of items, or None for all")
    instruction = f"Say whether the item meets this condition: {condition}"

    async def run() -> list[object]:
        found: list[object] = []
        read = 0
        while read < len(rows) and (limit is None or len(found) < limit):
            size = len(rows) if limit is None else _wave(limit - len(found), len(found), read)
            wave = rows[read : read + size]
            verdicts = await llm_map(wave, instruction, bool)
            found += [row for row, is_met in zip(wave, verdicts) if is_met]
            read += len(wave)
        return found[:limit]

    return UnawaitedCall("llm_filter", run)


def _wave(wanted: int, found: int, read: int) -> int:
    """As many as the rate so far calls for, but never more than doubles what has been read."""
    likely = math.ceil(1.2 * wanted * (read + 1) / (found + 0.5))
    return max(FIRST_WAVE, wanted, min(likely, read))


def functions(_agent: Agent) -> Functions:
    return [llm_estimate, llm_filter]
