"""The REPL's six `mcp_*` functions."""

from collections.abc import Callable
from typing import Any

from .calls import UnawaitedCall, tool_call, wait_for


class Mcp:
    def __init__(self, servers: list[str]) -> None:
        self._servers = servers

    def names(self) -> dict[str, Callable[..., Any]]:
        return {name: getattr(self, name) for name in dir(self) if name.startswith("mcp_")}

    def mcp_call(self, server: str, tool: str, /, **arguments: Any) -> UnawaitedCall:
        return self._ask("mcp_call", server, {"op": "call", "name": tool, "arguments": arguments})

    def mcp_list_tools(self, server: str | None = None) -> list[dict[str, Any]]:
        keys = ("server", "name", "description")
        return [{key: tool.get(key) for key in keys} for tool in self._list("tools", server)]

    def mcp_tool_schema(self, name: str) -> dict[str, Any]:
        tools = self._list("tools", None)
        found = [
            tool for tool in tools if name in (tool["name"], f"{tool['server']}.{tool['name']}")
        ]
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
            owners = [
                each["server"] for each in self._list("resources", None) if each["uri"] == uri
            ]
        if len(owners) != 1:
            raise LookupError(f"name the server of {uri}: one of {self._servers}")
        return self._ask("mcp_read_resource", owners[0], {"op": "read", "uri": uri})

    def _list(self, op: str, only: str | None) -> list[dict[str, Any]]:
        return [
            {"server": server} | entry
            for server in ([only] if only else self._servers)
            for entry in wait_for(self._ask(op, server, {"op": op}))
        ]

    def _ask(self, name: str, server: str, request: dict[str, Any]) -> UnawaitedCall:
        return tool_call(name, f"mcp:{server}", request)
