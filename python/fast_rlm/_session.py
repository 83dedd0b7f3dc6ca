"""A series of queries, each of which finds what the earlier ones built."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

from ._result import Result
from ._run import AnyPath, Config, Query, run


class Session:
    """`run_defaults` go to every query. With no `session_dir`, the state lasts until `close`."""

    def __init__(
        self,
        session_id: str | None = None,
        session_dir: AnyPath | None = None,
        config: Config = None,
        add_session_code_to_context: bool = True,
        **run_defaults: Any,
    ) -> None:
        self.session_id = session_id
        self.session_dir = str(Path(session_dir).expanduser().absolute()) if session_dir else None
        self._temporary: tempfile.TemporaryDirectory[str] | None = None
        self._defaults = {
            "config": config,
            "add_session_code_to_context": add_session_code_to_context,
            **run_defaults,
        }

    @property
    def state_file(self) -> str | None:
        """None until a temporary session's first query."""
        folder = self._folder()
        return folder and os.path.join(folder, self.session_id or "", "state.json")

    def query(self, query: Query = None, **kwargs: Any) -> Result:
        """Takes the arguments of `run`."""
        if not self._folder():
            self._temporary = tempfile.TemporaryDirectory(prefix="fast-rlm-session-")
        place = {"session_dir": self._folder(), "session_id": self.session_id}
        return run(query, **{**self._defaults, **kwargs, **place})

    def queries(self) -> list[dict[str, Any]]:
        return self._state().get("queries", [])

    def variables(self) -> dict[str, dict[str, Any]]:
        """Describes each saved variable. Its value is only ever unpickled in the sandbox."""
        return {
            name: {key: value for key, value in variable.items() if key != "pickle_b64"}
            for name, variable in self._state().get("variables", {}).items()
        }

    def functions(self) -> dict[str, str]:
        return self._state().get("functions", {})

    def dropped(self) -> dict[str, str]:
        """Why each variable that could not be saved was not."""
        return self._state().get("dropped", {})

    def clear(self) -> None:
        if self.state_file:
            Path(self.state_file).unlink(missing_ok=True)

    def close(self) -> None:
        if self._temporary:
            self._temporary.cleanup()
        self._temporary = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exc: object) -> None:
        self.close()

    def _folder(self) -> str | None:
        return self._temporary.name if self._temporary else self.session_dir

    def _state(self) -> dict[str, Any]:
        file = self.state_file
        return json.loads(Path(file).read_bytes()) if file and os.path.exists(file) else {}
