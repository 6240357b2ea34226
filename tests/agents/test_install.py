"""Installing the hook into each host's settings, and taking it out."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from proofrund.kernel.config.file import parse_config
from proofrund.kernel.log.keys import load_key

PROOFRUN = Path(sys.executable).with_name("proofrun")
SETTINGS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
}
CLAUDE = Path(SETTINGS["claude"])
CLAUDE_EVENTS = ["UserPromptSubmit", "PreToolUse", "SubagentStart", "SubagentStop", "Stop"]
PLUGIN = Path(".opencode/plugins/proofrun.js")
PERSONAL = Path(".claude/settings.local.json")
SHARED_SKILL = Path(".agents/skills/proofrun/SKILL.md")
LAYOUTS = [
    '{"model": "x"}',
    "{}",
    "{\n}\n",
    '{"hooks": { }}',
    '{"hooks":{"Stop":[],"stop":[],"AfterAgent":[]}}',
    '\ufeff{\r\n\t"z": "h\u00e9 \\u00e9 ]}",\r\n\t"a": [1.50, 1e3]\r\n}',
    '{\n    "hooks": {\n        "Stop": [\n            {"hooks": [{"command": "say"}]}\n        ]\n    },\n'
    '    "version": 1\n}\n\n',
]


@pytest.fixture(autouse=True)
def in_the_repo(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)


def run(*words, answers=None, exits=0):
    """With `answers`, it runs at a terminal where they are typed."""
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal, "rb") as typed:
        keys.write((answers or "").encode())
        stdin = subprocess.DEVNULL if answers is None else typed
        done = subprocess.run([PROOFRUN, "hook", *words], stdin=stdin, capture_output=True, text=True)
    assert done.returncode == exits, done.stderr
    return done.stdout + done.stderr


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read(path):
    return json.loads(Path(path).read_bytes())


def handlers(path):
    return {
        event: [(h["command"], h.get("timeout")) for entry in entries for h in entry.get("hooks", [entry])]
        for event, entries in read(path)["hooks"].items()
    }


@pytest.mark.parametrize(
    ("host", "events", "handler"),
    [
        ("claude", CLAUDE_EVENTS, ("proofrun hook claude", 60)),
        ("codex", ["UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop"], ("proofrun hook codex", 60)),
        (
            "cursor",
            ["beforeSubmitPrompt", "afterAgentResponse", "subagentStop", "stop"],
            ("proofrun hook cursor", 60),
        ),
        ("gemini", ["BeforeAgent", "BeforeTool", "AfterAgent"], ("proofrun hook gemini || exit 1", 60_000)),
    ],
)
def test_each_host_gets_its_events_once_and_a_key(host, events, handler):
    run("install", host)
    assert "already installed" in run("install", host)
    assert handlers(SETTINGS[host]) == {event: [handler] for event in events}
    assert load_key()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_cursor_gets_flat_handlers_and_the_version_that_it_requires(layout):
    path = put(Path(SETTINGS["cursor"]), layout)
    run("install", "cursor")
    assert read(path)["version"] == 1
    assert read(path)["hooks"]["stop"] == [
        {"command": "proofrun hook cursor", "timeout": 60, "loop_limit": None}
    ]


@pytest.mark.parametrize("host", SETTINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_uninstall_gives_back_the_very_bytes(host, layout):
    path = put(Path(SETTINGS[host]), layout)
    run("install", host)
    run("install", host, "--run")
    assert f"hook {host} --run" in json.dumps(read(path))
    run("uninstall", host)
    assert path.read_bytes() == layout.encode()


@pytest.mark.parametrize(
    "text",
    [
        '// mine\n{\n  "url": "http://a/*b" // mine\n}\n',
        "{ // mine\n}",
        '{"hooks": {/* mine, "x": [ */ "AfterAgent": [ /* mine */ ]}}',
    ],
)
def test_comments_are_kept_for_a_host_that_allows_them(text):
    path = put(Path(SETTINGS["gemini"]), text)
    run("install", "gemini")
    assert "already installed" in run("install", "gemini")
    assert path.read_text().count("mine") == text.count("mine")
    run("uninstall", "gemini")
    assert path.read_text() == text


@pytest.mark.parametrize("host", [*SETTINGS, "opencode"])
def test_uninstall_leaves_no_file_or_folder_of_ours(host):
    before = set(Path().iterdir())
    run("install", host)
    run("uninstall", host)
    assert "not installed" in run("uninstall", host)
    assert set(Path().iterdir()) == before


def test_additions_follow_the_layout_of_the_file():
    put(CLAUDE, '{\r\n\t"z": "é"\r\n}')
    run("install", "claude")
    expected = json.dumps(read(CLAUDE), indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    assert CLAUDE.read_bytes() == expected.encode()


def test_other_flags_replace_ours_and_checks_get_time():
    run("install", "claude")
    run("install", "claude", "--run")
    command = "proofrun hook claude --run"
    expected = {event: [(command, 1800 if event.endswith("Stop") else 60)] for event in CLAUDE_EVENTS}
    assert handlers(CLAUDE) == handlers(PERSONAL) == expected


def test_handlers_that_share_our_group_or_mention_us_stay():
    theirs = [{"command": "say"}, {"command": "proofrun hook claude | tee log"}]
    put(CLAUDE, json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "proofrun hook claude"}, *theirs]}]}}))
    run("uninstall", "claude")
    assert read(CLAUDE) == {"hooks": {"Stop": [{"hooks": theirs}]}}


def test_a_symlink_and_its_targets_mode_are_kept(out):
    target = put(out / "dotfile.json", '{"a": 1}')
    target.chmod(0o640)
    CLAUDE.parent.mkdir()
    CLAUDE.symlink_to(target)
    run("install", "claude")
    assert CLAUDE.is_symlink()
    assert "hooks" in read(target)
    assert target.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("verb", ["install", "uninstall"])
@pytest.mark.parametrize(
    "text",
    ["", "{oops", "// note\n{}", "[]", "null", '{"hooks": null}', '{"hooks": {"Stop": {}}}', '{"a":1,"a":2}'],
)
def test_a_file_that_is_not_understood_is_left_alone(verb, text):
    put(CLAUDE, text)
    assert "left alone" in run(verb, "claude", exits=1)
    assert CLAUDE.read_text() == text
    assert list(CLAUDE.parent.iterdir()) == [CLAUDE]


def test_user_settings_hold_the_full_path_and_need_no_project(home, out, monkeypatch):
    program = put(out / "it's mine/proofrun", "#!/bin/sh\necho $2\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    monkeypatch.chdir(out)
    run("install", "codex", "--user")
    [(command, _)] = handlers(home / SETTINGS["codex"])["Stop"]
    assert subprocess.check_output(command, shell=True, env={"PATH": str(out)}) == b"codex\n"
    run("uninstall", "codex", "--user")
    assert not (home / ".codex").exists()


def test_a_moved_user_folder_is_followed(out, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(out))
    run("install", "claude", "--user")
    assert "Stop" in handlers(out / "settings.json")


def test_geminis_moved_home_holds_its_settings_and_skill(out, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(out))
    run("install", "gemini", "--user")
    assert "AfterAgent" in handlers(out / SETTINGS["gemini"])
    assert (out / SHARED_SKILL).exists()


def test_personal_settings_stay_out_of_commits_and_are_not_needed(repo):
    run("install", "claude")
    assert PERSONAL.name not in repo.sh("git status --short --untracked-files=all")
    put(PERSONAL, "{oops")
    assert "only when started in" in run("install", "claude")
    assert "removed from" in run("uninstall", "claude")
    assert PERSONAL.read_text() == "{oops"


def test_opencodes_plugin_follows_the_options_and_spares_the_users_own(home):
    run("install", "opencode", "--user", "--run")
    text = (home / ".config/opencode/plugins/proofrun.js").read_text()
    assert f'= ["{PROOFRUN}", "hook", "opencode", "--run"]\nconst TIMEOUT_SECONDS = 1800\n' in text
    assert "already installed" in run("install", "opencode", "--user", "--run")
    put(PLUGIN, "mine")
    assert "left alone" in run("install", "opencode", exits=1)
    run("uninstall", "opencode")
    assert PLUGIN.read_text() == "mine"


def test_doctor_names_what_a_host_would_skip_or_repeat(repo):
    assert "hooks " not in repo.proofrun("doctor")
    for host in ("gemini", "git", "codex"):
        run("install", host)
    run("install", "codex", "--user")
    put(CLAUDE, json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "proofrun hook claude"}]}]}}))
    notes = [
        "does not call the hook for UserPromptSubmit, PreToolUse, SubagentStart, SubagentStop",
        "claude does not load the hook when started in a subfolder",
        "codex has the hook at two levels",
        "gemini does not load the hook when started in a subfolder",
        "gemini's shell skips git hooks",
    ]
    said = repo.proofrun("doctor", cwd="src")
    assert [note for note in notes if note in said] == notes
    run("install", "claude")
    run("uninstall", "codex")
    run("uninstall", "gemini")
    run("install", "gemini", "--user")
    said = repo.proofrun("doctor", cwd="src")
    assert [note for note in notes if note in said] == notes[-1:]


def test_gemini_without_proofrun_warns_instead_of_denying(out):
    run("install", "gemini")
    [(command, _)] = handlers(SETTINGS["gemini"])["BeforeAgent"]
    assert subprocess.run([shutil.which("sh"), "-c", command], env={"PATH": str(out)}).returncode == 1


def test_a_shared_skill_stays_until_its_last_host_goes():
    run("install", "codex")
    run("install", "gemini")
    run("uninstall", "codex")
    assert yaml.safe_load(SHARED_SKILL.read_text().split("---")[1])["name"] == SHARED_SKILL.parent.name
    run("uninstall", "gemini")
    assert not SHARED_SKILL.exists()


def test_the_users_own_skill_is_kept():
    put(SHARED_SKILL, "mine")
    run("install", "codex")
    run("uninstall", "codex")
    assert SHARED_SKILL.read_text() == "mine"


def test_without_a_terminal_offers_are_only_hints():
    assert "denyRead" not in run("install", "claude")
    said = run("install", "claude", "--run")
    assert "bind: content" in said
    assert "denyRead" in said
    assert parse_config(Path(".proofrun.yml").read_bytes(), "").bind == "head"
    assert list(read(PERSONAL)) == ["hooks"]


@pytest.mark.parametrize(("answer", "bind"), [("y\n", "content"), ("\n", "head")])
def test_content_binding_is_added_only_on_a_yes(answer, bind):
    assert "[y/N]" in run("install", "claude", answers=answer)
    assert parse_config(Path(".proofrun.yml").read_bytes(), "").bind == bind


def test_a_chosen_bind_is_not_questioned(repo):
    repo.configure(top="bind: head")
    assert "bind:" not in run("install", "claude", answers="y\n")


@pytest.mark.parametrize("undoing", ["uninstall", "install"])
def test_the_key_is_denied_in_personal_settings_only_while_the_hook_runs_checks(undoing):
    run("install", "claude", "--run", answers="n\ny\n")
    [folder] = read(PERSONAL)["sandbox"]["filesystem"]["denyRead"]
    assert Path(folder, "signing.key").expanduser().exists()
    assert read(PERSONAL)["permissions"]["deny"] == [f"Read({folder}/**)"]
    run(undoing, "claude", answers="n\n")
    assert list(read(PERSONAL)) == ["hooks"] if undoing == "install" else not PERSONAL.exists()


def test_a_denial_that_the_user_wrote_outlives_us(out, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(out))
    theirs = json.dumps({"permissions": {"deny": [f"Read(/{out}/proofrun/keys/**)"]}})
    put(PERSONAL, theirs)
    run("install", "claude", "--run", answers="n\ny\n")
    assert "sandbox" in read(PERSONAL)
    run("uninstall", "claude")
    assert PERSONAL.read_text() == theirs


def test_help_names_the_hosts():
    assert "|".join(SETTINGS) in run("--help")
