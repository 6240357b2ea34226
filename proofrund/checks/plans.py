"""Turns a check's name, and the words typed after it, into the command to run."""

import os
import shlex
from collections.abc import Sequence

from msgspec.structs import asdict, replace

from proofrund.checks.added_arguments import with_arguments
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.process import Caller
from proofrund.kernel.runner.command import Command, PartialCommand
from proofrund.kernel.runner.environment import narrowing_variables
from proofrund.kernel.text import printable
from proofrund.kernel.worktree import Project

MAX_NAME_LENGTH = 200


def command_for(project: Project, name: str, argv: Sequence[str], caller: Caller) -> Command:
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise ProofRunError(f"a check's name is 1 to {MAX_NAME_LENGTH} printable characters")
    declared = project.commands.get(name)
    if declared and (not argv or tuple(argv) == declared.argv):
        return declared
    if argv and argv[0].startswith("-"):
        if not declared:
            raise ProofRunError(
                f"{name} is not declared, so there is no command to add {printable(argv[0])} to"
            )
        return PartialCommand(**asdict(replace(declared, argv=with_arguments(declared.argv, argv))))
    if not argv:
        names = ", ".join(project.commands)
        cause = f"{CONFIG_NAME} declares only {names}" if names else "no check is declared"
        example = f"proofrun run {shlex.quote(name)} -- pytest"
        raise ProofRunError(f"{cause}; to run {name}, give its command after `--`, as in `{example}`")
    # A typed command keeps the variables that narrow its tests. They are part of its invocation, so this
    # run cannot stand in for the same words once they are declared.
    folder = os.fsdecode(project.worktree.relative(caller.cwd))
    return Command(tuple(argv), folder, narrowing_variables(caller.env))
