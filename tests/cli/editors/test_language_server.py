import json
import sys
from functools import partial

import pytest

from tests.cli.editors.lsp_client import Client
from tests.cli.editors.processes import start_a_check_that_hangs
from tests.support import PATIENCE, Repo, is_running, stop_daemon, until


@pytest.fixture
def client(repo):
    client = Client(repo.path)
    yield client
    client.close()


@pytest.fixture
def config(repo):
    return repo.path / ".proofrun.yml"


def run_stale(repo):
    return {"command": "proofrun.runStale", "arguments": [str(repo.path)]}


def lines_of(marks):
    return [mark["range"]["start"]["line"] for mark in marks]


def test_status_is_pushed_through_pass_edit_and_stale(mode, repo, client):
    client.sees("NOT RUN test")
    assert client.execute(run_stale(repo)) == 0
    client.sees("PASS")
    repo.write("src/app.txt", "still good\n")
    status = client.sees("STALE test")
    assert (status["state"], status["project"], status["unsaved"]) == ("STALE", str(repo.path), [])


def test_status_outlives_the_daemon(repo, client):
    repo.green()
    client.sees("PASS")
    stop_daemon()
    repo.write("src/app.txt", "still good\n")
    assert client.sees("STALE test")["state"] == "STALE"


@pytest.mark.parametrize("ending", ["undo", "save", "close"])
def test_a_buffer_is_unsaved_until_it_matches_its_file(repo, client, config, ending):
    app = repo.path / "src/app.txt"
    repo.green()
    client.open(config)
    client.open(app)
    client.sees("PASS")
    client.change(app, "bad\n")
    assert client.sees("PASS (unsaved)")["unsaved"] == [app.as_uri()]
    client.marks(config, "test: PASS (unsaved)")
    if ending == "undo":
        client.change(app, "good\r\n")
    elif ending == "save":
        app.write_text("bad\n")
        client.tell("textDocument/didSave", textDocument={"uri": app.as_uri()})
    else:
        client.tell("textDocument/didClose", textDocument={"uri": app.as_uri()})
    assert client.sees("STALE test" if ending == "save" else "PASS")["unsaved"] == []


def test_a_project_is_followed_only_while_something_of_it_is_open(mode, client, tmp_path):
    other = Repo.with_one_check(tmp_path / "other")
    other.green()
    client.sees("NOT RUN test")
    for _ in range(2):
        client.open(other.path / "check.sh")
        client.sees("PASS")
        client.tell("textDocument/didClose", textDocument={"uri": (other.path / "check.sh").as_uri()})
        assert client.sees("unknown")["project"] == str(other.path)


def test_each_check_is_marked_at_its_own_name(client, config):
    lines = [
        "\ufeffx-shared: &shared",
        "  merged: &body {command: ['true']}  # a\u2028",
        "checks:",
        "  <<: *shared",
        "  # command: a comment",
        "  command: *body",
        "  '🧪 a: b': *body",
    ]
    config.write_bytes("\r\n".join(lines).encode())
    client.open(config)
    marks = client.marks(config, "merged: NOT RUN")
    assert [mark["message"].split(": NOT RUN")[0] for mark in marks] == ["merged", "command", "🧪 a: b"]
    assert lines_of(marks) == lines_of(client.lenses(config)) == [1, 5, 6]
    assert marks[2]["range"]["end"] == {"line": 6, "character": 11}  # in UTF-16 units


def test_marks_follow_unsaved_config_text(repo, client, config):
    repo.green()
    client.open(config)
    client.marks(config, "test: PASS")
    client.change(config, "checks:\n  new: {command: [x]}\n\n\n  test: {command: [y]}\n")
    marks = client.marks(config, "test: PASS (unsaved)")
    assert (lines_of(marks), marks[0]["message"]) == ([1, 4], "new: unknown (unsaved)")
    client.change(config, "checks:\n  test:\n    comand: [y]\n")
    assert lines_of(client.marks(config, "unknown key 'comand'")) == [2, 1]
    client.change(config, "checks: [")
    assert len(client.marks(config, "invalid YAML")) == 1
    assert client.lenses(config) == []


@pytest.mark.parametrize("name", ["--help", 'a,"b" $(c) %d'])
def test_a_lens_runs_just_its_check_in_its_own_project(repo, client, name):
    checks = {name: {"command": ["test", "-f", "here"]}, "other": {"command": ["true"]}}
    repo.write("sub/.proofrun.yml", json.dumps({"checks": checks}))
    repo.write("sub/here", "")
    nested = repo.path / "sub/.proofrun.yml"
    client.open(nested)
    client.marks(nested, "NOT RUN")
    assert client.execute(client.lenses(nested)[0]["command"]) == 0
    client.marks(nested, f"{name}: PASS")
    titles = ["PASS · run", "NOT RUN · run"]
    until(lambda: [lens["command"]["title"] for lens in client.lenses(nested)] == titles)
    assert client.heard("workspace/codeLens/refresh")
    assert repo.status() == "NOT RUN"


def test_code_actions_offer_the_check_under_the_cursor(client, config):
    client.open(config)
    client.marks(config, "NOT RUN")
    cursor = {"line": 3, "character": 0}
    actions = client.ask(
        "textDocument/codeAction",
        textDocument={"uri": config.as_uri()},
        range={"start": cursor, "end": cursor},
        context={"diagnostics": []},
    )
    assert [action["title"] for action in actions] == ["ProofRun: run test", "ProofRun: run what is stale"]


def test_a_check_can_neither_read_nor_write_the_protocol(mode, repo, client, config):
    repo.write("check.sh", "cat; echo noise; exit 3\n")
    client.open(config)
    assert client.execute(run_stale(repo)) == 1
    assert any("noise" in entry["message"] for entry in client.heard("window/logMessage"))
    assert client.marks(config, "test: FAIL")[0]["severity"] == 1


@pytest.mark.parametrize("ending", ["exit", "closed stdin", "signal"])
def test_the_server_and_its_runs_end_with_the_client(repo, out, client, ending):
    start = partial(client.begin, "workspace/executeCommand", **run_stale(repo))
    check = start_a_check_that_hangs(repo, out, start)
    if ending == "exit":
        client.ask("shutdown")
        client.tell("exit")
    elif ending == "signal":
        client.process.terminate()
    else:
        client.process.stdin.close()
    assert client.process.wait(PATIENCE) == (143 if ending == "signal" else 0)
    until(lambda: not is_running(check), "the check to end")


def test_without_pygls_the_error_says_how_to_install_it(repo):
    script = "import sys; sys.modules['pygls'] = None; from proofrun_cli.commands import main; main()"
    assert "'.[lsp]'" in repo.call([sys.executable, "-c", script, "lsp"], exits=1).stderr
