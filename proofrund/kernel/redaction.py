"""Finds secrets in output and command lines, and puts `[REDACTED]` in their place."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from urllib.parse import quote, quote_plus, unquote_to_bytes

from proofrund.kernel.secret_pieces import Pieces

_Span = tuple[int, int]

_MARK = b"[REDACTED]"
# Shorter values appear in ordinary output by chance.
_SHORTEST_VALUE = 6
_SHORTEST_LINE = 8
_SWITCHES = (b"enabled", b"disabled", b"default", b"required", b"optional")
# The default passwords of test servers. Hiding them would protect nothing, and would garble test names.
_STOCK_PASSWORDS = {b"changeme", b"development", b"example", b"password", b"postgres", b"secret", b"testing"}

# Names are matched in upper case, with `_` between their parts.
_SECRET_NAME = (
    r"(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|PRIVATE|SIGNING)_?KEYS?)(_|\d|$)"
    r"|(^|_)(PASS|AUTH|AUTHORIZATION|COOKIE|WEBHOOK)$|_(KEY|PWD?|PAT)$"
    r"|_(AUTH|KEY|PASS)_(CONFIG|HEADER|B64|BASE64|HEX|PEM)$"
)
_NAME_ABOUT_A_SECRET = (
    r"_(FILE|PATH|DIR|HOME|URL|URI|ENDPOINT|HOST|PORT|NAME|USER|USERNAME|TYPE|REGION|HELPER|COMMAND|STDIN"
    r"|TTL|TIMEOUT|SECONDS|LIMIT|LENGTH|COUNT|DIRECTORY)$|^(NO|SKIP|ENABLE|DISABLE)_"
    r"|(^|_)(PUBLIC|CACHE|SORT|PRIMARY|PARTITION|PROJECT)_KEY$|^GOOGLE_APPLICATION_CREDENTIALS$"
)

_URL_CREDENTIALS = rb"""(?:[^\s/:@"<>]*+:([^\s/"<>]+)|([\w-]{20,}+))@"""
# Matches `name=value` inside a connection string or a URL query.
_SETTING_IN_A_VALUE = rb"""(?<![\w.-])([\w.-]++)=(?=([^\s;&"'$]{%d,512}))""" % _SHORTEST_VALUE
_HEADER_VALUE = rb"""(?! +\w)[\\"':=, ]{1,8}+(?i:bearer|basic|token) ([\w.~+/=-]{8,})"""

# Each known token format: the literal that starts it, and a pattern for the rest.
# If a group matches, only that group is secret.
# No pattern may scan past its own literal and then fail: repeating that would take quadratic time.
_TOKEN_FORMATS = {
    b"gh": rb"[pousr]_[A-Za-z0-9]{30,}",
    b"github_pat_": rb"\w{30,}",
    b"gl": rb"(?:pat|ptt|rt|dt|cbt|oas)-[\w-]{20,}(?:\.[\w-]+)*+",
    b"AKIA": rb"[A-Z0-9]{16}\b",
    b"ASIA": rb"[A-Z0-9]{16}\b",
    b"xox": rb"[abeprs]-[A-Za-z0-9-]{10,}",
    b"xapp-": rb"\d-[A-Za-z0-9-]{10,}",
    b"hooks.slack.com/services/": rb"([\w/]{20,})",
    b"sk_": rb"(?:live|test)_[A-Za-z0-9]{16,}",
    b"rk_": rb"(?:live|test)_[A-Za-z0-9]{16,}",
    b"whsec_": rb"[A-Za-z0-9]{24,}",
    b"sk-": rb"(?:(?:ant|proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,}[\w-]*)",
    b"AIza": rb"[\w-]{35,}",
    b"ya29.": rb"[\w.-]{20,}",
    b"GOCSPX-": rb"[\w-]{20,}",
    b"npm_": rb"[A-Za-z0-9]{36,}",
    b"hf_": rb"[A-Za-z0-9]{34,}",
    b"dckr_pat_": rb"[\w-]{20,}",
    b"SG.": rb"[\w-]{22}\.[\w-]{43,}",
    b"AGE-SECRET-KEY-": rb"[A-Z0-9]{50,}",
    b"pypi-Ag": rb"[\w-]{30,}",
    # The second branch skips a word that is not a JWT.
    b"eyJ": rb"(?:[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+|[\w-]*+())",
    # If the END line was never printed, the match stops after the last base64 line.
    b"-----BEGIN ": rb"[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:"
    rb"(?:[^-]|-(?!----)){0,16384}+-----END [A-Z0-9 ]{1,40}-----|(?:(?:\s|\\[rn])++[A-Za-z0-9+/=]{16,})*+)",
    b"Bearer ": rb"(?=[\w.~+/-]{0,40}\d)([\w.~+/=-]{16,})",
    b"uthorization": _HEADER_VALUE,
    b"UTHORIZATION": _HEADER_VALUE,
    b"://": _URL_CREDENTIALS,
}
# These also end ordinary words, as in "task-" and "work_test_".
_ONLY_AT_WORD_START = (b"sk-", b"sk_", b"rk_", b"gl", b"ASIA")


def is_secret(name: str, value: str) -> bool:
    """True if the variable's name and value suggest that the whole value is a secret."""
    return _is_distinctive(_encode(value).strip()) and names_a_secret(name)


class Redactor:
    """Hides well-known token formats, and any long piece of a secret in an environment or command line."""

    def __init__(self, env: Mapping[str, str], argv: Sequence[str] = (), known: Iterable[bytes] = ()) -> None:
        secrets = {*known, *(secret for name, value in env.items() for secret in secrets_in(name, value))}
        for data, spans in _arguments(argv):
            secrets.update(data[start:end].strip(b"'\"") for start, end in spans)
        secrets -= _STOCK_PASSWORDS
        self._values = {
            form for secret in secrets if _is_distinctive(secret) for form in _printed_forms(secret)
        }

    def output(self, data: bytes) -> bytes:
        return _hide(data, self._spans(data))

    def excerpt(self, data: bytes, start: int, end: int) -> bytes:
        """Returns `data[start:end]` redacted, including secrets that lie only partly inside it."""
        spans = ((max(first, start) - start, min(last, end) - start) for first, last in self._spans(data))
        return _hide(data[start:end], spans)

    def argv(self, argv: Sequence[str]) -> tuple[str, ...]:
        hidden = (_hide(data, [*self._spans(data), *spans]) for data, spans in _arguments(argv))
        return tuple(data.decode(errors="surrogateescape") for data in hidden)

    def finds_whole_secret(self, data: bytes) -> bool:
        return any(start < end for start, end in self._whole_spans(data))

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(self._values)

    def _spans(self, data: bytes) -> list[_Span]:
        return [*self._whole_spans(data), *self._pieces.spans(data)]

    def _whole_spans(self, data: bytes) -> Iterator[_Span]:
        for value in self._values:
            end = 0
            while (start := data.find(value, end)) >= 0:
                end = start + len(value)
                yield start, end
        for literal in _TOKEN_FORMATS:
            if (start := data.find(literal)) >= 0:
                for match in _token_pattern(literal).finditer(data, start):
                    yield match.span(match.lastindex or 0)


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _is_distinctive(value: bytes) -> bool:
    """True if the value is unlikely to appear in ordinary output by chance."""
    return len(value) >= _SHORTEST_VALUE and value.lower() not in _SWITCHES


def _printed_forms(secret: bytes) -> set[bytes]:
    """Returns the secret as it is, and as a traceback, JSON or a URL would show it."""
    if secret.isalnum():
        return {secret}
    text = secret.decode(errors="surrogateescape")
    quoted = (repr(text), repr(secret)[1:], json.dumps(text), json.dumps(text, ensure_ascii=False))
    return {secret, *map(_encode, (*(each[1:-1] for each in quoted), quote(secret), quote_plus(secret)))}


def names_a_secret(name: str) -> bool:
    parts = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name.lstrip("-")).upper()
    if parts.endswith("WEBHOOK_URL"):
        return True
    return bool(re.search(_SECRET_NAME, parts)) and not re.search(_NAME_ABOUT_A_SECRET, parts)


def secrets_in(name: str, value: str) -> Iterator[bytes]:
    """Yields the value if its name marks it as a secret, and any credentials inside it."""
    data = _encode(value).strip()
    if is_secret(name, value):
        yield data
        # Terminals and loggers change the text between lines, so hide each line separately too.
        yield from (line for line in map(bytes.strip, data.splitlines()) if len(line) >= _SHORTEST_LINE)
    if b"@" in data:
        for match in _token_pattern(b"://").finditer(data):
            password = match[1] or match[2]
            yield from (password, unquote_to_bytes(password))
    for match in re.finditer(_SETTING_IN_A_VALUE, data):
        if names_a_secret(match[1].decode()):
            yield match[2]


@cache
def _token_pattern(literal: bytes) -> re.Pattern[bytes]:
    # The literal comes first because `re` then skips straight to it.
    start = re.escape(literal)
    if literal in _ONLY_AT_WORD_START:
        # A colour code or an escaped newline ends in a letter, but a new word starts after it.
        start += rb"(?:(?<![A-Za-z0-9]%b)|(?<=[\d\[]m%b)|(?<=\\n%b))" % (start, start, start)
    return re.compile(start + _TOKEN_FORMATS[literal])


def _arguments(argv: Sequence[str]) -> Iterator[tuple[bytes, list[_Span]]]:
    """Yields each argument, with the spans in it that the command line itself marks as secret."""
    is_curl = any(word.rpartition("/")[2] == "curl" for word in argv)  # docker's -u names a user and a group
    for previous, data in zip(("", *argv), map(_encode, argv), strict=False):
        spans = list(_argument_spans(previous, data))
        if pair := re.fullmatch(rb"([^:]*+): *+(.+)", data):
            is_login = is_curl and previous in ("-u", "--user")
            if is_login or (previous in ("-H", "--header") and names_a_secret(pair[1].decode("latin-1"))):
                spans.append(pair.span(2))
        yield data, spans


def _argument_spans(previous: str, argument: bytes) -> Iterator[_Span]:
    """Yields the spans of values given to secret-looking options and variables, also in a `sh -c` script."""
    if re.fullmatch(r"--?[\w-]+", previous) and names_a_secret(previous) and not argument.startswith(b"-"):
        yield 0, len(argument)
    is_script = re.fullmatch(r"-[a-z]*c", previous)
    setting = re.compile(rb"(?<![\w.-])(?:([\w.-]++)=|(-[\w-]++) ++(?!-))")
    shell_word = re.compile(rb"""(?:\\.|"[^"]*+"|'[^']*+'|[^\s;&|])*+""")
    position = 0
    while match := setting.search(argument, position):
        position = match.end()
        if names_a_secret((match[1] or match[2]).decode()):
            word = shell_word.match(argument, position) if is_script or match[2] else None
            position = word.end() if word else len(argument)
            yield match.end(), position


def _hide(data: bytes, spans: Iterable[_Span]) -> bytes:
    """Replaces the spans with `[REDACTED]`. Overlapping spans are merged, so no part of a secret is left."""
    kept: list[bytes] = []
    position = 0
    for start, end in sorted(span for span in spans if span[0] < span[1]):
        if start > position or not kept:
            kept.append(data[position:start])
        position = max(position, end)
    return _MARK.join([*kept, data[position:]])
