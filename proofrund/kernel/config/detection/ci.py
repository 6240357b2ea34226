"""Reads what a repository's CI runs, as a hint for which commands the project itself relies on."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.detection.folder import Folder, calls, strings, table, word_set
from proofrund.kernel.config.detection.side_effects import why_no_check
from proofrund.kernel.sources.scripts import simple_commands

_FILES = (
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml"
    r"|(?:\.gitlab-ci|\.travis|\.circleci/config|azure-pipelines|bitbucket-pipelines|\.woodpecker)\.ya?ml"
)
_SCRIPT_KEYS = ("run", "script", "command", "commands", "bash")
_ON_CHANGES = {"push", "pull_request", "merge_group", "workflow_call"}
_CHECKS = (
    r"(?i)test|spec\b|lint|check|verify|clippy|\b(?:tox|nox|mypy|pyright|ruff|flake8|vet|tsc|rake|rubocop"
    r"|pre-commit|phpunit|phpstan)\b"
)
_CHORES = word_set(
    "echo printf cd cp mv rm mkdir cat ls git gh curl wget export test [ [[ if elif for while case sudo"
    " grep sed tar chmod set source . rustup find jq exit pushd tee codecov"
)
_CHORE_VERBS = word_set("install add get deps.get sync require upload publish deploy release")
_INTERPRETERS = ("sh", "bash", "python", "python3", "node", "ruby", "perl", "php", "lua")
_VARIES = "${…}"


class CiCommand(NamedTuple):
    words: list[str]
    file: str
    stands_alone: bool
    """It is a whole step, at the root, with no variables."""

    @property
    def line(self) -> str:
        return " ".join(self.words)

    @property
    def is_a_check(self) -> bool:
        is_chore = self.words[0] in _CHORES or any(
            word.split(":")[0] in _CHORE_VERBS for word in self.words[1:4]
        )
        return not is_chore and any(re.search(_CHECKS, word) for word in self.words[:7] if word[:1] != "-")


def commands(folder: Folder) -> list[CiCommand]:
    found = []
    for file in [file for file in folder.files if re.fullmatch(_FILES, file)][:100]:
        workflow = folder.yaml(file)
        events = workflow.get("on", "push")
        if _ON_CHANGES.isdisjoint([*table(events), *strings(events)]):
            continue
        for script, is_at_root in _scripts(workflow, True):
            lines = list(simple_commands(re.sub(r"\$\{\{.*?\}\}", _VARIES, script)))
            for _, typed, _ in lines:
                words = list(dropwhile(lambda word: re.match(r"\w+=|(?:then|do|else|time)$", word), typed))
                is_plain = words == typed and not re.search(r"[$`<>*]", script)
                if words:
                    found.append(CiCommand(words, file, is_at_root and is_plain and len(lines) == 1))
    return found


def test_check(folder: Folder, seen: Sequence[CiCommand]) -> list[DetectedCheck]:
    """Returns CI's own test command, if it is a script of the repository or has the form `TOOL test`."""
    for each in seen:
        words = each.words[1:] if each.words[0] in _INTERPRETERS else each.words
        is_script = bool(words) and posixpath.normpath(words[0]) in folder.files and "test" in each.line
        is_subcommand = words[1:2] == ["test"] and words[0] not in ("npm", "pnpm", "yarn")
        is_usable = each.stands_alone and each.is_a_check and (is_script or is_subcommand)
        if is_usable and not why_no_check(each.line, folder):
            return [DetectedCheck("test", posixpath.basename(words[0]), tuple(each.words), is_guess=True)]
    return []


def not_taken(seen: Sequence[CiCommand], checks: Sequence[DetectedCheck]) -> list[CiCommand]:
    """Returns the commands that look like checks and that no detected check runs with the same words."""

    def is_taken(command: CiCommand) -> bool:
        program, *words = [word for word in command.words if word not in ("run", "python", "-m")]
        return any(calls(list(check.command), posixpath.basename(program), *words) for check in checks)

    unique = {each.line: each for each in seen if each.is_a_check}
    return [each for each in unique.values() if not is_taken(each)]


def _scripts(value: object, is_at_root: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(value, list):
        for item in value:
            yield from _scripts(item, is_at_root)
    settings = table(value) | table(value, "defaults", "run")
    is_at_root = is_at_root and "working-directory" not in settings
    for key, item in table(value).items():
        if key in _SCRIPT_KEYS:
            yield from ((script, is_at_root) for script in strings(item))
        if key == "uses" and "pre-commit/action" in str(item):
            yield "pre-commit run --all-files", False
        if key == "with":  # an action's `script` need not be shell, and one word is mostly a subcommand
            given = strings([table(item).get(name) for name in ("run", "command")])
            yield from ((script, False) for script in given if " " in script)
        else:
            yield from _scripts(item, is_at_root)
