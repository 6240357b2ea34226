"""Whatever a client, a shell or an agent's host sends, the daemon stays up and right."""

import json
import os
import select
import socket
from contextlib import suppress

import msgspec
import pytest

from proofrun_cli import client
from proofrund import protocol, wire
from tests.faults.asking import ask, assert_daemon_met_no_bug, status
from tests.faults.mutations import cases, fuzzed, of_bytes, of_json, of_structure
from tests.support import PATIENCE

COMMANDS = [
    {"type": "Status", "strict": True},
    {"type": "Why", "name": b"test"},
    {"type": "Prompt", "format": "json"},
    {"type": "Allowed"},
    {"type": "Run", "name": b"test", "timeout": 1.0},  # never given streams, so it starts nothing
]
VALUES = [
    None,
    True,
    2**63,
    0.5,
    "",
    "x",
    b"",
    b"\0",
    b"/\0",
    b"\xff",
    b"relative",
    b"//",
    b"/x" * 5000,
    [],
    {},
]


@pytest.fixture(autouse=True)
def unharmed_daemon(repo):
    repo.green()
    pid = repo.daemon_pid()
    yield
    repo.write("src/app.txt", "edited")
    assert (status(repo), repo.daemon_pid()) == ("STALE", pid)
    assert_daemon_met_no_bug()


def of_request(message, chance):
    if chance.random() < 0.5:
        return of_bytes(message, chance)
    return client.pack(of_structure(msgspec.msgpack.decode(message), chance, VALUES))


def names_another_version(message):
    """Which would retire the daemon, as it should."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.msgpack.decode(message, type=protocol.Greeting).version != client.__version__
    return False


@fuzzed
def test_every_request_is_answered_or_declined(repo, seed):
    samples = [client.request(command, os.fsencode(repo.path)) for command in COMMANDS]
    for message in cases(samples, seed, 800, of_request):
        if not names_another_version(message):
            daemon = client.connect(message, PATIENCE)
            daemon.shutdown(socket.SHUT_WR)
            frames = client.Frames(daemon)
            kinds = (frames.next()[0] for _ in range(4 * PATIENCE))  # an endless loop still has a heartbeat
            assert any(kind in (wire.EXIT, wire.DECLINED, wire.SEND_STREAMS) for kind in kinds), message
            daemon.close()


@fuzzed
def test_every_hook_event_gets_a_reply_that_its_host_can_read(repo, seed):
    shared = {"session_id": "s", "cwd": str(repo.path), "workspace_roots": [str(repo.path)]}
    events = [
        {"hook_event_name": "UserPromptSubmit", "prompt": "Fix it"},
        {"hook_event_name": "afterAgentResponse", "text": "Done; `test` passes."},
        {"hook_event_name": "Stop", "last_assistant_message": "All 12 tests pass.", "background_tasks": [{}]},
    ]
    for event in cases([json.dumps(shared | each).encode() for each in events], seed, 300, of_json):
        code, reply, _ = ask(repo, type="Hook", host="claude", event=event)
        assert (code, type(json.loads(reply or "{}"))) == (0, dict), event


@pytest.fixture
def shell(repo):
    """Asks as a prompt does, after sending something else, and gives the answer."""
    paths = wire.fifos(wire.fifo_prefix(), os.getpid())
    for path in paths:
        os.mkfifo(path)
    questions, answers = (os.open(path, os.O_RDWR) for path in paths)
    ask(repo, type="Attach")

    def prompt(number, after):
        wire.write_all(questions, b"%b\0q%d %b\0" % (after, number, os.fsencode(repo.path)))
        heard = b""
        while not (found := [line for line in heard.split(b"\n") if line.startswith(b"q%d|" % number)]):
            assert select.select([answers], [], [], PATIENCE)[0], after[:200]
            heard += os.read(answers, 1 << 20)
        return found[-1]

    yield prompt
    os.close(questions)
    os.close(answers)


@fuzzed
def test_a_shell_is_answered_after_any_question(repo, shell, seed):
    questions = wire.fifos(wire.fifo_prefix(), os.getpid())[0]
    for number, question in enumerate(cases([b"1 " + os.fsencode(repo.path)], seed, 300, of_bytes)):
        with open(questions, "wb") as fifo:
            fifo.write(question + b"\0")
        ask(repo, type="Describe")  # a pause, or the next question would supersede this one
        assert b"pass" in shell(number, after=b"").lower(), question


def test_a_question_that_never_ends_is_not_kept(repo, shell):
    def peak_kib():
        with open(f"/proc/{repo.daemon_pid()}/status") as fields:
            return next(int(line.split()[1]) for line in fields if line.startswith("VmHWM"))

    before = peak_kib()
    assert b"pass" in shell(1, after=b"x" * (32 << 20)).lower()
    assert peak_kib() - before < 16 << 10
