"""Sees whether a block reads certain variables of earlier questions, or sets them afresh."""

import dis
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType
from typing import Any

TOOL = 3
EVENTS = sys.monitoring.events
NAME_OPERATIONS = {
    f"{action}_{scope}" for action in ("LOAD", "STORE", "DELETE") for scope in ("NAME", "GLOBAL")
}
# Through these, code reaches a variable by its name as a text.
REFLECTION = {"globals", "locals", "vars"}

_current: Watch | None = None


def note_read(name: str) -> None:
    """For a helper that reads a global variable by its name, as `sql` does."""
    if _current:
        _current.note_used({name})


class Watch:
    """Only the first run of each instruction is looked at, so a loop keeps its speed."""

    def __init__(self, namespace: dict[str, Any], names: list[str]) -> None:
        self._namespace = namespace
        self._names = set(names)
        self._used: set[str] = set()
        self._assigned: set[str] = set()
        self._read: set[str] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        global _current
        _current = self
        if not self._names:
            yield
            return
        sys.monitoring.use_tool_id(TOOL, "fast-rlm")
        for event in (EVENTS.PY_START, EVENTS.PY_RESUME):
            sys.monitoring.register_callback(TOOL, event, self._on_start)
        sys.monitoring.register_callback(TOOL, EVENTS.INSTRUCTION, self._on_instruction)
        sys.monitoring.restart_events()
        sys.monitoring.set_events(TOOL, EVENTS.PY_START | EVENTS.PY_RESUME)
        try:
            yield
        finally:
            sys.monitoring.free_tool_id(TOOL)
            _instructions_of.cache_clear()

    def note_used(self, names: set[Any]) -> None:
        self._used |= (self._names & names & self._namespace.keys()) - self._assigned

    def report(self) -> dict[str, list[str]]:
        """A watched value may have gone into any variable that was set or container that was
        read."""
        containers = {
            name
            for name in self._read - {"context", "original_context"}
            if self._used and isinstance(self._namespace.get(name), list | dict | set)
        }
        changed = [
            name
            for name in self._assigned | containers
            if not self._used or not _is_code(self._namespace.get(name))
        ]
        return {"used": sorted(self._used), "changed": sorted(changed)}

    def _defaults_of(self, name: str) -> set[str]:
        """A restored function takes its defaults from the variables before any block runs."""
        if not inspect.isfunction(function := self._namespace.get(name)) or name in self._assigned:
            return set()
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        held = {id(value) for value in defaults if value is not None}
        return {each for each in self._names if id(self._namespace.get(each)) in held}

    def _on_start(self, code: CodeType, _offset: int) -> object:
        if sys._getframe(1).f_globals is self._namespace:
            sys.monitoring.set_local_events(TOOL, code, EVENTS.INSTRUCTION)
        return sys.monitoring.DISABLE

    def _on_instruction(self, code: CodeType, offset: int) -> object:
        operation, name = _instructions_of(code).get(offset, ("", ""))
        if operation.startswith("LOAD"):
            self._read.add(name)
            self.note_used({name, *code.co_consts} if name in REFLECTION else {name})
            self.note_used(self._defaults_of(name))
        # In a class's body, a name that is set is the class's own.
        elif operation and ("GLOBAL" in operation or sys._getframe(1).f_locals is self._namespace):
            self._assigned.add(name)
        return sys.monitoring.DISABLE


@cache
def _instructions_of(code: CodeType) -> dict[int, tuple[str, str]]:
    """Those that load, set or delete a global name, by their offsets."""
    return {
        offset: (instruction.opname, instruction.argval)
        for instruction in dis.get_instructions(code)
        if instruction.opname in NAME_OPERATIONS
        for offset in (instruction.start_offset, instruction.offset)
    }


def _is_code(value: object) -> bool:
    return inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value)
