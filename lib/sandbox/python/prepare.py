"""Brings a fresh interpreter to the state that the snapshot holds."""

import asyncio
import errno
import gc
import importlib
import os
import sys
from typing import NoReturn

# Pyodide compiles each module from source, which is too slow to do in every run.
PRELOADED = """
    collections csv datetime decimal difflib encodings.utf_8_sig functools hashlib heapq itertools
    json math operator pathlib pprint random re statistics string textwrap unicodedata _strptime
    rlm.agent
""".split()


def prepare() -> None:
    for name in PRELOADED:
        importlib.import_module(name)
    _hide_javascript()
    asyncio._set_running_loop(None)
    os.system = _refuse_subprocess
    sys.set_int_max_str_digits(0)
    gc.freeze()


def _hide_javascript() -> None:
    sys.meta_path[:] = [finder for finder in sys.meta_path if type(finder).__name__ != "JsFinder"]
    for name in list(sys.modules):
        if name.partition(".")[0] in ("js", "pyodide_js"):
            del sys.modules[name]


def _refuse_subprocess(command: str) -> NoReturn:
    raise OSError(errno.ENOTSUP, "the sandbox cannot start processes")
