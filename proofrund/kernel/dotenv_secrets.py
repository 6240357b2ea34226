"""Reads the secrets in `.env` files, so that they are redacted like those in the environment."""

import codecs
import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from proofrund.kernel.dotenv_files import dotenv_files
from proofrund.kernel.errors import GitError
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.redaction import Redactor, secrets_in
from proofrund.kernel.secret_pieces import generated_parts

_TEMPLATES = (b".example", b".sample", b".template", b".dist")
_REFERENCE = r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)"


def redactor_in(folder: bytes, env: Mapping[str, str], argv: Sequence[str] = ()) -> Redactor:
    """Returns a redactor that also knows the `.env` files in an absolute folder and above it."""
    return Redactor(env, argv, dotenv_secrets(folder))


def dotenv_secrets(*folders: bytes) -> set[bytes]:
    """Returns the secrets in the `.env` files in these folders and above them.

    A value is a secret if its name says so. In a file that git does not track, so is a value that looks
    generated. A tracked template holds only placeholders.
    """
    secrets: set[bytes] = set()
    for path in dotenv_files(*folders):
        settings = list(_settings(_text_of(path)))
        named = {secret for name, value in settings for secret in secrets_in(name, value)}
        generated = {
            part for _, value in settings if not _is_a_path(value) for part in generated_parts(value)
        }
        is_template = path.endswith(_TEMPLATES)
        if (generated - named or (named and is_template)) and not _is_tracked(path):
            secrets |= named | generated
        elif not is_template:
            secrets |= named
    return secrets


def _text_of(path: bytes) -> str:
    with suppress(OSError):  # Then the command cannot read it either.
        data = contents(path) or b""
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16", "replace")
        return data.decode("utf-8-sig", "surrogateescape")
    return ""


def _settings(text: str) -> Iterator[tuple[str, str]]:
    """Yields each name with its value. A name can come twice, since loaders differ on which one wins."""
    from dotenv.parser import parse_stream

    earlier: dict[str, str] = {}
    for name, value, original, is_malformed in parse_stream(io.StringIO(text)):
        if is_malformed:  # A shell or another loader may still accept the line.
            words, _, value = original.string.partition("=")
            name, value = "".join(words.split()[-1:]), re.sub("[\"']", "", value).strip()
        if name and value and not value.startswith("$("):
            value = value.strip("`")  # Node's loader takes these as quotes.
            if reference := re.fullmatch(_REFERENCE, value):
                value = earlier.get(reference[1] or reference[2], "")
            earlier[name] = value
            yield name, value


def _is_a_path(value: str) -> bool:
    top = re.match(r"\.{0,2}/[^/\0]+/", value)
    return top is not None and (value[0] == "." or os.path.isdir(top[0]))


def _is_tracked(path: bytes) -> bool:
    folder, name = os.path.split(path)
    with suppress(GitError):  # It is outside any repository.
        return bool(git.ask(folder, "ls-files", "--", b":(literal)" + name))
    return False
