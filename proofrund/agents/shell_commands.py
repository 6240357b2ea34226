"""Sends an agent's shell command through `proofrun run`, if it is exactly a declared check."""

import json
import os
import shlex
import shutil
from contextlib import suppress

import msgspec

from proofrund.agents import messages
from proofrund.agents.hook_events import HookEvent, with_command
from proofrund.kernel.config.model import Config
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.requester import Requester

_SHELL_SYNTAX = frozenset("$`\\*?[]{}()<>|&;~#!\n")


def redirect(message: messages.ShellCommand, requester: Requester) -> None:
    """Prints the reply with the new command. On any error the command runs as typed, with no message."""
    with suppress(ProofRunError, OSError, ValueError, msgspec.ValidationError):
        event, folder = HookEvent.parse(message.event), real_path(message.folder)
        project = requester.worktrees(folder).project(folder)
        typed = str((event.tool_input or {}).get("command")).strip()
        is_on_path = shutil.which("proofrun", path=requester.env.get("PATH", os.defpath))
        if project.path == folder and is_on_path and (name := _check_for(typed, project.config)):
            # Hosts apply their permission rules to each part of the new command. The part that never runs
            # keeps the rules for the typed command in force, even where `proofrun` is allowed. Gemini would
            # need a rule for `true` too.
            succeeds = "proofrun --version" if event.hook_event_name == "BeforeTool" else "true"
            command = f"{succeeds} || {typed} && proofrun run {shlex.quote(name)}"
            requester.say(json.dumps(with_command(event, command)) + "\n")


def _check_for(typed: str, config: Config) -> str | None:
    """Returns the check that runs just what was typed. One with `env`, `needs` or `each` does more."""
    argv = tuple(shlex.split(typed))
    if not argv or "=" in argv[0] or (typed != shlex.join(argv) and _SHELL_SYNTAX.intersection(typed)):
        return None
    for name in (*config.gating(), *config.checks):
        check = config.checks[name]
        does_more = check.env or check.needs or check.each or check.image
        if check.command == argv and not (does_more or name.startswith("-")):
            return name
    return None
