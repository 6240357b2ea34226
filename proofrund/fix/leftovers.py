"""Recognises files that test commands routinely write. They are not code, so never part of a fix."""

from proofrund.kernel.context.routine_files import ROUTINE_REPORTS
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.runner.command import Command

_REPORTS = Patterns(
    (
        *ROUTINE_REPORTS,
        "*.tsbuildinfo",
        *("**/target/debug/", "CACHEDIR.TAG", ".rustc_info.json", "**/node_modules/.vite/"),
    )
)
_ONLY_IF_NEW = Patterns(("Cargo.lock", "package-lock.json", "uv.lock", "Gemfile.lock", "*.out", "*.prof"))


def is_routine_output(path: bytes, command: Command, is_new: bool) -> bool:
    """True if writing this file is an ordinary part of running tests."""
    declared = Patterns(from_root(command.junit, command.folder))
    return bool(_REPORTS.match(path) or declared.match(path) or (is_new and _ONLY_IF_NEW.match(path)))
