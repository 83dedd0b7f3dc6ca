"""Sends a child's context to the host, and fetches it there. A large one goes in pieces: Python's
heap never shrinks, so each whole copy on the way would cost its size for good."""

import json

from .channel import Message
from .loop import running_loop

PIECE_LENGTH = 250_000


def send(kind: str, body: str) -> Message:
    """The fields of the request that must follow at once."""
    if len(body) <= 4 * PIECE_LENGTH or kind not in ("text", "json"):
        return {"context": f"{kind}:{body}"}
    ask = running_loop().ask
    ask({"type": "give_piece", "number": 0, "text": f"{kind}:"})
    for number, start in enumerate(range(0, len(body), PIECE_LENGTH), 1):
        ask({"type": "give_piece", "number": number, "text": body[start : start + PIECE_LENGTH]})
    return {"inPieces": True}


def receive(count: int) -> object:
    pieces = (running_loop().ask({"type": "take_piece", "number": n}) for n in range(count))
    kind, body = next(pieces), ""
    for piece in pieces:
        body += piece  # It grows in place, where a join would need twice the room.
    return body if kind == "text:" else json.loads(body)
