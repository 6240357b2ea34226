"""Finds the comments that exempt a line from a guard. Reports list them, so that none goes unseen."""

import os
import re
from collections.abc import Iterable, Iterator

from proofrund.checks.json_report import Exemption
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.text import storable
from proofrund.kernel.worktree import Project

_MARK = b"proofrun:"
_EXEMPTION = re.compile(rb"proofrun: *allow +([\w.-]+) *:((?:(?!proofrun:|\*/|-->)[^\r\n])*)")
_COMMENT_START = re.compile(rb"#|//|/\*|--|;|%|^\s*\*")
_MAX_REASON = 300


def exemptions_in(path: bytes, text: bytes) -> Iterator[Exemption]:
    """Yields those that give a reason. Where there is a grammar, it decides what is a comment."""
    if _MARK not in text:
        return
    from proofrund.kernel import syntax  # slow to import

    root = syntax.parse(path, text) if syntax.language_of(path) and not syntax.is_too_long(text) else None
    line, counted_to = 1, 0
    for match in _EXEMPTION.finditer(text):
        start = match.start()
        line, counted_to = line + text.count(b"\n", counted_to, start), start
        if root:
            node = root.descendant_for_byte_range(start, start + 1)
            is_comment = bool(node and "comment" in node.type)
        else:
            is_comment = bool(_COMMENT_START.search(text[max(0, start - 200) : start].rpartition(b"\n")[2]))
        if is_comment and (reason := storable(match[2]).strip(" \t#/")):
            yield Exemption(match[1].decode(), storable(path), line, reason[:_MAX_REASON])


def exemptions_of(projects: Iterable[Project]) -> list[Exemption]:
    """Returns every exemption from these projects' guards. Without guards it reads nothing."""
    found = []
    for project in projects:
        if not project.config.guards:
            continue
        options = "-Ilz", "--untracked", "--no-recurse-submodules", "--full-name", "--no-color", "-F", _MARK
        for path in git.ask(project.path, "grep", *options, ok=(0, 1)).split(b"\0")[:-1]:
            if os.path.basename(path) != CONFIG_NAME.encode():
                text = contents(os.path.join(project.worktree.root, path)) or b""
                found += [each for each in exemptions_in(path, text) if each.guard in project.config.guards]
    return list(dict.fromkeys(found))
