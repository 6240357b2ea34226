"""`proofrun prompt`, and the hosts that call it."""

import json
import re
import subprocess

import pytest

from tests.support import ROOT, need, until

DOCS = (ROOT / "docs/live.md").read_text()


def snippet(language, holding):
    return next(block for block in re.findall(rf"```{language}\n(.*?)```", DOCS, re.S) if holding in block)


def answer(repo, *words):
    return until(lambda: "unknown" not in (said := repo.proofrun("prompt", *words)) and said)


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ("plain", "STALE test\n"),
        ("ansi", "\x1b[33mSTALE test\x1b[0m\n"),
        ("tmux", "#[fg=yellow]STALE test#[default]\n"),
        ("json", '{"state": "STALE", "summary": "STALE test"}\n'),
    ],
)
def test_each_format(repo, mode, style, text):
    repo.green()
    repo.write("new", "")
    assert answer(repo, "--format", style) == text


def test_the_state_is_the_worst_of_the_checks_that_gate(repo):
    checks = {"a": "true, required: true", "b": "false, required: true", "c": "false, required: false"}
    lines = [f"  {name}: {{command: [{rest.replace(',', '],')}}}\n" for name, rest in checks.items()]
    repo.write(".proofrun.yml", "checks:\n" + "".join(lines))
    repo.proofrun("run", "c", exits=1)
    assert answer(repo) == "NOT RUN a +1\n"
    repo.proofrun("run", "a")
    repo.write("new", "")
    assert answer(repo) == "STALE a\n"
    repo.proofrun("run", "b", exits=1)
    assert answer(repo) == "FAIL b\n"


def test_it_always_exits_zero(repo, out):
    assert repo.proofrun("prompt", cwd=out) == ""
    assert "nonsense" in repo.proofrun("prompt", "--format", "nonsense")
    repo.green()
    repo.write(".proofrun.yml", "checks: [")
    assert repo.proofrun("prompt") == "unknown\n"


def test_the_documented_tmux_line_goes_stale(repo, out):
    need("tmux")
    repo.green()
    (out / "tmux.conf").write_text(snippet("tmux", "status-right"))
    inner = f"tmux -S {out}/inner -f {out}/tmux.conf new-session sh"

    def tmux(name, *words):
        return subprocess.run(
            ["tmux", "-S", out / name, *words], cwd=repo.path, capture_output=True, text=True
        ).stdout

    tmux("outer", "-f", "/dev/null", "new-session", "-d", f"TMUX= {inner}")
    try:
        assert until(lambda: "PASS" in tmux("outer", "capture-pane", "-p"))
        repo.write("new", "")
        assert until(lambda: "STALE test" in tmux("outer", "capture-pane", "-p"))
    finally:
        tmux("inner", "kill-server")
        tmux("outer", "kill-server")


def test_the_documented_starship_module_shows_the_state(repo, out):
    need("starship")
    repo.green()
    (out / "starship.toml").write_text(snippet("toml", "custom.proofrun"))
    env = {"STARSHIP_CONFIG": str(out / "starship.toml"), "TERM": "xterm"}
    assert until(lambda: "PASS" in repo.call(["starship", "prompt"], env=env).stdout)


def test_the_documented_status_line_for_claude_code_shows_the_state(repo):
    repo.green()
    command = json.loads(snippet("json", "statusLine"))["statusLine"]["command"]
    assert until(lambda: "PASS" in repo.call(["sh", "-c", command], input="{}").stdout)
