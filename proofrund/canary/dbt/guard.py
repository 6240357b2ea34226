"""Stops dbt from running outside the scratch copy, since its profile may name the user's real warehouse."""

import re
from collections.abc import Sequence

from proofrund.canary.mutant_runner import CommandGuard
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.sources.scripts import Read, calls_of, without_comments

_NOT_A_NUMBER = "proofrun-canary"
TRIPWIRE = dict.fromkeys(("DBT_PRINTER_WIDTH", "DBT_ENGINE_PRINTER_WIDTH"), _NOT_A_NUMBER)
"""Invalid settings that stop dbt before it reads a profile, however it starts. Confined calls unset them."""

_CALL = r"""dbt(\.cli\.main)?[)}"', ]+(--?[\w-]+["', ]+)*(build|test|run|seed|snapshot|retry|clone)\b"""
_IN_SHELL = re.compile(rf"(?i)\b{_CALL}")
_IN_PROGRAM = re.compile(rf"""["']{_CALL}|\bdbtRunner\b""")


class UnconfinedDbtError(ProofRunError):
    def __init__(self) -> None:
        super().__init__(
            "the check calls dbt in a way that cannot be kept to the scratch copy;"
            " declare a check whose command is `dbt build` or `dbt test`"
        )


def refuse_calls_in(argv: Sequence[str], read: Read) -> None:
    """Raises if the command, or a script that it runs, appears to call dbt.

    The tripwire alone is not enough: tox and `env -i` clear its variables, and a script can hide that dbt
    stopped.
    """
    for call in calls_of(argv, read):
        is_program = call.words[0].endswith(".py") or call.words[0] == "node"
        in_line = call.words[0] not in ("echo", "printf") and _IN_SHELL.search(" ".join(call.line))
        if in_line or (_IN_PROGRAM if is_program else _IN_SHELL).search(without_comments(call.source)):
            raise UnconfinedDbtError


def refuse_if_tripped(output: bytes) -> None:
    """Raises if the output shows that dbt started and was stopped by the tripwire."""
    if f"'{_NOT_A_NUMBER}' is not a valid integer".encode() in output:
        raise UnconfinedDbtError


DBT_GUARD = CommandGuard(TRIPWIRE, refuse_calls_in, refuse_if_tripped)
