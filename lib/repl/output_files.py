"""The paths of the files that helpers save for the user."""

from pathlib import Path

from .reach import Ready


class SavedPath(Ready, str):
    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def output_path(name: str | Path, helper: str) -> Path:
    """The checked path under /output, whose folder is made if need be."""
    path = Path("/output", name)
    if path.parts[:2] != ("/", "output") or len(path.parts) < 3 or ".." in path.parts:
        raise ValueError(f"{helper} takes the name of a file under /output, not {name!r}")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
