"""`html_text`: what a browser shows of HTML."""

from ...repl.agent import Agent, Functions
from ...repl.calls import require_text
from ...repl.loop import running_loop


def html_text(html: str) -> str:
    """The readable text, with tabs between a table's cells and each link's address."""
    require_text(html, "html_text's HTML")
    return running_loop().ask({"type": "html", "html": html})


def functions(_agent: Agent) -> Functions:
    return [html_text]
