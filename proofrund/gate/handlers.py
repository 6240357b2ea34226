"""Handles `gate`, `gate-annotate` and `accept-config`."""

import msgspec

from proofrund.checks.pre_commit import outside_pre_commit
from proofrund.checks.status import Status
from proofrund.gate import held_checks, messages, views
from proofrund.gate.enforcing import enforce
from proofrund.gate.proofs import FindSignedRun
from proofrund.gate.views import GateReport
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.requester import JobRequester, LocalRequester
from proofrund.kernel.text import as_json, command_line, in_image, printable


def gate(message: messages.Gate, requester: JobRequester) -> int:
    return gate_with(message, requester, None)


def gate_with(message: messages.Gate, requester: JobRequester, find_signed: FindSignedRun | None) -> int:
    try:
        caller = outside_pre_commit(requester.caller)
        report = enforce(requester.project, message, caller, requester.progress, find_signed)
    except (ProofRunError, OSError) as error:
        if message.json:  # a program that asked for JSON gets it even if the gate cannot start
            requester.say(as_json(GateReport.of_error(error)))
        raise
    requester.say(as_json(report) if message.json else views.gate_text(report, requester.wants_colour))
    return 0 if report.verdict is Status.PASS else 1


def annotate(message: messages.Annotate, requester: LocalRequester) -> None:
    try:
        report = msgspec.json.decode(message.report, type=GateReport)
    except msgspec.DecodeError:
        raise ProofRunError("the gate gave no report") from None
    requester.say(views.annotations(report))
    with open(message.summary_file, "a", encoding="utf-8") as file:
        file.write(views.summary(report))


def accept_config(_: messages.AcceptConfig, requester: LocalRequester) -> None:
    worktree, project = requester.worktree, requester.project  # a config that does not parse is an error
    folder, weakened = held_checks.awaiting_acceptance(project, requester.cwd)
    config = held_checks.declared_in(worktree, folder)
    if folder != project.path:
        requester.say(f"In {printable(worktree.relative(folder) or b'.')}/\n")
    requester.say_lines(printable(f"  {name}: {how}") for name, how in weakened.items())
    for name in config.gating():
        check = config.checks[name]
        requester.say(f"  {printable(name)} now runs: {command_line(check.command)}\n")
        if check.each:
            requester.say(f"    for each line of: {command_line(check.each)}\n")
        if check.image:
            requester.say(f"    {in_image(check.image, check.setup)}\n")
    requester.require_approval("Judge agents' work by the config as it is now?")
    held_checks.accept(folder, config, git.head(worktree.root))
    requester.say("accepted\n")
