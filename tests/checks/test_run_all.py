import signal

import pytest

from tests.checks.running import WAITS, declare, finish, pid_in, started, statuses, with_and_without_daemon
from tests.support import is_running, until

pytestmark = with_and_without_daemon


def test_checks_run_in_declared_order_and_each_is_saved_before_the_next(repo, out):
    declare(repo, zebra="false", apple='proofrun status >"$OUT/seen"')
    said = repo.proofrun("run-all", exits=1)
    assert said.index("zebra: fail") < said.index("apple: pass")
    assert (out / "seen").read_text().split("zebra")[1].split()[0] == "FAIL"


def test_only_and_stale_choose_what_runs(repo, out):
    declare(repo, **{name: f'printf {name} >>"$OUT/ran"' for name in "abcd"})
    assert "no check named e" in repo.proofrun("run-all", "--only", "a,e", exits=1)
    repo.proofrun("run-all", "--only", "d,a", "--only", "c")
    repo.proofrun("run-all", "--stale")
    assert "nothing to run" in repo.proofrun("run-all", "--stale")
    assert (out / "ran").read_text() == "acdb"


def test_side_by_side_checks_overlap_and_their_output_does_not(repo):
    meet = 'echo {0}1; touch "$OUT/{0}"; until [ -e "$OUT/{1}" ]; do sleep 0.01; done; echo {0}2'
    declare(repo, a=meet.format("a", "b"), b=meet.format("b", "a"))
    said = repo.proofrun("run-all", "-j", "2")
    assert "a1\na2\na: pass" in said
    assert "b1\nb2\nb: pass" in said


def test_a_timeout_fails_one_check_and_the_rest_still_run(repo):
    repo.write(
        ".proofrun.yml", "checks: {slow: {command: [sleep, 300], timeout: 0.1}, quick: {command: [true]}}"
    )
    repo.proofrun("run-all", exits=1)
    assert statuses(repo) == {"slow": "FAIL", "quick": "PASS"}


def test_the_timeout_option_applies_to_each_check(repo):
    declare(repo, a="sleep 300", b="sleep 300")
    assert repo.proofrun("run-all", "--timeout", "0.1", exits=1).count("fail (exit 124") == 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_cancelling_keeps_what_finished_and_starts_nothing_more(repo, out, jobs):
    declare(repo, done="true", cut=WAITS, also_cut="sleep 100", never='touch "$OUT/never"')
    with started(repo, "run-all", "-j", jobs) as client:
        child = pid_in(out / "child")
        until(lambda: repo.status("done") == "PASS")
        client.send_signal(signal.SIGTERM)
        assert "interrupted" in finish(client)
    until(lambda: not is_running(child))
    assert statuses(repo) == {"done": "PASS"} | dict.fromkeys(["cut", "also_cut", "never"], "NOT RUN")
    assert not (out / "never").exists()
