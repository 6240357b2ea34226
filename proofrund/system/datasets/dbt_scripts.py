"""Looking behind a shell script or a Makefile for the calls of dbt."""

import posixpath
import re
from collections.abc import Callable, Sequence

from proofrund.system.datasets.dbt_command import SHELLS, parse_command

Read = Callable[[str], str]
"""A file's text, given its path from the check's folder. Empty if there is none."""

_SHEBANG = re.compile(rf"#!.*\b({'|'.join(SHELLS)})((?: -\w+)?)\s*\n")
_COMMENT = re.compile(r"(?m)^[ \t]*#.*\n?")
_OWN_FOLDER = re.compile(r"""\$\(dirname (-- )?"?\$(0|\{0\}|\{BASH_SOURCE\[0\]\})"?\)""")
_RULE = re.compile(r"(?m)^([\w.-]+) *:([\w. -]*)(?:#.*)?\n((?:\t.*\n|\n)*)")
_SILENT = "\t @"
_NEEDS_MAKE = re.compile(r"(?m)\$|^[\t @]+[-+]")
_MENTION = re.compile(
    r"""(?i)\bdbt[)}"', ]+(--?[\w-]+["', ]+)*(build|test|run|seed|snapshot)\b|\bdbtRunner\b"""
)


def spelled_out(argv: Sequence[str], read: Read) -> Sequence[str]:
    """A command that does the same with dbt's tests in plain sight, or else `argv`."""
    shown = _recipes(argv[1:], read("Makefile")) if argv[0] == "make" else _script(argv, read)
    return shown if shown and any(call.runs_tests for call in parse_command(shown).calls) else argv


def mentions_dbt(text: str) -> bool:
    return bool(_MENTION.search(_COMMENT.sub("", text)))


def _script(argv: Sequence[str], read: Read) -> list[str] | None:
    if posixpath.basename(argv[0]) in SHELLS and argv[1:]:
        shell, words = [argv[0]], argv[1:]
    elif "/" in argv[0] and (shebang := _SHEBANG.match(read(argv[0]))):
        shell, words = [shebang[1], *shebang[2].split()], argv
    else:
        return None
    text = _OWN_FOLDER.sub(lambda _: posixpath.dirname(words[0]) or ".", _COMMENT.sub("", read(words[0])))
    return [*shell, "-c", text, *words]


def _recipes(goals: Sequence[str], makefile: str) -> list[str] | None:
    """Only of a Makefile that holds plain rules and nothing else, since make is not there to expand it."""
    makefile = _COMMENT.sub("", makefile).replace("\\\n", " ") + "\n"
    found = [rule for rule in _RULE.findall(makefile) if rule[0] != ".PHONY"]
    rules = {name: (needs.split(), recipe) for name, needs, recipe in found}
    if _RULE.sub("", makefile).strip() or len(rules) < len(found) or any(name[0] == "." for name in rules):
        return None
    goals = goals or list(rules)[:1]
    phony = {*goals, *" ".join(re.findall(r"(?m)^\.PHONY *:(.*)", makefile)).split()}
    lines: list[str] = []
    made: set[str] = set()

    def make(target: str) -> None:
        if target not in made:
            made.add(target)
            needs, recipe = rules.get(target, ([], ""))
            for needed in needs:
                make(needed)
            steps = [f"( {line.lstrip(_SILENT)}\n)" for line in recipe.splitlines() if line.strip()]
            if steps and target not in phony:  # make would leave a file that is there alone
                steps = [f"( test -e {target} || ( {' && '.join(steps)} ) )"]
            lines.extend(steps)

    for goal in goals:
        make(goal)
    if set(goals) - rules.keys() or any(_NEEDS_MAKE.search(rules[name][1]) for name in made & rules.keys()):
        return None
    return ["sh", "-c", " && ".join(lines)]
