"""What a warm run in a container adds, against the engine's own start-up. It needs `.ci/make-image`."""

import argparse
import os
from functools import partial

from tests.benchmarks import bench
from tests.kernel.containers.podman import IMAGE

BARE = ["podman", "run", "--rm", "--pull=never", "--network=none", "--ulimit=nofile=1024:1024"]
BARE += ["--ulimit=nproc=1024:1024", IMAGE, "sh", "-c", ":"]
CONFIG = f"""\
checks:
  outside: {{command: [sh, -c, ":"]}}
  inside: {{command: [sh, -c, ":"], image: {IMAGE}}}
  with-setup: {{command: [sh, -c, ":"], image: {IMAGE}, setup: [mkdir, node_modules]}}
"""


def measure(path, rounds):
    (path / ".proofrun.yml").write_text(CONFIG)
    with bench.editor(path) as edit:
        contenders = {"podman run": partial(bench.call, BARE, path)}
        for name in ("outside", "inside", "with-setup"):
            contenders[name] = edit, partial(bench.call, [bench.PROOFRUN, "run", name], path)
        times = bench.medians(contenders, rounds)
    column = {name: f"{time:.0f} ms" for name, time in times.items()}
    for name in ("inside", "with-setup"):
        column[f"{name} adds"] = f"{(times[name] - times['outside']) / times['podman run']:.2f}x"
    return column


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    images = os.path.expanduser("~/.local/share")
    with bench.own_home() as home:
        if os.geteuid():
            os.environ["XDG_DATA_HOME"] = images
        with bench.daemon("inotify"):
            trees = {files: bench.made_up_repository(home / f"tree{files}", files) for files in (100, 5000)}
            bench.print_table({f"{n:,} files": measure(path, options.rounds) for n, path in trees.items()})


if __name__ == "__main__":
    main()
