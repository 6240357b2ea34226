"""Detects tox, nox and pre-commit, which make their own environments."""

import ast
import configparser
import re
from contextlib import suppress
from typing import TypeGuard

from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.detection.folder import Folder, table
from proofrund.kernel.config.detection.side_effects import why_no_check

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
# Hooks fix what they find, so they get a copy. Inside a git hook, git's variables name the real repository.
_PRE_COMMIT_IN_A_COPY = """\
set -e
unset $(git rev-parse --local-env-vars)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git init -q -b copy "$copy"
git ls-files -zco --exclude-standard |
  git --git-dir="$copy/.git" --work-tree=. update-index --add --remove -z --stdin
cd "$copy"
git checkout-index -au
pre-commit run --all-files --show-diff-on-failure
"""


def _tox_commands(folder: Folder) -> str:
    """Returns the commands of tox's default environment."""
    settings = folder.toml("tox.toml") or table(folder.toml("pyproject.toml"), "tool", "tox")
    listed = table(settings, "env_run_base").get("commands", "")
    return _tox_ini(folder).get("testenv", "commands", fallback="") or re.sub(r"[][',]", "", str(listed))


def tox(folder: Folder) -> list[DetectedCheck]:
    if not (commands := _tox_commands(folder)):
        return []
    # One environment stands for the matrix: the first one, on whichever Python runs tox.
    ini = _tox_ini(folder)
    listed = ini.get("tox", "envlist", fallback="") or ini.get("tox", "env_list", fallback="")
    first = re.search(r"\bpy\d*((?:-[\w.]+)*)", re.sub(r"\{\s*([^,}]*)[^}]*\}", r"\1", listed))
    command = ("tox", "-e", f"py{first[1] if first else ''}")
    # Lines such as `lint: black .` belong to other environments.
    if why := why_no_check(re.sub(r"(?m)^(?!py)[\w,-]+: .*", "", commands), folder):
        folder.leave_out(" ".join(command), why)
        return []
    return [
        DetectedCheck(
            "test", "tox", command, ("/.tox/", "*.egg-info/", "/.coverage", "/.coverage.*", "/coverage.xml")
        )
    ]


def nox(folder: Folder) -> list[DetectedCheck]:
    try:
        body = ast.parse(folder.text("noxfile.py")).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    sessions = {node.name: node for node in body if isinstance(node, ast.FunctionDef) and node.decorator_list}
    for name in filter(sessions.__contains__, ("tests", "test", "unit", "pytest")):
        runs = (node.args for node in ast.walk(sessions[name]) if _is_run(node))
        script = "\n".join(
            " ".join(str(a.value) for a in args if isinstance(a, ast.Constant)) for args in runs
        )
        if why := why_no_check(script, folder):
            folder.leave_out(f"nox -s {name}", why)
        else:
            return [
                DetectedCheck(
                    "test",
                    "nox",
                    ("nox", "-s", name),
                    ("/.nox/", "*.egg-info/", "/.coverage", "/.coverage.*"),
                )
            ]
    return []


def pre_commit(folder: Folder, found: list[DetectedCheck]) -> list[DetectedCheck]:
    """Returns a lint check for the hooks, unless other checks serve better."""
    if not folder.has(PRE_COMMIT_CONFIG):
        return []
    hooks = folder.text(PRE_COMMIT_CONFIG)
    if any(check.kind == "lint" for check in found):
        why = "there is a lint check already"
    elif not (folder.path / ".git").exists():
        why = "this folder is not the repository's root"
    elif any(check.install for check in found) and re.search(r"language: *(?:system|unsupported)", hooks):
        why = "hooks may edit files, and in a copy these would lack the installed packages"
    elif found and "://" in hooks and not folder.ci_runs("pre-commit"):
        why = "it downloads its hooks, and CI does not run it"
    else:
        return [
            DetectedCheck("lint", "pre-commit", ("sh", "-c", _PRE_COMMIT_IN_A_COPY), program="pre-commit")
        ]
    folder.leave_out("pre-commit run", why)
    return []


def _is_run(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "run"


def _tox_ini(folder: Folder) -> configparser.ConfigParser:
    ini = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        ini.read_string(folder.text("tox.ini", "setup.cfg"))
    return ini
