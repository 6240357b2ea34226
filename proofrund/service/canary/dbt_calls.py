"""Whether a check calls dbt, and whether its calls can be kept to the scratch copy."""

import os
from functools import partial

from proofrund.core.errors import ProofRunError
from proofrund.core.fix.drivers import drivers
from proofrund.core.fix.records import Command
from proofrund.core.text import storable
from proofrund.core.tree import EXECUTABLE, FILE, Lookup
from proofrund.service.canary.rig import Rig
from proofrund.service.copies import archive_of
from proofrund.system.datasets.dbt_command import DbtCommand, parse_command
from proofrund.system.datasets.dbt_scripts import mentions_dbt, spelled_out


def testing_command(rig: Rig) -> DbtCommand | None:
    def read(name: str) -> str:
        return os.fsdecode(_read(rig, os.path.normpath(os.path.join(rig.recipe.folder, os.fsencode(name)))))

    command = parse_command(spelled_out(rig.recipe.argv, read))
    return command if any(call.runs_tests for call in command.calls) else None


def refuse_unconfined_dbt(rig: Rig) -> None:
    """For a check with no `testing_command`. Its profile may name the user's own warehouse."""
    scripts = drivers(Command(rig.recipe.argv, storable(rig.recipe.folder)), partial(_read, rig))
    texts = [" ".join(rig.recipe.argv), *(os.fsdecode(_read(rig, path)) for path in scripts)]
    if any(map(mentions_dbt, texts)):
        raise ProofRunError(
            "the check calls dbt in a way that cannot be kept to the scratch copy;"
            " declare a check whose command is `dbt build` or `dbt test`"
        )


def _read(rig: Rig, path: bytes) -> bytes:
    leaf = Lookup(rig.tree).leaf(path)
    return archive_of(rig.project).read(path, leaf) if leaf and leaf[:1] in (FILE, EXECUTABLE) else b""
