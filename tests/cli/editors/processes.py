"""The processes that an editor has started."""

import subprocess

from tests.support import is_running, until


def watches_below(ancestor):
    """The ids of each `proofrun watch --json` that descends from `ancestor`."""
    listing = subprocess.check_output(["ps", "-Awwo", "pid=,ppid=,args="], text=True, errors="replace")
    rows = [line.split(None, 2) for line in listing.splitlines()]
    parents = {int(pid): int(parent) for pid, parent, _ in rows}

    def descends(pid):
        return pid == ancestor or (pid in parents and descends(parents[pid]))

    return [int(pid) for pid, _, command in rows if command.endswith("watch --json") and descends(int(pid))]


def start_a_check_that_hangs(repo, out, start):
    """The id of the check's process."""
    repo.write("check.sh", 'echo $$ > "$OUT/new"; mv "$OUT/new" "$OUT/pid"; exec sleep 300\n')
    start()
    until((out / "pid").exists, "the check to start")
    pid = int((out / "pid").read_text())
    assert is_running(pid)
    return pid
