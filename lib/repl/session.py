"""Carries the root agent's variables from one run to the next. Pickles are opened only here."""

import inspect
import io
import pickle
import re
import reprlib
import sys
from base64 import b64decode, b64encode
from collections.abc import Callable, Container
from functools import partial
from typing import Any

from .definitions import Definitions
from .output import secrets

MAX_PICKLE_BYTES = 5_000_000
TOO_LARGE = f"it takes more than {MAX_PICKLE_BYTES:,} bytes"
MAX_LISTED = 60
COMMENTED_ASSIGNMENT = re.compile(r"^(\w+) *=.*\s# *([^\n'\"]+)$", re.MULTILINE)
TOP_LEVEL_ASSIGNMENT = re.compile(r"^(\w+) *=", re.MULTILINE)
# What a loop or a `with` leaves behind is kept, but would only crowd the list of variables.
LOOP_TARGETS = re.compile(r"^ *(?:for ([\w, ()]+) in |with .* as (\w+):)", re.MULTILINE)
PREVIEW_LENGTH = 300
PREVIEW = reprlib.Repr(maxlevel=3, maxlist=12, maxdict=20, maxset=12, maxstring=200, maxother=200)


class Session:
    def __init__(
        self, saved: dict[str, Any], namespace: dict[str, Any], definitions: Definitions
    ) -> None:
        self._namespace = namespace
        self._definitions = definitions
        self._variables: dict[str, dict[str, Any]] = saved["variables"]
        self._committed = {
            _alias(name) for name, entry in self._variables.items() if entry.get("committed")
        }
        self._notes = {name: entry.get("note") for name, entry in self._variables.items()}
        self._comments = {name: entry.get("comment") for name, entry in self._variables.items()}
        self._functions: dict[str, str] = saved["functions"]
        self._dropped: dict[str, str] = saved["dropped"]
        self._scratch = {name for name, entry in self._variables.items() if entry.get("scratch")}
        # What cannot be restored stays in the state, for a version that can.
        self._unrestored = _run_all(
            {name: partial(self._define, source) for name, source in self._functions.items()}
            | {name: partial(self._unpickle, name) for name in self._variables}
        )

    def commit(self, name: str, note: str | None = None) -> None:
        """Keeps a variable for later queries, with a note on what it holds."""
        if not isinstance(name, str) or name not in self._namespace:
            raise NameError('commit takes the name of a variable, as in commit("totals")')
        self._committed.add(name)
        self._notes[name] = note

    def describe(self) -> str:
        lines = [
            f"- {_alias(name)}: {entry.get('type')} = {str(entry.get('preview')):.{PREVIEW_LENGTH}}"
            + (f"  # {note}" if (note := entry.get("note") or entry.get("comment")) else "")
            for name, entry in self._variables.items()
            if name not in self._unrestored and not entry.get("scratch")
        ]
        # In a chat, what could not be saved is still there.
        live = {name: self._namespace[name] for name in self._dropped if name in self._namespace}
        lines += [f"- {name}: {type(value).__name__}" for name, value in live.items()]
        lines += [f"- {name} was not restored: {why}" for name, why in self._unrestored.items()]
        if len(lines) > MAX_LISTED:
            lines[:-MAX_LISTED] = [f"- {len(lines) - MAX_LISTED} more: see dir()"]
        if names := [name for name in self._functions if name not in self._unrestored]:
            lines.append(f"- defined or imported: {', '.join(names)}")
        if lines:
            lines.insert(0, "Live from earlier queries:")
        lost = [f"{name} ({why})" for name, why in self._dropped.items() if name not in live]
        return "\n".join(lines + [f"Not kept: {', '.join(lost):.1500}"] * bool(lost))

    def note_code(self, code: str) -> None:
        self._comments.update(COMMENTED_ASSIGNMENT.findall(code))
        for targets in LOOP_TARGETS.findall(code):
            self._scratch.update(re.findall(r"\w+", "".join(targets)))
        self._scratch.difference_update(TOP_LEVEL_ASSIGNMENT.findall(code))

    def save(self, helpers: Container[str]) -> dict[str, Any]:
        namespace = self._namespace
        lost = self._unrestored.keys() - namespace.keys()
        variables = {name: entry for name, entry in self._variables.items() if name in lost}
        functions = {name: source for name, source in self._functions.items() if name in lost}
        functions |= {
            name: f"import {value.__name__} as {name}"
            for name, value in namespace.items()
            if inspect.ismodule(value) and not name.startswith("__")
        } | self._definitions.live()
        # A function would be of no use without the private names that it reads.
        wanted = self._committed | set(re.findall(r"\b_[^\W_]\w*", "\n".join(functions.values())))
        dropped = {}
        for name, value in list(namespace.items()):
            skipped = (name.startswith("_") or name == "context") and name not in wanted
            if name in helpers or name in functions or skipped:
                continue
            try:
                variables[_alias(name)] = self._entry(name, value)
            except Exception as error:
                dropped[name] = f"{error}"[:200]
        self._variables, self._functions, self._dropped = variables, functions, dropped
        self._unrestored = {name: self._unrestored[name] for name in lost}
        return {"variables": variables, "functions": functions, "dropped": dropped}

    def _entry(self, name: str, value: object) -> dict[str, Any]:
        # Pickling would first copy the whole of a long text.
        if isinstance(value, str | bytes | list | dict | set) and len(value) > MAX_PICKLE_BYTES:
            raise ValueError(TOO_LARGE)
        pickle.dump(value, buffer := _BoundedBuffer())
        if any(secret.encode() in buffer.getvalue() for secret in secrets):
            raise ValueError("it holds a value of env_variables")
        return {
            "pickle_b64": b64encode(buffer.getvalue()).decode(),
            "type": type(value).__name__,
            "preview": _preview(value),
            "scratch": name in self._scratch and name not in self._committed,
            "comment": self._comments.get(name),
            "note": self._notes.get(name),
            "committed": name in self._committed,
        }

    def _define(self, source: str) -> None:
        with self._definitions.running(source):
            exec(source, self._namespace)

    def _unpickle(self, name: str) -> None:
        data = b64decode(self._variables[name]["pickle_b64"])
        self._namespace[_alias(name)] = _Unpickler(io.BytesIO(data)).load()


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """A session of 0.2.0 names our modules as `rlm.search`, with no folder."""
        if found := re.fullmatch(r"rlm\.(\w+)", module):
            module = f"rlm.helpers.{found[1]}"
            module = module if module in sys.modules else f"rlm.repl.{found[1]}"
        return super().find_class(module, name)


def _run_all(steps: dict[str, Callable[[], None]]) -> dict[str, str]:
    """One source may need another, so this repeats until no more succeed. Gives the errors."""
    failures = {}
    for name, step in steps.items():
        try:
            step()
        except Exception as error:
            failures[name] = f"{type(error).__name__}: {error}"[:120]
    return failures if len(failures) == len(steps) else _run_all({k: steps[k] for k in failures})


class _BoundedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > MAX_PICKLE_BYTES:
            raise ValueError(TOO_LARGE)
        return super().write(data)


def _preview(value: object) -> str:
    """All of a small value, and the start of a larger one."""
    text = PREVIEW.repr(value)
    return text if len(text) <= PREVIEW_LENGTH else text[:120] + "…"


def _alias(name: str) -> str:
    """The next run has a `context` of its own."""
    return "context_saved" if name == "context" else name
