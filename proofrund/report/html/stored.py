"""Supplies stored outputs and artifacts to a page: embedded in a saved one, linked from the live one."""

import re
from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple

from markupsafe import Markup

from proofrund.checks import populations
from proofrund.kernel.log.records import Population
from proofrund.report.html.terminal import as_markup

Fetch = Callable[[str], bytes | None]

OPAQUE = "application/octet-stream"
MAX_EMBEDDED_OUTPUT = 64 << 10
MAX_EMBEDDED_ARTIFACTS = 16 << 20
_ITEMS_NAMED = 200
_PICTURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class Attachment(NamedTuple):
    """An artifact's URL, or in `absence` the reason why it cannot be shown."""

    url: str = ""
    is_picture: bool = False
    absence: str = ""


_GONE = Attachment(absence="no longer stored")


def media_type(data: bytes) -> str:
    """Returns the media type, judged by content.

    Only formats that cannot hold a script are recognised, so HTML and SVG are `OPAQUE`.
    """
    return next((kind for kind, magic in _PICTURES.items() if re.match(magic, data)), OPAQUE)


def output_markup(output: bytes | None) -> Markup:
    if output:
        return as_markup(output)
    note = "The output is no longer stored, or was changed." if output is None else "No output."
    return Markup('<span class="dim">{}</span>').format(note)


class _Stored:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch

    def item_lines(self, population: Population | None) -> list[str]:
        return list(populations.item_lines(populations.items_of(population, self._fetch), _ITEMS_NAMED))


class Embedded(_Stored):
    """Puts outputs and artifacts into the page itself, up to a size limit."""

    def __init__(self, fetch: Fetch) -> None:
        super().__init__(fetch)
        self._bytes_left = MAX_EMBEDDED_ARTIFACTS

    def output(self, digest: str) -> Markup:
        output = self._fetch(digest)
        if output and (cut := len(output) - MAX_EMBEDDED_OUTPUT) > 0:
            output = f"[the first {cut:,} bytes are left out]\n".encode() + output[cut:]
        return output_markup(output)

    def artifact(self, digest: str) -> Attachment:
        if (data := self._fetch(digest)) is None:
            return _GONE
        if len(data) > self._bytes_left:
            return Attachment(absence="left out, to keep this file small")
        self._bytes_left -= len(data)
        kind = media_type(data)
        return Attachment(f"data:{kind};base64,{b64encode(data).decode()}", kind != OPAQUE)


class Linked(_Stored):
    """Links to artifacts. The page's script loads an output when its section is opened."""

    def __init__(self, fetch: Fetch) -> None:
        super().__init__(fetch)
        self._known: dict[str, Attachment] = {}

    def artifact(self, digest: str) -> Attachment:
        if digest not in self._known and (data := self._fetch(digest)) is not None:
            self._known[digest] = Attachment(f"artifact/{digest}", media_type(data) != OPAQUE)
        return self._known.get(digest, _GONE)
