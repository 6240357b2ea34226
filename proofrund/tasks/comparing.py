"""Reads the output of a task's `--scope` or `--value` command, and compares it with an earlier run's.

Text that holds a secret is stored only as a keyed digest. Comparing redacted text would miss a change in it.
"""

import hmac
from collections.abc import Sequence
from typing import NamedTuple

from proofrund.kernel.redaction import Redactor
from proofrund.kernel.text import counted, some_of, storable
from proofrund.tasks.records import REDACTED, Measure, MeasureKind, Probe, shortened


class Reading(NamedTuple):
    """What a probe prints now."""

    items: Sequence[str]
    secret_items: frozenset[str]


class Finding(NamedTuple):
    """What a recheck found about one piece of evidence. All are empty if it holds unchanged."""

    reopens: str = ""
    doubt: str = ""
    remark: str = ""


def reading_of(kind: MeasureKind, output: bytes, redactor: Redactor) -> Reading:
    """Reads a probe's output. The order of places does not count, but that of a value's lines does."""
    lines, redacted = _lines(output), _lines(redactor.output(output))
    if kind == "scope":
        return Reading(sorted(set(lines)), frozenset(lines).difference(redacted))
    values = ["\n".join(lines)] if lines else []
    return Reading(values, frozenset(values if lines != redacted else ()))


def measure_of(probe: Probe, reading: Reading, secret: bytes) -> Measure:
    hidden = tuple(sorted(_keyed(item, secret) for item in reading.secret_items))
    items = tuple(item for item in reading.items if item not in reading.secret_items)
    return Measure(probe, items, hidden, _keyed("", secret) if hidden else "")


def compare(then: Measure, now: Reading, secret: bytes) -> Finding:
    if then.hidden and then.key != _keyed("", secret):
        return Finding(doubt=f"{then.probe} printed a secret, which only the key that closed it can compare")
    plain, hidden = set(then.items), set(then.hidden)
    digests = {item: _keyed(item, secret) for item in now.items} if hidden else {}
    new = [item for item in now.items if item not in plain and digests.get(item) not in hidden]
    lost = [shortened(item) for item in sorted(plain.difference(now.items))]
    lost_secrets = len(hidden.difference(digests.values()))
    lost += [REDACTED] * lost_secrets
    # What replaces a secret is probably one too, even if nothing here marks it so.
    shown = [REDACTED if lost_secrets or item in now.secret_items else shortened(item) for item in new]
    if then.probe.kind == "value":
        return Finding(reopens=f"{then.probe} was {some_of(lost)} and is now {shown[0]}" if new else "")
    return Finding(reopens=_places(then.probe, "new", shown), remark=_places(then.probe, "lost", lost))


def _places(probe: Probe, adjective: str, places: Sequence[str]) -> str:
    count = counted(len(places), f"{adjective} place")
    return f"{probe} has {count}: {some_of(places, limit=10)}" if places else ""


def _lines(output: bytes) -> list[str]:
    # NUL ends a line too, as in `find -print0`.
    lines = output.removeprefix(b"\xef\xbb\xbf").replace(b"\0", b"\n").splitlines()
    return [storable(line) for line in map(bytes.strip, lines) if line]


def _keyed(item: str, secret: bytes) -> str:
    return hmac.digest(secret, b"task measure\0" + item.encode(), "sha256").hex()
