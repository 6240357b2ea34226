"""Tells an agent, when its turn starts, how to run the checks so that the runs count."""

import os
from collections.abc import Mapping

from proofrund.kernel.config.model import Config
from proofrund.kernel.text import command_line, printable

_CHECKS_NAMED = 20
_COMMAND_LENGTH = 200


def briefing(configs: Mapping[bytes, Config], cwd: bytes) -> str:
    """Returns the text for the configs by folder. It states facts, because hosts distrust a hook's orders."""
    lines = []
    for folder, config in configs.items():
        where = "" if folder == cwd else f", in {printable(os.path.relpath(folder, cwd))}/"
        for name in config.gating():
            command = command_line(config.checks[name].command)[:_COMMAND_LENGTH]
            lines.append(f"- `{command_line(['proofrun', 'run', name])}`{where} runs: {command}")
    if not lines:
        return ""
    opening = (
        "A turn that changes files here needs a ProofRun receipt for each check below, on the final files. "
        "Only a run through `proofrun` earns one, and `proofrun gate` runs all that are due."
    )
    return "\n".join([opening, *lines[:_CHECKS_NAMED]])
