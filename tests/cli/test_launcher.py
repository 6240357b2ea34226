import os
import sys

import msgspec
import pytest

from proofrun_cli import client, commands, launcher, sending
from proofrund import __main__ as daemon_main
from proofrund import dispatch, protocol
from proofrund.checks.messages import Status

HOT = {
    dispatch.QUESTION: launcher.hot_question,
    dispatch.JOB: launcher.hot_job,
    dispatch.EXPORT: launcher.hot_export,
}


def decoded(fields):
    return dispatch.read(msgspec.msgpack.decode(client.request(fields), type=protocol.Request))


@pytest.mark.parametrize(
    "line",
    [
        "status",
        "status --json --strict",
        "report",
        "report --json",
        "why tëst",
        "gate",
        "status --strict --staged",
        "commit-hook",
        "commit-hook --run",
        "fix check --json",
        "fix status",
        "task list --json",
        "task add tïtle",
        "task done 3 --check test",
        "run-all",
        "run-all --stale",
        "report --markdown",
        "report --html -",
        "report --html pagé.html",
        "attest --notes",
        "attest -o proof.jsonl",
        "attest --output proof.jsonl",
        "verify",
        "verify --base main --base --key",
        f"verify --key a {os.devnull} --key b",
        "run test",
        "run test --timeout 90",
        "run test --timeout 5 -- go test --help -- caf\udce9",
    ],
)
def test_a_hot_spelling_means_what_click_would_make_of_it(line):
    message = commands.proofrun.main(line.split(), standalone_mode=False)
    assert decoded(HOT[dispatch.route_of(message).kind](line.split())) == message


@pytest.mark.parametrize(
    "line",
    [
        "",
        "status -h",
        "run",
        "run -h",
        "run x pytest",
        "run x --",
        "run x --timeout -1",
        "why a b",
        "report --html .",
        "report --html -h",
        "attest",
        "attest -o -",
        "verify absent",
        "verify .",
        "verify --key",
    ],
)
def test_any_other_spelling_is_left_to_click(line):
    assert [parse(line.split()) for parse in HOT.values()] == [None] * 3


def test_a_question_carries_no_secrets(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "opensesame")
    assert b"opensesame" not in sending.request(Status())


def test_the_hot_path_imports_next_to_nothing(repo):
    def imported(*argv):
        report = repo.call([sys.executable, "-X", "importtime", *argv]).stderr
        return {line.split("|")[-1].strip() for line in report.splitlines()}

    repo.proofrun("daemon", "start")
    ours = {"proofrund", "proofrund.wire", "proofrun_cli"}
    ours |= {f"proofrun_cli.{name}" for name in ("launcher", "client", "host", "host.job_control")}
    allowed = imported("-c", "pass") | ours | {"_socket", "_signal", "gc"}
    for words in (["status", "--json"], ["run", "test"]):
        assert imported("-c", "from proofrun_cli.launcher import main; main()", *words) <= allowed


def test_evidence_is_made_and_verified_without_slow_imports(repo, out):
    repo.green()
    repo.proofrun("daemon", "stop")
    key = repo.proofrun("key", "export").strip()
    proof = str(out / "proof")
    for words in (
        ["report", "--markdown"],
        ["report", "--html", "-"],
        ["attest", "-o", proof],
        ["verify", proof, "--key", key],
    ):
        done = repo.call([sys.executable, "-X", "importtime", "-m", "proofrun_cli", *words])
        imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert done.returncode == 0, done.stderr
        assert "proofrun_cli.in_process" in imported
        assert not imported & {"click", "proofrund.kernel.scratch", "proofrund.fix.change"}


@pytest.mark.parametrize("main", [launcher.main, daemon_main.main])
def test_native_windows_is_pointed_to_wsl(main, monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(os, "name", "nt")
        with pytest.raises(SystemExit) as ended:
            main()
    assert "WSL" in ended.value.code
