"""`llm_themes`: finds the categories of a list, and labels its items. Every step is a map."""

import heapq
import json
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, as_item, as_items, require_text
from ...repl.channel import Message
from ...repl.look_words import clip
from ...repl.loop import running_loop
from ...repl.output import hide
from ...repl.values import schema_json
from ..map import start_map
from .found import Theme, Themes

OTHER = "other"
MAX_OTHER_SHARE = 0.05
MAX_THEMES = 100
# Themes are proposed from a quarter of the items, within these bounds, or 20 for each theme wanted.
PROPOSING_SIZES = 400, 1500
TEXTS_PER_BATCH = 150
TEXT_LENGTH = 300
# So many are labelled first, and what is left over there can add themes before the rest is paid for.
TRIAL_SIZE = 2000
LOOKS_AGAIN = 2
LEAST_PER_THEME = 3
EXAMPLES = 3
# About how many items the model reads before a classifier takes over.
CLASSIFIER_ITEMS = 5000

type Definitions = dict[str, str]


def _list_of(**fields: str) -> Message:
    properties = {name: {"type": kind} for name, kind in fields.items()}
    return {
        "type": "array",
        "items": {"properties": properties, "required": list(fields), "type": "object"},
    }


DEFINED = _list_of(name="string", definition="string")
COUNTED = _list_of(name="string", definition="string", count="integer")


def llm_themes(
    items: Iterable[object],
    question: str,
    count: int | None = None,
    *,
    agreement: float | None = None,
) -> UnawaitedCall:
    """The themes that answer the question, and one for each item. `agreement` is as for llm_map."""
    require_text(question, "llm_themes' question")
    rows = as_items(items, "llm_themes")
    if not rows or not (count is None or (isinstance(count, int) and 2 <= count <= MAX_THEMES)):
        raise ValueError(f"llm_themes needs items, and count is None or from 2 to {MAX_THEMES}")
    return UnawaitedCall("llm_themes", lambda: Finder(rows, question, count).find(agreement))


class Finder:
    def __init__(self, rows: list[object], question: str, count: int | None) -> None:
        self._rows, self._question, self._count = rows, question, count
        self._texts = list(map(as_item, rows))
        self._distinct = list(dict.fromkeys(self._texts))
        self._themes: Definitions = {}
        # The latest map, whose labels other than "other" stand when themes are added.
        self._earlier: Message | None = None

    async def find(self, agreement: float | None) -> Themes:
        await self._propose()
        await self._confirm(min(len(self._distinct), CLASSIFIER_ITEMS if agreement else math.inf))
        if len(self._distinct) > TRIAL_SIZE:
            await self._label_and_extend(_sample(self._distinct, TRIAL_SIZE), is_last=False)
        labels = await self._label_and_extend(
            self._texts, len(self._distinct) > TRIAL_SIZE, agreement
        )
        examples: dict[str, list[object]] = {name: [] for name in [*self._themes, OTHER]}
        for row, label in zip(self._rows, labels):
            if len(examples[label]) < EXAMPLES and row not in examples[label]:
                examples[label].append(row)
        counts = Counter(labels)
        definitions = self._themes | ({OTHER: "None of the themes fits."} if counts[OTHER] else {})
        themes = [
            Theme(
                name=name, definition=definitions[name], count=counts[name], examples=examples[name]
            )
            for name in sorted(definitions, key=lambda name: (name == OTHER, -counts[name]))
        ]
        return Themes(themes, labels, *self._job())

    async def _propose(self) -> None:
        least, most = PROPOSING_SIZES
        size = max(least, min(most, len(self._distinct) // 4), 20 * (self._count or 0))
        sample = _clipped(_sample(self._distinct, size))
        batch_count = math.ceil(len(sample) / TEXTS_PER_BATCH)
        batches = [sample[n::batch_count] for n in range(batch_count)]
        instruction = self._prompt("propose", most=max(15, self._count or 0))
        proposed = await start_map(batches, instruction, COUNTED, {"step": "proposing themes"})
        wanted = f"exactly {self._count}" if self._count else "5 to 15"
        await self._merge(
            self._prompt("merge", size=wanted), [theme for some in proposed for theme in some]
        )

    async def _merge(self, instruction: str, themes: list[Message]) -> None:
        schema = DEFINED | {"minItems": 1, "maxItems": MAX_THEMES}
        [merged] = await start_map([themes], instruction, schema, {"step": "merging themes"})
        self._themes = _definitions_of(merged)

    async def _confirm(self, count: float) -> None:
        size = {
            "count": int(count),
            "meanLength": sum(map(len, self._distinct)) / len(self._distinct),
        }
        while True:
            themes = [{"name": name, "definition": text} for name, text in self._themes.items()]
            change = await running_loop().request(
                {"type": "themes.confirm", "themes": themes} | size
            )
            if not change:
                return
            await self._merge(self._prompt("revise", change=change), themes)
            # So that a look at what is left over does not bring back what the user has dropped.
            self._question += f" (The user also said of the themes: {change})"

    async def _label_and_extend(
        self, texts: list[str], is_last: bool, agreement: float | None = None
    ) -> list[str]:
        """A rare theme is worth adding early on. After that, only a large rest is looked at again."""
        is_strict = is_last or self._count
        for looks_left in range(LOOKS_AGAIN, -1, -1):
            instruction, schema = self._job()
            options = {"agreement": agreement} | (
                {"inherits": self._earlier} if self._earlier else {}
            )
            labels = await start_map(texts, instruction, schema, options)
            self._earlier = {
                "instruction": instruction,
                "schema": schema_json(schema),
                "except": json.dumps(OTHER),
            }
            rest = [text for text, label in zip(texts, labels) if label == OTHER]
            is_small = len(rest) < (MAX_OTHER_SHARE * len(texts) if is_strict else LEAST_PER_THEME)
            if is_small or not looks_left or not await self._extend(list(dict.fromkeys(rest))):
                return labels
            is_strict = True
        raise AssertionError("the last look returns")

    async def _extend(self, rest: list[str]) -> bool:
        """False if it finds no further theme."""
        room = min(8, MAX_THEMES - len(self._themes))
        sample = _clipped(_sample(rest, 2 * TEXTS_PER_BATCH))
        instruction = self._prompt(
            "extend", themes=self._listed(), least=min(LEAST_PER_THEME, len(sample)), most=room
        )
        [found] = await start_map([sample], instruction, DEFINED, {"step": "proposing themes"})
        added = {
            name: text
            for name, text in _definitions_of(found[:room]).items()
            if name not in self._themes
        }
        self._themes |= added
        return bool(added)

    def _job(self) -> tuple[str, Message]:
        return self._prompt("label", themes=self._listed()), {"enum": [*self._themes, OTHER]}

    def _listed(self) -> str:
        return "\n".join(f"{name}: {definition}" for name, definition in self._themes.items())

    def _prompt(self, name: str, **values: Any) -> str:
        values["question"] = self._question
        return running_loop().ask({"type": "themes.prompt", "name": name, "values": values})


def _sample(texts: list[str], size: int) -> list[str]:
    """By hash, so that it is random, and yet the same in a later run and in any order of the rows."""
    return heapq.nsmallest(
        size, texts, key=lambda text: zlib.crc32(text.encode(errors="replace")) * 2654435761 % 2**32
    )


def _clipped(texts: list[str]) -> list[str]:
    """Masked first, since a cut could leave half a secret."""
    return [clip(hide(text), TEXT_LENGTH) for text in texts]


def _definitions_of(themes: list[Message]) -> Definitions:
    """A name in lower case and with no marks is one that a labeller repeats reliably."""
    named = {
        " ".join(
            re.sub(r"[\"',.:;?|/()*`]", " ", theme["name"].replace("&", " and ")).lower().split()
        ): " ".join(theme["definition"].split())
        for theme in themes
    }
    return {name: definition for name, definition in named.items() if name not in ("", OTHER)}


def functions(_agent: Agent) -> Functions:
    return [llm_themes]
