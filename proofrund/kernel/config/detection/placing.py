"""Rewrites a subfolder's check so that it runs from the config's folder."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from proofrund.kernel.config.detection.detected import DetectedCheck

_FOLDER_OPTIONS = {"npm": "--prefix", "pnpm": "--dir", "uv": "--directory", "go": "-C", "make": "-C"}


def in_turn(*commands: Sequence[str]) -> tuple[str, ...]:
    """Returns one command that runs these until one fails."""
    lines = (each[2] if tuple(each[:2]) == ("sh", "-c") else shlex.join(each) for each in commands)
    # Each may begin with a `cd` of its own.
    return ("sh", "-c", " && ".join(f"({line})" if line.startswith("cd ") else line for line in lines))


def literal(path: str) -> str:
    """Returns a gitignore pattern or glob that matches only this path."""
    return re.sub(r"[*?[{]", r"[\g<0>]", path)


def placed(check: DetectedCheck, folder: str) -> DetectedCheck:
    if folder == ".":
        return check
    program, *arguments = check.command
    target = f"./{folder}" if folder.startswith("-") else folder
    enter = f"cd {shlex.quote(target)} && "
    if program in _FOLDER_OPTIONS:
        command = (program, _FOLDER_OPTIONS[program], target, *arguments)
    elif check.command[:2] == ("sh", "-c"):
        command = ("sh", "-c", enter + arguments[1])
    else:
        # "$@" passes on the arguments of `proofrun run NAME -- ARGS`.
        command = ("sh", "-c", f'{enter}{shlex.join(check.command)} "$@"', "sh")

    def moved(patterns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(f"/{literal(folder)}{each}" if each[0] == "/" else each for each in patterns)

    return replace(
        check,
        command=command,
        folder=folder,
        caches=moved(check.caches),
        outputs=moved(check.outputs),
        junit=tuple(f"{literal(folder)}/{glob}" for glob in check.junit),
        built_by=tuple(folder if each == "." else each for each in check.built_by),
        install=check.install and f"({enter}{check.install})",
        program=f"{folder}/{check.executable}" if "/" in check.executable else check.executable,
    )
