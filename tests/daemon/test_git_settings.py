"""Git settings that the caller gives through GIT_CONFIG_COUNT."""

import os

import pytest

from proofrun_cli import client
from tests.checks.running import with_and_without_daemon
from tests.support import environment_of, need

pytestmark = with_and_without_daemon


def settings(*pairs):
    env = {"GIT_CONFIG_COUNT": str(len(pairs))}
    for number, (key, value) in enumerate(pairs):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def test_a_check_gets_them(repo):
    repo.write("check.sh", "git config a.b")
    assert "chosen" in repo.proofrun("run", "test", env=settings(("a.b", "chosen")))


@pytest.fixture
def given_away(repo):
    sudo = ["sudo", "-n"] if os.geteuid() else []
    need(*sudo[:1])
    repo.path.chmod(0o777)
    repo.call([*sudo, "chown", "12345", "."])
    yield
    repo.call([*sudo, "chown", str(os.geteuid()), "."])


@pytest.mark.usefixtures("given_away")
@pytest.mark.parametrize("first_to_ask", ["trusting", "other"])
def test_safe_directory_opens_another_users_repository_only_to_those_who_give_it(repo, mode, first_to_ask):
    trusting = settings(("a.b", "c"), ("Safe.Directory", str(repo.path)))
    repo.proofrun("status", env=trusting if first_to_ask == "trusting" else {}, exits=None)
    repo.proofrun("run", "test", env=trusting)
    assert repo.status(env=trusting) == "PASS"
    assert "dubious ownership" in repo.proofrun("status", exits=1)
    if mode != "no daemon":
        assert bool(repo.json("daemon", "status")["worktrees"]) == (first_to_ask == "trusting")


@pytest.mark.parametrize("count", ["2", "many", "9" * 5000], ids=["valid", "word", "huge"])
def test_other_settings_change_no_status_and_run_nothing(repo, out, count):
    repo.green()
    repo.write("new.txt", "new")
    (out / "ignore").write_text("new.txt")
    env = settings(("core.excludesFile", str(out / "ignore")), ("core.fsmonitor", f"touch {out}/ran"))
    assert repo.status(env=env | {"GIT_CONFIG_COUNT": count}) == "STALE"
    assert not (out / "ran").exists()


def test_neither_a_question_nor_the_daemon_holds_their_secrets(repo, mode, monkeypatch):
    for name, value in settings(("http.extraHeader", "opensesame"), ("safe.directory", "/trusted")).items():
        monkeypatch.setenv(name, value)
    question = client.request({"type": "Status"})
    assert b"/trusted" in question
    assert b"opensesame" not in question
    repo.proofrun("status")
    if mode != "no daemon":
        variables = environment_of(repo.daemon_pid())
        assert ("HOME=" in variables, "opensesame" in variables) == (True, False)
