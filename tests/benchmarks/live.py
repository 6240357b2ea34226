"""Times prompts, pushed updates and questions on an open socket: python -m tests.benchmarks.live"""

import json
import os
import shutil
import socket
import statistics
import subprocess
import time
from contextlib import ExitStack, contextmanager
from functools import partial

from proofrun_cli import client
from proofrund import wire
from tests.benchmarks import bench
from tests.benchmarks.bench import BARE_PYTHON, PROOFRUN, call
from tests.watchman_server import own_watchman

PROMPTS = 500
IN_A_SHELL = """
[ -z "$ZSH_VERSION" ] || zmodload zsh/datetime
eval "$(proofrun shell-init {shell})"
for ((n = 0; n < {prompts}; n++)); do
  sleep 0.001; before=$EPOCHREALTIME; proofrun_prompt; echo $before $EPOCHREALTIME $PROOFRUN_STATE
done
"""


def prompt_ms(shell, path):
    script = IN_A_SHELL.format(shell=shell, prompts=PROMPTS)
    lines = [line.split() for line in subprocess.check_output([shell, "-c", script], cwd=path).splitlines()]
    assert sum(state == b"PASS" for _, _, state in lines) > 0.95 * PROMPTS
    return statistics.median(float(end) - float(start) for start, end, _ in lines) * 1000


def our_question(path):
    message = client.request({"type": "Status", "strict": True}, os.fsencode(path))
    frames = client.Frames(client.connect(message))
    frames.daemon.setblocking(True)  # as Watchman's is: a timeout costs a poll before each call

    def ask():
        frames.daemon.sendall(len(message).to_bytes(4) + message)
        while frames.next()[0] != wire.EXIT:
            pass

    while frames.next()[0] != wire.EXIT:
        pass
    return ask


@contextmanager
def watchman(path):
    """A function that sends it a command, if given one, and reads a reply."""
    with own_watchman(), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ["WATCHMAN_SOCK"])
        replies = connection.makefile("rb")

        def talk(verb=None, *arguments):
            if verb:
                connection.sendall(json.dumps([verb, str(path), *arguments]).encode() + b"\n")
            return json.loads(replies.readline())

        talk("watch")
        yield talk


def measure(path, rounds):
    call([PROOFRUN, "run-all"], path)
    python = bench.medians({"": partial(call, BARE_PYTHON, path)}, rounds)[""]
    column = {"python -c pass": f"{python:.1f} ms"}
    for shell in filter(shutil.which, ("bash", "zsh")):
        ms = prompt_ms(shell, path)
        column[f"proofrun_prompt in {shell}"] = f"{ms:.2f} ms ({ms / python:.3f}x)"
    times = bench.medians({"proofrun prompt": partial(call, [PROOFRUN, "prompt"], path)}, rounds)

    with ExitStack() as stack:
        questions = {"question on an open socket": our_question(path)}
        if talk := shutil.which("watchman") and stack.enter_context(watchman(path)):
            since = {"since": talk("clock", {"sync_timeout": 60000})["clock"], "fields": ["name"]}
            questions["Watchman's synchronised query"] = partial(talk, "query", since)
        times |= bench.medians(questions, 10 * rounds)

        edit = stack.enter_context(bench.editor(path))
        watch = stack.enter_context(
            subprocess.Popen([PROOFRUN, "watch", "--json"], cwd=path, stdout=subprocess.PIPE)
        )
        stack.callback(watch.kill)
        watch.stdout.readline()
        if talk:
            talk("subscribe", "bench", {"fields": ["name"], "expression": ["not", ["dirname", ".git"]]})
            talk()
        ours, theirs = [], []
        for number in range(rounds):
            time.sleep(0.15)
            edit(changed=number % 2 == 0)
            saved = time.perf_counter()
            assert json.loads(watch.stdout.readline())["state"] == ("PASS" if number % 2 else "STALE")
            ours.append(time.perf_counter() - saved)
            while talk and not set(talk().get("files", ())) - {".git"}:
                pass
            theirs.append(time.perf_counter() - saved)
        times["saved edit to watch line"] = statistics.median(ours) * 1000
        if talk:
            times["saved edit to Watchman's notice"] = statistics.median(theirs) * 1000
    return column | {name: f"{ms:.2f} ms" for name, ms in times.items()}


def main():
    options = bench.arguments(__doc__).parse_args()
    with bench.own_home() as home, bench.daemon("inotify"):
        found = bench.repositories(options, home)
        bench.print_table({f"{files:,} files": measure(path, options.rounds) for path, files in found})


if __name__ == "__main__":
    main()
