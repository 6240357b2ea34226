"""Carries out the `inputs` command."""

import os
import stat
from collections.abc import Sequence

from proofrund.checks import batches
from proofrund.inputs import config_edit, history, messages, servers, views
from proofrund.inputs.proposal import folders_without_inputs, propose
from proofrund.inputs.resolving import usage_of
from proofrund.inputs.trace import Trace
from proofrund.inputs.tracing import find_strace, run_traced
from proofrund.inputs.usage import Usage
from proofrund.kernel.config.file import config_bytes, parse_config
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.tree import EXTRA, Lookup, Node
from proofrund.kernel.host.files.whole import write_atomically
from proofrund.kernel.requester import JobRequester
from proofrund.kernel.runner.in_worktree import in_worktree
from proofrund.kernel.runner.run import ObservedRun, executable_of
from proofrund.kernel.text import command_line, printable
from proofrund.kernel.worktree import Project

_READ_OUTSIDE, _CANNOT_TELL = 1, 2
_SLOWDOWN = 5


def inputs(message: messages.Inputs, requester: JobRequester) -> int:
    project, name = requester.project, os.fsdecode(message.name)
    batches.choose(project, [name])
    check = project.config.checks[name]
    if message.write and check.bind == "head":
        raise ProofRunError(f"{printable(name)} has `bind: head`, which rules out inputs; remove that first")
    runs, traces, doubt = _trace_with_needs(name, message.timeout, requester)
    tree = project.tracker.snapshot(requester.progress).tree
    own = usage_of(traces[-1:], project, tree) if name in runs else Usage()
    covered, spent = sum(1 for _ in tree.walk()), sum(run.duration_ms for run in runs.values())
    outside = _outside(project, name, own, tree)
    if not doubt:
        requester.say_lines([views.summary(name, len(own.read), covered, spent)])
    if outside:
        requester.say_lines(views.audit(outside))
    if doubt:
        requester.say_lines([f"Nothing is proposed, because {doubt}."])
        return _READ_OUTSIDE if outside else _CANNOT_TELL
    if (tests := runs[name].tests) and tests.skipped:
        requester.say_lines([views.skipped(len(tests.skipped))])

    runs_git = project.worktree.root in runs[name].reported.git_worktrees
    if check.inputs and not outside:
        requester.say_lines(_gaps_in_declared(project, name, own, tree))
        requester.say_lines(_commits_kept(project, check.inputs, own, runs_git, "the declared"))
    # What a needed check builds is ignored by git, so its sources stand in for it.
    usage = usage_of(traces, project, tree) if check.needs else own
    if not usage.read:
        requester.say_lines(["Nothing is proposed, because it read no covered file."])
        return _CANNOT_TELL
    if not (patterns := propose(usage, tree, project.folder)):
        advice = ["Remove its `inputs`."] if outside else []
        requester.say_lines([views.nothing_narrower(usage.listed), *advice])
    elif patterns != check.inputs:
        requester.say_lines(views.proposal(patterns))
        requester.say_lines(_commits_kept(project, patterns, usage, runs_git, "these"))
        if message.write:
            _write(project, name, patterns)
            requester.say_lines([f"Wrote them to {CONFIG_NAME}. Next: proofrun run {command_line([name])}"])
            return 0
        requester.say_lines([f"To put them in the config: proofrun inputs {command_line([name])} --write"])
    return _READ_OUTSIDE if outside else 0


def _trace_with_needs(
    name: str, timeout: float, requester: JobRequester
) -> tuple[dict[str, ObservedRun], list[Trace], str]:
    """Runs the check after its needs. It stops at the first run that leaves a doubt, and returns that too."""
    project, caller = requester.project, requester.caller
    strace = find_strace(caller)
    runs: dict[str, ObservedRun] = {}
    traces = []
    for each in project.config.with_needs([name]):
        command, shown = project.commands[each], printable(each)
        if command.image:
            raise ProofRunError(f"{shown} runs in a container, where its reads cannot be traced")
        if not command.each and not executable_of(command, project.worktree.root, caller):
            raise ProofRunError(f"cannot start {printable(command.argv[0])}, which {shown} runs: not found")
        limit = timeout or _SLOWDOWN * (project.config.checks[each].timeout or 0)
        requester.warn(f"proofrun: tracing {shown}: {printable(command.line)}\n")
        with in_worktree(project, requester.progress) as site, project.shown_as_running(each):
            project.require_covered(site.start.tree)
            runs[each], trace = run_traced(strace, command, site, caller, limit or None)
        traces.append(trace)
        if doubt := _doubt(shown, runs[each], trace):
            return runs, traces, doubt
    return runs, traces, ""


def _doubt(name: str, run: ObservedRun, trace: Trace) -> str:
    """Returns why the run may have read less than a passing run does, or "" if there is no such reason."""
    if run.failure == "timeout":
        return f"{name} timed out before it had read everything; raise --timeout"
    if trace.gap:
        return f"the trace of {name} is incomplete: {trace.gap}"
    if server := servers.outside_server(trace):
        return (
            f"the trace of {name} is incomplete: it talked to a daemon at {server}, which may have read "
            "files for it. Stop the daemon, or run the tool without it"
        )
    if run.could_not_tell:
        return f"{name} could not tell ({run.could_not_tell}), so it may have stopped early"
    if not run.passed:
        return (
            f"{name} failed ({run.failure or f'exit {run.exit_code}'}), and a run that fails may stop early"
        )
    return ""


def _patterns(project: Project, typed: Sequence[str]) -> Patterns:
    return Patterns(from_root(typed, os.fsdecode(project.folder)))


def _outside(project: Project, name: str, usage: Usage, tree: Node) -> list[bytes]:
    """Returns the files that were read, and that the check's receipts do not depend on."""
    declared = _patterns(project, project.config.checks[name].inputs)
    if not any(declared.match(path) for path, _ in tree.walk()):  # such a check has no subject
        return sorted(usage.read) if declared.patterns else []
    subject = project.subject(name).of(tree)
    files, extras = Lookup(subject), subject.files()
    return sorted(path for path in usage.read if not files.leaf(path) and EXTRA + path not in extras)


def _gaps_in_declared(project: Project, name: str, usage: Usage, tree: Node) -> list[str]:
    declared = _patterns(project, project.config.checks[name].inputs)
    # Only a pattern for the whole folder matches a name that no file has.
    listed = [folder for folder in usage.listed if not declared.match(os.path.join(folder, b"\x01"))]
    found = folders_without_inputs(usage.found, project.subject(name).of(tree))
    return views.audit_passed(listed, found, [path for path in usage.absent if not declared.match(path)])


def _commits_kept(
    project: Project, typed: Sequence[str], usage: Usage, runs_git: bool, which: str
) -> list[str]:
    if runs_git:
        return [views.RUNS_GIT]
    patterns = _patterns(project, typed)
    # An edit of the config may have changed the command.
    always = usage.read | {os.path.join(project.folder, CONFIG_NAME.encode())}

    def ends_a_pass(path: bytes) -> bool:
        is_read_submodule = path.endswith(b"/") and any(each.startswith(path) for each in always)
        return path in always or is_read_submodule or patterns.match(path)

    commits = history.recent_changes(project.worktree.root)
    kept = sum(not any(map(ends_a_pass, paths)) for paths in commits)
    return [views.kept(kept, len(commits), which)] if commits else []


def _write(project: Project, name: str, patterns: tuple[str, ...]) -> None:
    path = os.path.realpath(os.path.join(project.path, CONFIG_NAME.encode()))
    data = config_bytes(os.fsdecode(path))
    if parse_config(data, CONFIG_NAME).checks.get(name) != project.config.checks[name]:
        raise ProofRunError(
            f"{printable(name)} changed in {CONFIG_NAME} during the run, so nothing was written"
        )
    mode = stat.S_IMODE(os.stat(path).st_mode)
    write_atomically(path, config_edit.with_inputs(data, name, patterns))
    os.chmod(path, mode)
