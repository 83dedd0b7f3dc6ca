"""`http_request`, shaped like the call of the `requests` package that it stands in for."""

import asyncio
import json as jsonlib
from base64 import b64decode, b64encode
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from .calls import tool_call, wait_for
from .values import to_json

USAGE = (
    'http_request(url, method="GET", *, params, headers, json, data) gives a response with '
    ".status_code, .headers, .text, .content and .json()"
)


class Response:
    def __init__(self, reply: dict[str, Any]) -> None:
        from email.message import Message  # Slow to load, and few runs need it.

        self.status_code: int = reply["status"]
        self.content = reply["text"].encode() if "text" in reply else b64decode(reply["base64"])
        self.headers = Message()
        for name, value in reply["headers"].items():
            self.headers[name] = value

    @property
    def text(self) -> str:
        return self.content.decode(self.headers.get_content_charset("utf-8"))

    def json(self) -> Any:
        return jsonlib.loads(self.content)

    def raise_for_status(self) -> None:
        if self.status_code >= 400:
            raise OSError(f"HTTP {self.status_code}: {self.content[:200]!r}")


def http_request(
    url: str,
    method: str = "GET",
    *,
    params: Mapping[str, object] | None = None,
    headers: Mapping[str, object] | None = None,
    json: object = None,
    data: str | bytes | Mapping[str, object] | None = None,
    timeout: float | None = None,
) -> Response:
    if params:
        url += ("&" if "?" in url else "?") + urlencode(params, doseq=True)
    sent = {}
    if json is not None:
        data, sent = to_json(json), {"content-type": "application/json"}
    elif isinstance(data, Mapping):
        data = urlencode(data, doseq=True)
        sent = {"content-type": "application/x-www-form-urlencoded"}
    sent |= {name.lower(): str(value) for name, value in (headers or {}).items()}
    body = data and b64encode(data.encode() if isinstance(data, str) else data).decode()
    request = {"url": url, "method": method.upper(), "headers": sent, "body": body or None}
    return Response(wait_for(asyncio.wait_for(tool_call("http_request", "http", request), timeout)))
