"""What `gate` must enforce."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from proofrund.core.config import Check, Config
from proofrund.core.errors import ProofRunError
from proofrund.core.patterns import Patterns, from_root
from proofrund.core.policy import as_they_stood, weakenings
from proofrund.core.text import printable
from proofrund.service.policies import held_project, project_at
from proofrund.service.worktree import Project
from proofrund.system import git
from proofrund.system.files import contents
from proofrund.system.process import resolve
from proofrund.system.project_detection import KINDS, detect_checks

_PARSE_PYTHON = """\
import os, subprocess
listing = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard", "*.py"])
for path in filter(os.path.isfile, listing.split(b"\\0")):
    compile(open(path, "rb").read(), os.fsdecode(path), "exec", dont_inherit=True)
"""
_PARSE_JAVASCRIPT = """\
git ls-files -zco --exclude-standard '*.js' '*.mjs' '*.cjs' |
  xargs -0 sh -c 'for file; do [ ! -f "$file" ] || node --check "./$file" || exit 1; done' sh
"""


class Demand(NamedTuple):
    """Checks to hold the code to, and where they come from."""

    origin: str
    project: Project
    always_run: bool = False
    outputs: tuple[str, ...] | None = None
    """For detected checks, what they are known to write."""

    def retries(self) -> list["Demand"]:
        """A first build makes files, and so outdates its own receipt; a second usually finds them made.

        Ignoring the outputs comes last, since `status` knows nothing of that and shows such receipts STALE.
        """
        if self.outputs is None:
            return []
        config = replace(self.project.config, ignore=self.outputs)
        ignoring = Project(self.project.worktree, self.project.folder, config)
        return [self, self._replace(project=ignoring)] if self.outputs else [self]


class Demands(NamedTuple):
    demands: list[Demand]
    skipped: dict[str, str]
    """Kinds of check that detection left out, and why."""


def demands(
    project: Project, cwd: bytes, base: str | None, verifiers: Sequence[str], search_path: str
) -> Demands:
    worktree = project.worktree
    found = [Demand("config", project)]
    skipped: dict[str, str] = {}
    if not project.has_config:
        config, skipped = _detected(project, search_path)
        found = [
            Demand(
                "detected",
                Project(worktree, project.folder, replace(config, ignore=())),
                outputs=config.ignore,
            )
        ]
    if held := held_project(worktree, cwd):
        found.append(Demand("as it stood", held))
    if base is not None and (theirs := project_at(worktree, cwd, commit_of(project, base))):
        ours = project.config if project.folder == theirs.folder else Config()
        if weakened := weakenings(theirs.config, ours):
            found.append(
                Demand(base, Project(worktree, theirs.folder, as_they_stood(theirs.config, weakened)))
            )
    checks = {
        f"verifier {number}" if len(verifiers) > 1 else "verifier": Check(
            command=("sh", "-c", line), required=True
        )
        for number, line in enumerate(verifiers, 1)
    }
    config = Config(checks=checks, ignore=found[0].outputs or project.config.ignore)
    found.append(Demand("--verifier", Project(worktree, project.folder, config), always_run=True))
    return Demands([demand for demand in found if demand.project.config.checks], skipped)


def commit_of(project: Project, revision: str) -> str:
    words = "rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"
    if commit := git.ask(project.worktree.root, *words, ok=(0, 1)).decode().strip():
        return commit
    raise ProofRunError(f"{printable(revision)} is not a commit here; a shallow clone may need to fetch it")


def missing_text(cwd: bytes, text: bytes, file: bytes) -> str | None:
    """Why the file does not hold the text, if it does not."""
    data = contents(os.path.join(cwd, file))
    if data is None:
        return "there is no such file"
    return None if text.replace(b"\r\n", b"\n") in data.replace(b"\r\n", b"\n") else "it is not there"


def uncovered(found: Sequence[Demand], base: str | None) -> list[bytes]:
    """Changed files that no check depends on."""
    checks = [(demand.project, check) for demand in found for check in demand.project.config.checks.values()]
    if not checks or not all(check.inputs for _, check in checks):
        return []
    inputs = [Patterns(from_root(check.inputs, os.fsdecode(project.folder))) for project, check in checks]
    project = found[0].project
    root = project.worktree.root
    changed = git.ask(root, "ls-files", "-zo", "--exclude-standard")
    if since := commit_of(project, base) if base else git.head(root):
        changed += git.ask(root, "diff", "-z", "--name-only", "--no-renames", since, "--")
    ignore = Patterns(project.ignore)
    return sorted(
        {p for p in changed.split(b"\0") if p and not any(each.match(p) for each in (ignore, *inputs))}
    )


def _detected(project: Project, search_path: str) -> tuple[Config, dict[str, str]]:
    detected = detect_checks(Path(os.fsdecode(project.path)))
    checks = {} if any(check.kind == "build" for check in detected) else dict(_parsers(project, search_path))
    skipped: dict[str, str] = {
        kind: "no entry point was found" for kind in KINDS if all(c.kind != kind for c in detected)
    }
    if checks:
        skipped["build"] = "no entry point was found, so the files were only parsed"
    for check in detected:
        # A missing build or test tool is a failure: skipping it would pass code that never ran.
        if check.kind in ("types", "lint") and not resolve(check.command[0], project.path, search_path):
            skipped[check.name] = f"{check.command[0]} is not installed"
        else:
            checks[check.name] = Check(command=check.command, env=check.env, required=True)
    return Config(checks=checks, ignore=tuple(cache for check in detected for cache in check.caches)), skipped


def _parsers(project: Project, search_path: str) -> Iterator[tuple[str, Check]]:
    def has(*patterns: str) -> bool:
        return bool(git.ask(project.path, "ls-files", "-co", "--exclude-standard", *patterns))

    if has("*.py"):
        python = next(
            (n for n in (".venv/bin/python", "python3") if resolve(n, project.path, search_path)),
            sys.executable,
        )
        yield "parse", Check(command=(python, "-I", "-c", _PARSE_PYTHON), required=True)
    # With JSX or TypeScript about, plain node may not be what reads these files.
    if (
        has("*.js", "*.mjs", "*.cjs")
        and not has("*.jsx", "*.tsx", "*.ts")
        and resolve("node", project.path, search_path)
    ):
        yield "parse-js", Check(command=("sh", "-c", _PARSE_JAVASCRIPT), required=True)
