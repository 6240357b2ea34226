"""Finds the dbt calls inside a shell script or a Makefile."""

import posixpath
import re
from collections.abc import Sequence

from proofrund.canary.dbt.command import DbtCommand, parse_command
from proofrund.kernel.sources.scripts import (
    SHEBANG,
    SHELLS,
    Read,
    plain_rules,
    script_at,
    simple_commands,
)

_MAX_DEPTH = 5
_SILENT = "\t @"
_NEEDS_MAKE = re.compile(r"\$|^[\t @]+[-+]")


def testing_command(argv: Sequence[str], read: Read) -> DbtCommand | None:
    """Returns a command equivalent to `argv` that calls dbt's tests directly, or None if none is found."""
    for _ in range(_MAX_DEPTH):
        shown = _recipes(argv[1:], read("Makefile")) if argv[0] == "make" else _script(argv, read)
        command = parse_command(shown or argv)
        if any(call.runs_tests for call in command.calls):
            return command
        if not (argv := _only_command(command.script)):
            break
    return None


def _only_command(script: str) -> list[str]:
    """Returns the words of a script's only command, or [] if it has several or needs the shell."""
    steps = [step.words for step in simple_commands(script) if step.words[0] != "set"]
    if len(steps) != 1 or re.search(r"[$`<>*?~#]", script):
        return []
    return steps[0][steps[0][0] == "exec" :]


def _script(argv: Sequence[str], read: Read) -> list[str] | None:
    """Returns a `sh -c` style command with the text of the script that `argv` runs, if it runs one."""
    if posixpath.basename(argv[0]) in SHELLS and argv[1:] and argv[1][:1] != "-":
        shell, words = [argv[0]], argv[1:]
    elif "/" in argv[0] and (shebang := SHEBANG.match(read(argv[0]))):
        shell, words = [shebang[1], *shebang[2].split()], argv
    else:
        return None
    return [*shell, "-c", script_at(words[0], read), *words]


def _recipes(goals: Sequence[str], makefile: str) -> list[str] | None:
    """Returns a `sh -c` command that runs the recipes of `goals`.

    Returns None unless the Makefile holds only plain rules, because make is not run to expand it.
    """
    every, rest = plain_rules(makefile)
    found = [rule for rule in every if rule.target != ".PHONY"]
    rules = {rule.target: rule for rule in found}
    if rest or len(rules) < len(found) or any(name[0] == "." for name in rules):
        return None
    goals = goals or list(rules)[:1]
    phony = {*goals, *(name for rule in every if rule.target == ".PHONY" for name in rule.needs)}
    lines: list[str] = []
    made: set[str] = set()

    def make(target: str) -> None:
        if target in rules and target not in made:
            made.add(target)
            for needed in rules[target].needs:
                make(needed)
            steps = [f"( {line.lstrip(_SILENT)}\n)" for line in rules[target].recipe]
            if steps and target not in phony:  # make would skip a target whose file exists
                steps = [f"( test -e {target} || ( {' && '.join(steps)} ) )"]
            lines.extend(steps)

    for goal in goals:
        make(goal)
    if set(goals) - made or any(_NEEDS_MAKE.search(line) for name in made for line in rules[name].recipe):
        return None
    return ["sh", "-c", " && ".join(lines)]
