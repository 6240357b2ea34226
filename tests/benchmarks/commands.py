"""Times the gates and the evidence as whole processes: python -m tests.benchmarks.commands

The one check takes a millisecond, so what is timed is ProofRun's own work. Each command stands beside the
least that its job needs: `attest` and `verify` hash every byte, and the others look at every file.
"""

import os
import subprocess
from contextlib import contextmanager
from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call

LOOKING, HASHING = "git's three commands", "`sha256sum` of every file"
BASELINES = {
    LOOKING: bench.GIT_BASELINE,
    HASHING: ["sh", "-c", "git ls-files -z | xargs -0 sha256sum || true"],  # a link to a folder fails
}


@contextmanager
def committed_config(path):
    """A clean checkout is what CI sees, and `attest` then has to prove that it is the commit's."""
    call(["sh", "-ec", "git add -f .proofrun.yml; git commit -qnm config .proofrun.yml"], path)
    try:
        yield
    finally:
        call(["git", "reset", "-q", "HEAD~"], path)


def commands(home):
    """With their baselines, in an order in which each exits 0."""
    proof, key = home / "proof.jsonl", subprocess.check_output([PROOFRUN, "key", "export"], text=True).strip()
    return {
        "`gate`, all PASS": (["gate"], LOOKING),
        "`gate --fresh --base HEAD`": (["gate", "--fresh", "--base", "HEAD"], LOOKING),
        "`status --strict --staged`": (["status", "--strict", "--staged"], LOOKING),
        "`task add`": (["task", "add", "title"], LOOKING),
        "`task done`": (["task", "done", "1", "--check", "test"], LOOKING),
        "`task list`": (["task", "list"], LOOKING),
        "`report`": (["report"], LOOKING),
        "`report --markdown`": (["report", "--markdown"], LOOKING),
        "`report --html`": (["report", "--html", "-"], LOOKING),
        "`attest`": (["attest", "--output", proof], HASHING),
        "`verify`": (["verify", proof, "--key", key], HASHING),
    }


def measure(path, home, rounds):
    timed = commands(home)
    contenders = {name: partial(call, argv, path) for name, argv in BASELINES.items()}
    contenders |= {name: partial(call, [PROOFRUN, *words], path) for name, (words, _) in timed.items()}
    with committed_config(path):
        times = bench.medians(contenders, rounds)
    return {name: f"{times[name]:,.0f} ms" for name in BASELINES} | {
        name: f"{times[name]:,.0f} ms ({times[name] / times[baseline]:.1f}x)"
        for name, (_, baseline) in timed.items()
    }


def main():
    parser = bench.arguments(__doc__)
    parser.set_defaults(rounds=5)
    parser.add_argument("--no-daemon", action="store_true", help="as in CI, or an agent's sandbox")
    options = parser.parse_args()
    with bench.own_home() as home:
        if options.no_daemon:
            os.environ["PROOFRUN_NO_DAEMON"] = "1"
        found = bench.repositories(options, home)
        bench.print_table({f"{files:,} files": measure(path, home, options.rounds) for path, files in found})


if __name__ == "__main__":
    main()
