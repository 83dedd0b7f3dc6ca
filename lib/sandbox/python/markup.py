"""`html_text`: what a browser shows of HTML."""

from .calls import require_text
from .loop import running_loop


def html_text(html: str) -> str:
    """The readable text, with tabs between a table's cells and each link's address."""
    require_text(html, "html_text's HTML")
    return running_loop().ask({"type": "html", "html": html})
