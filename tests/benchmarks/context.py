"""Times what a receipt's context costs: python -m tests.benchmarks.context [--suite FOLDER COMMAND]..."""

import argparse
import json
import shlex
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from tests.benchmarks import bench
from tests.benchmarks.bench import BARE_PYTHON, PROOFRUN, call

PROMPTS = 200
CONFIG = """\
checks:
  build: {command: [sh, -c, "mkdir -p dist && cd dist && touch $(seq 5000)"]}
  python: {command: [.venv/bin/python, -c, pass]}
  node: {command: [node, -e, "0"]}
"""
IN_BASH = f"""
eval "$(proofrun shell-init bash)"; proofrun_prompt; sleep 0.3; started=$EPOCHREALTIME
for _ in {{1..{PROMPTS}}}; do proofrun_prompt; done; echo "$started $EPOCHREALTIME $PROOFRUN_STATE"
"""


def with_many_packages(path):
    """300 Python packages, 1,500 Node packages, a `.env` and 5,000 built files."""
    (path / ".gitignore").write_text(".venv\nnode_modules\ndist\n.env\n")
    (path / ".env").write_text("MODE=test\n")
    (path / ".proofrun.yml").write_text(CONFIG)
    call([sys.executable, "-m", "venv", "--without-pip", ".venv"], path)
    [site] = path.glob(".venv/lib/*/site-packages")
    for number in range(300):
        (site / f"package{number}").mkdir()
        (site / f"package{number}-1.0.dist-info").mkdir()
        (site / f"package{number}-1.0.dist-info/RECORD").touch()
    packages = {f"node_modules/package{n}": {"version": "1.0.0", "integrity": "x" * 400} for n in range(1500)}
    for name in packages:
        (path / name).mkdir(parents=True)
    (path / "node_modules/.package-lock.json").write_text(json.dumps({"packages": packages}))
    return path


def prompt_ms(path):
    began, ended, state = subprocess.check_output(["bash", "-c", IN_BASH], cwd=path, text=True).split()
    assert state.upper() == "PASS"
    return (float(ended) - float(began)) * 1000 / PROMPTS


def questions(path, rounds):
    call([PROOFRUN, "run-all"], path)
    time.sleep(0.2)
    status = partial(call, [PROOFRUN, "status", "--strict"], path)
    times = bench.medians({"python -c pass": partial(call, BARE_PYTHON, path), "status": status}, rounds)
    times["prompt in bash"] = sorted(prompt_ms(path) for _ in range(5))[2]
    times |= bench.medians({"status, no daemon": partial(status, env={"PROOFRUN_NO_DAEMON": "1"})}, 5)
    return {name: f"{ms:.2f} ms ({ms / times['python -c pass']:.3f}x)" for name, ms in times.items()}


def suite(folder, argv, rounds):
    observed = partial(call, [PROOFRUN, "run", "suite", "--", *argv], folder, check=False)
    alone, with_us = bench.medians(
        {"alone": partial(call, argv, folder, check=False), "run": observed}, rounds
    ).values()
    return {
        "alone": f"{alone:,.0f} ms",
        "under `proofrun run`": f"{with_us:,.0f} ms ({with_us / alone:.2f}x)",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", nargs=2, action="append", default=[], metavar=("FOLDER", "COMMAND"))
    parser.add_argument("--rounds", type=int, default=7, help="for each suite")
    options = parser.parse_args()
    with bench.own_home() as home:
        path = with_many_packages(bench.made_up_repository(home / "tree", 100))
        bench.print_table({"three checks": questions(path, 200)})
        suites = {Path(at).name: suite(at, shlex.split(line), options.rounds) for at, line in options.suite}
        if suites:
            bench.print_table(suites)


if __name__ == "__main__":
    main()
