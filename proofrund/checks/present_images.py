"""Asks the engine about the checks' images, for the commands that act on a PASS.

A status starts no engine, so it does not see that Docker has pulled a new image under the same name.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from proofrund.kernel.worktree import Project


def look_up(projects: Iterable[Project], env: Mapping[str, str]) -> None:
    """Where no engine answers, its last answer stands, as for a status."""
    if names := {check.image for each in projects for check in each.config.checks.values()} - {""}:
        from proofrund.kernel.containers.engine import ContainerError, Engine  # most projects do without it

        for name in sorted(names):
            with suppress(ContainerError):
                Engine(env).image_to_run(name)
