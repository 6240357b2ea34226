"""Caps on memory and processor time, which the kernel enforces even inside a C library."""

import faulthandler
import functools
import multiprocessing
import resource
import signal
import sys
from pathlib import Path

from tests.faults.effort import count
from tests.support import need

MIB = 1 << 20
MEMORY, SECONDS = 512 * MIB, count(quick=20, long=120)


def capped(repo, words, exits, before=""):
    """All that a command said, with no daemon, so that the caps hold for all of the work."""
    need("prlimit")
    line = f"{before} prlimit --data={MEMORY} --cpu={SECONDS} proofrun {words}"
    done = repo.call(["bash", "-c", line], exits, env={"PROOFRUN_NO_DAEMON": "1"})
    assert "Traceback" not in done.stderr, done.stderr[-2000:]
    assert "MemoryError" not in done.stdout + done.stderr
    return done.stdout + done.stderr


def under_caps(test):
    """Runs a test's body in a process of its own. Its traceback appears among the captured output."""

    def body(**fixtures):
        held = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) << 10
        resource.setrlimit(resource.RLIMIT_DATA, (held + MEMORY, held + MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS + 1))
        faulthandler.register(signal.SIGXCPU, sys.__stderr__)
        test(**fixtures)

    @functools.wraps(test)
    def forked(**fixtures):
        process = multiprocessing.get_context("fork").Process(target=body, kwargs=fixtures)
        process.start()
        process.join()
        assert process.exitcode == 0

    return forked
