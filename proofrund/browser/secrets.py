"""Learns the secrets of one play, and redacts them from its logs and its trace."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from proofrund.kernel.redaction import Redactor, names_a_secret, secrets_in

MARK = "[REDACTED]"
_SHORTEST_CREDENTIAL = 8
"""A shorter value of a cookie or a header is hidden there, but would match ordinary text elsewhere."""
_EVENT_FILES = (".trace", ".network", ".stacks")
_NOT_JSON = (ValueError, RecursionError)

Hide = Callable[[str], str]


class Secrets:
    def __init__(self, env: Mapping[str, str], known: Iterable[bytes]) -> None:
        self._env, self._known = env, set(known)
        self.typed: set[str] = set()
        """Passwords that the scenario types. They are hidden however short they are."""

    def redactor(self) -> Redactor:
        return Redactor(self._env, known=self._known | {text.encode(errors="replace") for text in self.typed})

    def hider(self) -> Hide:
        """Returns a function that hides all that is known by now."""
        redactor = self.redactor()
        forms = {
            form
            for text in self.typed
            if text.strip()
            for data in [text.encode(errors="replace")]
            for form in (text, json.dumps(text)[1:-1], quote(data), quote_plus(data))
        }
        words = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))

        @cache
        def hide(text: str) -> str:
            text = redactor.output(text.encode(errors="replace")).decode(errors="replace")
            return re.sub(rf"(?<![^\W_])(?:{words})(?![^\W_])", MARK, text) if words else text

        return hide

    def learn_from_text(self, text: str) -> None:
        """Notes the credentials in a URL or a form's body."""
        for secret in secrets_in("", text):
            self._known |= {secret, unquote(secret).encode()}

    def learn_from_trace(self, trace: bytes) -> None:
        """Notes the cookies, credential headers and secret-named fields of each request and response."""
        for name, data in _members(trace):
            if name.endswith(".network"):
                for event in _events(data):
                    self._learn(event)
            elif not name.endswith(_EVENT_FILES) and b"\0" not in data:
                try:
                    self._learn(json.loads(data))
                except _NOT_JSON:
                    if not re.search(rb"\s", data):  # a form's body; a script's `token=x.y` is no secret
                        self.learn_from_text(data.decode(errors="replace"))

    def _learn(self, value: Any, key: str = "") -> None:
        if isinstance(value, list):
            for item in value:
                self._learn(item, key)
        elif isinstance(value, dict):
            if _is_a_credential(value, key):
                # A header may hold a scheme and a token. Cookies are also listed one by one.
                whole = value["value"].strip()
                parts = (
                    (whole, whole.rpartition(" ")[2]) if "cookie" not in value["name"].lower() else (whole,)
                )
                found = {form for part in parts for form in (part, unquote(part))}
                self._known |= {
                    each.encode(errors="replace") for each in found if len(each) >= _SHORTEST_CREDENTIAL
                }
            for name, item in value.items():
                self._learn(item, name)
        elif isinstance(value, str):
            self._known.update(secrets_in(key, value.encode(errors="replace").decode()))


def redacted_trace(trace: bytes, hide: Hide, redactor: Redactor) -> bytes:
    """Returns a trace that Playwright's viewer still opens. A binary file that holds a secret is left out."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in _members(trace):
            if name.endswith(_EVENT_FILES):
                archive.writestr(name, "".join(json.dumps(_hidden(e, hide)) + "\n" for e in _events(data)))
                continue
            try:
                archive.writestr(name, hide(data.decode()))
            except UnicodeDecodeError:
                if not redactor.finds_whole_secret(data):
                    archive.writestr(name, data)
    return packed.getvalue()


def _members(trace: bytes) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(io.BytesIO(trace)) as archive:
        for name in archive.namelist():
            yield name, archive.read(name)


def _events(lines: bytes) -> Iterator[Any]:
    for line in lines.splitlines():
        with suppress(*_NOT_JSON):
            yield json.loads(line)


def _is_a_credential(pair: dict[str, Any], listed_under: str) -> bool:
    """True for a cookie, or for a header or parameter with a secret's name, as the trace lists them."""
    name = pair.get("name")
    is_pair = isinstance(name, str) and isinstance(pair.get("value"), str)
    return is_pair and (listed_under == "cookies" or names_a_secret(str(name)))


def _hidden(value: Any, hide: Hide, key: str = "") -> Any:
    if isinstance(value, list):
        return [_hidden(item, hide, key) for item in value]
    if isinstance(value, dict):
        fields = value | {"value": MARK} if _is_a_credential(value, key) else value
        return {name: _hidden(item, hide, name) for name, item in fields.items()}
    return hide(value) if isinstance(value, str) else value
