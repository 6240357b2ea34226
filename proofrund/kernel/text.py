"""Turns users' names and paths into text that is safe to store and to show."""

import shlex
from collections.abc import Sequence

import msgspec


def storable(text: str | bytes) -> str:
    """Returns valid Unicode. Bytes that are not UTF-8 become `\\xNN`."""
    raw = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    return raw.decode(errors="backslashreplace")


def printable(text: str | bytes) -> str:
    """Returns one line with unprintable characters escaped, so that it cannot control a terminal."""
    text = storable(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def some_of(items: Sequence[str], total: int | None = None, limit: int = 3) -> str:
    """Lists the first few items, as in `a, b, c and 4 more`."""
    shown = items[:limit]
    more = (total or len(items)) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def command_line(argv: Sequence[str]) -> str:
    return printable(shlex.join(argv))


def in_image(image: str, setup: Sequence[str]) -> str:
    after = f", after this setup with the network on: {command_line(setup)}" if setup else ""
    return f"in the image {printable(image)}{after}"


def test_counts(passed: int, failed: int, skipped: int) -> str:
    counts = {"passed": passed, "failed": failed, "skipped": skipped}
    return ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)


def as_json(document: object) -> str:
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"
