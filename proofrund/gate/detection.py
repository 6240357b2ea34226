"""Detects the checks that `gate` runs for a project with no config."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from proofrund.kernel.config.detection import KINDS, config_of, detect_checks
from proofrund.kernel.config.model import Check, Config
from proofrund.kernel.host import git
from proofrund.kernel.host.process import resolve
from proofrund.kernel.worktree import Project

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


class Detected(NamedTuple):
    config: Config
    outputs: tuple[str, ...]
    """The paths that the checks are known to write."""
    skipped: dict[str, str]
    """Kinds of check that were left out, and why."""


def detect(project: Project, search_path: str) -> Detected:
    detected = detect_checks(Path(os.fsdecode(project.path)))
    checks = {} if any(check.kind == "build" for check in detected) else dict(_parsers(project, search_path))
    skipped: dict[str, str] = {
        kind: "no entry point was found" for kind in KINDS if all(c.kind != kind for c in detected)
    }
    if checks:
        skipped["build"] = "no entry point was found, so the files were only parsed"
    declared = config_of(detected).checks
    for check in detected:
        # A missing build or test tool is a failure: skipping it would pass code that never ran.
        if check.kind in ("types", "lint") and not resolve(check.executable, project.path, search_path):
            skipped[check.name] = f"{check.executable} is not installed"
        else:
            checks[check.name] = declared[check.name]
    outputs = tuple(cache for check in detected for cache in check.caches)
    return Detected(Config(checks=checks), outputs, skipped)


def _parsers(project: Project, search_path: str) -> Iterator[tuple[str, Check]]:
    """Yields checks that only parse the source files, for a project with no build step."""

    def has(*patterns: str) -> bool:
        return bool(git.ask(project.path, "ls-files", "-co", "--exclude-standard", *patterns))

    if has("*.py"):
        python = next(
            (n for n in (".venv/bin/python", "python3") if resolve(n, project.path, search_path)),
            sys.executable,
        )
        yield "parse", Check(command=(python, "-I", "-c", _PARSE_PYTHON), required=True)
    # In a project with JSX or TypeScript, these files may not be meant for plain node.
    if (
        has("*.js", "*.mjs", "*.cjs")
        and not has("*.jsx", "*.tsx", "*.ts")
        and resolve("node", project.path, search_path)
    ):
        yield "parse-js", Check(command=("sh", "-c", _PARSE_JAVASCRIPT), required=True)
