"""Runs `proofrun` under bubblewrap, with the mounts that the agents' own sandboxes make."""

import os
import shutil
from pathlib import Path

from tests.support import need

KEYS = ".local/state/proofrun/keys"


class Sandbox:
    def __init__(self, repo, host, denied=(), masked=(), hides_bwrap=False):
        """`denied` are folders in the home, and `masked` are files in the project."""
        need("bwrap")
        self.repo, home, git = repo, Path.home(), repo.path / ".git"
        temporary = home.parent / "sandbox-tmp"
        temporary.mkdir(exist_ok=True)
        self.words = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        self.words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        self.words += ["--bind", temporary, temporary, "--setenv", "TMPDIR", temporary]
        self.words += ["--bind", repo.path, repo.path, "--tmpfs", os.environ["XDG_RUNTIME_DIR"]]
        self.words += ["--remount-ro", os.environ["XDG_RUNTIME_DIR"]]
        for path in {"codex": [git], "claude": [git / "hooks", git / "config"]}[host]:
            self.words += ["--ro-bind", path, path]
        for folder in denied:
            self.words += ["--tmpfs", home / folder]
        for name in masked:
            self.words += ["--ro-bind", "/dev/null", repo.path / name]
        if hides_bwrap:  # as where a sandbox cannot be made inside another
            self.words += ["--ro-bind", shutil.which("false"), shutil.which("bwrap")]

    def proofrun(self, *words, exits=0):
        done = self.repo.call([*self.words, "proofrun", *words], exits=exits)
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr
