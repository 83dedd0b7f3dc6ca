"""The source of the model's imports, functions and classes, which a pickle cannot hold."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

UNBOUND = object()


class Definitions:
    """A source counts only while its name is bound to the very object that it made."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._made: dict[str, tuple[str, object]] = {}
        # For the block that is running: each source, and what its name was bound to before.
        self._expected: dict[str, tuple[str, object]] = {}

    @contextmanager
    def running(self, code: str) -> Iterator[None]:
        sources = _sources_in(code)
        self._expected = {name: (source, self._bound(name)) for name, source in sources.items()}
        try:
            yield
        finally:
            self._made |= self._just_made()
            self._expected = {}

    def live(self) -> dict[str, str]:
        made = self._made | self._just_made()
        return {name: text for name, (text, value) in made.items() if self._bound(name) is value}

    def _just_made(self) -> dict[str, tuple[str, object]]:
        return {
            name: (source, self._bound(name))
            for name, (source, before) in self._expected.items()
            if name in self._namespace and self._bound(name) is not before
        }

    def _bound(self, name: str) -> object:
        return self._namespace.get(name, UNBOUND)


def _sources_in(code: str) -> dict[str, str]:
    found = {}
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        for node in ast.parse(code).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                found[node.name] = ast.unparse(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    found[alias.asname or alias.name.partition(".")[0]] = ast.unparse(node)
            elif isinstance(node, ast.Assign):
                for target in node.targets:
                    found.pop(getattr(target, "id", ""), None)
    return found
