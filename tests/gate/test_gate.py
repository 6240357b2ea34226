"""`proofrun gate`, and the GitHub Action around it."""

import shutil
import subprocess

import pytest
import yaml

from tests.support import ROOT, Repo, need


def test_it_runs_only_what_is_not_pass_and_only_required_checks_decide(repo, out, mode):
    repo.write("check.sh", "echo >> $OUT/runs")
    repo.sh("echo '  extra: {command: [\"false\"]}' >> .proofrun.yml")
    assert "gate: PASS" in repo.proofrun("gate")
    report = repo.json("gate")
    assert [(check["name"], check["status"]) for check in report["checks"]] == [
        ("test", "PASS"),
        ("extra", "FAIL"),
    ]
    assert (out / "runs").read_text() == "\n"
    repo.proofrun("gate", "--fresh")
    assert (out / "runs").read_text() == "\n\n"


def test_a_check_that_spoils_an_earlier_one_fails_the_gate(repo):
    repo.sh("echo '  format: {command: [touch, made]}' >> .proofrun.yml")
    assert "STALE" in repo.proofrun("gate", exits=1)


def test_with_no_config_it_detects_in_order_and_names_what_it_skipped(tmp_path):
    repo = Repo.empty(tmp_path / "python")
    repo.write("pyproject.toml", "[tool.pytest.ini_options]\n[tool.ruff]\n")
    repo.write("test_it.py", "def test_it():\n    pass\n")
    report = repo.json("gate")
    assert [check["name"] for check in report["checks"]] == ["parse", "lint", "test"]
    assert report["skipped"].keys() == {"build", "types"}
    repo.write("unused.py", "def (")
    assert repo.json("gate", exits=1)["checks"][0]["status"] == "FAIL"


def test_nothing_to_check_is_a_failure_and_behaviour_checks_are_something(tmp_path):
    repo = Repo.empty(tmp_path / "notes")
    repo.write("notes.txt", "dawn")
    repo.proofrun(
        "gate", "--verifier", "grep dawn notes.txt", "--must-contain", "dawn", "--file", "notes.txt"
    )
    assert "nothing to check" in repo.proofrun("gate", exits=1)
    repo.proofrun("gate", "--verifier", "true", "--verifier", "false", exits=1)
    assert "dusk" in repo.proofrun("gate", "--must-contain", "dusk", "--file", "notes.txt", exits=1)
    assert "no such file" in repo.proofrun("gate", "--must-contain", "x", "--file", "gone", exits=1)
    assert "--file" in repo.proofrun("gate", "--must-contain", "x", exits=1)


@pytest.mark.parametrize(
    "weaken",
    [
        "sed -i 's/sh, check.sh/pwd/' .proofrun.yml",
        "sed -i 's/test:/other:/; s/sh, check.sh/pwd/' .proofrun.yml",
        "rm .proofrun.yml",
    ],
)
def test_a_change_cannot_weaken_its_own_gate(repo, weaken):
    repo.sh(f"git checkout -qb change; {weaken}")
    repo.proofrun("gate", "--base", "main")
    repo.write("src/app.txt", "bad")
    assert "as main declares it" in repo.proofrun("gate", "--base", "main", exits=1)
    assert "not a commit" in repo.proofrun("gate", "--base", "nowhere", exits=1)


def test_changed_files_that_no_check_covers_are_listed(repo):
    repo.configure("inputs: [src/, check.sh]")
    repo.commit()
    repo.sh("echo x >> src/app.txt; touch deploy.sh")
    assert repo.json("gate")["uncovered"] == ["deploy.sh"]


def test_the_action_passes_actionlint(tmp_path):
    need("actionlint", "shellcheck")
    repo = Repo.empty(tmp_path / "user")
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    shutil.copy(ROOT / "action.yml", repo.path)
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    # actionlint reads an action's metadata, but its steps only as part of a workflow.
    job = {
        "runs-on": "ubuntu-latest",
        "steps": [{"uses": "./", "with": {"base": "main"}}, *action["runs"]["steps"]],
    }
    repo.write(
        ".github/workflows/gate.yml",
        yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"gate": job}}),
    )
    assert repo.call(["actionlint"]).stdout == ""


@pytest.fixture
def action(repo, out):
    """Runs the action's last step on the repository, as a pull request against main."""
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    (out / "proofrun/bin").mkdir(parents=True)
    (out / "proofrun/bin/proofrun").symlink_to(shutil.which("proofrun"))
    repo.sh("git checkout -qb change")

    def run(head=None, **more):
        env = {
            "BASE": repo.sh("git rev-parse main").strip(),
            "HEAD": head or repo.sh("git rev-parse HEAD").strip(),
        }
        env |= {
            "RUNNER_TEMP": str(out),
            "GITHUB_STEP_SUMMARY": str(out / "summary"),
            "PROOFRUN_NO_DAEMON": "1",
            "GITHUB_WORKSPACE": str(repo.path),
        }
        return repo.call(["bash", "-eo", "pipefail", "-c", step["run"]], env=env | more, exits=None)

    return run


def test_the_action_trusts_no_receipt_and_keeps_output_as_text(repo, out, action):
    repo.write("check.sh", "echo '::error::forged'; [ ! -e $OUT/broken ]")
    repo.sh('echo \'  "<b>|x,y": {command: ["false"]}\' >> .proofrun.yml')
    repo.commit()
    assert action().returncode == 0
    (out / "broken").touch()
    done = action()
    stop, *lines = done.stdout.splitlines()
    resumed = lines.index(f"::{stop.removeprefix('::stop-commands::')}::")
    assert (done.returncode, lines.index("::error::forged") < resumed) == (1, True)
    assert [line.split("::")[1] for line in lines[resumed + 1 :]] == [
        "error title=test is FAIL",
        "warning title=<b>|x%2Cy is FAIL",
    ]
    assert "| &lt;b&gt;&#124;x,y | FAIL |" in (out / "summary").read_text()
    assert "not at the head" in action(head="0" * 40).stdout


def test_the_action_works_in_another_users_workspace_or_gives_gits_reason(action, out):
    assert action(GIT_TEST_ASSUME_DIFFERENT_OWNER="1").returncode == 0
    done = action(GIT_TEST_ASSUME_DIFFERENT_OWNER="1", GITHUB_WORKSPACE=str(out))
    assert (done.returncode, "dubious ownership" in done.stderr) == (1, True)
    assert "Git cannot read the checkout" in done.stdout


def test_the_action_gives_its_python_the_library_path_that_it_needs(repo, out, action):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    install = next(step for step in steps if step.get("id") == "install")
    (out / "python/bin").mkdir(parents=True)
    for program in ("python/bin/python", "proofrun/bin/pip"):
        (out / program).write_text('#!/bin/sh\n[ "$LD_LIBRARY_PATH" = "/mine:$OUT/python/lib" ]\n')
        (out / program).chmod(0o755)
    env = {"PYTHON": f"{out}/python/bin/python", "RUNNER_TEMP": str(out), "GITHUB_OUTPUT": f"{out}/outputs"}
    repo.call(["bash", "-ec", install["run"]], env=env | {"LD_LIBRARY_PATH": "/mine"})
    path = (out / "outputs").read_text().strip().removeprefix("library-path=")
    repo.write("check.sh", "$OUT/python/bin/python")
    assert action(LIBRARY_PATH_OF_PYTHON=path).returncode == 0


def test_run_and_status_work_in_a_sandbox_with_no_socket_and_read_only_home_and_git(repo, home):
    need("bwrap")
    repo.green()
    repo.write("new", "")
    sandbox = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all"]
    sandbox += ["--bind", repo.path, repo.path, "--ro-bind", repo.path / ".git", repo.path / ".git"]
    script = "! proofrun status --strict && proofrun gate && proofrun status --strict"
    done = subprocess.run([*sandbox, "--tmpfs", home.parent / "run", "sh", "-c", script], cwd=repo.path)
    assert (done.returncode, repo.status()) == (0, "PASS")


def test_a_first_build_passes_and_status_agrees(tmp_path):
    need("make")
    repo = Repo.empty(tmp_path / "make")
    repo.write("Makefile", "all: app\napp:\n\techo 1 > app\ntest: app\n\tgrep 1 app\n")
    assert "gate: PASS" in repo.proofrun("gate")
    assert "STALE" not in repo.proofrun("status", "--strict")


def test_json_is_given_even_when_the_gate_cannot_be_applied(repo):
    assert "nope" in repo.json("gate", "--base", "nope", exits=1)["error"]
    repo.write(".proofrun.yml", "[")
    report = repo.json("gate", exits=1)
    assert (report["verdict"], "YAML" in report["error"]) == ("FAIL", True)
