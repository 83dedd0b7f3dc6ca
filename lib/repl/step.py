"""Runs one block of the model's code."""

import ast
import asyncio
import inspect
import linecache
import signal
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, NoReturn

from .loop import Loop, OutOfTime
from .output import BLOCK_PREFIX, Capture, hide
from .values import to_json

# The name under which a block finds the function that prints its trailing expression.
SHOW = "__show__"
MAX_REASON = 1000
RESERVE_PIECES = 12
RESERVE_PIECE_BYTES = 1 << 18


class Finished(BaseException):
    """FINAL was called. `except Exception` does not catch it."""


class Step:
    def __init__(self, loop: Loop, output: Capture) -> None:
        self._loop = loop
        self._output = output
        self.final: str | None = None
        self.remarks: dict[str, str] = {}
        self.error: BaseException | None = None

    def finish(self, value: object, remarks: dict[str, str]) -> NoReturn:
        final = to_json(value)
        # Too large an answer is the block's error. The output has to fit beside it.
        self._loop.channel.encode({"final": final}, spare=self._output.max_bytes)
        # The first call stands, even if a bare `except` lets the code go on.
        if self.final is None:
            self.final = final
            self.remarks = {name: hide(text).strip()[:MAX_REASON] for name, text in remarks.items()}
        raise Finished

    def run(self, code: str, number: int, namespace: dict[str, Any]) -> None:
        loop = self._loop
        loop.expired = False
        signal.signal(signal.SIGINT, self._on_interrupt)
        namespace[SHOW] = self._show
        task = loop.create_task(self._evaluate(code, number, namespace))
        loop.run_until(lambda: task.done() or loop.expired or self.final is not None)
        if loop.expired and self.final is None and (self.error or not task.done()):
            loop.cancel(asyncio.all_tasks(loop))
            self.error = OutOfTime().with_traceback(self.error and self.error.__traceback__)
        elif not task.done():
            loop.cancel({task})
        if self.final is not None:
            self.error = None

    async def _evaluate(self, code: str, number: int, namespace: dict[str, Any]) -> None:
        reserve: list[bytes] = []
        try:
            block = _compile(code, f"{BLOCK_PREFIX}{number}>")
            _fill(reserve)
            result = eval(block, namespace)
            if block.co_flags & inspect.CO_COROUTINE:
                await result
        except BaseException as error:
            self.error = error
        finally:
            reserve.clear()

    def _show(self, value: object) -> None:
        if value is not None:
            self._output.write_line(repr(value))

    def _on_interrupt(self, _signal: int, frame: FrameType | None) -> None:
        """Raises only under the model's code. Anywhere else, `run` sees the flag."""
        self._loop.expired = True
        while frame and not frame.f_code.co_filename.startswith(BLOCK_PREFIX):
            frame = frame.f_back
        if frame and not self._loop.channel.busy:
            raise OutOfTime


def _fill(reserve: list[bytes]) -> None:
    """Sets memory aside, so that a block that takes all the rest can still be reported on."""
    with suppress(MemoryError):
        while len(reserve) < RESERVE_PIECES:
            reserve.append(bytes(RESERVE_PIECE_BYTES))
    # When memory is already short, the block needs some of it in order to free more.
    del reserve[len(reserve) * 2 // 3 :]


def _compile(code: str, name: str) -> CodeType:
    linecache.cache[name] = (len(code), None, code.split("\n"), name)
    tree = ast.parse(code, name)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        last.value = ast.copy_location(ast.Call(ast.Name(SHOW, ast.Load()), [last.value], []), last)
        ast.fix_missing_locations(last)
    return compile(tree, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
