"""Carries the root agent's variables from one run to the next. Pickles are opened only here."""

import ast
import inspect
import io
import pickle
import re
import reprlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any

MAX_PICKLE_BYTES = 5_000_000
MAX_LISTED = 60
COMMENTED_ASSIGNMENT = re.compile(r"^(\w+) *=.*\s# *([^\n'\"]+)$", re.MULTILINE)


def definitions_in(code: str) -> dict[str, str]:
    """The source of a block's top-level imports, functions and classes, by the name they bind."""
    found = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.parse(code).body:
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                found[node.name] = ast.unparse(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    found[alias.asname or alias.name.partition(".")[0]] = ast.unparse(node)
    return found


class Session:
    def __init__(self, saved: dict[str, Any], namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._variables: dict[str, dict[str, Any]] = saved["variables"]
        self._committed = {
            _alias(name) for name, entry in self._variables.items() if entry.get("committed")
        }
        self._notes = {name: entry.get("note") for name, entry in self._variables.items()}
        self._comments = {name: entry.get("comment") for name, entry in self._variables.items()}
        self.definitions: dict[str, str] = saved["functions"]
        # What cannot be restored stays in the state, for a version that can.
        self._unrestored: dict[str, str] = {}
        for name, source in self.definitions.items():
            self._restore(name, lambda: exec(source, namespace))
        for name, entry in self._variables.items():
            self._restore(name, lambda: namespace.update({_alias(name): _unpickle(entry)}))

    def commit(self, name: str, note: str | None = None) -> None:
        """Keeps a variable for later queries, with a note on what it holds."""
        if not isinstance(name, str) or name not in self._namespace:
            raise NameError('commit takes the name of a variable, as in commit("totals")')
        self._committed.add(name)
        self._notes[name] = note

    def describe(self) -> str:
        lines = [
            f"- {_alias(name)}: {entry.get('type')} = {str(entry.get('preview')):.120}"
            + (f"  # {note}" if (note := entry.get("note") or entry.get("comment")) else "")
            for name, entry in self._variables.items()
            if name not in self._unrestored
        ]
        lines += [f"- {name} was not restored: {why}" for name, why in self._unrestored.items()]
        if len(lines) > MAX_LISTED:
            lines[:-MAX_LISTED] = [f"- {len(lines) - MAX_LISTED} more: see dir()"]
        if names := [name for name in self.definitions if name not in self._unrestored]:
            lines.append(f"- defined or imported: {', '.join(names)}")
        return "Live from earlier queries:\n" + "\n".join(lines) if lines else ""

    def note_comments(self, code: str) -> None:
        self._comments.update(COMMENTED_ASSIGNMENT.findall(code))

    def save(self, helpers: Container[str]) -> dict[str, Any]:
        namespace = self._namespace
        lost = self._unrestored.keys() - namespace.keys()
        variables = {name: entry for name, entry in self._variables.items() if name in lost}
        functions = {
            name: source
            for name, source in self.definitions.items()
            if name in lost or _is_definition(namespace.get(name))
        }
        dropped = {}
        for name, value in list(namespace.items()):
            skipped = name.startswith("_") or name == "context" or inspect.ismodule(value)
            if name in helpers or name in functions or skipped and name not in self._committed:
                continue
            try:
                variables[_alias(name)] = self._entry(name, value)
            except Exception as error:
                dropped[name] = f"{error}"[:200]
        return {"variables": variables, "functions": functions, "dropped": dropped}

    def _entry(self, name: str, value: object) -> dict[str, Any]:
        pickle.dump(value, buffer := _BoundedBuffer())
        return {
            "pickle_b64": b64encode(buffer.getvalue()).decode(),
            "type": type(value).__name__,
            "preview": reprlib.repr(value),
            "comment": self._comments.get(name),
            "note": self._notes.get(name),
            "committed": name in self._committed,
        }

    def _restore(self, name: str, restore: Callable[[], object]) -> None:
        try:
            restore()
        except Exception as error:
            self._unrestored[name] = f"{type(error).__name__}: {error}"[:120]


class _BoundedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > MAX_PICKLE_BYTES:
            raise ValueError(f"it takes more than {MAX_PICKLE_BYTES:,} bytes")
        return super().write(data)


def _alias(name: str) -> str:
    """The next run has a `context` of its own."""
    return "context_saved" if name == "context" else name


def _unpickle(entry: dict[str, Any]) -> object:
    return pickle.loads(b64decode(entry["pickle_b64"]))


def _is_definition(value: object) -> bool:
    return callable(value) or inspect.ismodule(value)
