"""Says what a run's sampled processes show: which runners ran, and which of them no hook reached."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from proofrund.kernel.host.descendants import SeenProcess
from proofrund.kernel.runner.hook_setup import REPORTS_VARIABLE

_PYTHON, _NODE = rb"(python|pypy)[\d.]*[dmt]?", rb"node(js)?(-?\d+)?|bun|deno"
_INTERPRETERS = {"pytest": _PYTHON, "unittest": _PYTHON, "jest": _NODE, "vitest": _NODE, "node:test": _NODE}
_RUNNER_WORDS = {
    "pytest": rb"(-m)?py\.?test(-3)?",
    "unittest": rb"(-m)?unittest",
    "jest": rb"jest(\.js)?",
    "vitest": rb"vitest(\.mjs)?|node \(vitest.*",
    "node:test": rb"--test",
}
RUNS_ELSEWHERE = rb"(docker|podman)(-compose)?|nerdctl|kubectl|ssh|bazel(isk)?|nix(-build)?|dagger|earthly"
"""Programs that show the output of processes which are not their descendants."""
_INSIDE_TESTS = (b"PROOFRUN_INSIDE_TESTS", b"PYTEST_CURRENT_TEST")


class Sightings:
    def __init__(
        self,
        argv: Sequence[str],
        processes: Sequence[SeenProcess],
        reports: str,
        hooked_under: Collection[bytes],
    ) -> None:
        """`hooked_under` has each PYTHONPATH under which the hook was seen to load."""
        self._hooked_under = hooked_under
        self._argv, self._reports = tuple(map(os.fsencode, argv)), os.fsencode(reports)
        self._all = processes
        self._outer = [each for each in processes if not any(name in each.env for name in _INSIDE_TESTS)]

    def runs_elsewhere(self) -> bool:
        """True if the run used a container or another machine, which neither hooks nor samples reach."""
        argvs = [self._argv, *(each.argv for each in self._outer)]
        return any(re.fullmatch(RUNS_ELSEWHERE, _name(argv)) for argv in argvs)

    def unhooked(self, runner: str) -> list[SeenProcess]:
        """Returns the processes without a hook that could have been this runner."""
        programs = ((os.path.basename(each.program), each) for each in self._outer)
        alike = [each for name, each in programs if re.fullmatch(_INTERPRETERS[runner], name)]
        return [each for each in alike if not self._is_hooked(each)]

    def unhooked_calls(self, runner: str, beside_hooked: bool) -> list[SeenProcess]:
        """Returns the processes without a hook that name this runner. A fork counts with its parent.

        Beside a hooked session, one that lost all of our variables may have been started by a test.
        """
        calls = {
            (each.argv, each.cwd, *each.env.items()): each
            for each in reversed(self.unhooked(runner))
            if any(re.fullmatch(_RUNNER_WORDS[runner], word) for word in _program_words(each))
            and (REPORTS_VARIABLE.encode() in each.env or not beside_hooked)
        }
        return list(calls.values())

    def arguments_of(self, program: bytes, only_shown: bool = False) -> list[tuple[bytes, ...]]:
        """Returns the arguments of each call of a program. The command itself is known without a sample."""
        seen = [each.argv for each in self._outer if not only_shown or self.is_shown(each.stdout)]
        return [argv[1:] for argv in (self._argv, *seen) if _name(argv) == program]

    def is_shown(self, output: bytes) -> bool:
        """True if what a process writes there reaches ProofRun, directly or through `tee`."""
        if not output.startswith((b"pipe:", b"/dev/pts/")):
            return False
        top = self._all[0]
        return output in (top.stdout, top.stderr) or any(_name(each.argv) == b"tee" for each in self._outer)

    def _is_hooked(self, process: SeenProcess) -> bool:
        if process.env.get(REPORTS_VARIABLE.encode()) != self._reports:
            return False
        if (program := os.path.basename(process.program)).startswith(b"node"):
            return b"node_process.cjs" in process.env.get(b"NODE_OPTIONS", b"")
        options = takewhile(lambda word: re.match(rb"-[^mc]", word), process.argv[1:])
        if program in (b"bun", b"deno") or any(re.match(rb"-[bBdOPqsuv]*[IES]", word) for word in options):
            return False
        # Python loads only the first sitecustomize, which may or may not load ours.
        return process.env.get(b"PYTHONPATH") in self._hooked_under


def _name(argv: Sequence[bytes]) -> bytes:
    return os.path.basename(argv[0]) if argv else b""


def _program_words(process: SeenProcess) -> list[bytes]:
    """Returns the words up to the script or module. In `pip install pytest`, the runner is not among them."""
    words = list(process.argv[:1])
    for word in process.argv[1:]:
        words.append(word)
        if not word.startswith(b"-") and words[-2] not in (b"-X", b"-W", b"-r", b"--require", b"--import"):
            break
    return [os.path.basename(word) for word in words]
