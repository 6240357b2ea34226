"""Runs the `--scope` and `--value` commands of tasks. Only `task done` and `task recheck` use this."""

import os
import tempfile

from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.process import Caller, execute, kill_group
from proofrund.kernel.log.keys import digest_secret, load_or_make_key
from proofrund.kernel.redaction import Redactor
from proofrund.kernel.runner.environment import without_git_variables
from proofrund.kernel.text import printable, storable
from proofrund.tasks.comparing import Finding, Reading, compare, measure_of, reading_of
from proofrund.tasks.records import Measure, Probe

MAX_OUTPUT_MIB = 1
_ERROR_LENGTH = 200


class ProbeError(ProofRunError):
    """A probe gave no answer."""


class Prober:
    """Runs probes as the caller. Tasks that share a probe share one run of it."""

    def __init__(self, root: bytes, caller: Caller, timeout: float = 0) -> None:
        """A `timeout` overrides each probe's own."""
        self._root, self._caller, self._timeout = root, caller, timeout
        self._answers: dict[Probe, Reading | ProbeError] = {}

    def measure(self, probe: Probe) -> Measure:
        if self._redactor(probe).finds_whole_secret(probe.command.encode()):
            raise ProofRunError(
                f"the --{probe.kind} command holds a secret, and would be stored; "
                "put it in single quotes, and let it read a variable"
            )
        reading = self._read(probe)
        load_or_make_key()
        return measure_of(probe, reading, digest_secret())

    def recheck(self, measure: Measure) -> Finding:
        try:
            return compare(measure, self._read(measure.probe), digest_secret())
        except ProbeError as error:
            return Finding(doubt=str(error))

    def _read(self, probe: Probe) -> Reading:
        if probe not in self._answers:
            try:
                self._answers[probe] = self._run(probe)
            except ProbeError as error:
                self._answers[probe] = ProbeError(printable(f"{probe} {error}"))
        if isinstance(answer := self._answers[probe], ProbeError):
            raise answer
        return answer

    def _run(self, probe: Probe) -> Reading:
        folder, timeout = self._folder(probe), self._timeout or probe.timeout
        if not os.path.isdir(folder):
            raise ProbeError(f"cannot run, because {probe.folder} is not a folder")
        if "\0" in probe.command:
            raise ProbeError("cannot run, because it holds a NUL")
        env = without_git_variables(self._caller.env) | {"PWD": os.fsdecode(folder)}
        output = _Output()
        # The two streams are kept apart only if they go to different files.
        with self._caller.silenced() as quiet, tempfile.TemporaryFile() as errors:
            caller = quiet._replace(streams=quiet.streams._replace(stderr=errors.fileno()))
            ended = execute(_argv(probe), folder, env, timeout, caller, output.add, output.started)
        if output.is_too_long:
            raise ProbeError(f"printed more than {MAX_OUTPUT_MIB} MiB")
        if ended.failure == "timeout":
            raise ProbeError(f"did not end in {timeout:g} s; --timeout allows it longer")
        redactor = self._redactor(probe)
        if ended.exit_code:
            last_line = storable(redactor.output(bytes(output.streams[2]))).strip().rpartition("\n")[2]
            raise ProbeError(f"exited {ended.exit_code}" + (last_line and f": {last_line[:_ERROR_LENGTH]}"))
        reading = reading_of(probe.kind, bytes(output.streams[1]), redactor)
        if not reading.items:
            raise ProbeError("printed nothing")
        return reading

    def _folder(self, probe: Probe) -> bytes:
        return os.path.normpath(os.path.join(self._root, probe.folder.encode()))

    def _redactor(self, probe: Probe) -> Redactor:
        return redactor_in(self._folder(probe), self._caller.env, _argv(probe))


class _Output:
    """Collects a command's two streams, and kills it once either is too long."""

    def __init__(self) -> None:
        self.streams = {1: bytearray(), 2: bytearray()}
        self.is_too_long = False
        self._group: int | None = None

    def started(self, group: int) -> None:
        self._group = group
        self._kill_if_too_long()

    def add(self, chunk: bytes, stream: int) -> None:
        if not self.is_too_long:
            self.streams[stream] += chunk
            self.is_too_long = len(self.streams[stream]) > MAX_OUTPUT_MIB << 20
            self._kill_if_too_long()

    def _kill_if_too_long(self) -> None:
        if self.is_too_long and self._group:
            kill_group(self._group)


def _argv(probe: Probe) -> tuple[str, ...]:
    return "sh", "-c", probe.command
