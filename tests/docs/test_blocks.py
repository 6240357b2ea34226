"""Every shell block of the manual is run: here, as it is written, or by what ELSEWHERE names."""

import os
import re
import shlex

import pexpect
import pytest

from tests.docs import projects
from tests.docs.manual import MANUAL, ROOT, SKILL, blocks, commands
from tests.support import PATIENCE, Repo, need, until

INSTALL = "python3 -m venv --upgrade-deps .venv && .venv/bin/pip install -q . && .venv/bin/proofrun demo"
PROJECTS = {
    "README.md": projects.calculator,
    "docs/attestations.md": projects.with_notes_on_its_remote,
    "docs/canary-data.md": projects.with_orders,
    "docs/canary.md": projects.with_an_untested_constant,
    "docs/evidence.md": projects.shop_with_an_open_fix,
    "docs/fixes.md": projects.buggy_shop,
    "docs/gates.md": Repo.with_one_check,
    "docs/guards.md": projects.with_the_manuals_guards,
    "docs/hosts.md": Repo.with_one_check,
    "docs/inputs.md": Repo.with_one_check,
    "docs/repair.md": projects.shop_with_a_bug_report,
    "docs/sharing.md": projects.with_notes_on_its_remote,
}
EXITS = {
    ("README.md", "proofrun status --strict"): 1,
    ("docs/guards.md", "proofrun guard"): 1,
    ("docs/guards.md", "proofrun run-all"): 1,
    ("docs/guards.md", "proofrun task recheck"): 1,
    ("docs/guards.md", "proofrun task list --strict"): 1,
}

# For each page: commands that are run elsewhere, the file that runs them, and words that show it does.
ELSEWHERE = {
    "README.md": [
        ([INSTALL], "tests/docs/test_blocks.py", "def test_the_first_command_installs"),
        (
            [
                "python3 -m venv --upgrade-deps .venv && .venv/bin/pip install -q -r requirements.lock -e . "
                "&& .venv/bin/pytest -n auto"
            ],
            ".ci/run",
            "'.venv/bin/pytest' README.md",
        ),
    ],
    "docs/browser.md": [
        (
            [
                'proofrun fix drive --bug "The total ignores the quantity" '
                "--scenario cart.yml --agent claude",
                "proofrun fix apply --yes",
                "proofrun report --html ../report.html",
            ],
            "tests/browser/test_repair.py",
            '"--scenario", "cart.yml", "--agent"',
        )
    ],
    "docs/editors.md": [
        (["npm --prefix editors/vscode run package"], "tests/cli/editors/code_server.py", '"run", "package"'),
        (
            ["code --install-extension editors/vscode/proofrun.vsix"],
            "tests/cli/editors/code_server.py",
            "--install-extension",
        ),
    ],
    "docs/evidence.md": [
        (
            [
                "echo screenshots/ >> .gitignore",
                'proofrun fix init --repro "python -m pytest -q tests/test_cart.py"',
                "$EDITOR cart.js",
                "proofrun fix check",
                "proofrun fix export cart-proof",
            ],
            "tests/fix/evidence/test_artifacts.py",
            "cart.prove()",
        )
    ],
    "docs/test-runners.md": [
        (
            ["(cd tests/kernel/runner/results && npm install --no-package-lock)"],
            ".ci/install-tools",
            "npm install --prefix tests/kernel/runner/results",
        ),
        (["pytest tests/kernel/runner/results"], ".ci/run", ".venv/bin/pytest"),
    ],
    "docs/trials.md": [
        (["TRIALS=long pytest tests/faults -n 2"], ".ci/run", ".venv/bin/pytest")
    ],  # shortened
}

# What shows the prompt that docs/live.md sets up. `p10k` stands in for powerlevel10k.
PROMPTS = {
    "bash": ('proofrun_prompt; echo "${PS1@P}"', 1),
    "zsh": ("proofrun_prompt; print -P $RPROMPT; p10k() { echo ${${(e)7}:+$5} }; prompt_proofrun", 2),
    "fish": ("proofrun_prompt; fish_right_prompt", 1),
}
NOT_SHELL = {"", "json", "lua", "mermaid", "python", "text", "tmux", "toml", "yaml"}


@pytest.fixture(autouse=True)
def _stand_ins(out, monkeypatch):
    monkeypatch.setenv("PATH", str(out), prepend=os.pathsep)
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    monkeypatch.setenv("EDITOR", "editor")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # ours are not the reader's, and load slowly


def left_to_run(page):
    """The page's commands, less each stretch that is run elsewhere."""
    left = commands(page)
    for stretch, _, _ in ELSEWHERE.get(page, ()):
        lines = [command.bare for command in left]
        starts = [start for start in range(len(lines)) if lines[start : start + len(stretch)] == stretch]
        assert starts, f"{page} no longer has {stretch}"
        del left[starts[0] : starts[0] + len(stretch)]
    return left


def typed(line, folder):
    """Runs a line at a terminal, says yes to each question, and gives its exit code and output."""
    terminal = pexpect.spawn(
        "bash", ["-ec", line], cwd=folder, encoding="utf-8", timeout=8 * PATIENCE, dimensions=(50, 200)
    )
    said = ""
    try:
        while terminal.expect_exact([pexpect.EOF, "[y/N]", "[Y/n]"]):
            said += terminal.before
            terminal.sendline("y")
        terminal.wait()
    finally:
        terminal.close(force=True)
    return terminal.exitstatus, re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", said + terminal.before)


def shape(lines):
    return [re.sub(r"\d+ms", "Nms", line.rstrip()) for line in lines]


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=[pytest.mark.linux] * (page == "docs/inputs.md")) for page in PROJECTS]
)
def test_a_pages_commands_work_in_order_and_print_what_it_shows(page, tmp_path):
    project = PROJECTS[page](tmp_path / "project")
    assert left_to_run(page)
    for command in left_to_run(page):
        exit_code, said = typed(command.line, project.path)
        assert exit_code == EXITS.get((page, command.bare), 0), f"{command.line}\n{said}"
        printed = iter(shape(said.splitlines()))
        assert all(line in printed for line in shape(command.shown)), f"{command.line}\n{said}"


def test_the_first_command_installs_it_and_shows_each_status(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "0")
    exit_code, said = typed(INSTALL, projects.clone(tmp_path).path)
    assert exit_code == 0, said
    assert re.search("NOT RUN.*PASS.*STALE.*FAIL", said, re.S)


@pytest.mark.parametrize("shell", PROMPTS)
def test_the_prompt_snippets_show_the_state(repo, shell):
    need(shell)
    repo.green()
    show, times = PROMPTS[shell]
    script = "".join(text for _, text in blocks("docs/live.md", shell)) + show
    said = until(lambda: "unknown" not in (said := repo.call([shell, "-c", script]).stdout) and said)
    assert said.count("PASS") == times


def test_the_skills_commands_keep_a_list_of_tasks(repo):
    repo.green()
    ids = {"split": "1", "done": "2", "skip": "3"}
    for command in commands(SKILL):
        verb = command.bare.split()[2]
        blanks = {"ID": ids.get(verb), "TITLE...": "first second", "NAME": "test"}
        said = repo.sh(" ".join(blanks.get(word, word) for word in shlex.split(command.bare)))
    assert re.findall("OPEN|DONE|SKIPPED", said) == ["DONE", "DONE", "SKIPPED"]


@pytest.mark.parametrize("page", [*MANUAL, "CHANGELOG.md"])
def test_no_block_is_left_that_nobody_runs(page):
    if page not in PROJECTS:
        assert [command.line for command in left_to_run(page)] == [], "add to PROJECTS or ELSEWHERE"
    known = {"sh", "console", *NOT_SHELL, *(PROMPTS if page == "docs/live.md" else ())}
    assert {language for language, _ in blocks(page)} <= known
    for _, text in blocks(page, "", "text"):
        assert not re.search(r"^(\$|proofrun|python|pytest|git) ", text, re.M), "mark it sh or console"


def test_what_is_said_to_run_a_block_elsewhere_is_still_there():
    assert ELSEWHERE.keys() <= set(MANUAL)
    for entries in ELSEWHERE.values():
        for _, file, words in entries:
            assert words in (ROOT / file).read_text(), file
