"""Times the gates and the evidence as whole processes: python -m tests.benchmarks.commands

The one check takes a millisecond, so what is timed is ProofRun's own work. Each command stands beside the
least that its job needs: `attest` and `verify` hash every byte, and the others look at every file.
"""

import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call
from tests.benchmarks.replay import Turborepo

LOOKING, HASHING = "git's three commands", "`sha256sum` of every file"
GATE = "`gate`, all PASS"
BASELINES = {
    LOOKING: bench.GIT_BASELINE,
    HASHING: ["sh", "-c", "git ls-files -z | xargs -0 sha256sum || true"],  # a link to a folder fails
}


@contextmanager
def committed(path, *names):
    """A clean checkout is what CI sees, and `attest` then has to prove that it is the commit's."""
    call(["git", "add", "-f", *names], path)
    call(["git", "commit", "-qnm", "config", "--allow-empty", *names], path)
    try:
        yield
    finally:
        call(["git", "reset", "-q", "HEAD~"], path)


@contextmanager
def committed_turbo_config(path, turbo):
    """Turborepo hashes uncommitted files itself, so a clean checkout is its best case."""
    files = {name: path / name for name in ("package.json", "turbo.json", ".gitignore")}
    before = {file: file.read_bytes() for file in files.values() if file.exists()}
    had_cache = (path / ".turbo").exists()
    try:
        turbo.configure(path, "true")
        with committed(path, *files):
            yield
    finally:
        for file in files.values():
            file.write_bytes(before[file]) if file in before else file.unlink(missing_ok=True)
        if not had_cache:
            shutil.rmtree(path / ".turbo", ignore_errors=True)


def gate_beside_turbo(path, turbo, rounds):
    with committed(path, ".proofrun.yml"), committed_turbo_config(path, turbo):
        turbo.make_green(path)
        if "cache hit" not in turbo.make_green(path):
            raise SystemExit(f"Turborepo has no cache hit in {path}")
        gate, hit = partial(call, [PROOFRUN, "gate"], path), partial(turbo.make_green, path)
        ours, theirs = bench.medians({"gate": gate, "turbo": hit}, rounds).values()
    return {
        f"{GATE}, beside Turborepo": f"{ours:,.0f} ms",
        "Turborepo's cache hit": f"{theirs:,.0f} ms ({theirs / ours:.1f}x `gate`)",
    }


def commands(home):
    """With their baselines, in an order in which each exits 0."""
    proof, key = home / "proof.jsonl", subprocess.check_output([PROOFRUN, "key", "export"], text=True).strip()
    return {
        GATE: (["gate"], LOOKING),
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
    with committed(path, ".proofrun.yml"):
        times = bench.medians(contenders, rounds)
    return {name: f"{times[name]:,.0f} ms" for name in BASELINES} | {
        name: f"{times[name]:,.0f} ms ({times[name] / times[baseline]:.1f}x)"
        for name, (_, baseline) in timed.items()
    }


def main():
    parser = bench.arguments(__doc__)
    parser.set_defaults(rounds=5)
    parser.add_argument("--no-daemon", action="store_true", help="as in CI, or an agent's sandbox")
    parser.add_argument(
        "--turbo", type=os.path.abspath, metavar="PATH", help="Turborepo, to race with `gate`"
    )
    parser.add_argument("--only-turbo", action="store_true", help="time nothing but that race")
    options = parser.parse_args()
    if options.only_turbo and not options.turbo:
        parser.error("--only-turbo needs --turbo")
    columns = {}
    with bench.own_home() as home:
        if options.no_daemon:
            os.environ["PROOFRUN_NO_DAEMON"] = "1"
        for path, files in bench.repositories(options, home):
            column = {} if options.only_turbo else measure(path, home, options.rounds)
            if options.turbo:
                column |= gate_beside_turbo(path, Turborepo(options.turbo), options.rounds)
            columns[f"{files:,} files"] = column
    bench.print_table(columns)


if __name__ == "__main__":
    main()
