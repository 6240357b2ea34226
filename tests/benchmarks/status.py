"""Times `status --strict` and `run` as whole processes: python -m tests.benchmarks.status"""

import shutil
from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import BARE_PYTHON, GIT_BASELINE, PROOFRUN, call

STATUS = [PROOFRUN, "status", "--strict"]
ONE_SECOND = ["sleep", "1"]


def measure(path, peer, rounds):
    column = {}

    def race(contenders, rounds, less=None):
        times = bench.medians({"python -c pass": partial(call, BARE_PYTHON, path)} | contenders, rounds)
        base = times.pop(less, 0)
        for name, ms in times.items():
            ms -= base if name != "python -c pass" else 0
            column.setdefault(name, f"{ms:.1f} ms ({ms / times['python -c pass']:.2f}x)")

    def runs(label, program):
        return {label: partial(call, [program, "run", "slow", "--", *ONE_SECOND], path)}

    with bench.editor(path) as edit:
        for feed in ("inotify", "watchfiles", *["watchman"] * bool(shutil.which("watchman"))):
            with bench.daemon(feed):
                edit(changed=False)
                call([PROOFRUN, "run-all"], path)
                few = rounds if feed != "watchfiles" else max(5, rounds // 4)
                race({f"status, {feed}": partial(call, STATUS, path)}, few)
                race({f"status after an edit, {feed}": (edit, partial(call, STATUS, path, check=False))}, few)
                sleep = {"sleep": partial(call, ONE_SECOND, path)}
                race(sleep | runs(f"run adds, {feed}", PROOFRUN), 5, less="sleep")
        edit(changed=False)
    others = {
        "status, no daemon": partial(call, STATUS, path, env={"PROOFRUN_NO_DAEMON": "1"}),
        "git baseline": partial(call, GIT_BASELINE, path),
    }
    if peer:
        call([peer, "run-all"], path)
        others["peer's status"] = partial(call, [peer, "status", "--strict"], path)
    race(others, max(5, rounds // 4))
    if peer:
        race(sleep | runs("peer's run adds", peer), 5, less="sleep")
    return column


def main():
    parser = bench.arguments(__doc__)
    parser.add_argument("--peer", help="another program with the same commands, such as ProofRun in Go")
    options = parser.parse_args()
    with bench.own_home() as home:
        found = bench.repositories(options, home)
        bench.print_table(
            {f"{files:,} files": measure(path, options.peer, options.rounds) for path, files in found}
        )


if __name__ == "__main__":
    main()
