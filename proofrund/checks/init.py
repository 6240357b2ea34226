"""Writes a project's first config."""

import os
from dataclasses import dataclass
from pathlib import Path

from proofrund.kernel.config.detection import DetectedCheck, Survey, containers, survey
from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.config.values import flow_list
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.text import printable

_HEADER = """\
# The checks that ProofRun keeps receipts for. `proofrun run-all` runs them in this order, and
# `proofrun status --strict` fails unless each required one has passed on the code as it is now.
#
# A command is a list and runs in this folder with no shell. A check may also have:
#   timeout: 10m           fail if it takes longer
#   env: {NAME: value}     variables for the command
#   bind: head             run it again after every commit, even one that changes no file
#   inputs: [src/, "*.py"] depend only on these files (gitignore patterns)
#   extra_inputs: [.env]   depend on these ignored files too
#   outputs: [dist/]       ignored files that it builds; its PASS holds only while they stay as built
#   needs: [build]         run these checks first, unless they are PASS
#   results: exit-code     judge it by its exit code alone, not by its tests
#   regenerates: [gen/]    files that it deletes and writes again
#   max_age: 24h           for a check of the outside world
"""
_BIND = """\
# A receipt holds through a commit, amend or rebase that changes no file.
bind: content
"""
_INPUTS = """\
# Each package's `inputs` are all files, less the packages that it did not use when this was written.
# One that it starts to use counts from its next run on. If that must be built first, add it to `needs`.
"""
_EXAMPLE = """\
  # No checks were found. Declare yours like this:
  # test:
  #   command: [make, test]
  #   required: true
"""


@dataclass(frozen=True)
class Created:
    path: Path
    found: Survey
    ignore: list[str]


def write_config(folder: Path, in_containers: bool = False) -> Created:
    path = folder / CONFIG_NAME
    try:
        found = survey(folder)
        if in_containers:
            found = found._replace(checks=containers.profile(folder, found.checks))
        ignore = _unignored_caches(folder, found.checks)
        text = _render(found.checks, ignore).encode(errors="backslashreplace")
        # Exclusive creation also refuses a dangling symlink.
        with path.open("xb") as file:
            file.write(text)
    except FileExistsError:
        raise ProofRunError(f"{path} already exists; edit it, or remove it to start over") from None
    except OSError as error:
        raise ProofRunError(f"cannot create {path}: {error}") from None
    return Created(path, found, ignore)


def install_steps(checks: list[DetectedCheck]) -> list[str]:
    return list(dict.fromkeys(printable(check.install) for check in checks if check.install))


def _unignored_caches(folder: Path, checks: list[DetectedCheck]) -> list[str]:
    """Returns the patterns of the checks' caches that git does not already ignore."""
    examples = {cache: _example_path(folder, cache) for check in checks for cache in check.caches}
    ignored = git.ignored_paths(os.fsencode(folder), list(examples.values())) if examples else set()
    return [cache for cache, example in examples.items() if example not in ignored]


def _example_path(folder: Path, pattern: str) -> bytes:
    """Returns a path that matches the pattern, to ask git whether it is ignored."""
    path = pattern.lstrip("/").replace("*", "example")
    # A trailing slash would make git follow a symlink, which it refuses to do.
    return os.fsencode(path.rstrip("/") if (folder / path).is_symlink() else path)


def _render(checks: list[DetectedCheck], ignore: list[str]) -> str:
    text = f"{_HEADER}\n"
    if steps := install_steps(checks):
        text += (
            "# In a new clone or worktree, first run:\n" + "".join(f"#   {step}\n" for step in steps) + "\n"
        )
    text += f"{_BIND}\n{_INPUTS if any(check.inputs for check in checks) else ''}"
    text += f"checks:\n{''.join(map(_render_check, checks)) or _EXAMPLE}"
    if ignore:
        text += "\n# What the checks leave behind. Untracked files that match never make a receipt STALE.\n"
        text += f"ignore: {flow_list(ignore)}\n"
    return text


def _render_check(check: DetectedCheck) -> str:
    lines = [f"  {check.name}:", f"    command: {flow_list(check.command)}", "    required: true"]
    if check.command[:2] == ("sh", "-c") and check.command[-1].endswith("\n"):
        script = (f"        {line}" for line in check.command[-1].splitlines())
        lines[1:2] = ["    command:", "      - sh", "      - -c", "      - |", *script]
    if check.image:
        lines.append(f"    image: {check.image}")
    if check.setup:
        lines.append(f"    setup: {flow_list(check.setup)}")
    lists = {"needs": check.needs, "inputs": check.inputs, "outputs": check.outputs, "junit": check.junit}
    lines += [f"    {key}: {flow_list(items)}" for key, items in lists.items() if items]
    if check.results != "tests":
        lines.append(f"    results: {check.results}  # no tests were found here yet")
    if check.env:
        lines += ["    env:", *(f'      {name}: "{value}"' for name, value in check.env.items())]
    return "\n".join(lines) + "\n"
