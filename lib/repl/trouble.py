"""What went wrong during an order. It reaches the host apart from the output, so that neither a cut
nor a call of FINAL can hide it."""

from .channel import Message

_warnings: list[str] = []


def warn(text: str) -> None:
    """The model is shown this once, and cannot finish until it has been."""
    if text not in _warnings:
        _warnings.append(text)


def take() -> Message:
    """The fields of the `done` message."""
    fields = {"warnings": _warnings[:]}
    _warnings.clear()
    return fields
