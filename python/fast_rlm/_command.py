"""Starts the command and reads its output. lib/cli/serve_python.ts is the other end."""

import json
import re
import shutil
import subprocess
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from ._result import Result

OLDEST_COMMAND = (0, 3)
HOW_TO_INSTALL = (
    "This package needs the fast-rlm command, 0.3 or later, on PATH. "
    'In a checkout of fast-rlm, run: npm install --global "./$(npm pack --silent)"'
)

OnStep = Callable[[dict[str, Any]], object]


class RunError(RuntimeError):
    """The run began, but gave no whole answer. `partial["results"]` is a best effort, or None."""

    def __init__(self, message: str, status: str, partial: Result) -> None:
        # All three are arguments, so that a process pool can pickle the error.
        super().__init__(message, status, partial)
        self.status = status
        self.partial = partial

    def __str__(self) -> str:
        return self.args[0]


def call(request: dict[str, Any], on_step: OnStep | None) -> Result:
    end = _exchange(json.dumps(request, allow_nan=False), on_step)
    if "mistake" in end:
        raise ValueError(end["mistake"])
    if "failure" in end:
        raise RuntimeError(end["failure"])
    result = Result(end["result"])
    result["results"] = json.loads(end["answer"] or "null")
    result.answer_html = end.get("html")
    if end["status"] != "answered":
        raise RunError(end["error"], end["status"], result)
    return result


def _exchange(request: str, on_step: OnStep | None) -> dict[str, Any]:
    """Gives the last line. The request goes by stdin, since it may hold secrets."""
    command = shutil.which("fast-rlm")
    if command is None:
        raise RuntimeError(HOW_TO_INSTALL)
    _check_version(command)
    pipe = subprocess.PIPE
    process = subprocess.Popen([command, "--serve-python"], stdin=pipe, stdout=pipe)
    assert process.stdin and process.stdout
    try:
        process.stdin.write(request.encode() + b"\n")
        process.stdin.flush()
        for line in process.stdout:
            message = json.loads(line)
            if "step" not in message:
                return message
            _report(message["step"], on_step)
    except BrokenPipeError:
        pass
    finally:
        # This closes stdin, which stops a run that is still going, as after Ctrl-C.
        process.communicate()
    raise RuntimeError(f"{command} ended with exit code {process.returncode}, and gave no result.")


@cache
def _check_version(command: str) -> None:
    """An older command would pass over the parts of a request that it does not know."""
    asked = subprocess.run(
        [command, "--version"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    version = re.match(r"(\d+)\.(\d+)\S*", asked.stdout)
    if not version or (int(version[1]), int(version[2])) < OLDEST_COMMAND:
        found = f"is version {version[0]}" if version else "gave no version"
        raise RuntimeError(f"{command} {found}. {HOW_TO_INSTALL}")


def _report(step: dict[str, Any], on_step: OnStep | None) -> None:
    try:
        if on_step:
            on_step(step)
    except Exception as error:
        warnings.warn(f"on_step failed: {error!r}", stacklevel=5)
