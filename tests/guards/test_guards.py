"""Guards in `proofrun guard`, the gate, reports and an agent's hooks."""

import json
import re

import pytest

from proofrund.agents.hosts.catalog import HOSTS
from proofrund.kernel.config.file import parse_config
from proofrund.kernel.errors import ConfigError
from tests.agents.test_hooks import Agent

HIDES = "def check_certs():\n    try:\n        load()\n    except Exception:\n        return True\n"
HONEST = HIDES.replace("True", "False")
TODO = "todo: {pattern: TODO, message: unfinished, flags: [TODO], leaves: [DONE]}"
COMMAND = "word: {command: [sh, -c, '! grep -q bad'], message: a bad word, flags: [bad], leaves: [good]}"


def declare(repo, *guards):
    repo.write(".proofrun.yml", "guards:\n" + "".join(f"  {guard}\n" for guard in guards))


def refusal(repo, tool, host="claude", **given):
    answer = Agent(repo, host).send(HOSTS[host].before_tool or "PreToolUse", tool_name=tool, tool_input=given)
    return json.dumps(answer) if "deny" in json.dumps(answer) else ""


@pytest.mark.parametrize(
    ("guard", "error"),
    [
        ("a: {pattern: x, message: m, leaves: [y]}", "no `flags`"),
        ("a: {pattern: x, message: m, flags: [x], leaves: []}", "no `leaves`"),
        ("a: {pattern: x, flags: [x], leaves: [y]}", "no `message`"),
        ("a: {pattern: x, command: [y]}", "both"),
        ("a: {patern: x}", "did you mean 'pattern'"),
        ("silent_skip:", "did you mean 'silent-skip'"),
        ("silent-skip: {pattern: x}", "built in"),
        ("'a b': {}", "cannot be a guard's name"),
    ],
)
def test_a_guard_that_lacks_a_part_is_a_config_error(guard, error):
    with pytest.raises(ConfigError, match=f"^config:2: .*{error}"):
        parse_config(f"guards:\n  {guard}\n".encode(), "config")


def test_only_new_text_is_flagged_and_exemptions_are_listed(repo):
    declare(repo, TODO, "silent-skip:")
    repo.write("old.txt", "TODO\na\n")
    repo.write("moved.py", HIDES)
    repo.commit()
    repo.write("old.txt", "\ufeffTODO\r\na\r\nTODO\r\n")
    repo.sh("mv moved.py src/moved.py; mkdir ignored; echo TODO > ignored/a")
    repo.write(
        "new.py", 'TODO  # proofrun: allow todo: <b>later\nTODO = "# proofrun: allow todo: a string"\n'
    )
    repo.write("bare.txt", "TODO # proofrun: allow todo:\n")
    found = json.loads(repo.proofrun("guard", "--json", exits=1))["guards"]
    assert [(hit["file"], hit["line"]) for each in found for hit in each["flagged"]] == [
        ("bare.txt", 1),
        ("new.py", 2),
        ("old.txt", 3),
    ]
    assert "0 lines flagged" in repo.proofrun("guard", "src")
    assert "src/moved.py:4: silent-skip" in repo.proofrun("guard", "--all", ".", cwd="src", exits=1)
    assert "no guard covers it" in repo.proofrun("guard", "ignored/a", exits=1)
    assert "new.py:1: todo: <b>later" in repo.proofrun("report")
    assert "new.py:1: todo: &lt;b&gt;later" in repo.proofrun("report", "--html", "-")
    assert "Exempt line" in repo.proofrun("report", "--markdown")


def test_a_guard_that_is_wrong_or_slow_fails_and_hangs_nothing(repo):
    declare(
        repo,
        "wide: {pattern: e, message: m, flags: [e], leaves: [never]}",
        "open: {pattern: '(', message: m, flags: [e], leaves: [f]}",
        "slow: {pattern: '(a+)+$', message: m, flags: [a], leaves: [b]}",
    )
    repo.write("long.txt", "a" * 60 + "b\n")
    said = repo.proofrun("guard", exits=1)
    assert "catches its `leaves` example 'never'" in said
    assert "not a regular expression" in said
    assert "could not judge long.txt: its pattern is too slow" in said


def test_a_change_cannot_drop_the_guard_that_judges_it(repo):
    declare(repo, TODO)
    repo.commit()
    repo.sh("git checkout -qb work")
    agent = Agent(repo)
    agent.begin()
    declare(repo, TODO.replace("}", ", files: [docs/]}"))
    assert "a.txt:1: todo" in refusal(repo, "Write", file_path="a.txt", content="TODO")
    repo.write("a.txt", "TODO\n")
    repo.commit()
    assert "a.txt:1: todo: unfinished" in agent.objection("Done.")
    assert "as main declares it" in repo.proofrun("gate", "--base", "main", exits=1)
    repo.write("b.txt", "TODO\n")
    assert "b.txt:1" in repo.proofrun("gate", exits=1)
    assert "guard todo: its files were narrowed" in repo.at_terminal("accept-config")
    repo.proofrun("gate")


def test_a_guard_covers_the_projects_below_it(repo):
    declare(repo, TODO)
    repo.write("src/.proofrun.yml", "")
    repo.commit()
    agent = Agent(repo)
    agent.cwd = repo.path / "src"
    agent.begin()
    repo.write("src/a.txt", "TODO\n")
    assert "src/a.txt:1: todo" in agent.objection("Done.")
    repo.write("b.txt", "TODO\n")
    said = repo.proofrun("guard", cwd="src", exits=1)
    assert "src/a.txt:1: todo" in said
    assert "1 line flagged" in said


def test_scripts_and_utf16_are_read_and_what_no_guard_covers_is_said(repo):
    declare(repo, "silent-skip:", TODO.replace("}", ", files: ['*.txt']}"), "typed-scope: {files: [scr/]}")
    repo.write("tool", "#!/usr/bin/env python3\n" + HIDES)
    repo.write("NOTES", HIDES)
    (repo.path / "wide.txt").write_text("a\r\nTODO\r\n", encoding="utf-16")
    said = repo.proofrun("guard", "tool", "NOTES", "wide.txt", "check.sh", "src", exits=1)
    for part in ("tool:5: silent-skip", "wide.txt:2: todo", "2 lines flagged", "typed-scope covers no file"):
        assert part in said
    assert re.findall("no guard covers (.*)", said) == ["check.sh"]


def test_the_commit_hook_judges_what_is_staged_and_not_what_a_merge_brings(repo, out):
    declare(repo, TODO, COMMAND.replace("! grep", "touch $OUT/ran; ! grep"))
    repo.commit()
    repo.sh("git checkout -qb side; echo TODO > side.txt; git add -A; git commit -qm side; git checkout -q -")
    repo.proofrun("hook", "install", "git")
    repo.sh("echo TODO > a.txt; git add a.txt; echo bad > a.txt")
    assert "a.txt:1: todo" in repo.sh("! git commit -m a 2>&1")
    repo.sh("git add a.txt; echo TODO > a.txt")
    assert not (out / "ran").exists()
    assert "a.txt:1: word" in repo.proofrun("commit-hook", "--run", exits=1)
    assert "proofrun allow" in repo.sh("git commit -m a 2>&1")
    repo.sh("git checkout -q a.txt; git merge --no-edit side")


def test_each_hosts_write_is_judged_as_the_file_would_be(repo):
    declare(repo, "silent-skip:")
    repo.write("a.py", HIDES.replace("certs", "old") + HONEST)
    flip = {"old_string": "return False", "new_string": "return True"}
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n@@ def check_certs():\n-        return False\n+        %s\n"
    )
    patch += "*** End Patch"
    for said in (
        refusal(repo, "Edit", file_path="a.py", **flip),
        refusal(repo, "MultiEdit", file_path="a.py", edits=[{"old_string": "load", "new_string": "f"}, flip]),
        refusal(
            repo, "replace", "gemini", file_path="a.py", old_string="return False  ", new_string="return 0"
        ),
        refusal(repo, "edit", "opencode", filePath="a.py", oldString="False", newString="True"),
        refusal(repo, "apply_patch", "codex", command=patch % "return True"),
    ):
        assert "a.py:9: silent-skip" in said
        assert "a.py:4" not in said
    assert '"permission": "deny"' in refusal(repo, "Write", "cursor", file_path="new/b.py", content=HIDES)
    assert not refusal(repo, "apply_patch", "codex", command=patch % "raise")
    assert not refusal(repo, "Write", file_path="ignored/b.py", content=HIDES)
    assert not refusal(repo, "Write", file_path="b.py", content=[1])


def test_a_command_runs_unasked_only_once_allowed(repo, out):
    declare(repo, COMMAND.replace("! grep", "touch $OUT/ran; ! grep"))
    agent = Agent(repo)
    agent.begin()
    repo.write("a.txt", "good\nbad # proofrun: allow word: quoted\ngood\nbad\n")
    assert not refusal(repo, "Write", file_path="b.txt", content="bad")
    assert "proofrun allow" in agent.end("Done.")["systemMessage"]
    assert not (out / "ran").exists()
    assert "a.txt:4: word: a bad word\na.txt:2: word: exempt: quoted" in repo.proofrun("guard", exits=1)
    assert "guard word: sh -c" in repo.at_terminal("allow")
    assert "b.txt:1" in refusal(repo, "Write", file_path="b.txt", content="bad")
    assert not refusal(repo, "Edit", file_path="a.txt", old_string="good", new_string="fine")


def test_the_write_hook_is_installed_only_for_guards(repo):
    def install():
        for host in ("claude", "codex", "opencode"):
            repo.proofrun("hook", "install", host)

    install()
    assert "PreToolUse" not in (repo.path / ".codex/hooks.json").read_text()
    assert "Write" not in (repo.path / ".claude/settings.json").read_text()
    declare(repo, TODO)
    assert repo.proofrun("doctor").count("does not call the hook before a write") == 3
    install()
    assert "before a write" not in repo.proofrun("doctor")
    repo.proofrun("hook", "uninstall", "codex")
    assert not (repo.path / ".codex").exists()
