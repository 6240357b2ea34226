"""How commands fare with a log of 100,000 records, beside one of ten."""

import argparse
import json
import shutil
import subprocess
import sys
from functools import partial

from tests.benchmarks.bench import (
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with own_home() as home:
        paths = {f"{records:,} records": repository(home, records) for records in (10, 100_000)}
        table = {size: {"daemon": f"{daemon_megabytes(path):.0f} MB"} for size, path in paths.items()}
        shutil.rmtree(home / ".cache", ignore_errors=True)
        for size, path in paths.items():
            table[size]["daemon that built the index"] = f"{daemon_megabytes(path):.0f} MB"
        contenders = {(size, name): act for size in paths for name, act in commands(paths[size]).items()}
        for (size, name), milliseconds in medians(contenders, rounds).items():
            table[size][name] = f"{milliseconds:.0f} ms"
    print_table(table)


if __name__ == "__main__":
    main()
