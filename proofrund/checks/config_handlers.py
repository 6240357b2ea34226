"""Handles `init`, `allow` and `deny`."""

import os
from pathlib import Path

from proofrund.checks import approvals, init_text, messages
from proofrund.checks.init import write_config
from proofrund.kernel.errors import NoKeyError, ProofRunError
from proofrund.kernel.host.process import resolve
from proofrund.kernel.log.keys import load_or_make_key
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import command_line, in_image, printable
from proofrund.kernel.worktree import config_folder, find_root
from proofrund.protocol import Allowed


def init(message: messages.Init, requester: LocalRequester) -> None:
    find_root(requester.cwd)
    created = write_config(Path(os.fsdecode(requester.cwd)), message.container)
    requester.say(f"created {printable(str(created.path))}\n")
    try:
        load_or_make_key()
    except NoKeyError as error:
        requester.warn(f"proofrun: runs will not be recorded: {error}\n")
    found, search_path = created.found, requester.env.get("PATH", os.defpath)
    programs = dict.fromkeys(check.executable for check in found.checks if not check.image)
    missing = [program for program in programs if not resolve(program, requester.cwd, search_path)]
    requester.say(init_text.findings(found, missing))
    if message.container:
        requester.say(init_text.containers(found))
    if found.tests_not_run:
        requester.warn(init_text.warning(found))
    requester.say(init_text.next_steps(found))


def allow(_: messages.Allow, requester: LocalRequester) -> None:
    project = requester.project
    if not project.config_digest:
        raise ProofRunError("there is no .proofrun.yml here or above to allow")
    # Nothing is redacted, since `TOKEN=$(anything)` would hide a command. This goes only to a terminal.
    listing = f"In {printable(project.path)}:\n"
    for name, check in project.config.checks.items():
        auto = " (auto)" if check.auto else ""
        listing += f"  {printable(name)}{auto}: {command_line(check.command)}\n"
        if check.each:
            listing += f"    for each line of: {command_line(check.each)}\n"
        if check.image:
            listing += f"    {in_image(check.image, check.setup)}\n"
        for variable, value in check.env.items():
            listing += f"    with {command_line([variable])}={command_line([value])}\n"
    for name, guard in project.config.guards.items():
        if guard.command:
            listing += f"  guard {name}: {command_line(guard.command)}\n"
    requester.require_approval(
        f"{listing}"
        "ProofRun may then run these unasked, with this shell's environment. That runs this repository's\n"
        "code, later edits included, outside any agent's sandbox. Allow?"
    )
    # The daemon gets the secrets first, or it could see the approval and start a check without them.
    approvals.revoke(project.path)
    told = requester.tell_daemon(Allowed())
    approvals.grant(project.path, project.config_digest, requester.request.env, requester.request.umask)
    requester.say("allowed, until the config changes or `proofrun deny`\n")
    if told:
        requester.tell_daemon(Allowed())
    elif any(check.auto for check in project.config.checks.values()):
        requester.warn(
            "proofrun: `auto` needs the daemon, and none serves this shell; see `proofrun doctor`\n"
        )


def deny(_: messages.Deny, requester: LocalRequester) -> None:
    was_allowed = approvals.revoke(config_folder(requester.worktree.root, requester.cwd))
    requester.say("denied: nothing here runs unasked\n" if was_allowed else "this config was not allowed\n")
