"""How a page gets at outputs and artifacts: it holds them, or it links to them."""

import re
from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from proofrund.report.html.terminal import as_markup

Fetch = Callable[[str], bytes | None]

OPAQUE = "application/octet-stream"
MAX_EMBEDDED_OUTPUT = 64 << 10
MAX_EMBEDDED_ARTIFACTS = 16 << 20
_PICTURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class Attachment(NamedTuple):
    url: str = ""
    is_picture: bool = False
    absence: str = ""


_GONE = Attachment(absence="no longer stored")


def media_type(data: bytes) -> str:
    """By content, and only formats that cannot hold a script: HTML and SVG are opaque."""
    return next((kind for kind, magic in _PICTURES.items() if re.match(magic, data)), OPAQUE)


def output_markup(output: bytes | None) -> Markup:
    if output:
        return as_markup(output)
    note = "The output is no longer stored, or was changed." if output is None else "No output."
    return Markup('<span class="dim">{}</span>').format(note)


class Embedded:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._room = MAX_EMBEDDED_ARTIFACTS

    def output(self, digest: str) -> Markup:
        output = self._fetch(digest)
        if output and (cut := len(output) - MAX_EMBEDDED_OUTPUT) > 0:
            output = f"[the first {cut:,} bytes are left out]\n".encode() + output[cut:]
        return output_markup(output)

    def artifact(self, digest: str) -> Attachment:
        if (data := self._fetch(digest)) is None:
            return _GONE
        if len(data) > self._room:
            return Attachment(absence="left out, to keep this file small")
        self._room -= len(data)
        kind = media_type(data)
        return Attachment(f"data:{kind};base64,{b64encode(data).decode()}", kind != OPAQUE)


class Linked:
    """Outputs are loaded when their section is opened."""

    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._known: dict[str, Attachment] = {}

    def artifact(self, digest: str) -> Attachment:
        if digest not in self._known and (data := self._fetch(digest)) is not None:
            self._known[digest] = Attachment(f"artifact/{digest}", media_type(data) != OPAQUE)
        return self._known.get(digest, _GONE)
