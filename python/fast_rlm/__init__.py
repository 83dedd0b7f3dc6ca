"""Calls the fast-rlm command, which is installed apart from this package."""

from ._command import RunError
from ._config import RLMConfig
from ._result import Result
from ._run import run
from ._session import Session

__all__ = ["RLMConfig", "Result", "RunError", "Session", "run"]
