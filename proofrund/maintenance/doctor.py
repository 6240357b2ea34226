"""Handles `doctor`, which reports problems with the setup and how to fix them."""

import os
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from proofrund.agents.hosts import gaps
from proofrund.agents.turn_places import declares_guards
from proofrund.checks import approvals
from proofrund.checks.auto_runner import approval_of
from proofrund.gate import git_hook
from proofrund.guards.judging import Judge
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.containers.engine import ContainerError, Engine
from proofrund.kernel.errors import ConfigError, NoKeyError, ProofRunError
from proofrund.kernel.host.limits import inotify_limits
from proofrund.kernel.log.keys import key_path, load_key
from proofrund.kernel.log.survey import counted_logs, uncounted_logs
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import counted, printable, some_of, storable
from proofrund.kernel.worktree import Project, Worktree, config_folder
from proofrund.maintenance.messages import Doctor, Finding
from proofrund.protocol import DaemonReport

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


def doctor(message: Doctor, requester: LocalRequester) -> int:
    findings = [*message.about_client, *_examine(requester, message.daemon)]
    for level, topic, text, remedy in findings:
        word = click.style(f"{level:<8}", fg=_COLOURS[level]) if requester.wants_colour else f"{level:<8}"
        requester.say(f"{word}{topic:<8}{printable(text)}\n")
        if remedy:
            requester.say(f"{'':<16}{printable(remedy)}\n")
    return int(any(finding.level == "problem" for finding in findings))


def _examine(requester: LocalRequester, daemon: DaemonReport | None) -> Iterator[Finding]:
    yield _key()
    try:
        worktree = requester.worktree
    except ProofRunError as error:
        yield Finding("problem", "git", str(error), "run this inside a git worktree")
        return
    yield from _feed(worktree, daemon)
    yield from _hooks(worktree, requester.cwd, declares_guards(requester.worktrees, requester.cwd))
    yield _log(worktree)
    try:
        yield from _other_logs(worktree)
    except ProofRunError as error:
        yield Finding("problem", "logs", str(error), "correct it; until then there is no status")
        return
    try:
        yield from _project(requester.project, requester.env)
        yield from _guards(requester.project)
    except ConfigError as error:
        yield Finding("problem", "config", str(error), "correct it; until then there is no status")


def _key() -> Finding:
    path = storable(key_path())
    try:
        key = load_key()
    except NoKeyError as error:
        return Finding("problem", "key", str(error), "until it can be read, runs are not recorded")
    if not key:
        return Finding(
            "note", "key", f"there is none yet at {path}", "`proofrun init` or the first run makes it"
        )
    if stat.S_IMODE(os.stat(key_path()).st_mode) & 0o077:
        return Finding("problem", "key", f"other users may read {path}", f"chmod 600 {path}")
    return Finding("ok", "key", path)


def _feed(worktree: Worktree, daemon: DaemonReport | None) -> Iterator[Finding]:
    if not daemon:
        return
    for kept in daemon.worktrees:
        if kept.path == storable(worktree.root) and kept.feed == "inotify":
            yield Finding("ok", "feed", "inotify: a question costs the same at any size")
        elif kept.path == storable(worktree.root) and kept.feed == "watchman":
            yield Finding("ok", "feed", "watchman: a status trusts it; runs, hooks and gates sweep")
        elif kept.path == storable(worktree.root) and kept.feed_reason:
            remedy = (
                "answers are exact, but PASS costs a sweep; after removing the cause, `proofrun daemon stop`"
            )
            yield Finding("note", "feed", f"{kept.feed} ({kept.feed_reason})", remedy)


def _hooks(worktree: Worktree, cwd: bytes, guarded: bool) -> Iterator[Finding]:
    project, root = (Path(os.fsdecode(path)) for path in (config_folder(worktree.root, cwd), worktree.root))
    for text, remedy in gaps.survey(project, root, git_hook.is_installed(worktree.root), guarded):
        yield Finding("note" if remedy else "ok", "hooks", storable(os.fsencode(text)), remedy)


def _guards(project: Project) -> Iterator[Finding]:
    """Proves each pattern by its examples. It runs no command."""
    for name, guard in project.config.guards.items():
        if guard.command and not approval_of(project):
            yield Finding("note", "guards", f"hooks skip {name}, since it is a command", "`proofrun allow`")
        elif guard.pattern and (problem := Judge(project, name, None).disproof()):
            yield Finding("problem", "guards", f"{name}: {problem}", "correct it; until then the gate fails")


def _log(worktree: Worktree) -> Finding:
    log = worktree.log
    try:
        records, broken = log.read_all(keep=1)
    except ProofRunError as error:
        return Finding("problem", "log", f"it cannot be verified: {error}", "no receipt counts until it can")
    if broken:
        remedy = "`proofrun run-all` sets it aside, keeps it, and starts a new one"
        return Finding("problem", "log", f"it does not verify: {broken}", remedy)
    if not log.file.is_writable():
        remedy = "receipts wait in .proofrun/ and still count; any run outside the sandbox folds them in"
        return Finding("note", "log", "the git directory is read-only", remedy)
    return Finding(
        "ok", "log", f"{counted(records[-1].seq if records else 0, 'record')} in {storable(log.file.path)}"
    )


def _other_logs(worktree: Worktree) -> Iterator[Finding]:
    others = counted_logs(worktree.log)
    if sound := [other.records for other in others if not other.problem]:
        yield Finding("ok", "logs", f"{counted(sum(sound), 'record')} in {counted(len(sound), 'other log')}")
    for origin, _, problem in others:
        if problem:
            remedy = "a run there by its key sets it aside; if that cannot be, move its folder out of .git"
            yield Finding("problem", "logs", f"{origin}: {problem}", remedy)
    for text in uncounted_logs(worktree.log):
        yield Finding("note", "logs", text)


def _project(project: Project, env: Mapping[str, str]) -> Iterator[Finding]:
    tree = project.tracker.snapshot().tree
    yield from _watch_limit(project.tracker.folder_count)
    if tree.unreadable:
        paths = some_of([storable(path) for path in tree.unreadable])
        yield Finding(
            "problem",
            "files",
            f"cannot read {paths}, which rules out PASS",
            "make them readable, or ignore them",
        )
    if not project.has_config:
        yield Finding("note", "config", f"there is no {CONFIG_NAME}", "`proofrun init` writes one")
        return
    for name in project.config.checks:
        project.require_every_input(name, tree)
    yield Finding(
        "ok",
        "config",
        f"{counted(len(project.config.checks), 'check')} in {storable(project.path)}/{CONFIG_NAME}",
    )
    yield from _containers(project, env)
    if any(check.auto for check in project.config.checks.values()):
        yield _approval(project)


def _containers(project: Project, env: Mapping[str, str]) -> Iterator[Finding]:
    names = sorted({check.image for check in project.config.checks.values()} - {""})
    try:
        engine = Engine(env)
        yield Finding("ok", "engine", f"{engine.version()} at {storable(os.fsencode(engine.path))}")
    except ContainerError as error:
        if names:
            yield Finding("problem", "engine", *str(error).rsplit("; ", 1))
        return
    for name in names:
        try:
            yield Finding("ok", "image", f"{name} is {engine.image(name).id[:12]}")
        except ContainerError as error:
            yield Finding("problem", "image", *str(error).rsplit("; ", 1))


def _watch_limit(folders: int) -> Iterator[Finding]:
    if limits := inotify_limits():
        watches, instances = limits
        text = f"it needs {folders:,} of your {watches:,} inotify watches, and 1 of {instances:,} instances"
        remedy = f"sudo sysctl fs.inotify.max_user_watches={max(4 * folders, 524288)}"
        yield (
            Finding("ok", "limits", text)
            if 2 * folders < watches
            else Finding("note", "limits", text, remedy)
        )


def _approval(project: Project) -> Finding:
    approval = approvals.find(project.path)
    if not approval or approval.config != project.config_digest:
        cause = "the config changed after it was allowed" if approval else "this config has not been allowed"
        return Finding("note", "auto", f"nothing reruns: {cause}", "`proofrun allow`")
    if approval.withheld:
        names = some_of([storable(name) for name in approval.withheld])
        remedy = "if a check needs them after the daemon has restarted, `proofrun allow` again"
        return Finding("ok", "auto", f"allowed; only the daemon's memory holds {names}", remedy)
    return Finding("ok", "auto", "allowed")
