"""Finds where the hook is installed, and where a host would skip it or call it twice."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from proofrund.agents.hosts import registration
from proofrund.agents.hosts.catalog import HOSTS, Host
from proofrund.kernel.errors import ProofRunError


class Remark(NamedTuple):
    text: str
    remedy: str = ""
    """Empty if nothing is wrong."""


def survey(project: Path, root: Path, has_git_hook: bool, guarded: bool) -> Iterator[Remark]:
    """Examines each host's files for `project`, in the worktree at `root`. Unused hosts go unmentioned."""
    for host in HOSTS.values():
        personal = host.personal_settings(root)
        shared = [host.settings(folder) for folder in dict.fromkeys([project, root])]
        found = {
            path: events
            for path in (host.settings(None), *shared, personal)
            if path and (events := _events(host, path))
        }
        if not found:
            continue
        install = f"`proofrun hook install {host.name}"
        for path, events in found.items():
            if missing := [event for event in host.events(guarded=False) if event not in events]:
                option = " --user" if path == host.settings(None) else ""
                remedy = f"{install}{option}` adds that; repeat --run if you use it"
                yield Remark(f"{path} does not call the hook for {', '.join(missing)}", remedy)
            else:
                yield Remark(f"{host.name}: {path}")
        if guarded and not any(registration.guards_writes(host, path) for path in found):
            option = " --user" if list(found) == [host.settings(None)] else ""
            remedy = f"{install}{option}` adds that; repeat --run if you use it"
            yield Remark(
                f"guards are declared, but {host.name} does not call the hook before a write", remedy
            )
        is_for_user = host.settings(None) in found
        if is_for_user and len(found) > 1:
            remedy = f"`proofrun hook uninstall {host.name}`, here or with --user"
            yield Remark(f"{host.name} has the hook at two levels, so it may call it twice", remedy)
        if host.needs_project_folder and not is_for_user and personal not in found:
            remedy = f"{install}` mends that" if personal and project == root else f"or use {install} --user`"
            prefix = "" if personal and project == root else "start it in the project's folder, "
            yield Remark(f"{host.name} does not load the hook when started in a subfolder", prefix + remedy)
        if host.skips_git_hooks and has_git_hook:
            remedy = "its turns are still gated; `proofrun gate` in CI checks what it commits"
            yield Remark(f"{host.name}'s shell skips git hooks, so its commits are not gated", remedy)


def _events(host: Host, path: Path) -> list[str]:
    try:
        return registration.events(host, path) if os.path.exists(path) else []
    except (ProofRunError, OSError):  # the host cannot load such a file either
        return []
