"""What `llm_themes` gives."""

from dataclasses import dataclass
from typing import Any

from ...repl.look_words import clip


class Theme(dict[str, Any]):
    """`name`, `definition`, `count` and `examples`, as keys or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name in self:
            return self[name]
        raise AttributeError(f"a theme has name, definition, count and examples, not {name}")


@dataclass(repr=False)
class Themes:
    # The commonest first, and "other" last if any item has that label.
    themes: list[Theme]
    labels: list[str]
    # With these, llm_map gives the same labels again.
    instruction: str
    schema: dict[str, Any]

    def __repr__(self) -> str:
        shown = 2 if len(self.themes) <= 20 else 0
        lines = [
            f"{theme.count:,} {theme.name}: {theme.definition}"
            + "".join(f"\n  - {clip(str(text), 120)!r}" for text in theme.examples[:shown])
            for theme in self.themes
        ]
        head = (
            f"{len(self.labels):,} .labels, with llm_map's .instruction and .schema. The .themes:"
        )
        return "\n".join([head, *lines])
