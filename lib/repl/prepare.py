"""Brings a fresh interpreter to the state that the snapshot holds."""

import asyncio
import errno
import gc
import importlib
import os
import re
import sqlite3.dbapi2
import sys
from pathlib import Path
from typing import Any, NoReturn

# Pyodide compiles each module from source, which is too slow to do in every run.
PRELOADED = """
    collections csv datetime decimal difflib encodings.utf_8_sig functools hashlib heapq itertools
    json math operator pathlib pprint random re statistics string textwrap unicodedata _strptime
    rlm.repl.repl
""".split()


def prepare() -> None:
    for name in PRELOADED:
        importlib.import_module(name)
    _hide_javascript()
    # Where zoneinfo finds its zones. inside/files.ts puts it there.
    sys.path.append("/lib/tzdata.zip")
    asyncio._set_running_loop(None)
    os.system = _refuse_subprocess
    sqlite3.connect = _connect
    sys.set_int_max_str_digits(0)
    gc.freeze()


def _hide_javascript() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__name__ != "JsFinder"]
    for name in list(sys.modules):
        if name.partition(".")[0] in ("js", "pyodide_js"):
            del sys.modules[name]


def _connect(database: Any, *args: Any, **options: Any) -> sqlite3.Connection:
    """Unless it is told that an input cannot change, SQLite may need to write files beside it."""
    name = os.fsdecode(database)
    if name.startswith(("/input/", "/converted/")):
        name = Path(name).as_uri()
    if re.match("file:/+(input|converted)/", name):
        database, options["uri"] = f"{name}{'&' if '?' in name else '?'}immutable=1", True
    return sqlite3.dbapi2.connect(database, *args, **options)


def _refuse_subprocess(command: str) -> NoReturn:
    raise OSError(errno.ENOTSUP, "the sandbox cannot start processes")
