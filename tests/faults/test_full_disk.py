"""The repository and the home folder share a disk that fills up at a random point of a run."""

import json
import random

import pytest

from tests.faults.effort import count, long_only, seeds
from tests.faults.namespaces import PAGE
from tests.sharing.people import Teammate


@pytest.mark.parametrize("mode", ["inotify", "no daemon"], indirect=True)
@seeds(quick=1, long=3)
def test_a_full_disk_loses_no_reported_receipt(inside, descendants, mode, seed):
    inside.move_to_a_small_disk()
    chance, reported, refused = random.Random(seed), {"first"}, 0
    inside.proofrun("run", "first", "--", "true")
    for number in range(count(quick=6, long=30)):
        free = chance.randrange(1, 4) if number % 3 == 2 else 0
        inside.leave_free(free)
        padding = "x" * chance.randrange(PAGE)  # so that the log ends anywhere in its page
        done = inside.call(["proofrun", "run", f"run{number}", "--", "echo", padding], exits=None)
        assert "Traceback" not in done.stderr
        if done.returncode == 0:
            reported.add(f"run{number}")
        else:
            assert "No space left" in done.stderr
            refused += 1
        inside.proofrun("log", "verify")
    inside.sh("rm $OUT/disk/filler")
    inside.green()
    entries = [json.loads(line)["record"]["entry"] for line in inside.sh(f"cat {inside.log}").splitlines()]
    assert refused
    assert reported <= {entry.get("check") for entry in entries}
    descendants.assert_no_strays()


@pytest.mark.parametrize("mode", ["no daemon"], indirect=True)
@long_only
@seeds(quick=1, long=3)
def test_a_pull_onto_a_full_disk_brings_the_new_result_or_keeps_the_old(inside, out, mode, seed):
    inside.write("check.sh", "test ! -e $OUT/down")
    inside.sh("git commit -qam x; git clone -q --bare . $OUT/remote; git remote add origin $OUT/remote")
    mate, chance, known = Teammate(out, "mate"), random.Random(seed), "NOT RUN"
    inside.proofrun("key", "trust", mate.proofrun("key", "export").strip(), "--yes")
    inside.move_to_a_small_disk()
    rounds = 12
    for number in range(rounds):
        result = "FAIL" if number % 2 else "PASS"
        mate.sh(f"{'touch' if number % 2 else 'rm -f'} $OUT/down; proofrun run test || :; proofrun push")
        inside.leave_free(100 if number == rounds - 1 else chance.randrange(4) * number)
        done = inside.call(["proofrun", "pull"], exits=None)
        assert done.returncode == 0 or "No space left" in done.stderr
        assert "Traceback" not in done.stderr
        known = known if done.returncode else result
        assert inside.status() == known
        inside.proofrun("log", "verify")
    assert known == "FAIL"


@pytest.mark.parametrize("mode", ["no daemon"], indirect=True)
@seeds(quick=1, long=3)
def test_items_and_guards_never_pass_for_want_of_temporary_space(inside, out, mode, seed):
    guard = "w: {command: [sh, -c, '! grep -q bad'], message: m, flags: [bad], leaves: [good]}"
    items = "test: {each: [seq, '1000', '1100'], command: [test, '{}', '!=', '1100']}"
    inside.write(".proofrun.yml", f"guards:\n  {guard}\nchecks:\n  {items}\n")
    inside.write("new.txt", "good\n" * 2000 + "bad\n")
    inside.sh("mkdir $OUT/disk; mount -t tmpfs -o size=64k none $OUT/disk; mkdir $OUT/disk/tmp")
    chance, env = random.Random(seed), {"TMPDIR": str(out / "disk/tmp")}
    for pages in count(quick=[1], long=chance.sample(range(1, 6), 5)):
        inside.leave_free(pages)
        for words in (["run", "test"], ["guard"], ["status", "--strict"]):
            done = inside.call(["proofrun", *words], exits=None, env=env)
            assert done.returncode
            assert "Traceback" not in done.stdout + done.stderr
