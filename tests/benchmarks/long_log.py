"""How commands fare with a log of 100,000 records, or with the logs of many worktrees and signers."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from functools import partial

from tests.benchmarks.bench import (
    BARE_PYTHON,
    CONFIG,
    PROOFRUN,
    call,
    daemon,
    made_up_repository,
    medians,
    own_home,
    print_table,
)

NO_DAEMON = {"PROOFRUN_NO_DAEMON": "1"}
CROWD = "import sys, tests.long_log as log; log.crowd(sys.argv[1], *map(int, sys.argv[2:]))"
LENGTHEN = "import sys, tests.long_log as log; log.lengthen_log(sys.argv[1], int(sys.argv[2]))"


def repository(home, records):
    path = made_up_repository(home / f"log{records}", 100)
    (path / ".proofrun.yml").write_text(CONFIG)
    call([PROOFRUN, "run-all"], path, NO_DAEMON)
    call([sys.executable, "-c", LENGTHEN, path, str(records)], ".")
    return path


def commands(path):
    def command(words, env=None):
        return partial(call, [PROOFRUN, *words.split()], path, env)

    return {
        "status": command("status"),
        "run": command("run test"),
        "status, no daemon": command("status", NO_DAEMON),
        "status after another process's run": (command("run test", NO_DAEMON), command("status")),
        "run, no daemon": command("run test", NO_DAEMON),
        "log -n 10": command("log -n 10"),
        "log verify": command("log verify"),
    }


def daemon_megabytes(path):
    with daemon("inotify" if sys.platform == "linux" else "watchfiles"):
        call([PROOFRUN, "status"], path)
        status = subprocess.check_output([PROOFRUN, "daemon", "status", "--json"])
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(json.loads(status)["pid"])])) / 1024


def crowded_repository(home, worktrees, signers, records):
    """Each worktree and each trusted signer has a log of `records`. Returns one of the linked worktrees."""
    path = made_up_repository(home / "crowded", 100)
    (path / ".proofrun.yml").write_text(CONFIG)
    call(["sh", "-ec", "git add -A; git commit -qm config"], path)
    call([PROOFRUN, "run-all"], path, NO_DAEMON)
    call([sys.executable, "-c", CROWD, path, str(worktrees), str(signers), str(records)], ".")
    return home / "tree0"


def crowd_table(home, options):
    paths = {
        "one short log": repository(home, 11),
        f"{options.worktrees} worktrees, {options.signers} signers": crowded_repository(
            home, options.worktrees, options.signers, options.receipts
        ),
    }
    table = {name: {} for name in paths}
    for name, path in paths.items():
        started = time.perf_counter()
        call([PROOFRUN, "status", "--strict"], path, NO_DAEMON)
        table[name]["first status, with no index"] = f"{(time.perf_counter() - started) * 1000:.0f} ms"
        table[name]["daemon"] = f"{daemon_megabytes(path):.0f} MB"
    quick = {(name, "status"): commands(path)["status"] for name, path in paths.items()}
    found = medians(quick | {"bare": partial(call, BARE_PYTHON, ".")}, 10 * options.rounds)
    for name, row in quick:
        table[name][row] = f"{found[name, row]:.1f} ms, {found[name, row] / found['bare']:.2f}x bare Python"
    rows = "run", "status, no daemon", "run, no daemon"
    slow = {(name, row): commands(path)[row] for name, path in paths.items() for row in rows}
    for (name, row), milliseconds in medians(slow, options.rounds).items():
        table[name][row] = f"{milliseconds:.0f} ms"
    return table


def length_table(home, options):
    paths = {f"{records:,} records": repository(home, records) for records in (10, 100_000)}
    table = {size: {"daemon": f"{daemon_megabytes(path):.0f} MB"} for size, path in paths.items()}
    shutil.rmtree(home / ".cache", ignore_errors=True)
    for size, path in paths.items():
        table[size]["daemon that built the index"] = f"{daemon_megabytes(path):.0f} MB"
    contenders = {(size, name): act for size in paths for name, act in commands(paths[size]).items()}
    for (size, name), milliseconds in medians(contenders, options.rounds).items():
        table[size][name] = f"{milliseconds:.0f} ms"
    return table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--crowd", action="store_true", help="measure many logs instead of one long one")
    parser.add_argument("--worktrees", type=int, default=50)
    parser.add_argument("--signers", type=int, default=20)
    parser.add_argument("--receipts", type=int, default=10_000, help="in each log of the crowd")
    options = parser.parse_args()
    with own_home() as home:
        table = (crowd_table if options.crowd else length_table)(home, options)
    print_table(table)


if __name__ == "__main__":
    main()
