"""Reads a shell's complaint that a test runner is not installed. A pipe hides the exit code of that."""

import os
import re

from proofrund.kernel.host.process import resolve
from proofrund.kernel.runner.results.transcript import TextReader, Transcript

_RUNNERS = {"py.test": "pytest"} | {name: name for name in ("pytest", "jest", "vitest", "mocha", "tape")}
_COMPLAINT = r": (\S+): (?:command not found|not found|No such file or directory)$"
_FROM_ZSH_OR_UV = r": (?:command not found|Failed to spawn): `?([^\s`]+)`?$"


class AbsentRunners(TextReader):
    LINES = r"[^\s:]++:.*?(?:not found|No such file|Failed to spawn)"

    def __init__(self, transcript: Transcript) -> None:
        super().__init__(transcript)
        self._programs: dict[str, str] = {}

    def read(self, line: str) -> None:
        if re.match(self.LINES, line):
            found = re.search(_COMPLAINT, line) or re.search(_FROM_ZSH_OR_UV, line)
            if found and (runner := _RUNNERS.get(os.path.basename(found[1]))):
                self._programs[found[1]] = runner

    def confirmed(self, folder: bytes, search_path: str) -> set[str]:
        """Returns the runners complained of that really are not there."""
        return {runner for name, runner in self._programs.items() if not resolve(name, folder, search_path)}
