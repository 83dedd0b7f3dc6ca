"""One agent's REPL: carries out the host's orders until it is told to leave."""

import asyncio
import builtins
import importlib
import json
import pkgutil
import random
import sys
import time
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from . import calls, files, inputs, look, trouble
from .agent import Functions
from .channel import Channel, Message
from .deferred import Deferred
from .definitions import Definitions
from .files import Files, files_of
from .loop import LLMError, Loop, OutOfTime
from .output import Capture, format_error, secrets
from .reach import Reach
from .session import Session
from .step import Step
from .tools import Tools, explain_load_error
from .values import to_json
from .watch import Watch

HELPERS = [
    importlib.import_module(f"rlm.helpers.{name}")
    for _, name, _ in pkgutil.iter_modules(importlib.import_module("rlm.helpers").__path__)
]
# These are put back before every block. Other helpers give way to a variable or tool of their name.
PROTECTED_NAMES = ("llm_ask", "llm_map", "llm_query", "batch_llm_query")

SURVIVAL_NOTE = (
    "Variables set before the error are kept: do not repeat calls whose results they hold."
)
REASSIGNED_NOTE = "Note: `context` was reassigned. The input is still in `original_context`."


def serve() -> None:
    """A later call goes on with the same REPL, unless the heap has been put back meanwhile."""
    channel, repl = _start()
    while (order := channel.receive())["op"] != "leave":
        result = getattr(repl, order.pop("op"))(**order)
        done = {"type": "done", "text": "", "failed": False, "final": None}
        channel.send(done | trouble.take() | result)


@cache
def _start() -> tuple[Channel, Repl]:
    channel = Channel()
    return channel, Repl(channel)


class Repl:
    """A method that returns a `Message` is an order, and gives the fields of its `done` message."""

    def __init__(self, channel: Channel) -> None:
        self._loop = _install_loop(channel)
        sys.modules["__main__"] = main = ModuleType("__main__")
        self._namespace = vars(main)
        self._blocks = 0
        self._definitions = Definitions(self._namespace)
        self._session: Session | None = None

    def open(
        self,
        source: Message,
        seed: str,
        limits: Message,
        user_tools: Message,
        share: Message | None,
        masks: list[tuple[str, str]],
    ) -> Message:
        random.seed(seed)
        self._seconds = limits["seconds"]
        self._loop.channel.max_bytes = limits["message"]
        self._output = Capture(limits["output"])
        secrets.update(masks)
        self._structured = user_tools["structured"]
        self._set_input(inputs.load(source, limits["memory"]))
        value = self._input.value
        own = value if isinstance(value, Files) else Files(files_of(source.get("files", [])))
        self.reach = Reach(own)
        self._built_ins = {
            function.__name__: function for helper in HELPERS for function in helper.functions(self)
        }
        for name, helper in self._built_ins.items():
            setattr(builtins, name, helper)
        try:
            self._tools = Tools(user_tools, share)
        except BaseException as error:
            return {"failed": True, "text": explain_load_error(error, user_tools["files"])}
        self._helpers = self._tools.names() | self._own_helpers()
        return {}

    def load(self) -> Message:
        """Comes before each block that may touch `context`, if that is one file."""
        if self._input.file and not isinstance(self._input.value, Path):
            files.report_use(self._input.file)
        if isinstance(self._input.value, Deferred):
            self._set_input(inputs.load_file(self._input.value.file))
            if self._input.problem:
                trouble.warn(f"Note: `context` is only a pathlib.Path: {self._input.problem}.")
        return {}

    def look(self) -> Message:
        """The answer goes in `final`, because the user's tools may take any length to describe."""
        # In a chat, each question starts from the input, and hears of its problems anew.
        self._namespace.pop("context", None)
        value, _, file = self._input
        if isinstance(value, Files):
            value.forget()
        elif self._blocks and file and isinstance(value, dict | list):
            # An earlier question's code may have changed it in place.
            self._set_input(inputs.load_file(file))
        layout = look.layout_of(self._input.value, file) if self.reach.files else ""
        parts = [look.describe(*self._input, layout), self._tools.describe()]
        if self._session:
            parts.append(self._session.describe())
        return {"final": to_json("\n\n".join(filter(None, parts)))}

    def restore(self, state: str) -> Message:
        self._namespace |= self._helpers
        self._session = Session(json.loads(state), self._namespace, self._definitions)
        self._helpers["commit"] = self._session.commit
        return {}

    def save(self) -> Message:
        return {
            "final": to_json(
                self._session and self._session.save({"original_context", *self._helpers})
            )
        }

    def execute(self, code: str, watched: list[str]) -> Message:
        namespace, original = self._namespace, self._input.value
        namespace |= self._helpers
        if not isinstance(original, Deferred):
            namespace["original_context"] = original
            namespace.setdefault("context", original)
        was_original = namespace.get("context") is original
        sys.stdout = sys.stderr = self._output
        self._blocks += 1
        if self._session:
            self._session.note_code(code)
        self._step = step = Step(self._loop, self._output)
        watch = Watch(namespace, watched)
        with self._definitions.running(code), watch.running():
            step.run(code, self._blocks, namespace)

        if step.error is not None:
            self._report(step.error)
        if was_original and namespace.get("context", original) is not original:
            self._output.write_line(REASSIGNED_NOTE)
        failed, step.error = step.error is not None, None
        text = self._output.take()
        answer = {"final": step.final, **step.remarks}
        return {"text": text, "failed": failed, "watched": watch.report(), **answer}

    def _own_helpers(self) -> dict[str, object]:
        def FINAL(
            value: object, *, note: str | None = None, despite: str | None = None
        ) -> NoReturn:
            """Ends the block and the agent with this value. `note` is a remark to be read with it.
            `despite` says why it does not depend on work that is missing."""
            given = {"note": note or None, "despite": despite}
            remarks = {name: text for name, text in given.items() if text is not None}
            for name, text in remarks.items():
                calls.require_text(text, f"FINAL's {name}")
            self._step.finish(value, remarks)

        FINAL.__qualname__ = "FINAL"
        protected = {name: self._built_ins[name] for name in PROTECTED_NAMES}
        return {"FINAL": FINAL, "LLMError": LLMError} | protected

    def share_tools(
        self, functions: Functions | None, servers: list[str] | None
    ) -> tuple[Message, str]:
        return self._tools.share(functions, servers, self._definitions.live())

    @cached_property
    def context_size(self) -> int:
        return inputs.rough_size(self._input.value)

    def _set_input(self, loaded: inputs.Loaded) -> None:
        is_parsed = isinstance(loaded.value, Deferred) and loaded.value.file.loads_as != "text"
        if is_parsed and loaded.file and not self._structured:
            loaded = inputs.load_file(loaded.file)
        self._input = loaded._replace(value=self.as_context(loaded.value))

    def as_context(self, value: object) -> object:
        return to_json(value) if isinstance(value, dict | list) and not self._structured else value

    def _report(self, error: BaseException) -> None:
        timeout = f"TimeoutError: the block was stopped after {self._seconds:g} s of its own time."
        self._output.write_line(
            format_error(error, timeout if isinstance(error, OutOfTime) else None)
        )
        if isinstance(error, TypeError) and "not callable" in str(error):
            for name in self._built_ins:
                if not callable(self._namespace.get(name, print)):
                    self._output.write_line(f"Your variable `{name}` hides {name}(): `del {name}`.")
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
