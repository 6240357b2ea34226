"""From a check's name, or a typed command, to exactly what will be started."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from proofrund.core.config import CONFIG_NAME, Check
from proofrund.core.environment import split_narrowing, without_git_variables
from proofrund.core.errors import ProofRunError
from proofrund.core.records import invocation_digest
from proofrund.core.text import storable
from proofrund.service.observation import Recipe
from proofrund.service.worktree import Project
from proofrund.system.process import Caller

MAX_NAME_LENGTH = 200


class Plan(NamedTuple):
    name: str
    declared: Check | None
    recipe: Recipe
    invocation: str
    withheld: tuple[str, ...] = ()
    """Variables kept from the check, whole or in part, because they would narrow which tests run."""


def plan(project: Project, name: str, argv: Sequence[str], timeout: float, caller: Caller) -> Plan:
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise ProofRunError(f"a check's name is 1 to {MAX_NAME_LENGTH} printable characters")
    check = project.config.checks.get(name)
    if not check and not argv:
        declared = ", ".join(project.config.checks)
        cause = f"{CONFIG_NAME} declares only {declared}" if declared else "no check is declared"
        example = f"proofrun run {shlex.quote(name)} -- pytest"
        raise ProofRunError(f"{cause}; to run {name}, give its command after `--`, as in `{example}`")
    env = without_git_variables(caller.env)
    unnarrowed, narrowing = split_narrowing(env)
    if check and (not argv or tuple(argv) == check.command):
        moved = {"PWD": os.fsdecode(project.path)} if caller.cwd != project.path else {}
        withheld = tuple(variable for variable in narrowing if variable not in check.env)
        env = unnarrowed | moved | check.env
        recipe = Recipe(
            check.command, project.folder, env, timeout or check.timeout, check.junit, check.artifacts
        )
        return Plan(name, check, recipe, project.invocations[name], withheld)
    folder = project.worktree.relative(caller.cwd)
    # With the narrowing in its digest, this run cannot stand in for the same argv once that is declared.
    invocation = invocation_digest(
        argv, storable(folder), {variable: env[variable] for variable in narrowing}
    )
    return Plan(name, None, Recipe(tuple(argv), folder, env, timeout or None), invocation)
