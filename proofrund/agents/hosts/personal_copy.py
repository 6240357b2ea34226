"""Repeats a project's hook in the user's personal settings, for a host that starts in a subfolder.

Claude Code then skips the project's shared settings, but reads the personal ones at the worktree's root.
Where it reads both, it runs identical handlers once.
"""

import os
from pathlib import Path

from proofrund.agents.hosts import registration
from proofrund.agents.hosts.catalog import Host
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents


def add(host: Host, project: Path, root: bytes, run: bool, guarded: bool) -> Path | None:
    """Returns the file that it is in, or None if the host reads no such file for this project."""
    if os.fsencode(project) != root or not (path := host.personal_settings(project)):
        return None
    if not os.path.lexists(path):
        _keep_out_of_commits(root, os.fsencode(path.relative_to(project)))
    registration.add(host, path, "proofrun", run, guarded)
    return path


def _keep_out_of_commits(root: bytes, name: bytes) -> None:
    """Has git ignore the file, as the host does when it makes the file itself."""
    exclude = Path(os.fsdecode(git.path_of(root, "--git-common-dir")), "info/exclude")
    text = contents(os.fsencode(exclude)) or b""
    if b"/" + name not in text.splitlines():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("ab") as file:
            file.write((b"\n" if text and not text.endswith(b"\n") else b"") + b"/" + name + b"\n")
