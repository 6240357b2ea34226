"""Writes the launchd agent that starts the daemon at login on macOS."""

import os
import plistlib
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.files import write_atomically
from proofrund.kernel.text import printable

LABEL = "proofrund"


def install_agent(argv: Sequence[str], env: Mapping[bytes, bytes]) -> Path:
    """Writes the agent without loading it. launchd reads no shell profile, so `env` is written into it."""
    library = Path.home() / "Library"
    path, log = library / f"LaunchAgents/{LABEL}.plist", library / f"Logs/{LABEL}.log"
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
    for text in (*argv, *map("=".join, variables.items())):
        try:
            plistlib.dumps(text)
        except ValueError:
            raise ProofRunError(
                f"a launchd agent holds only UTF-8 text without control characters, not {printable(text)}"
            ) from None
    agent = {
        "Label": LABEL,
        "ProgramArguments": list(argv),
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        # Not after an exit, or launchd would undo `daemon stop`, and keep retrying while another daemon runs.
        "KeepAlive": {"Crashed": True},
        # Otherwise launchd throttles the processor and the disk, for the checks too.
        "ProcessType": "Interactive",
        "StandardErrorPath": str(log),
    }
    for file in (path, log):
        file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(bytes(path), plistlib.dumps(agent))
    return path


def load_command(agent: Path) -> str:
    """Returns the shell command that loads the agent, in place of an earlier version if one is loaded."""
    domain = f"gui/{os.getuid()}"
    unload = f"launchctl bootout {domain}/{LABEL} 2>/dev/null"
    return f"{unload}; launchctl bootstrap {domain} {shlex.quote(str(agent))}"
