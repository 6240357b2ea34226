"""The manual, parsed: its blocks, inline code, links and anchors."""

import re
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt

from tests.support import ROOT

SKILL = "proofrund/agents/hosts/SKILL.md"
MANUAL = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, "CHANGELOG.md", SKILL]


@dataclass
class Command:
    line: str
    shown: list[str] = field(default_factory=list)

    @property
    def bare(self):
        return re.sub(r"\s+# .*", "", self.line)


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text())


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page, *languages):
    """The language and text of each block, or of those in these languages."""
    found = [(token.info, token.content) for token in _tokens(page) if token.type in ("fence", "code_block")]
    return [(language, text) for language, text in found if not languages or language in languages]


def commands(page):
    """The lines of the page's `sh` and `console` blocks, each with the output shown under it."""
    found = []
    for language, text in blocks(page, "sh", "console"):
        for line in filter(str.strip, text.replace("\\\n", "").splitlines()):
            if language == "sh" or line.startswith("$ "):
                found.append(Command(line.removeprefix("$ ")))
            else:
                found[-1].shown.append(line)
    return found


def spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in _inline(page))
    return [target for target in targets if target and not re.match(r"\w+:", target)]


def anchors(page):
    """As GitHub makes them."""
    tokens, found = _tokens(page), set()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[index + 1].children)
            slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            found.add(next(name for n in range(99) if (name := f"{slug}-{n}" if n else slug) not in found))
    return found
