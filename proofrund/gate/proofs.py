"""What the gate needs to know of runs that were made elsewhere."""

from collections.abc import Callable
from typing import NamedTuple

from proofrund.checks.overview import Overview
from proofrund.kernel.log.records import Receipt


class SignedRun(NamedTuple):
    """A run of a check's command on the present code, which a key that may stand in for the gate signed."""

    receipt: Receipt
    signer: str
    context: str
    """In words. It is shown, and not compared."""


FindSignedRun = Callable[[Overview, str], SignedRun | None]
"""Returns the run that decides for the named check: the last pass, unless a failure came after it."""
