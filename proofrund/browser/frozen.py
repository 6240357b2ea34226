"""Passes a frozen scenario from a fix to `proofrun browser`.

The fix's signed command holds only the digest, since a scenario may type a password.
"""

from proofrund.kernel.runner.command import Command

DIGEST = "PROOFRUN_SCENARIO_SHA256"
TEXT = "PROOFRUN_SCENARIO_TEXT"


def digest_in(command: Command) -> str | None:
    """Returns the digest of the scenario that the command is held to, if any."""
    return command.env.get(DIGEST)
