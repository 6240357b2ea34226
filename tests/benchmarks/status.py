"""Times `status --strict` and `run` as whole processes: python -m tests.benchmarks.status"""

from functools import partial

from tests.benchmarks import bench
from tests.benchmarks.bench import BARE_PYTHON, GIT_BASELINE, PROOFRUN, call

STATUS = [PROOFRUN, "status", "--strict"]
ONE_SECOND = ["sleep", "1"]


def measure(path, options):
    column, peer, rounds = {}, options.peer, options.rounds

    def race(contenders, rounds, less=None):
        times = bench.medians({"python -c pass": partial(call, BARE_PYTHON, path)} | contenders, rounds)
        base = times.pop(less, 0)
        for name, ms in times.items():
            ms -= base if name != "python -c pass" else 0
            column.setdefault(name, f"{ms:.1f} ms ({ms / times['python -c pass']:.2f}x)")

    def each_program(label, *words):
        programs = {label: PROOFRUN} | ({f"peer, beside {label}": peer} if peer else {})
        return {name: partial(call, [program, *words], path) for name, program in programs.items()}

    with bench.editor(path) as edit:
        for feed in options.feeds:
            with bench.daemon(feed):
                edit(changed=False)
                for run_all in each_program("", "run-all").values():
                    run_all()
                race(each_program(f"status, {feed}", *STATUS[1:]), max(5, rounds // 2))
                race(
                    {f"status after an edit, {feed}": (edit, partial(call, STATUS, path, check=False))},
                    rounds,
                )
                runs = each_program(f"run adds, {feed}", "run", "slow", "--", *ONE_SECOND)
                race({"sleep": partial(call, ONE_SECOND, path)} | runs, max(5, rounds // 4), less="sleep")
        edit(changed=False)
    others = {
        "status, no daemon": partial(call, STATUS, path, env={"PROOFRUN_NO_DAEMON": "1"}),
        "git baseline": partial(call, GIT_BASELINE, path),
    }
    race(others, max(5, rounds // 4))
    return column


def main():
    parser = bench.arguments(__doc__)
    parser.add_argument("--peer", help="another program with the same commands, such as ProofRun in Go")
    bench.add_feeds(parser)
    options = parser.parse_args()
    with bench.own_home() as home:
        found = bench.repositories(options, home)
        bench.print_table({f"{files:,} files": measure(path, options) for path, files in found})


if __name__ == "__main__":
    main()
