"""Turns the arguments of `run` into the command's settings."""

import dataclasses
import importlib
import inspect
import json
import os
import tempfile
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from ._command import OnStep, call
from ._config import RLMConfig
from ._result import Result
from ._values import is_frame, plain

AnyPath = str | os.PathLike[str]
Config = RLMConfig | dict[str, Any] | AnyPath | None


class Frame(Protocol):
    """A DataFrame or a Series of pandas or Polars."""

    def to_numpy(self) -> Any: ...


Query = str | dict[str, Any] | list[Any] | Frame | None

VERBOSITY: dict[object, str] = {0: "silent", 1: "summary", 2: "full"}
JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}


def run(
    query: Query = None,
    prefix: str | None = None,
    config: Config = None,
    verbose: bool = True,
    output_schema: Any = None,
    tools: Sequence[Callable[..., Any]] | None = None,
    env_variables: dict[str, str] | None = None,
    mcp_servers: dict[str, dict[str, Any]] | None = None,
    llm_kwargs: dict[str, Any] | None = None,
    vertex: bool = False,
    instruction: str | None = None,
    input_file: AnyPath | Sequence[AnyPath] | Frame | None = None,
    verbosity: int | str | None = None,
    on_step: OnStep | None = None,
    log_dir: AnyPath | None = None,
    session_dir: AnyPath | None = None,
    session_id: str | None = None,
    add_session_code_to_context: bool = True,
    *,
    resume: AnyPath | None = None,
    job: AnyPath | None = None,
) -> Result:
    """Answers `query` about `input_file`. A dict, a list or a DataFrame as `query` is the input.
    `job` is the path of a saved job, which runs in place of a question.

    Raises ValueError before anything is spent, and RunError if there is no whole answer. To go on
    with such a run, repeat the call with its log file as `resume`.
    """
    value, paths = _input_of(query, input_file)
    config_file = None
    if isinstance(config, str | os.PathLike):
        config, config_file = None, os.fspath(config)
    if verbosity is None and not verbose:
        verbosity = 0
    arguments = {
        "prefix": prefix,
        "output_schema": _schema_of(output_schema),
        "env_variables": env_variables,
        "mcp_servers": mcp_servers,
        "llm_kwargs": llm_kwargs,
        "vertex": vertex or None,
        "instruction": instruction or None,
        "verbosity": VERBOSITY.get(verbosity, verbosity),
        "log_dir": log_dir and os.fspath(log_dir),
        "session_dir": session_dir and os.fspath(session_dir),
        "session_id": session_id,
        "session_code": None if add_session_code_to_context else False,
    }
    layers = [dataclasses.asdict(config) if isinstance(config, RLMConfig) else config, arguments]
    settings = {
        key: value for layer in layers for key, value in (layer or {}).items() if value is not None
    }
    with tempfile.TemporaryDirectory(prefix="fast-rlm-tools-") as folder:
        if tools:
            settings["tools"] = [*settings.get("tools", []), _write_tools(tools, Path(folder))]
        request = {
            "query": query if isinstance(query, str) else None,
            "value": value,
            "paths": paths,
            "config": config_file,
            "log": resume and os.fspath(resume),
            "job": job and os.fspath(job),
            "settings": settings,
        }
        return call({key: value for key, value in request.items() if value is not None}, on_step)


def _input_of(query: Query, input_file: Any) -> tuple[str | None, list[str]]:
    """The input that is given as a value, in JSON, and the paths."""
    if is_frame(input_file):
        if not isinstance(query, str | None):
            raise TypeError("With a DataFrame as input_file, query must be the question")
        query, input_file = input_file, None
    if not (isinstance(query, str | dict | list | None) or is_frame(query)):
        kind = type(query).__name__
        raise TypeError(f"query must be a str, a dict, a list or a DataFrame, not {kind}")
    paths = [input_file] if isinstance(input_file, str | os.PathLike) else input_file or []
    value = None if isinstance(query, str | None) else json.dumps(plain(query))
    return value, [os.fspath(path) for path in paths]


def _schema_of(schema: Any) -> Any:
    if schema is None or isinstance(schema, dict):
        return schema
    if schema in JSON_TYPES:
        return {"type": JSON_TYPES[schema]}
    try:
        pydantic = importlib.import_module("pydantic")
    except ImportError:
        raise TypeError(f"For {schema!r} as output_schema, run: pip install pydantic") from None
    return pydantic.TypeAdapter(schema).json_schema()


def _write_tools(tools: Sequence[Callable[..., Any]], folder: Path) -> str:
    """A tool runs inside the sandbox, which gets its source and nothing that it refers to."""
    sources = ["from __future__ import annotations\n"]
    for tool in tools:
        if not inspect.isfunction(tool) or not tool.__name__[0].isalpha():
            raise TypeError(f"{tool!r} is no tool: give a def whose name starts with a letter")
        try:
            sources.append(textwrap.dedent(inspect.getsource(tool)))
        except OSError:
            raise TypeError(f"The tool {tool.__name__} must be defined in a file") from None
    path = folder / "tools.py"
    path.write_text("\n".join(sources), encoding="utf-8")
    return str(path)
