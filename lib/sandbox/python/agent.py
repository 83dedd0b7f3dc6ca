"""One agent's REPL: carries out the host's orders until it is told to reset."""

import asyncio
import random
import sys
import time
from types import ModuleType
from typing import Any, NoReturn

from . import calls, inputs, look
from .channel import Channel, Message
from .loop import LLMError, Loop, OutOfTime
from .output import Capture, format_error
from .step import Step

SURVIVAL_NOTE = (
    "Variables set before the error are kept: do not repeat calls whose results they hold."
)
REASSIGNED_NOTE = "Note: `context` was reassigned. The input is still in `original_context`."


def serve() -> None:
    channel = Channel()
    agent = Agent(channel)
    while (order := channel.receive())["op"] != "reset":
        result = getattr(agent, order.pop("op"))(**order)
        channel.send({"type": "done", "text": "", "failed": False, "final": None} | result)


class Agent:
    """Each public method is an order, and returns the fields of its `done` message."""

    def __init__(self, channel: Channel) -> None:
        self._loop = _install_loop(channel)
        sys.modules["__main__"] = main = ModuleType("__main__")
        self._namespace = vars(main)
        self._blocks = 0

    def open(self, source: dict[str, Any], seed: str, limits: dict[str, Any]) -> Message:
        def FINAL(value: object) -> NoReturn:
            """Ends the block and the agent with this value."""
            self._step.finish(value)

        FINAL.__qualname__ = "FINAL"
        random.seed(seed)
        self._seconds = limits["seconds"]
        self._loop.channel.max_bytes = limits["message"]
        self._output = Capture(limits["output"])
        self._input = inputs.load(source, limits["memory"])
        self._helpers = {
            "original_context": self._input.value,
            "FINAL": FINAL,
            "LLMError": LLMError,
            "llm_ask": calls.llm_ask,
            "llm_query": calls.llm_query,
            "batch_llm_query": calls.batch_llm_query,
        }
        # The host has already reported a problem that it knew of.
        if self._input.problem and not source["problem"]:
            name = source["path"].removeprefix("/input/")
            return {"text": f"{name} is given to the model as a path: {self._input.problem}"}
        return {}

    def look(self) -> Message:
        return {"text": look.describe(*self._input)}

    def execute(self, code: str) -> Message:
        namespace, original = self._namespace, self._input.value
        namespace |= self._helpers
        was_original = namespace.setdefault("context", original) is original
        sys.stdout = sys.stderr = self._output
        self._blocks += 1
        self._step = step = Step(self._loop, self._output)
        step.run(code, self._blocks, namespace)

        if step.error is not None:
            self._report(step.error)
        if was_original and namespace.get("context", original) is not original:
            self._output.write_line(REASSIGNED_NOTE)
        failed, step.error = step.error is not None, None
        return {"text": self._output.take(), "failed": failed, "final": step.final}

    def _report(self, error: BaseException) -> None:
        timeout = f"TimeoutError: the block was stopped after {self._seconds:g} s of its own time."
        self._output.write_line(
            format_error(error, timeout if isinstance(error, OutOfTime) else None)
        )
        if not isinstance(error, SyntaxError):
            self._output.write_line(SURVIVAL_NOTE)


def _install_loop(channel: Channel) -> Loop:
    """Makes every way of running a coroutine, or of sleeping, use the one loop."""
    loop = Loop(channel)
    asyncio._set_running_loop(loop)
    asyncio.run = lambda main, **_: loop.run_until_complete(main)
    asyncio.new_event_loop = lambda: loop
    asyncio.set_event_loop = lambda _: None
    time.sleep = loop.sleep
    return loop
