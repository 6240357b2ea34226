"""`proofrun canary` on code, with real runners."""

import json
import signal
import sys

import duckdb
import pexpect
import pytest

from tests.support import PATIENCE, Repo, is_running, need, until

ADD = "def add(a, b):\n    return a + b\n"
SEES_ADD = "python -c 'import calc; assert calc.add(2, 3) == 5'"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Commits a check that runs `script`, and `committed`; then writes `changed`."""
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")

    def make(script, changed=None, committed=None, config=()):
        repo = Repo.empty(tmp_path / "repo")
        repo.configure(*config)
        for name, text in {"check.sh": script, ".gitignore": "ignored/\n", **(committed or {})}.items():
            repo.write(name, text)
        repo.commit()
        for name, text in ({"calc.py": ADD} if changed is None else changed).items():
            repo.write(name, text)
        return repo

    return make


def outcomes(repo, *options, exits):
    findings = repo.json("canary", "test", *options, exits=exits)["findings"]
    return [(tried.get("line"), tried["outcome"]) for tried in findings["tried"]]


def test_pytest_catches_what_it_tests_and_survivors_are_named(project):
    test = "import calc\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
    repo = project("pytest -q", {"calc.py": ADD + "LIMIT = 3\n", "test_calc.py": test})
    before = repo.sh("git status --porcelain --ignored; cat calc.py")
    said = repo.proofrun("canary", "test", "-j", "2")
    assert "calc.py:3: changed constant: `LIMIT = 3` -> `LIMIT = 4`" in said
    assert "3 found = 3 tried (2 caught, 1 survived) + 0 skipped" in said
    assert repo.sh("git status --porcelain --ignored; cat calc.py") == before


def test_node_catches_a_mutant_but_not_by_failing_to_load_it(project):
    need("node")
    test = "const { add } = require('./calc');\n"
    test += "require('node:test')('add', () => require('node:assert').equal(add(2, 3), 5));\n"
    code = "exports.add = (a, b) => a + b;\nif (!exports.add) missing;\n"
    repo = project("node --test", {"calc.js": code, "calc.test.js": test})
    assert outcomes(repo, exits=0) == [(1, "caught"), (2, "broke the run"), (2, "survived")]


def test_go_catches_a_mutant_but_not_by_failing_to_compile_it(project, monkeypatch, request):
    need("go")
    monkeypatch.setenv("GOCACHE", str(request.config.cache.mkdir("go-build")))
    code = "package calc\nfunc Add(a, b int) int { return a + b }\n"
    code += "func Join(a, b string) string { return a + b }\n"
    code += "var first = list[0]\nvar list = []error{nil}\n"
    test = 'package calc\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n'
    repo = project("go test ./...", {"calc.go": code, "calc_test.go": test, "go.mod": "module calc\n"})
    assert outcomes(repo, exits=0) == [(2, "caught"), (3, "broke the run"), (4, "broke the run")]


def test_cargo_rebuilds_each_mutant_and_its_dependencies_only_once(project, out):
    need("cargo")
    manifest = '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    code = "pub fn add(a: u8, b: u8) -> u8 { a + b }\npub const LIMIT: u8 = 3;\n"
    code += "pub fn join(a: String) -> String { a + String::new().as_str() }\n"
    code += "#[test]\nfn adds() { assert_eq!(add(3, 2), 5); }\n"
    committed = {
        "Cargo.toml": manifest % "calc" + '[dependencies]\ndep = { path = "dep" }\n',
        "dep/Cargo.toml": manifest % "dep",
        "dep/src/lib.rs": "",
    }
    script = 'cargo test --offline 2>"$OUT/last"; code=$?; tee -a "$OUT/all" <"$OUT/last" >&2; exit $code'
    repo = project(script, {"src/lib.rs": code}, committed)
    assert outcomes(repo, exits=0) == [(1, "caught"), (2, "survived"), (3, "broke the run")]
    assert (out / "all").read_text().count("Compiling dep") == 1


@pytest.mark.parametrize(
    ("script", "exits"), [("PYTHONPATH=. pytest -q >log || true", 1), ("pytest -q >log || true", 0)]
)
def test_a_failed_test_is_a_catch_only_if_an_ordinary_run_would_fail(project, script, exits):
    test = "import calc\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
    found = outcomes(project(script, {"calc.py": ADD, "test_calc.py": test}), exits=exits)
    assert set(found) == {(2, "survived" if exits else "caught")}


def test_a_failure_to_import_is_no_catch(project):
    repo = project("python -c 'import calc'", {"calc.py": "a, b = 'xy'\n"})
    assert outcomes(repo, exits=2) == [(1, "broke the run")]


@pytest.mark.parametrize("runner", ["node", "node --test"])
@pytest.mark.parametrize(
    ("suffix", "load"),
    [
        ("cjs", "require('./calc.cjs'); const test = require('node:test')"),
        ("mjs", "import './calc.mjs'; import test from 'node:test'"),
    ],
)
def test_a_module_that_throws_as_it_loads_is_no_catch(project, runner, suffix, load):
    need("node")
    files = {
        f"calc.{suffix}": "const { x } = Math || missing;\n",
        f"a.test.{suffix}": load + "; test('a', () => {})",
    }
    assert outcomes(project(f"{runner} a.test.{suffix}", files), exits=2) == [(1, "broke the run")]


def test_a_hang_is_ended_and_is_no_catch(project):
    repo = project("grep -q True calc.py || sleep 600", {"calc.py": "ON = True\n"})
    assert outcomes(repo, exits=2) == [(1, "broke the run")]


def test_a_mutant_that_the_check_overwrites_is_undone(project):
    repo = project("echo 'N = 1' >calc.py", {"calc.py": "N = 1\n"})
    assert outcomes(repo, exits=2) == [(1, "undone by a rebuild")]


def test_the_script_that_is_the_check_is_not_mutated(project):
    repo = project("", {"verify.py": "raise SystemExit(0)\n"})
    repo.write(".proofrun.yml", "checks:\n  test:\n    command: [python, verify.py]\n")
    assert "own script has changed: verify.py" in repo.proofrun("canary", "test", exits=2)


def test_a_red_check_cannot_tell(project):
    said = project("echo broken; exit 3").proofrun("canary", "test", exits=2)
    assert "fails with nothing broken (exit 3: broken)" in said
    assert "2 found = 0 tried + 2 skipped" in said


@pytest.mark.parametrize("condition", ["-eq 1", "-ne 2"])
def test_a_check_that_fails_by_chance_cannot_tell(project, condition):
    repo = project(f'echo >>"$OUT/runs"; [ $(wc -l <"$OUT/runs") {condition} ]')
    assert "flaky" in repo.proofrun("canary", "test", exits=2)


def test_a_budget_that_ends_early_cannot_tell(project):
    report = project("sleep 600").json("canary", "test", "--budget", "0.5", exits=2)
    assert report["findings"]["skipped"] == {"the budget ended": 2}


def test_every_line_of_every_file_is_tried_before_any_is_tried_again(project):
    repo = project("true", {"a.py": "A = 1, 2\nB = 3\n", "b.py": "\n\nC = 4\n"})
    assert [line for line, _ in outcomes(repo, exits=1)] == [1, 3, 2, 1]


def test_a_terminal_is_shown_progress_and_the_time_left(project):
    said = pexpect.run("proofrun canary test", cwd=project("true").path, encoding="utf-8", timeout=PATIENCE)
    assert "attempt 2 of 2, about" in said


def test_min_caught_asks_for_more(project):
    repo = project(SEES_ADD, {"calc.py": ADD + "LIMIT = 3\n"})
    assert "caught 2 of 3, below" in repo.proofrun("canary", "test", "--min-caught", "0.9", exits=1)


def test_committed_lines_need_a_base(project):
    repo = project("true")
    repo.commit()
    assert "--base" in repo.proofrun("canary", "test", exits=2)
    assert "calc.py:2" in repo.proofrun("canary", "test", "--base", "HEAD~1", exits=1)


@pytest.mark.parametrize(
    "words", [["nope"], ["test", "--base", "nope"], ["test", "--data", "nope"], ["test", "--min-caught", "2"]]
)
def test_a_mistake_is_not_a_dead_canary(project, words):
    assert words[-1] in project("true").proofrun("canary", *words, exits=2)


def test_the_result_shows_in_status_until_the_code_or_the_command_changes(project, monkeypatch):
    repo = project(SEES_ADD, config=["inputs: [calc.py]"])
    monkeypatch.delenv("PROOFRUN_NO_DAEMON")
    repo.proofrun("canary", "test")
    assert "canary CAN FAIL: caught 2 of 2" in repo.proofrun("status")
    assert repo.entries()[-1]["verdict"] == "CAN FAIL"
    repo.write("calc.py", ADD + "\n")
    assert "canary STALE" in repo.proofrun("report")
    repo.write("calc.py", ADD)
    assert not repo.check()["canary"]["stale"]
    repo.configure("inputs: [calc.py]", "env: {A: b}")
    assert repo.check()["canary"]["stale"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_the_attempts_and_records_nothing(project, out, jobs):
    repo = project('grep -q "a + b" calc.py || { echo $$ >>"$OUT/pids"; exec sleep 600; }')
    with repo.start("canary", "test", "-j", jobs) as canary:
        pids = until(lambda: (out / "pids").exists() and (out / "pids").read_text().split())
        canary.send_signal(signal.SIGINT)
        assert canary.wait(PATIENCE) in (130, -signal.SIGINT)
    assert not any(map(is_running, pids))
    assert repo.check()["canary"] is None


@pytest.mark.parametrize("config", [[], ["extra_inputs: [ignored/]"]])
def test_an_ignored_file_is_broken_only_in_the_copy(project, config):
    rows = "id,amount\n1,10\n2,20\n3,30\n"
    script = "cmp ignored/a.csv ignored/b.csv" if config else "cmp ignored/a.csv b.csv"
    repo = project(script, dict.fromkeys(("ignored/a.csv", "ignored/b.csv", "b.csv"), rows), config=config)
    found = {outcome for _, outcome in outcomes(repo, "--data", "ignored/a.csv", exits=0)}
    assert found - {"no-op"} == {"caught"}
    assert (repo.path / "ignored/a.csv").read_text() == rows


def test_a_missing_extra_names_its_install_command(project):
    start = "import sys; sys.modules['duckdb'] = None; from proofrun_cli.commands import main; main()"
    repo = project("true")
    duckdb.connect(repo.path / "a.duckdb").execute("create table t as select 1 as n").close()
    done = repo.call([sys.executable, "-c", start, "canary", "test", "--data", "a.duckdb", "--json"], exits=2)
    assert "pip install '.[canary]'" in json.loads(done.stdout)["reason"]


def test_the_result_shows_in_the_pages_and_the_log(repo):
    repo.write("orders.csv", "id,amount\n1,10\n2,20\n")
    repo.proofrun("canary", "test", "--data", "orders.csv", exits=1)
    for words in (["report", "--html", "-"], ["report", "--markdown"], ["log"]):
        assert "canary DEAD" in repo.proofrun(*words)


@pytest.mark.parametrize(
    "script", ["cksum <calc.py | cmp - sum", "{ cksum <calc.py | cmp - sum; } >/dev/null || exit 9"]
)
def test_a_checksum_catches_nothing(project, script):
    repo = project(script)
    repo.sh("cksum <calc.py >sum")
    assert "alters no behaviour" in repo.proofrun("canary", "test", exits=2)


@pytest.mark.parametrize(("then", "exits"), [("true", 1), (SEES_ADD, 0)])
def test_a_formatter_catches_nothing_and_hides_no_catch(project, then, exits):
    tidy = "if grep -qE ' $|.{15}' calc.py; then echo untidy; exit 1; fi"
    repo = project(f"{tidy}\n{then}", {"calc.py": "add = lambda \\\n a, b: a + b\nN = 'abcdefgh'\n"})
    assert (3, "broke the run") in outcomes(repo, exits=exits)


@pytest.mark.parametrize("script", [f"LINT && {SEES_ADD}", "pytest -q && LINT"])
def test_a_linter_catches_nothing_and_hides_no_catch(project, script):
    need("ruff")
    code = ADD + "def unused(a):\n    b = a\n    return b\n"
    test = "import calc\ndef test_add():\n    assert calc.add(2, 3) == 5\n"
    repo = project(
        script.replace("LINT", "ruff check --select F calc.py"), {"calc.py": code, "test_a.py": test}
    )
    found = outcomes(repo, exits=0)
    assert {line for line, outcome in found if outcome == "caught"} == {2}
    assert (5, "broke the run") in found


def test_data_that_is_generated_anew_with_other_bytes_is_undone(project):
    repo = project(
        'echo >>"$OUT/n"; printf "id\\n1\\n%s\\n" $(wc -l <"$OUT/n") >a.csv', {"a.csv": "id\n90\n91\n"}
    )
    assert {outcome for _, outcome in outcomes(repo, "--data", "a.csv", exits=2)} == {"undone by a rebuild"}


def test_data_is_not_corrupted_under_a_call_of_dbt_that_cannot_be_confined(project, out):
    repo = project('touch "$OUT/ran"; DBT=false; $DBT build', {"a.csv": "id\n1\n2\n"})
    assert "cannot be kept to the scratch copy" in repo.proofrun("canary", "test", "--data", "a.csv", exits=2)
    assert not (out / "ran").exists()


def test_without_a_config_it_points_to_init(tmp_path):
    assert "run `proofrun init` first" in Repo.empty(tmp_path / "bare").proofrun("canary", "test", exits=2)
