"""Times `fix init` and `fix check` as whole processes: python -m tests.benchmarks.fixes

The repro and the suite take a few milliseconds, so what is timed is ProofRun's own work.
"""

import os
import tempfile
import time
from contextlib import contextmanager
from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call

CHECK = [PROOFRUN, "fix", "check"]


def seconds(argv, path):
    """Raises unless it exits 0, so a check that stopped short of VERIFIED is never counted."""
    os.sync()
    started = time.perf_counter()
    call(argv, path)
    return time.perf_counter() - started


@contextmanager
def bug(path):
    """The command that opens a fix, and a function that mends the bug, differently each time."""
    source = path / "benchmark-state.txt"
    with open(source, "x") as file:
        file.write("broken\n")
    init = [PROOFRUN, "fix", "init", "--repro", f"grep -q mended {source.name}", "--suite", "true"]
    try:
        yield init, lambda: source.write_text(f"mended {time.time_ns()}\n")
    finally:
        source.unlink()


def measure(path, home, rounds):
    files = [entry for entry in path.iterdir() if entry.name != ".git"]
    # The plain copy is removed last, since ext4 is slow to reuse inodes that were just freed.
    with tempfile.TemporaryDirectory(dir=home) as target, bug(path) as (init, mend), bench.daemon("inotify"):
        call([PROOFRUN, "run-all"], path)
        plain = seconds(["cp", "-a", *files, target], path)
        first_init = seconds(init, path)
        mend()
        first_check = seconds(CHECK, path)
        check = partial(call, CHECK, path)
        repeated = bench.medians({"repeated check": check, "check after an edit": (mend, check)}, rounds)
    return {
        "`cp -a` of the tree, without `.git`": f"{plain:.2f} s",
        "first init": f"{first_init:.2f} s",
        "first check": f"{first_check:.2f} s ({first_check / plain:.2f}x `cp -a`)",
    } | {name: f"{ms / 1000:.2f} s" for name, ms in repeated.items()}


def main():
    parser = bench.arguments(__doc__)
    parser.set_defaults(rounds=5)
    options = parser.parse_args()
    with bench.own_home() as home:
        found = bench.repositories(options, home)
        bench.print_table({f"{files:,} files": measure(path, home, options.rounds) for path, files in found})


if __name__ == "__main__":
    main()
