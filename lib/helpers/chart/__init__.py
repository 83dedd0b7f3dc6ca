"""`chart`, which has the host draw a Vega-Lite spec."""

from collections.abc import Mapping
from pathlib import Path

from ...repl import trouble
from ...repl.agent import Agent, Functions
from ...repl.loop import running_loop
from ...repl.output_files import SavedPath, output_path
from ...repl.values import to_json

OTHER_FORMATS = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".html"}


def chart(name: str | Path, spec: Mapping[str, object]) -> str:
    """Draws a Vega-Lite spec with inline data to /output/NAME as SVG, and gives that path."""
    if not isinstance(name, str | Path) or not isinstance(spec, Mapping):
        raise TypeError("chart takes a file's name and a Vega-Lite spec as a dict")
    path = output_path(name, "chart")
    if path.suffix.lower() in OTHER_FORMATS:
        raise ValueError(f"chart draws only SVG: name it {path.with_suffix('.svg').name!r}")
    if path.suffix.lower() != ".svg":
        path = path.with_name(f"{path.name}.svg")
    try:
        drawing = running_loop().ask({"type": "chart", "spec": to_json(spec)})
    except OSError as error:
        raise ValueError(f"the chart was not drawn: {error}") from None
    path.write_text(drawing["svg"], encoding="utf-8")
    for warning in drawing["warnings"]:
        trouble.warn(f"Note: chart {path.name}: {warning}")
    return SavedPath(path)


def functions(_agent: Agent) -> Functions:
    return [chart]
