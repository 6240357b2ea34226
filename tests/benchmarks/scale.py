"""What the daemon costs idle, over time and at size (Linux): python -m tests.benchmarks.scale [TRIAL]..."""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from proofrun_cli import client
from proofrund.kernel.text import counted
from tests.benchmarks import bench
from tests.benchmarks.bench import PROOFRUN, call
from tests.benchmarks.context import with_many_packages
from tests.faults.descendants import children_of

STATUS = [PROOFRUN, "status"]


class Daemon:
    """Its figures include the processes that it keeps, such as stat workers."""

    def __init__(self):
        self.pid = json.loads(subprocess.check_output([PROOFRUN, "daemon", "status", "--json"]))["pid"]

    def processes(self):
        return [self.pid, *children_of(self.pid)]

    def megabytes(self, field="VmRSS"):
        return sum(megabytes_of(pid, field) for pid in self.processes())

    def cpu_seconds(self):
        reaped = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        clocks = ((~pid << 3) | 2 for pid in self.processes())  # clock_getcpuclockid(pid)
        return sum(map(int, reaped)) / os.sysconf("SC_CLK_TCK") + sum(map(time.clock_gettime, clocks))

    def footprint(self):
        workers = [megabytes_of(pid, "VmRSS") for pid in self.processes()[1:]]
        theirs = f" ({sum(workers):.0f} of them in {counted(len(workers), 'worker')})" if workers else ""
        return f"{self.megabytes():.0f} MB{theirs}, {len(os.listdir(f'/proc/{self.pid}/fd'))} descriptors"


def megabytes_of(pid, field):
    with suppress(OSError, IndexError):  # a worker may just have left
        return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024
    return 0


def project(home, name, files, largest=2000, has_context=False):
    path = bench.made_up_repository(home / name, files, largest)
    (path / ".proofrun.yml").write_text(bench.CONFIG)
    if has_context:
        with_many_packages(path)
    with open(path / ".gitignore", "a") as rules:
        rules.write("build/\n")
    call(["sh", "-ec", "git add .proofrun.yml .gitignore; git commit -qm config"], path)
    return path


def seconds(act):
    started = time.perf_counter()
    act()
    return time.perf_counter() - started


def idle(home, options):
    path = project(home, "idle", 5_000, has_context=True)
    (path / "build").mkdir()
    call([PROOFRUN, "run-all"], path)
    call([*STATUS, "--strict"], path)  # a question starts the watches on the context
    daemon = Daemon()
    yield "5,000 files, after the first run", daemon.footprint()

    def build_in(folder):
        loop = f"while :; do touch {folder}/$((n+=1)).o; done"
        call(["timeout", "20", "sh", "-c", loop], path, check=False)

    for label, act in (
        ("idle", partial(time.sleep, 130)),
        ("during a build in an ignored folder", partial(build_in, "build")),
        ("during a build among a check's outputs", partial(build_in, "dist")),
    ):
        time.sleep(1)
        before = daemon.cpu_seconds()
        elapsed = seconds(act)
        yield (
            f"CPU, 5,000 files, {label}",
            f"{100 * (daemon.cpu_seconds() - before) / elapsed:.3f}% of a core",
        )


def memory(home, options):
    path = project(home, "memory", 80_000, has_context=True)
    names = [os.fsdecode(name) for name in bench.tracked_files(path)[10::400]]
    commits = "".join(f"echo x >> {name}; git commit -qm x {name}; " for name in names)
    call(
        [
            "sh",
            "-ec",
            f"git branch base $(git commit-tree -p HEAD -m y 'HEAD^{{tree}}'); {commits}",
        ],
        path,
    )
    call([PROOFRUN, "run-all"], path)
    call([*STATUS, "--strict"], path)
    daemon = Daemon()
    yield "80,000 files, after the first run", daemon.footprint()
    call(["git", "rebase", "base"], path)
    call(STATUS, path)
    yield f"after a rebase of {len(names)} commits", daemon.footprint()
    ask = asker(path)
    deadline, edits = time.monotonic() + 60 * options.minutes, 0
    while time.monotonic() < deadline:
        (path / names[edits % len(names)]).write_text(str(edits := edits + 1))
        ask()
        if edits % 500 == 0:
            (path / ".env").write_text(f"MODE={edits}\n")  # each run has a context of its own
            call([PROOFRUN, "run-all"], path)
        time.sleep(0.02)
    yield f"after {edits:,} edits in {options.minutes:g} minutes", daemon.footprint()


def many_files(home, options):
    for files in (80_000, 800_000):
        path = project(home, f"many{files}", files, largest=100)
        hash_all = partial(call, ["sh", "-c", "git ls-files -z | xargs -0 sha256sum"], path)
        hash_all()  # or whichever went first would wait for the disk
        reading, first = seconds(hash_all), seconds(partial(call, STATUS, path))
        times = bench.medians(
            {"status": partial(call, STATUS, path), "python": partial(call, bench.BARE_PYTHON, path)}, 20
        )
        ratio = times["status"] / times["python"]
        yield (
            f"{files:,} files",
            f"first answer {first:.1f} s ({first / reading:.2f}x sha256sum of them), "
            f"then {ratio:.2f}x bare Python; {Daemon().footprint()}",
        )
        call([PROOFRUN, "daemon", "stop"], "/")


def big_things(home, options):
    path = project(home, "big", 100)
    call([PROOFRUN, "run-all"], path)
    daemon = Daemon()
    yield "peak memory, 100 files", f"{daemon.megabytes('VmHWM'):.0f} MB"
    for megabytes in (100, 1000):
        loud = f"yes 'a line of output from a check' | head -c {megabytes}000000"
        took = seconds(partial(call, [PROOFRUN, "run", "loud", "--", "sh", "-c", loud], path))
        yield f"{megabytes:,} MB of output", f"{took:.1f} s; peak {daemon.megabytes('VmHWM'):.0f} MB"
    for megabytes in (500, 5000):
        call(["truncate", f"--size={megabytes}MB", "huge"], path)
        took = seconds(partial(call, STATUS, path))
        yield f"a file of {megabytes:,} MB", f"{took:.1f} s; peak {daemon.megabytes('VmHWM'):.0f} MB"


def asker(path):
    return partial(client.exchange, client.request({"type": "Status"}, os.fsencode(path)))


def crowd(home, options):
    paths = [project(home, f"crowd{number}", 100) for number in range(49)]
    large = project(home, "large", 80_000)
    for path in paths:
        call([PROOFRUN, "run-all"], path)
    watch = partial(client.request, {"type": "Watch"})
    subscribers = [client.connect(watch(os.fsencode(paths[n % len(paths)]))) for n in range(200)]
    askers, took = [asker(path) for path in paths], []
    time.sleep(1)
    with subprocess.Popen(STATUS, cwd=large, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as hashing:
        while hashing.poll() is None:
            took.append(1000 * seconds(askers[len(took) % len(askers)]))
            time.sleep(0.002)
    percentiles = statistics.quantiles(took, n=100)
    figures = f"median {percentiles[49]:.1f} ms, p99 {percentiles[98]:.1f} ms of {len(took):,}"
    yield f"status beside a first hash, 50 worktrees, {len(subscribers)} subscribers", figures


def checkout(home, options):
    path = project(home, "checkout", 80_000)
    changed = [path / os.fsdecode(name) for name in bench.tracked_files(path)[2::8]]
    call(["git", "branch", "before"], path)
    for file in changed:
        file.write_bytes(file.read_bytes() + b"!")
    call(["sh", "-ec", "git commit -qam after; git checkout -q before"], path)
    call([PROOFRUN, "run-all"], path)
    times = bench.medians(
        {
            "answer": (partial(call, ["git", "checkout", "-q", "-"], path), partial(call, STATUS, path)),
            "hash": lambda: [hashlib.sha256(file.read_bytes()).digest() for file in changed],
        },
        7,
    )
    figures = f"{times['answer']:.0f} ms ({times['answer'] / times['hash']:.2f}x reading and hashing them)"
    yield f"the answer after a checkout of {len(changed):,} files", figures


TRIALS = {trial.__name__: trial for trial in (idle, memory, many_files, big_things, crowd, checkout)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"by default, all of: {', '.join(TRIALS)}")
    parser.add_argument("--minutes", type=float, default=60, help="how long the memory trial edits")
    parser.add_argument("--feed", default="inotify", choices=["inotify", "watchfiles", "watchman"])
    options = parser.parse_args()
    for name in options.trials or TRIALS:
        with bench.own_home() as home, bench.daemon(options.feed):
            for trial, result in TRIALS[name](home, options):
                print(f"| {trial} | {result} |", flush=True)


if __name__ == "__main__":
    main()
