"""The blocking line to the host. protocol.ts describes the messages."""

import json
from typing import Any

type Message = dict[str, Any]


class Channel:
    def __init__(self) -> None:
        self._reader = open("/dev/host", "rb")
        self._writer = open("/dev/host", "wb", buffering=0)
        self.max_bytes = 0
        # While set, an interrupt must not raise: it would leave half an exchange behind.
        self.busy = False
        # Cancellations go together, so that the host starts no cancelled request in a freed slot.
        self.cancelled: list[int] = []

    def encode(self, message: Message, spare: int = 0) -> bytes:
        """Refuses a line that the host would refuse, were it `spare` bytes longer."""
        # A lone surrogate becomes \udXXX, which is also its JSON escape.
        line = (json.dumps(message, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
        if self.max_bytes and len(line) + spare > self.max_bytes:
            raise ValueError(
                f"{len(line):,} bytes is too much to send; the limit is {self.max_bytes:,}"
            )
        return line

    def send(self, message: Message) -> None:
        if self.cancelled:
            ids, self.cancelled = self.cancelled, []
            self._writer.write(self.encode({"type": "cancel", "ids": ids}))
        self._writer.write(self.encode(message))

    def receive(self) -> Message:
        return json.loads(self._reader.readline())

    def wait(self, request_id: int | None, seconds: float | None) -> Message:
        """Blocks until the request has its reply, the seconds pass or the step's time is up."""
        self.busy = True
        try:
            self.send({"type": "wait", "id": request_id, "seconds": seconds})
            return self.receive()
        finally:
            self.busy = False
