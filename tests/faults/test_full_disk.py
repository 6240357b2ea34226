"""The repository and the home folder share a disk that fills up at a random point of a run."""

import json
import random

import pytest

from tests.faults.effort import count, seeds

PAGE = 4096


@pytest.mark.parametrize("mode", ["inotify", "no daemon"], indirect=True)
@seeds(quick=1, long=3)
def test_a_full_disk_loses_no_reported_receipt(inside, descendants, mode, seed):
    inside.sh(
        """cp -a . $OUT/repo; mkdir $OUT/disk; mount -t tmpfs -o size=4m none $OUT/disk
        cp -a $OUT/repo $OUT/disk/; mkdir $OUT/disk/home
        mount --bind $OUT/disk/home $HOME; mount --bind $OUT/disk/repo $PWD"""
    )
    chance, reported, refused = random.Random(seed), {"first"}, 0
    inside.proofrun("run", "first", "--", "true")
    for number in range(count(quick=6, long=30)):
        free = chance.randrange(1, 4) if number % 3 == 2 else 0
        inside.sh(f"cat /dev/zero >>$OUT/disk/filler || truncate -s -{free * PAGE} $OUT/disk/filler")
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
