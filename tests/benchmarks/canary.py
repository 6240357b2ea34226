"""Times `proofrun canary` and another tool on one dbt project: python -m tests.benchmarks.canary

Each run is a whole process on a fresh copy of the project, built once with `dbt build` beforehand.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, required=True, help="a dbt project, with its profiles.yml")
    parser.add_argument("--peer", type=shlex.split, required=True, help="a command to run in the project")
    parser.add_argument("--rounds", type=int, default=3)
    return parser.parse_args()


def prepared(project, path):
    shutil.copytree(project, path)
    (path / ".proofrun.yml").write_text("checks:\n  test:\n    command: [dbt, build]\n")
    (path / ".gitignore").write_text("target/\nlogs/\n*.duckdb\n")
    call(["sh", "-ec", "git init -q; git add -A; git commit -qm start; dbt build"], path)
    return path


def timed(argv, path):
    started = time.perf_counter()
    done = subprocess.run(argv, cwd=path, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(f"{shlex.join(argv)} reached no verdict:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - started, done.stdout


def main():
    options = arguments()
    contenders = {"ProofRun": [PROOFRUN, "canary", "test", "--json", "-j", "1"], "peer": options.peer}
    seconds, said = {name: [] for name in contenders}, {}
    with bench.own_home() as home:
        os.environ.update(PROOFRUN_NO_DAEMON="1", DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
        for number in range(options.rounds):
            for name, argv in contenders.items():
                took, said[name] = timed(argv, prepared(options.project, home / f"{name}{number}"))
                seconds[name].append(took)
    bench.print_table(
        {
            name: {
                "median": f"{statistics.median(each):.1f} s",
                "range": f"{min(each):.1f}-{max(each):.1f} s",
            }
            for name, each in seconds.items()
        }
    )
    print("\nProofRun's dead tests:", *json.loads(said["ProofRun"])["findings"]["dead_tests"], sep="\n  ")
    print("\nThe peer's report:", said["peer"], sep="\n")


if __name__ == "__main__":
    main()
