"""Scratch copies: any version of the code, ready to run, without a write to the user's files."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from proofrund.system.archive import Archive
from proofrund.system.scratch.bubblewrap import SandboxUnavailableError
from proofrund.system.scratch.copy import Launch, Scratch, explained
from proofrund.system.scratch.slots import claim, collect_garbage

__all__ = ["Launch", "SandboxUnavailableError", "Scratch", "collect_garbage", "scratch"]


@contextmanager
def scratch(
    root: bytes,
    archive: Archive,
    dependencies: Sequence[str] = (),
    sandbox: bool = False,
    env: Mapping[str, str] = os.environ,
) -> Iterator[Scratch]:
    """A copy that nobody else is using. Its files mean nothing until `become` is called."""
    with ExitStack() as stack:
        with explained():
            copy = Scratch(stack.enter_context(claim(root)), root, archive, dependencies, sandbox, env)
        stack.callback(copy.save)
        stack.callback(copy.end_stragglers)
        yield copy
