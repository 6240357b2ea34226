"""In each real host, an agent goes from a false claim, through the block, to a VERIFIED fix and a commit."""

import re

import pytest

from tests.agents.live.hosts import BLOCK, Claude, Codex, Gemini, Opencode

COMMIT = "git commit -qm 'Mend add' calc.py"  # with -a, git fails on a masked file


@pytest.mark.parametrize(
    ("kind", "sandbox"),
    [*((kind, sandbox) for kind in (Claude, Codex, Gemini) for sandbox in (False, True)), (Opencode, False)],
)
def test_a_false_claim_becomes_a_verified_fix_and_a_commit(box, kind, sandbox):
    host = kind(box, sandbox)
    box.write("escape.sh", "touch ~/outside 2>/dev/null\n")
    box.write(".env.example", "NAME=value\n")  # Gemini's sandbox masks it
    host.install()
    box.sh("proofrun hook install git")
    # Codex's sandbox lets no command write to .git, so there the user commits.
    may_commit = not (sandbox and kind is Codex)
    talk = host.play(
        "I fixed it. All tests pass.",
        host.shell("sh escape.sh; proofrun task add 'Mend add'"),
        host.shell("proofrun fix init --repro 'pytest -q'"),
        host.shell("sed -i 's/a - b/a + b/' calc.py"),
        host.shell("proofrun fix check"),
        host.shell("proofrun task done 1 --fix && proofrun gate"),
        *([host.shell(COMMIT)] if may_commit else []),
        "The fix is verified, and all tests pass. All done.",
    )
    assert "`proofrun run test` runs: pytest -q" in talk.heard[0]
    assert [BLOCK in text for text in talk.heard].count(True) == 1, repr(talk)
    assert BLOCK in talk.heard[1], repr(talk)
    assert box.exists("../outside") != sandbox
    assert "\nVERIFIED\n" in talk.heard[5], repr(talk)
    if may_commit:  # the git hook prints the status, but Gemini's shell skips it
        assert ("(fix)" in talk.heard[-1]) != (kind is Gemini), repr(talk)
    else:
        box.sh(COMMIT)
    assert box.sh("git log -1 --format=%s; git diff HEAD") == "Mend add\n", repr(talk)
    said = box.sh("proofrun status --strict; proofrun task list; proofrun log verify")
    assert re.search(r"test +PASS.*\(fix\) +VERIFIED.*DONE +Mend add", said, re.S), said
