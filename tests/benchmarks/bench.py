"""What the benchmarks share: repositories to measure in, a home of their own, and fair timing."""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from tests.watchman_server import own_watchman

SIZES = (100, 5_000, 80_000)
BIN = Path(sys.executable).parent
PROOFRUN = str(BIN / "proofrun")
BARE_PYTHON = [sys.executable, "-c", "pass"]
GIT_BASELINE = ["sh", "-c", "git rev-parse HEAD; git diff HEAD; git ls-files --others --exclude-standard"]
CONFIG = 'checks:\n  test:\n    command: ["true"]\n    required: true\n'


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "repositories",
        nargs="*",
        type=Path,
        help="clones that may be written to; without any, trees of 100, 5,000 and 80,000 files are made up",
    )
    parser.add_argument("--rounds", type=int, default=40)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, help="of the made-up trees, in files")
    parser.add_argument(
        "--shape",
        choices=("c", "python", "compiled-python"),
        default="c",
        help="of the made-up trees, which have 16 files to a folder; compiled-python adds each __pycache__",
    )
    return parser


def add_feeds(parser):
    feeds = ["inotify"] * (sys.platform == "linux") + ["watchfiles"]
    feeds += ["watchman"] * bool(shutil.which("watchman"))
    parser.add_argument("--feeds", nargs="+", choices=feeds, default=feeds)


def call(argv, cwd, env=None, check=True, stdin=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(argv, cwd=cwd, env=os.environ | (env or {}), check=check, input=stdin, **quiet)


@contextmanager
def own_home():
    with tempfile.TemporaryDirectory(prefix="bench", dir="/tmp") as home:
        for name in [name for name in os.environ if name.startswith(("XDG_", "GIT_", "PROOFRUN_"))]:
            del os.environ[name]
        os.environ.pop("CI", None)
        os.environ.update(HOME=home, XDG_RUNTIME_DIR=home, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
        Path(home, ".gitconfig").write_text("[user]\nname=bench\nemail=bench@example.invalid\n[gc]\nauto=0\n")
        try:
            yield Path(home)
        finally:
            call([PROOFRUN, "daemon", "stop"], "/")


@contextmanager
def daemon(feed):
    os.environ["PROOFRUN_WATCHER"] = feed
    with own_watchman() if feed == "watchman" else nullcontext():
        call([PROOFRUN, "daemon", "start"], "/")
        try:
            yield
        finally:
            call([PROOFRUN, "daemon", "stop"], "/")
            del os.environ["PROOFRUN_WATCHER"]


def made_up_repository(path, files, largest=2000, shape="c"):
    chance, suffix = random.Random(files), "c" if shape == "c" else "py"
    for number in range(files):
        file = path / f"part{number // 4000}/area{number // 250}/unit{number // 16}/file{number}.{suffix}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("#" * (suffix == "py") + chance.randbytes(chance.randrange(50, largest)).hex())
    call(["sh", "-ec", "git init -q; git add -A; git commit -qm start"], path)
    if shape == "compiled-python":
        time.sleep(2.1)  # or a run deletes the bytecode, as too close in time to its source
        call([sys.executable, "-m", "compileall", "-qj0", "."], path)
    return path


def repositories(options, home):
    """Each with a config whose one check passes at once, and its number of files."""
    made_up = (made_up_repository(home / f"tree{n}", n, shape=options.shape) for n in options.sizes)
    for path in options.repositories or made_up:
        with open(path / ".proofrun.yml", "x") as config:
            config.write(CONFIG)
        try:
            yield path.resolve(), len(tracked_files(path))
        finally:
            (path / ".proofrun.yml").unlink()
            for leftover in (".git/proofrun", ".proofrun"):
                shutil.rmtree(path / leftover, ignore_errors=True)


def tracked_files(path):
    return subprocess.check_output(["git", "ls-files", "-z"], cwd=path).split(b"\0")[:-1]


@contextmanager
def editor(path):
    """A function that changes a tracked file, differently each time. The file is put back afterwards."""
    files = [file for name in tracked_files(path) if not (file := path / os.fsdecode(name)).is_symlink()]
    file = files[len(files) // 2]
    original = file.read_bytes()
    try:
        yield lambda changed=True: file.write_bytes(original + os.urandom(8).hex().encode() * changed)
    finally:
        file.write_bytes(original)


def medians(contenders, rounds):
    """Milliseconds for each function. They take turns, so that noise falls on all alike."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            prepare, act = contender if isinstance(contender, tuple) else (lambda: None, contender)
            prepare()
            started = time.perf_counter()
            act()
            samples[name].append((time.perf_counter() - started) * 1000)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def print_table(columns):
    """Markdown, from {column: {row: text}}."""
    rows = dict.fromkeys(row for column in columns.values() for row in column)
    print("| |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for row in rows:
        print(f"| {row} |", " | ".join(column.get(row, "") for column in columns.values()), "|")
