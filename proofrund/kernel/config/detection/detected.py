"""Defines what the detectors return."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from proofrund.kernel.config.model import Results

Kind = Literal["build", "types", "lint", "test"]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True)
class DetectedCheck:
    kind: Kind
    tool: str
    command: tuple[str, ...]
    caches: tuple[str, ...] = ()
    """Gitignore patterns for what a run leaves behind, except `__pycache__` and what ignores itself."""
    env: dict[str, str] = field(default_factory=dict)
    is_guess: bool = False
    """No manifest declares it."""
    junit: tuple[str, ...] = ()
    results: Results = "tests"
    """`exit-code` is for a package with no tests yet, where a run of no test would be a FAIL."""
    outputs: tuple[str, ...] = ()
    built_by: tuple[str, ...] = ()
    """The folders whose build check must run first. They become `needs` once the checks have names."""
    install: str = ""
    """The shell command that a new worktree needs before this can run."""
    program: str = ""
    """The program that must be installed, where a shell starts it."""
    folder: str = "."
    ecosystem: str = ""
    name: str = ""
    needs: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    image: str = ""
    setup: tuple[str, ...] = ()

    @property
    def executable(self) -> str:
        return self.program or self.command[0]


class Package(NamedTuple):
    folder: str
    names: tuple[str, ...] = ()
    """What other packages call it."""
    uses: frozenset[str] = frozenset()
    """The names of the packages that it declares as dependencies."""


class Workspace(NamedTuple):
    packages: list[Package]
    checks: list[DetectedCheck]
    """The checks of the root and of every package, as they run from the root."""
