"""Adds the user's arguments to a declared command, at the place where they reach the tests."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.runner.command import script_at

_PASS_ON_AFTER_DASHES = ("npm", "composer", "tox", "nox", "task")
_STARTS_A_PROGRAM = ("-m", "run", "uvx")
_OPERATORS = "();<>|&\n"
_ENDS_A_BLOCK = ("fi", "done", "esac", "}")


def with_arguments(argv: Sequence[str], added: Sequence[str]) -> tuple[str, ...]:
    match argv:
        case [shell, *_] if at := script_at(argv):
            if re.search(r"\$\{?[@*]", argv[at]):  # the first word after a script is its $0
                return (*argv, *(() if argv[at + 1 :] else (shell,)), *added)
            return (*argv[:at], _script_with(argv[at], added), *argv[at + 1 :])
        case [node, *_] if os.path.basename(node) == "node" and "--test" in argv:
            at = argv.index("--test") + 1  # Node takes what follows a file for more files
            return (*argv[:at], *added, *argv[at:])
    return (*argv, *_separator(argv, added), *added)


def keeps_them(argv: Sequence[str]) -> bool:
    """True if the command takes added arguments as its own options, and gives none to the tests."""
    return os.path.basename(argv[0]) in ("make", "gmake")


def _separator(argv: Sequence[str], added: Sequence[str]) -> list[str]:
    words = [os.path.basename(word) for word in argv[:3]]
    programs = [words[0], *(word for before, word in pairwise(words) if before in _STARTS_A_PROGRAM)]
    is_needed = "--" not in (*argv, added[0]) and any(name in _PASS_ON_AFTER_DASHES for name in programs)
    return ["--"] if is_needed else []


def _script_with(script: str, added: Sequence[str]) -> str:
    """Adds them to the script's last command, if that is a plain one."""
    script = script.strip()
    lexer = shlex.shlex(script, posix=False, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    last: list[str] = []
    try:
        for word in lexer:
            last = [] if word.strip("\n") in ("&&", ";", "") else [*last, word]
    except ValueError:  # an unclosed quote
        last = []
    if (
        not last
        or last[0] in _ENDS_A_BLOCK
        or "<<" in script
        or any(word[0] in _OPERATORS + "#" for word in last)
    ):
        raise ProofRunError(
            "cannot tell where the arguments go in this check's shell script; "
            'write "$@" there, or give a whole command after `--`'
        )
    return f"{script} {shlex.join([*_separator(last, added), *added])}"
