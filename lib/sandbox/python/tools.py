"""The user's tools in the REPL: Python files, the host's functions, MCP servers and HTTP."""

import asyncio
import inspect
import json as jsonlib
import os
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from .calls import UnawaitedCall, host_call
from .values import to_json

type Function = Callable[..., Any]

HTTP_USAGE = (
    'http_request(url, method="GET", *, params, headers, json, data) gives a response with '
    ".status_code, .headers, .text, .content and .json()"
)


class Tools:
    """`kit` is the run's, and `grant` this agent's share of it (both in core/repl.ts)."""

    def __init__(self, kit: dict[str, Any], grant: dict[str, Any] | None) -> None:
        os.environ.update(kit["env"])
        self._kit = kit
        self._servers: list[str] = grant["servers"] if grant else kit["servers"]
        functions = {name: _host_function(name, text) for name, text in kit["functions"].items()}
        if not grant or grant["functions"]:
            for name, source in kit["files"].items():
                functions |= _public_functions(name, source)
        self.functions = {k: f for k, f in functions.items() if not grant or k in grant["functions"]}
        self._sources: dict[str, str] = grant["sources"] if grant else {}
        for name, source in self._sources.items():
            self.functions |= _public_functions(name, source)

    def names(self) -> dict[str, Function]:
        """What joins the REPL."""
        http = {"http_request": http_request} if self._kit["hosts"] else {}
        return http | (Mcp(self._servers).names() if self._servers else {}) | self.functions

    def describe(self, functions: Iterable[Function] | None = None) -> str:
        lines = [_describe(f) for f in (self.functions.values() if functions is None else functions)]
        if self._kit["hosts"]:
            lines.append(f"- {HTTP_USAGE}. It reaches only {', '.join(self._kit['hosts'])}.")
        return "Tools in your REPL:\n" + "\n".join(lines) if lines else ""

    def share(
        self, functions: list[Function] | None, servers: list[str] | None, written: dict[str, str]
    ) -> tuple[dict[str, Any], str]:
        """A child's grant, and its description. `written` has the source of the model's own."""
        if functions is None:
            functions = list(self.functions.values()) if self._kit["inheritTools"] else []
        if servers is None:
            servers = self._servers if self._kit["inheritMcp"] else []
        grant: dict[str, Any] = {"functions": [], "sources": {}, "servers": list(servers)}
        for function in functions:
            name = getattr(function, "__name__", repr(function))
            if self.functions.get(name) is function and name not in self._sources:
                grant["functions"].append(name)
            elif source := written.get(name) or self._sources.get(name):
                grant["sources"][name] = source
            else:
                raise TypeError(f"tools takes your tools, or functions made with def, not {name}")
        return grant, self.describe(functions)


def _public_functions(name: str, source: str) -> dict[str, Function]:
    namespace = {"__name__": name, "http_request": http_request}
    exec(compile(source, name, "exec"), namespace)
    return {
        key: value
        for key, value in namespace.items()
        if not key.startswith("_") and inspect.isroutine(value) and value.__module__ == name
    }


def _describe(function: Function) -> str:
    wait = "await " if inspect.iscoroutinefunction(function) else ""
    head = f"- {wait}{function.__name__}{inspect.signature(function)}"
    doc = inspect.getdoc(function)
    return f"{head}: {doc}".replace("\n", "\n  ") if doc else head


def _tool_call(name: str, tool: str, argument: object) -> UnawaitedCall:
    return host_call(name, {"type": "tool", "tool": tool, "input": to_json(argument)})


def _wait_for(call: UnawaitedCall) -> Any:
    return asyncio.get_running_loop().run_until_complete(call)


def _host_function(name: str, description: str) -> Function:
    def call(**arguments: Any) -> Any:
        return _tool_call(name, f"function:{name}", arguments)

    call.__name__ = call.__qualname__ = name
    call.__doc__, call.__annotations__ = description, {}
    return inspect.markcoroutinefunction(call)


@dataclass
class Response:
    status_code: int
    headers: dict[str, str]
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode()

    def json(self) -> Any:
        return jsonlib.loads(self.content)

    def raise_for_status(self) -> None:
        if self.status_code >= 400:
            raise OSError(f"HTTP {self.status_code}: {self.content[:200]!r}")


def http_request(
    url: str,
    method: str = "GET",
    *,
    params: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
    json: object = None,
    data: str | bytes | None = None,
) -> Response:
    if params:
        url += ("&" if "?" in url else "?") + urlencode(params, doseq=True)
    sent = {name.lower(): value for name, value in (headers or {}).items()}
    if json is not None:
        data, sent = to_json(json), {"content-type": "application/json"} | sent
    body = data and b64encode(data.encode() if isinstance(data, str) else data).decode()
    request = {"url": url, "method": method.upper(), "headers": sent, "body": body or None}
    reply = _wait_for(_tool_call("http_request", "http", request))
    content = reply["text"].encode() if "text" in reply else b64decode(reply["base64"])
    return Response(reply["status"], reply["headers"], content)


class Mcp:
    def __init__(self, servers: list[str]) -> None:
        self._servers = servers

    def names(self) -> dict[str, Function]:
        return {name: getattr(self, name) for name in dir(self) if name.startswith("mcp_")}

    def mcp_call(self, server: str, tool: str, /, **arguments: Any) -> UnawaitedCall:
        return self._ask("mcp_call", server, {"op": "call", "name": tool, "arguments": arguments})

    def mcp_list_tools(self, server: str | None = None) -> list[dict[str, Any]]:
        keys = ("server", "name", "description")
        return [{key: tool.get(key) for key in keys} for tool in self._list("tools", server)]

    def mcp_tool_schema(self, name: str) -> dict[str, Any]:
        tools = self._list("tools", None)
        found = [tool for tool in tools if name in (tool["name"], f"{tool['server']}.{tool['name']}")]
        if len(found) != 1:
            raise LookupError(f"{len(found)} tools are named {name}: use server.tool")
        return found[0]["inputSchema"]

    def mcp_list_resources(self, server: str | None = None) -> list[dict[str, Any]]:
        return self._list("resources", server)

    def mcp_list_resource_templates(self, server: str | None = None) -> list[dict[str, Any]]:
        return self._list("templates", server)

    def mcp_read_resource(self, uri: str, server: str | None = None) -> UnawaitedCall:
        owners = [server] if server else self._servers
        if len(owners) > 1:
            owners = [each["server"] for each in self._list("resources", None) if each["uri"] == uri]
        if len(owners) != 1:
            raise LookupError(f"name the server of {uri}: one of {self._servers}")
        return self._ask("mcp_read_resource", owners[0], {"op": "read", "uri": uri})

    def _list(self, op: str, only: str | None) -> list[dict[str, Any]]:
        return [
            {"server": server} | entry
            for server in ([only] if only else self._servers)
            for entry in _wait_for(self._ask(op, server, {"op": op}))
        ]

    def _ask(self, name: str, server: str, request: dict[str, Any]) -> UnawaitedCall:
        return _tool_call(name, f"mcp:{server}", request)
