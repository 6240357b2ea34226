"""Builds GitHub Markdown, escaping users' text so that it cannot become markup, a link or a mention."""

import html
import re
from collections.abc import Iterable, Sequence

from proofrund.kernel.text import printable

_LONGEST_TEXT = 500
# GitHub finds mentions, references and addresses after it has decoded entities, but never within <code>.
_LINKED = re.compile(r"@|#\d|://|www\.|\bGH-\d", re.IGNORECASE)


def text(words: str) -> str:
    """Returns the words as one escaped line. Words that GitHub would link are wrapped in <code>."""
    shown = " ".join(
        f"<code>{_escaped(word)}</code>" if _LINKED.search(word) else _escaped(word)
        for word in _one_line(words).strip().split(" ")
    )
    # Escape a leading "-" or "1.", which would start a list.
    return re.sub(r"^(\d*)([-+.)])", lambda start: f"{start[1]}&#{ord(start[2])};", shown)


def code(words: str) -> str:
    return f"<code>{_escaped(_one_line(words))}</code>"


def fenced(block: str, language: str = "") -> str:
    """Returns a code block whose fence is longer than any run of backticks inside it."""
    lines = block.removesuffix("\n").split("\n")
    body = "\n".join("\t".join(map(printable, line.split("\t"))) for line in lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns a table. The cells must already be Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {text(item)}" for item in items)


def _one_line(words: str) -> str:
    line = printable(words)
    return line if len(line) <= _LONGEST_TEXT else line[:_LONGEST_TEXT] + "…"


def _escaped(line: str) -> str:
    return re.sub(
        r"[][\\`*_|~@:$!]|(?<!\w)#", lambda mark: f"&#{ord(mark[0])};", html.escape(line, quote=False)
    )
