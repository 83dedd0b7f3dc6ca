"""The user's tools in the REPL: Python files, the host's functions, MCP servers and HTTP."""

import inspect
import os
import sys
import traceback
from annotationlib import Format
from collections.abc import Callable, Container, Iterable
from types import ModuleType
from typing import Any

from . import web
from .calls import tool_call
from .mcp import Mcp
from .output import format_error

type Function = Callable[..., Any]


class Tools:
    """`user_tools` are the run's, and `share` this agent's part of them (both in core/repl.ts)."""

    def __init__(self, user_tools: dict[str, Any], share: dict[str, Any] | None) -> None:
        os.environ.update(user_tools["env"])
        self._user_tools = user_tools
        self._servers: list[str] = share["servers"] if share else user_tools["servers"]
        functions = {
            name: _host_function(name, text) for name, text in user_tools["functions"].items()
        }
        if not share or share["functions"]:
            for name, source in user_tools["files"].items():
                functions |= _public_functions(name, source)
        self.functions = {
            k: f for k, f in functions.items() if not share or k in share["functions"]
        }
        self._sources: dict[str, str] = share["sources"] if share else {}
        for name, source in self._sources.items():
            self.functions |= _public_functions(name, source)

    def names(self) -> dict[str, Function]:
        """What joins the REPL."""
        http = {"http_request": web.http_request} if self._user_tools["hosts"] else {}
        return http | (Mcp(self._servers).names() if self._servers else {}) | self.functions

    def describe(self, functions: Iterable[Function] | None = None) -> str:
        lines = [
            _describe(f) for f in (self.functions.values() if functions is None else functions)
        ]
        if self._user_tools["hosts"]:
            lines.append(f"- {web.USAGE}. It reaches only {', '.join(self._user_tools['hosts'])}.")
        return "Tools in your REPL:\n" + "\n".join(lines) if lines else ""

    def share(
        self, functions: list[Function] | None, servers: list[str] | None, written: dict[str, str]
    ) -> tuple[dict[str, Any], str]:
        """A child's share, and its description. `written` has the source of the model's own."""
        if functions is None:
            functions = list(self.functions.values()) if self._user_tools["inheritTools"] else []
        if servers is None:
            servers = self._servers if self._user_tools["inheritMcp"] else []
        share: dict[str, Any] = {"functions": [], "sources": {}, "servers": list(servers)}
        for function in functions:
            name = getattr(function, "__name__", repr(function))
            if self.functions.get(name) is function and name not in self._sources:
                share["functions"].append(name)
            elif name in written:
                imports = [
                    text for text in written.values() if text.startswith(("import ", "from "))
                ]
                share["sources"][name] = "\n".join([*imports, written[name]])
            elif name in self._sources:
                share["sources"][name] = self._sources[name]
            else:
                raise TypeError(f"tools takes your tools, or functions made with def, not {name}")
        return share, self.describe(functions)


def explain_load_error(error: BaseException, files: Container[str]) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{at.filename}, line {at.lineno}: " for at in frames if at.filename in files]
    is_unset = isinstance(error, KeyError) and frames[-1].name == "__getitem__"
    hint = " (only --env-variables sets os.environ here)" if is_unset else ""
    return "".join(places[-1:]) + format_error(error) + hint


def _public_functions(name: str, source: str) -> dict[str, Function]:
    module = sys.modules[f"tools:{name}"] = ModuleType(f"tools:{name}")
    vars(module).update(__file__=name, http_request=web.http_request)
    exec(compile(source, name, "exec"), vars(module))
    return {
        key: value
        for key, value in vars(module).items()
        if inspect.isroutine(value) and value.__module__ == module.__name__ and key[0] != "_"
    }


def _describe(function: Function) -> str:
    wait = "await " if inspect.iscoroutinefunction(function) else ""
    # As text, since a type may have been imported only for a type checker.
    signature = inspect.signature(function, annotation_format=Format.STRING)
    head = f"- {wait}{function.__name__}{signature.format(quote_annotation_strings=False)}"
    doc = inspect.getdoc(function)
    return f"{head}: {doc}".replace("\n", "\n  ") if doc else head


def _host_function(name: str, description: str) -> Function:
    def call(**arguments: Any) -> Any:
        return tool_call(name, f"function:{name}", arguments)

    call.__name__ = call.__qualname__ = name
    call.__doc__, call.__annotations__ = description, {}
    return inspect.markcoroutinefunction(call)
