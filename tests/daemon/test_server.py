"""A daemon in the test's own event loop, where its clocks and failures can be scripted."""

import os
import shutil
import socket

import anyio
import msgspec
import pytest

from proofrun_cli import client
from proofrund import dispatch, protocol, wire
from proofrund.daemon import connection, conversation, registry, server
from proofrund.daemon.threads import in_thread
from proofrund.kernel import requester
from proofrund.kernel.host.listener import Listener
from proofrund.kernel.host.peers import Peer
from proofrund.kernel.worktree import Worktree
from tests.support import PATIENCE, Repo, until

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("daemon")]


@pytest.fixture
async def daemon(home, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_TICK_SECONDS", 0.02)
    monkeypatch.setattr(server, "_TICK_SECONDS", 0.3)
    monkeypatch.setattr(conversation, "_INSTALLED", os.fsencode(tmp_path / "installed"))
    (tmp_path / "installed").write_text("first")
    async with anyio.create_task_group() as group:
        group.start_soon(server.Daemon(Listener(), exit_when_idle=True).serve)
        yield
        await in_thread(raw_reply, framed(client.request({"type": "Stop"})))


def framed(message):
    return len(message).to_bytes(4) + message


def raw_reply(data):
    """The kind of the first frame, if any."""
    with socket.socket(socket.AF_UNIX) as ours:
        ours.settimeout(PATIENCE)
        try:
            ours.connect(wire.socket_path())
            ours.sendall(data)
            return ours.recv(1)
        except (FileNotFoundError, ConnectionError):
            return b""


async def status(repo):
    request = client.request({"type": "Status"}, os.fsencode(repo.path))
    _, stdout, stderr = await in_thread(client.exchange, request)
    return (stdout + stderr).decode()


def worktrees():
    _, report, _ = client.exchange(client.request({"type": "Describe"}))
    return [each.path for each in msgspec.json.decode(report, type=protocol.DaemonReport).worktrees]


async def test_garbage_and_oversized_requests_are_declined(repo):
    unknown = client.request({"type": "Status", "result": "PASS"})
    for data in (framed(b""), framed(b"\xc1junk"), framed(unknown), (wire.MAX_REQUEST_BYTES + 1).to_bytes(4)):
        assert await in_thread(raw_reply, data) == wire.DECLINED
    assert "NOT RUN" in await status(repo)


async def test_a_client_that_stalls_holds_up_nobody(repo):
    with socket.socket(socket.AF_UNIX) as stalled:
        stalled.connect(wire.socket_path())
        stalled.sendall(b"\0\0")
        assert "NOT RUN" in await status(repo)


async def test_another_user_gets_no_answer(monkeypatch):
    with monkeypatch.context() as stranger:
        stranger.setattr(connection, "peer_of", lambda _: Peer(os.getpid(), os.getuid() + 1))
        assert await in_thread(raw_reply, framed(client.request({"type": "Describe"}))) == b""


async def test_reinstalling_the_same_version_retires_it(tmp_path):
    (tmp_path / "installed").write_text("the second")
    assert await in_thread(raw_reply, framed(client.request({"type": "Describe"}))) == wire.RETIRED


async def test_deleted_and_idle_worktrees_are_let_go(repo, tmp_path, monkeypatch):
    other = Repo.with_one_check(tmp_path / "other")
    await status(repo)
    await status(other)
    shutil.rmtree(other.path)
    await in_thread(until, lambda: worktrees() == [str(repo.path)])
    monkeypatch.setattr(registry, "IDLE_SECONDS", 0)
    await in_thread(until, lambda: not worktrees())
    assert "NOT RUN" in await status(repo)


async def test_a_worktree_that_is_let_go_at_every_turn_is_still_answered_for(repo, monkeypatch):
    monkeypatch.setattr(registry, "IDLE_SECONDS", 0)
    for _ in range(20):
        assert "NOT RUN" in await status(repo)


async def test_callers_that_it_declines_do_not_keep_it_alive(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "/another")
    request = framed(client.request({"type": "Status"}))
    assert await in_thread(raw_reply, request) == wire.DECLINED
    monkeypatch.setattr(server, "IDLE_SECONDS", 0.5)
    await in_thread(until, lambda: not raw_reply(request), "the daemon to step down")
    assert not os.path.exists(wire.socket_path())


async def test_one_worktrees_failure_spares_the_others(repo, tmp_path, monkeypatch):
    broken = Repo.with_one_check(tmp_path / "broken")
    await status(repo)
    await status(broken)
    broken.write(".proofrun.yml", "checks: [")
    assert "error: " in await status(broken)
    close = Worktree.close

    def close_and_fail(worktree):
        close(worktree)
        raise RuntimeError("a bug")

    monkeypatch.setattr(Worktree, "close", close_and_fail)
    shutil.rmtree(broken.path)
    await in_thread(until, lambda: worktrees() == [str(repo.path)])
    assert "NOT RUN" in await status(repo)


@pytest.fixture
def buggy(monkeypatch):
    """Makes every handler fail, in this process only."""

    def handle(*_):
        raise KeyError("\x1b[2Jsurprise")

    monkeypatch.setattr(dispatch, "handle", handle)


@pytest.mark.usefixtures("buggy")
async def test_a_bug_in_a_job_is_an_error_that_names_the_cause_and_the_log(repo, out, caplog):
    standard_error = os.dup(2)
    with open(out / "daemon.log", "wb") as log:
        os.dup2(log.fileno(), 2)
    try:
        said = await in_thread(lambda: repo.proofrun("run", "test", exits=1))
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
    assert said.startswith("error: the daemon hit a bug in ProofRun (KeyError: ")
    assert "surprise" in said
    assert f"the details are in {out}/daemon.log;" in said
    assert "\x1b" not in said
    assert "went away" not in said
    assert "Traceback" in caplog.text
    assert await in_thread(worktrees) == []  # it still answers


@pytest.mark.usefixtures("buggy")
@pytest.mark.parametrize("words", [["status"], ["report", "--markdown"]])
async def test_a_bug_in_a_question_is_reported_and_the_answer_still_comes(repo, words):
    done = await in_thread(repo.call, ["proofrun", *words])
    assert "NOT RUN" in done.stdout
    assert done.stderr.startswith("warning: the daemon hit a bug in ProofRun (KeyError: ")


async def test_a_first_hash_shows_progress(repo, monkeypatch, capfd):
    monkeypatch.setattr(requester, "QUIET_SECONDS", 0)
    for number in range(600):
        repo.write(f"many/{number}", "text")
    await status(repo)
    assert "proofrun: hashing files, " in capfd.readouterr().err
