"""An asyncio loop that blocks on the host when it is idle.

Replies are taken one at a time, in the order of the requests, so a program does the same
whichever call finishes first. That is what lets a run be replayed. The one exception is a timeout
that falls due, before which every finished reply is taken.
"""

import asyncio
import heapq
import itertools
import json
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, cast

from .channel import Channel, Message

LONGEST_WAIT_SECONDS = 86_400.0
# Code that polls with sleep(0) never lets the loop idle, and still needs its replies.
MAX_BUSY_TURNS = 100_000

_swap_current_task = vars(asyncio.tasks)["_swap_current_task"]


class LLMError(Exception):
    """A sub-call failed."""

    __module__ = "builtins"  # A traceback then calls it by the name that the REPL has for it.
    # The host keeps count of failed sub-calls, but not of a tool's errors.
    is_from_tool = False


class OutOfTime(BaseException):
    """The step's time is up. `except Exception` does not catch it."""


class Request(asyncio.Future[Any]):
    """The reply to come. Cancelling it stops the host's work too."""

    def __init__(self, loop: Loop, number: int, kind: str) -> None:
        super().__init__(loop=loop)
        self.number, self.kind, self._channel = number, kind, loop.channel

    def cancel(self, msg: object = None) -> bool:
        if not self.done():
            self._channel.cancelled.append(self.number)
        return super().cancel(msg)


class Loop(asyncio.BaseEventLoop):
    # The base class's queues, which its type stubs leave out.
    _ready: deque[asyncio.Handle]
    _scheduled: list[asyncio.TimerHandle]

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self.channel = channel
        self.expired = False
        self._ids = itertools.count()
        self._requests: deque[Request] = deque()
        self._busy_turns = 0
        self._swept_at = 0.0

    def request(self, request: Message) -> Request:
        """Asks something of the host. The future holds the reply's value, or an LLMError."""
        self._requests.append(pending := self.send(request))
        return pending

    def ask(self, request: Message, **json_options: Any) -> Any:
        """Like `request`, but blocks for the reply, and no other task runs meanwhile."""
        return self.reply_to(self.send(request), **json_options)

    def send(self, request: Message) -> Request:
        """The first half of `ask`, for code that has work to do meanwhile."""
        pending = Request(self, next(self._ids), request["type"])
        self.channel.send({"type": "request", "id": pending.number, "request": request})
        return pending

    def reply_to(self, pending: Request, **json_options: Any) -> Any:
        wake = self._wait(pending.number, None)
        if wake["why"] == "expired":
            pending.cancel()
            raise OutOfTime
        if wake["why"] == "error":
            raise OSError(wake["message"])
        return json.loads(wake["json"], **json_options)

    def sleep(self, seconds: float) -> None:
        """Replaces time.sleep, which spins and cannot be interrupted here."""
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        self._wait(None, float(seconds))
        if self.expired:
            raise OutOfTime

    def run_until(self, finished: Callable[[], bool]) -> None:
        """Can be called from inside a task, which is set aside meanwhile."""
        outer = _swap_current_task(self, None)
        try:
            while not finished():
                self._turn()
        finally:
            _swap_current_task(self, outer)

    def run_until_complete[T](self, future: Awaitable[T]) -> T:
        future = asyncio.ensure_future(future, loop=self)
        self.run_until(lambda: future.done() or self.expired)
        if not future.done():
            raise OutOfTime
        return future.result()

    def cancel(self, tasks: set[asyncio.Task[Any]]) -> None:
        """Cancels the tasks and lets them unwind, without waiting for anything."""
        for task in tasks:
            task.cancel()
        self.run_until(lambda: not self._ready or all(task.done() for task in tasks))

    def is_running(self) -> bool:
        return True

    def close(self) -> None:
        """The loop outlives code that believes it made its own."""

    def run_in_executor[T](
        self, executor: object, func: Callable[..., T], *args: Any
    ) -> asyncio.Future[T]:
        """There are no threads, so the function runs on the loop."""

        async def call() -> T:
            return func(*args)

        return self.create_task(call())

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """Reports on forgotten tasks would come at the collector's whim, and differ in a replay."""

    def _write_to_self(self) -> None:
        """There is no other thread to wake this one."""

    def _turn(self) -> None:
        self._busy_turns += 1
        if not self._ready or self._busy_turns > MAX_BUSY_TURNS:
            self._busy_turns = 0
            self._idle()
        while self._scheduled and self._scheduled[0].when() <= self.time():
            if _is_timeout(self._scheduled[0]) and self._delivers_first():
                break
            self._ready.append(heapq.heappop(self._scheduled))
        if self._ready and not (handle := self._ready.popleft()).cancelled():
            try:
                handle._run()
            except SystemExit, KeyboardInterrupt:
                pass  # The task that raised it holds it too, for whoever awaits that.

    def _idle(self) -> None:
        while self._requests and self._requests[0].done():
            self._requests.popleft()
        while self._scheduled and self._scheduled[0].cancelled():
            heapq.heappop(self._scheduled)
        seconds = max(0.0, self._scheduled[0].when() - self.time()) if self._scheduled else None
        if self._requests:
            self._take_reply(self._requests[0], seconds)
        elif not self._ready:
            self._wait(None, seconds)

    def _take_reply(self, pending: Request, seconds: float | None) -> None:
        wake = self._wait(pending.number, seconds)
        if wake["why"] == "reply":
            pending.set_result(json.loads(wake["json"]))
        elif wake["why"] == "error":
            error = LLMError(wake["message"])
            error.is_from_tool = pending.kind == "tool"
            pending.set_exception(error)

    def _delivers_first(self) -> bool:
        """A timeout must not catch a call that has finished and only waits behind a slower one."""
        if self._swept_at < self._scheduled[0].when():
            self._swept_at, self._busy_turns = self.time(), 0
            for pending in self._requests:
                if not pending.done():
                    self._take_reply(pending, 0)
        return bool(self._ready) and self._busy_turns < MAX_BUSY_TURNS

    def _wait(self, request_id: int | None, seconds: float | None) -> Message:
        wake = self.channel.wait(request_id, seconds and min(seconds, LONGEST_WAIT_SECONDS))
        self.expired |= wake["why"] == "expired"
        return wake


def running_loop() -> Loop:
    return cast(Loop, asyncio.get_running_loop())


def _is_timeout(timer: asyncio.TimerHandle) -> bool:
    return isinstance(getattr(timer._callback, "__self__", None), asyncio.Timeout)
