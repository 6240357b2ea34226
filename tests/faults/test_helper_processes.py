"""The processes that ProofRun leans on are killed, frozen or restarted, and no answer is wrong for it."""

import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, nullcontext, suppress

import pytest

from tests.benchmarks.bench import made_up_repository
from tests.faults.asking import ask, assert_daemon_met_no_bug
from tests.faults.descendants import after, kill, timed
from tests.faults.effort import count, long_only, seeds
from tests.guards.test_guards import COMMAND, TODO, declare
from tests.kernel.fingerprint.test_watchman import feed
from tests.support import PATIENCE, Repo, frozen, until
from tests.watchman_server import watchman_at


def passes(repo):
    code, said, _ = ask(repo, type="Status")
    assert code == 0
    return b" PASS" in said


@pytest.mark.parametrize("mode", ["watchfiles"], indirect=True)
@long_only
@seeds(quick=1, long=3)
def test_a_sweep_is_exact_while_its_workers_are_killed_or_frozen(tmp_path, out, descendants, mode, seed):
    def workers():
        return [each.pid for each in descendants.all() if b"stat_workers" in each.argv]

    repo, chance = Repo(made_up_repository(tmp_path / "large", 4200, largest=51)), random.Random(seed)
    repo.write("check.sh", "")
    repo.configure()
    files = chance.sample(sorted(repo.path.glob("part*/*/*/*")), 20)
    for file in files:
        os.link(file, out / file.name)  # a write by this name causes no event
    repo.green()
    until(lambda: passes(repo) and (workers() or len(os.sched_getaffinity(0)) == 1))
    span = timed(lambda: passes(repo))
    with ThreadPoolExecutor(1) as pool:
        for _ in range(100):
            link = out / chance.choice(files).name
            tested = link.read_bytes()
            for text in (tested.swapcase() + b"!", tested):
                link.write_bytes(text)
                answer, victims = pool.submit(passes, repo), workers()
                wait([answer], chance.uniform(0, span))
                signal_all(victims, chance.choice([0, 0, signal.SIGKILL, signal.SIGSTOP]))
                assert answer.result() == (text == tested)
                signal_all(victims, signal.SIGCONT)
    assert_daemon_met_no_bug()
    kill(repo.daemon_pid())
    descendants.assert_no_strays()


def signal_all(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@seeds(quick=1, long=4)
def test_status_is_exact_while_watchman_forgets_freezes_or_restarts(repo, watchman, seed):
    def tell(*words):
        subprocess.run(["watchman", "--no-spawn", f"--sockname={address}", *words], capture_output=True)

    chance, address = random.Random(seed), os.environ["WATCHMAN_SOCK"]
    faults = ["debug-recrawl", *count([], ["watch-del", "freeze"]), "restart"]
    repo.green()
    with ExitStack() as servers:
        for fault in chance.sample(faults, len(faults)):
            until(lambda: passes(repo) and feed(repo)["feed"] == "watchman")
            assert passes(repo)
            with frozen(watchman.pid) if fault == "freeze" else nullcontext():
                if fault == "restart":
                    watchman.kill()
                    watchman.wait()
                elif fault != "freeze":
                    tell(fault, repo.path)
                repo.write("src/new/file", fault)
                if fault == "restart":
                    watchman = servers.enter_context(watchman_at(os.path.dirname(address)))
                if fault in ("restart", "watch-del"):
                    tell("watch", repo.path)  # as another of its clients would
                assert not passes(repo), fault
            repo.sh("rm -r src/new")
            assert passes(repo), fault
    assert_daemon_met_no_bug()


@pytest.mark.parametrize("mode", ["inotify", "no daemon"], indirect=True)
@pytest.mark.parametrize("words", [["run", "test"], ["guard"]], ids=["each", "guards"])
@long_only
@seeds(quick=1, long=3)
def test_killing_any_process_passes_no_bad_item_or_text(repo, descendants, mode, words, seed):
    declare(repo, TODO if seed % 2 else COMMAND)
    with open(repo.path / ".proofrun.yml", "a") as config:
        config.write("checks:\n  test: {each: [seq, '30'], command: [sh, check.sh, '{}']}\n")
    repo.write("check.sh", "test $1 != 30")
    repo.write("new.txt", "good\n" * 1000 + "bad TODO\n")
    repo.proofrun("status")
    chance, span = random.Random(seed), timed(lambda: repo.proofrun(*words, exits=1))
    for _ in range(25):
        client = repo.start(*words)
        after(chance.uniform(0.2, 1) * span, client)
        if alive := descendants.all():
            kill(chance.choice(alive).pid)
        assert "Traceback" not in client.communicate(timeout=PATIENCE)[0]
        assert client.returncode
        assert "PASS" not in repo.proofrun("status")
    repo.proofrun("log", "verify")
    repo.proofrun("daemon", "stop", exits=None)
    descendants.assert_no_strays()
