"""Times `fix init`, `check` and `drive` as whole processes: python -m tests.benchmarks.fixes

The repro, the suite and the agent take a few milliseconds, so what is timed is ProofRun's own work.
"""

import os
import statistics
import tempfile
import time
from contextlib import contextmanager
from functools import partial

from proofrund.kernel.scratch.slots import slots_folder
from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call

SOURCE = "benchmark-state.c"
COMMANDS = ["--repro", f"grep -q mended {SOURCE}", "--suite", "true"]
AGENT = f"grep -q '^Write a' || echo mended > {SOURCE}"
CHECK = [PROOFRUN, "fix", "check"]
DRIVE = [PROOFRUN, "fix", "drive", "--bug=broken", "--agent", AGENT, *COMMANDS]


def seconds(argv, path):
    """Raises unless it exits 0, so a check that stopped short of VERIFIED is never counted."""
    os.sync()
    started = time.perf_counter()
    call(argv, path)
    return time.perf_counter() - started


@contextmanager
def bug(path):
    """A function that mends the bug, differently each time, or that puts it back."""
    source = path / SOURCE
    with open(source, "x") as file:
        file.write("broken\n")
    try:
        yield lambda mended=True: source.write_text(f"mended {time.time_ns()}\n" if mended else "broken\n")
    finally:
        source.unlink()


def measure(path, home, rounds):
    files = [entry for entry in path.iterdir() if entry.name != ".git"]
    plain, first = [], []
    # Copies are removed last, since ext4 is slow to reuse inodes that were just freed.
    with tempfile.TemporaryDirectory(dir=home) as kept, bug(path) as mend, bench.daemon("inotify"):
        call([PROOFRUN, "run-all"], path)
        first_init = seconds([PROOFRUN, "fix", "init", *COMMANDS], path)
        for _ in range(rounds):
            plain.append(seconds(["cp", "-a", *files, tempfile.mkdtemp(dir=kept)], path))
            if os.path.isdir(slots_folder()):
                os.rename(slots_folder(), tempfile.mkdtemp(dir=kept))
            mend()
            first.append(seconds(CHECK, path))
        check = partial(call, CHECK, path)
        later = {
            "repeated check": check,
            "check after an edit": (mend, check),
            "a whole `fix drive`": (partial(mend, False), partial(call, DRIVE, path)),
        }
        times = {name: bench.medians({name: timed}, rounds)[name] for name, timed in later.items()}
    plain, first = statistics.median(plain), statistics.median(first)
    return {
        "`cp -a` of the tree, without `.git`": f"{plain:.2f} s",
        "first init": f"{first_init:.2f} s",
        "first check": f"{first:.2f} s ({first / plain:.2f}x `cp -a`)",
    } | {name: f"{ms / 1000:.2f} s" for name, ms in times.items()}


def main():
    parser = bench.arguments(__doc__)
    parser.set_defaults(rounds=5)
    options = parser.parse_args()
    with bench.own_home() as home:
        found = bench.repositories(options, home)
        bench.print_table({f"{files:,} files": measure(path, home, options.rounds) for path, files in found})


if __name__ == "__main__":
    main()
