"""`llm_query`: a child agent with a REPL of its own."""

from ...repl import handover
from ...repl.agent import Agent, Functions
from ...repl.calls import UnawaitedCall, require_text
from ...repl.inputs import pack, unpack
from ...repl.look import describe
from ...repl.loop import running_loop
from ...repl.tools import Function
from ...repl.values import schema_json


def functions(agent: Agent) -> Functions:
    def llm_query(
        context: object,
        schema: object = None,
        *,
        tools: list[Function] | None = None,
        mcp: list[str] | None = None,
        instruction: str | None = None,
    ) -> UnawaitedCall:
        """A child agent with its own REPL, in which `context` is this one: its FINAL value."""
        share, tools_described = agent.share_tools(tools, mcp)
        if instruction is not None:
            require_text(instruction, "llm_query's instruction")
        context = agent.as_context(context)
        if isinstance(context, str):
            kind, body = "text", context
        else:
            kind, _, body = (packed := pack(context)).partition(":")
            context = context if kind == "files" else unpack(packed)
        request = {
            "type": "query",
            "look": f"{describe(context)}\n\n{tools_described}".strip(),
            "schema": schema_json(schema),
            "instruction": instruction,
            "share": share,
            "parentSize": agent.context_size,
        }
        return UnawaitedCall(
            "llm_query", lambda: running_loop().request(request | handover.send(kind, body))
        )

    llm_query.__qualname__ = "llm_query"
    return [llm_query]
