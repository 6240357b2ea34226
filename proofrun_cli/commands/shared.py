"""What several commands need."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

from proofrun_cli import client
from proofrund import protocol
from proofrund.core.errors import ProofRunError

if TYPE_CHECKING:
    from proofrund.service.worktree import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def utf8_text(value: str) -> str:
    """What goes into the log must be Unicode."""
    if not value.strip() or value != value.encode(errors="replace").decode():
        raise click.BadParameter("it must be UTF-8, and not empty")
    return value


def fields(command: protocol.Command) -> dict[str, object]:
    found: dict[str, object] = msgspec.to_builtins(command, builtin_types=[bytes])
    return found


def send(command: protocol.Command) -> int:
    return client.send(fields(command))


def confirm_at_terminal(question: str, alternative: str = "") -> None:
    """For what only a person may approve."""
    if not os.isatty(0):
        otherwise = f", or {alternative}" if alternative else ""
        raise ProofRunError(f"this needs your answer at a terminal{otherwise}")
    if not click.confirm(question):
        raise ProofRunError("not approved, so nothing was changed")


@contextmanager
def this_project() -> Iterator["Project"]:
    from proofrun_cli.in_process import worktrees

    with worktrees() as find:
        yield find(os.getcwdb()).project(os.getcwdb())
