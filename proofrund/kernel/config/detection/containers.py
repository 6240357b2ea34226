"""Rewrites detected checks to run in the official Python, Node and Go images."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.detection.folder import Folder

# For each ecosystem: its image, the default version, and where a project states its own.
_IMAGES = {
    "python": ("python", "3.13", (".python-version",), r"\A\s*(3\.\d+)"),
    "node": ("node", "22", (".nvmrc", ".node-version"), r"\A\s*v?(\d+)"),
    "go": ("golang", "1", ("go.work", "go.mod"), r"(?m)^go (1\.\d+)"),
}
_PIP = "python3 -m pip install"


def profile(path: Path, checks: list[DetectedCheck]) -> list[DetectedCheck]:
    """Checks of one ecosystem share a setup, so that it runs once. Other checks stay as they are."""
    root = Folder.at(path)
    moved = {check.name: without_host_paths(check) for check in _movable(checks)}
    for ecosystem in _IMAGES:
        own = [check for check in moved.values() if check.ecosystem == ecosystem]
        steps = dict.fromkeys(step for check in own for step in _steps(check) if step)
        setup = ("sh", "-c", " && ".join(steps)) if steps else ()
        for check in own:
            env = check.env | _variables(check)
            # What it needs is built anew in each run, so no narrower `inputs` would be safe.
            inputs = () if check.needs else check.inputs
            image = _image(ecosystem, root.below(check.folder) if check.folder != "." else root, root)
            moved[check.name] = replace(
                check, image=image, setup=setup, env=env, inputs=inputs, outputs=(), install=""
            )
    return [moved.get(check.name, check) for check in checks]


def _movable(checks: list[DetectedCheck]) -> list[DetectedCheck]:
    """Checks that `needs` link move together or not at all, since a build cannot pass in or out."""
    outside = {check.name for check in checks if check.ecosystem not in _IMAGES or check.tool == "bun"}
    links = [{check.name, need} for check in checks for need in check.needs]
    while crossing := [pair for pair in links if len(pair & outside) == 1]:
        outside.update(*crossing)
    return [check for check in checks if check.name not in outside]


def without_host_paths(check: DetectedCheck) -> DetectedCheck:
    """Takes out the user's virtual environment, which a container does not get."""
    if not (venv := re.search(r"python3 -m venv (\S+)(?: && )?", check.install)):
        return check
    programs = f"{venv[1]}/bin/"
    install = check.install.replace(venv[0], "").replace(f"{programs}pip install", _PIP)
    command = tuple(word.replace(programs, "") for word in check.command)
    return replace(check, command=command, program="", install=install if _PIP in install else "")


def _image(ecosystem: str, *folders: Folder) -> str:
    name, default, files, pattern = _IMAGES[ecosystem]
    stated = (re.search(pattern, folder.text(file)) for folder in folders for file in files)
    return f"docker.io/library/{name}:{next((found[1] for found in stated if found), default)}"


def _manager(check: DetectedCheck) -> str:
    found = re.search(r"\b(uv|poetry|pdm|pipenv|hatch)\b.* run ", " ".join(check.command))
    return found[1] if found else ""


def _steps(check: DetectedCheck) -> list[str]:
    folder = shlex.quote(f"./{check.folder}")
    if check.ecosystem == "go":
        return ["go mod download" if check.folder == "." else f"(cd {folder} && go mod download)"]
    if check.ecosystem == "node":
        is_bundled = check.tool not in ("pnpm", "yarn")
        shims = 'mkdir -p "$PROOFRUN_CACHE/bin" && corepack enable --install-directory "$PROOFRUN_CACHE/bin"'
        return [check.install] if is_bundled else [shims, check.install or f"{check.tool} --version"]
    manager = _manager(check)
    if manager == "uv":
        frozen = " --frozen" * ("--frozen" in " ".join(check.command))
        sync = f"uv sync --all-extras --all-groups{frozen}"
        return [f"{_PIP} uv", sync if check.folder == "." else f"(cd {folder} && {sync})"]
    if manager:
        return [f"{_PIP} {manager}", check.install]
    is_a_package = check.tool != "unittest" and not check.tool.endswith(".py")
    is_missing = is_a_package and check.tool not in re.split(r"[ ()]", check.install)
    return [check.install, f"{_PIP} {check.tool}" * is_missing]


def _variables(check: DetectedCheck) -> dict[str, str]:
    """Keeps a manager's environment in the project, and keeps it from installing during a check."""
    if check.ecosystem == "go":
        return {"GOFLAGS": "-buildvcs=false"}
    return {
        "uv": {"UV_NO_SYNC": "1"},
        "poetry": {"POETRY_VIRTUALENVS_IN_PROJECT": "true"},
        "pipenv": {"PIPENV_VENV_IN_PROJECT": "1"},
    }.get(_manager(check), {})
