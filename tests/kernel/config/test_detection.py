import json
import subprocess

import pytest

from proofrund.kernel.config.detection import detect_checks, survey

UNITTEST = "import unittest\nclass T(unittest.TestCase): pass\n"


@pytest.fixture
def project(tmp_path):
    def project(files):
        subprocess.run(["git", "init", "-q", tmp_path], check=True)
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return project


@pytest.fixture
def detect(project):
    return lambda files: detect_checks(project(files))


def workflow(*steps, on="push"):
    jobs = {"test": {"steps": [{"run": step} for step in steps]}}
    return {".github/workflows/ci.yml": json.dumps({"on": on, "jobs": jobs})}


def package(**scripts):
    return {"package.json": json.dumps({"scripts": scripts})}


PROJECTS = {
    "nothing": ({}, {}),
    "broken manifests": ({"package.json": "[", "pyproject.toml": "tool = 1", "Cargo.toml": "["}, {}),
    "python without tools": ({"pyproject.toml": "[project]\ndependencies = ['mypy-extensions']"}, {}),
    "plain pytest": ({"tests/test_a.py": "def test_a(): pass"}, {"test": "python3 -m pytest"}),
    "unittest folder": ({"tests/test_a.py": UNITTEST}, {"test": "python3 -m unittest discover -s tests"}),
    "unittest package": (
        {"tests/test_a.py": UNITTEST, "tests/__init__.py": ""},
        {"test": "python3 -m unittest discover"},
    ),
    "tests that unittest would miss": (
        {"test_a.py": UNITTEST, "tests/test_b.py": UNITTEST},
        {"test": "python3 -m pytest"},
    ),
    "venv": (
        {".venv/bin/python": "", ".venv/bin/pytest": "", "requirements-dev.txt": "pytest==8\nruff\n"},
        {"lint": "ruff check --no-fix .", "test": ".venv/bin/python -m pytest"},
    ),
    "uv extra": (
        {"uv.lock": "", "pyproject.toml": "[project.optional-dependencies]\nqa = ['pytest>=8']"},
        {"test": "uv run --frozen --extra qa python -m pytest"},
    ),
    "poetry": ({"pyproject.toml": "[tool.poetry]\n[tool.mypy]\nfiles = 'a'"}, {"types": "poetry run mypy"}),
    "setup.cfg": ({"setup.cfg": "[mypy]\n[options]\npackages = a"}, {"types": "mypy ."}),
    "npm placeholder": (package(test='echo "Error: no test specified" && exit 1'), {}),
    "scripts that watch or edit": (package(test="jest --watch", lint="eslint --fix"), {}),
    "pnpm": (
        package(test="jest", typecheck="tsc") | {"pnpm-lock.yaml": ""},
        {"types": "pnpm run typecheck", "test": "pnpm test"},
    ),
    "a script that CI calls without its pre and post steps": (
        package(test="npm run only", only="tape", posttest="npm audit")
        | {".github/workflows/a.yml": "jobs: {a: {steps: [{uses: b, with: {command: npm run only}}]}}"},
        {"test": "npm run only"},
    ),
    "a lint target that CI does not run": (
        {"Makefile": "test:\n\t./t\nlint:\n\tclang-tidy a.h\n"} | workflow("make test"),
        {"test": "make test"},
    ),
    "a lint target that CI reaches": (
        {"Makefile": "ci: lint\nlint:\n\tclang-tidy a.h\n"} | workflow("make ci"),
        {"lint": "make lint"},
    ),
    "a tool that the lock file lacks": (
        {"uv.lock": 'name = "ruff"', "pyproject.toml": "[tool.mypy]\n[tool.ruff]"},
        {"lint": "uv run --frozen ruff check --no-fix ."},
    ),
    "a task that may be skipped": (
        {"Taskfile.yml": "tasks: {test: {sources: [a], cmds: [./t]}}"},
        {"test": "task test --force"},
    ),
    "yarn": (package(lint="eslint") | {"yarn.lock": ""}, {"lint": "yarn run lint"}),
    "cargo workspace": (
        {"Cargo.toml": "[workspace]"},
        {"build": "cargo build --workspace", "test": "cargo test --workspace"},
    ),
    "make": (
        {"Makefile": ".PHONY: lint\nbuild := 1\nall check: a\n\techo test: a\n"},
        {"build": "make all", "test": "make check"},
    ),
    "maven before gradle": ({"pom.xml": "", "build.gradle": ""}, {"test": "mvn -B test"}),
    "gradle, as in CI": (
        {"pom.xml": "", "build.gradle": "", "gradlew": ""} | workflow("gradle build"),
        {"test": "sh gradlew --no-daemon cleanTest test --no-build-cache"},
    ),
    "maven, as in CI": ({"pom.xml": ""} | workflow("mvn verify"), {"test": "mvn -B verify"}),
    "meson": (
        {"meson.build": "project('a')\ntest('t', t)"},
        {
            "build": "sh -c meson setup build-proofrun && meson compile -C build-proofrun",
            "test": "meson test -C build-proofrun --print-errorlogs",
        },
    ),
    "dotnet": (
        {"A.sln": "", "t/A.Tests.csproj": ""},
        {"build": "dotnet build A.sln", "test": "dotnet test A.sln --no-build"},
    ),
    "django": ({"manage.py": "", "a/tests.py": ""}, {"test": "python3 manage.py test --noinput"}),
    "pytest-django": ({"manage.py": "", "requirements.txt": "pytest-django"}, {"test": "python3 -m pytest"}),
    "tox": (
        {"tox.ini": "[tox]\nenvlist = lint, py{311,312}-dj{42,52}\n[testenv]\ncommands = django-admin test"},
        {"test": "tox -e py-dj42"},
    ),
    "nox": ({"noxfile.py": "@nox.session\ndef tests(s): s.run('pytest')"}, {"test": "nox -s tests"}),
    "just": (
        {"justfile": "lint file:\n  x\nbuild:\n  cc\n\ntest *args: build\n  ./t {{args}}\n"},
        {"test": "just test"},
    ),
    "taskfile": (
        {"Taskfile.yml": "tasks:\n  test: {cmds: [./t]}\n  lint: {deps: [f]}\n  f: gofmt -w ."},
        {"test": "task test"},
    ),
    "bun script": (package(test="vitest run") | {"bun.lock": ""}, {"test": "bun run test"}),
    "bun": ({"bun.lock": "", "a.test.ts": "import 'bun:test'"}, {"test": "bun test"}),
    "deno": (
        {"deno.jsonc": '{// note\n"lint": {},}', "a_test.ts": ""} | workflow("deno test -A --coverage"),
        {"lint": "deno lint", "test": "deno test -A"},
    ),
    "rspec": ({"Gemfile": "", "spec/a_spec.rb": ""}, {"test": "bundle exec rspec"}),
    "rake": ({"Rakefile": "Rake::TestTask.new"}, {"test": "rake test"}),
    "phpunit": ({"phpunit.xml": ""}, {"test": "vendor/bin/phpunit --log-junit .phpunit.cache/junit.xml"}),
    "an edit through another script": (package(lint="run-s lint:*", **{"lint:a": "prettier -w ."}), {}),
    "an edit through a prerequisite": ({"Makefile": "F = black\nlint: f\nf:\n\t@$(F) .\n"}, {}),
    "an edit through ruff's config": (
        {"ruff.toml": "fix = true", "Makefile": "test:\n\truff check\n"},
        {"lint": "ruff check --no-fix ."},
    ),
    "a formatter that only reports": ({"Makefile": "lint:\n\tblack --check .\n"}, {"lint": "make lint"}),
    "the script that does not watch": (
        package(test="jest --watch", **{"test:ci": "jest"}),
        {"test": "npm run test:ci"},
    ),
    "tests that build": (package(build="tsc", pretest="npm run build", test="ava"), {"test": "npm test"}),
    "the task that CI runs": (
        {"pytest.ini": "", "Makefile": "test:\n\tpytest -m fast\n"} | workflow("make test"),
        {"test": "make test"},
    ),
    "only CI knows": ({"t/run_tests.sh": ""} | workflow("sh t/run_tests.sh"), {"test": "sh t/run_tests.sh"}),
    "CI's variables and releases": (
        workflow("zig test ${{ matrix.a }}", "sudo x test")
        | {".github/workflows/r.yml": "on: release\nrun: x test"},
        {},
    ),
    "broken files of other tools": (
        {
            "Taskfile.yml": "tasks: {test: {deps: {a: b}, cmds: {}}, [",
            ".travis.yml": "script: run",
            "tox.ini": "x",
        }
        | {"noxfile.py": "def (", "composer.json": '{"scripts": 1}', "pnpm-workspace.yaml": "packages: {}"},
        {},
    ),
    "backend and frontend": (
        {"backend/pytest.ini": "", "frontend/package.json": '{"scripts": {"test": "jest"}}'}
        | {"examples/a/go.mod": ""},
        {
            "test-backend": 'sh -c cd backend && python3 -m pytest "$@" sh',
            "test-frontend": "npm --prefix frontend test",
        },
    ),
    "a subfolder with a config": ({"api/pytest.ini": "", "api/.proofrun.yml": ""}, {}),
    "tests that only make runs": (
        {"pytest.ini": "", "tests/test_a.c": "", "Makefile": "test:\n\t./t\n"},
        {"test": "python3 -m pytest", "test-make": "make test"},
    ),
    "mypy, as in CI": ({"mypy.ini": "", "a/b.py": ""} | workflow("python -m mypy a"), {"types": "mypy a"}),
    "several ecosystems": (
        package(test="jest") | {"pytest.ini": "", "Makefile": "test:\nlint:\n"},
        {"lint": "make lint", "test": "python3 -m pytest", "test-npm": "npm test"},
    ),
}


@pytest.mark.linux
def test_a_package_whose_name_is_not_utf8_is_left_out(detect):
    files = {"package.json": '{"workspaces": ["*"]}', "\udcff/package.json": '{"scripts": {"test": "jest"}}'}
    assert not detect(files)


@pytest.mark.parametrize("name", PROJECTS)
def test_only_entry_points_that_exist_are_found(detect, name):
    files, commands = PROJECTS[name]
    assert [(check.name, " ".join(check.command)) for check in detect(files)] == list(commands.items())


def test_an_existing_lock_file_is_no_cache(detect):
    assert detect({"Cargo.toml": "[package]", "Cargo.lock": ""})[0].caches == ("/target/",)


def test_make_caches_are_what_clean_removes_short_of_broad_patterns(detect):
    makefile = "BIN = app\nall:\nclean:\n\t$(RM) -r $(BIN) out/ *.o * *.c ../up /abs $(shell ls src)\n"
    assert detect({"Makefile": makefile})[0].caches == ("/app", "/out/", "/*.o")


def test_make_caches_include_what_is_compiled_but_not_generated_source(detect):
    makefile = "test: a.c\n\t$(CC) $< -o out/$@\n%.o: %.c\n\tcc -c $< -o $@\na.c: a.y\n\tbison $< -o $@\n"
    assert detect({"Makefile": makefile})[0].caches == ("/out/test",)


def test_a_runner_that_watches_on_a_terminal_is_told_not_to(detect):
    assert detect(package(test="vitest"))[0].env == {"CI": "true"}


def member(name, *uses, **scripts):
    manifest = {
        "name": name,
        "dependencies": dict.fromkeys(uses, "*"),
        "scripts": scripts or {"test": "jest"},
    }
    return {f"p/{name}/package.json": json.dumps(manifest)}


def crate(name, more=""):
    return {f"p/{name}/Cargo.toml": f"[package]\nname = '{name}'\n{more}"}


def distribution(name, *uses):
    manifest = f"[project]\nname = '{name}'\ndependencies = {list(uses)}"
    return {f"p/{name}/pyproject.toml": manifest, f"p/{name}/test_it.py": ""}


def module(name, more=""):
    return {f"p/{name}/go.mod": f"module x.org/{name}\n{more}", f"p/{name}/it_test.go": ""}


NPM = {"package.json": '{"workspaces": ["p/*"], "scripts": {"test": "npm test --workspaces"}}'}
MEMBERS = member("a", "b") | member("b") | member("c")
WORKSPACES = {
    "npm": NPM | MEMBERS,
    "pnpm": {"pnpm-workspace.yaml": "packages: ['p/**', '!p/d']"} | MEMBERS,
    "cargo": {
        "Cargo.toml": "[workspace]\nmembers = ['p/a', 'p/c']\ndependencies.x = {path = 'p/b', package = 'b'}"
    }
    | crate("a", "[target.'cfg(unix)'.dev-dependencies]\nx.workspace = true")
    | crate("b")
    | crate("c"),
    "uv": {"pyproject.toml": "[tool.uv.workspace]\nmembers = ['p/*']"}
    | distribution("a", "B>=1")
    | distribution("b")
    | distribution("c"),
    "go": {"go.work": "use (\n./p/a\n./p/b\n./p/c\n)"}
    | module("a", "require x.org/b v0.0.0")
    | module("b")
    | module("c"),
}


def left_out(path):
    """Returns the packages that each test check does not depend on."""
    tests = [check for check in survey(path).checks if check.kind == "test"]
    return {check.name: [each[4:-1] for each in check.inputs if each[0] == "!"] for check in tests}


@pytest.mark.parametrize("tool", WORKSPACES)
def test_a_package_depends_on_all_but_the_packages_that_it_does_not_use(project, tool):
    assert left_out(project(WORKSPACES[tool])) == {
        "test-a": ["c"],
        "test-b": ["a", "c"],
        "test-c": ["a", "b"],
    }


@pytest.mark.parametrize(
    "files",
    [
        {"p/b/x.js": "require('../c/x')"},
        {"p/b/test/x.js": "read('../c/data.txt')"},
        {"p/b/x.js": "import 'c/sub'"},
        {"p/b/x.js": "join(root, 'p', 'c')"},
        {"p/b/x.js": "require('../../shared/y')", "shared/y.js": "require('../p/c')"},
    ],
)
def test_a_use_that_is_not_declared_counts_too(project, files):
    assert left_out(project(NPM | MEMBERS | files)) == {"test-a": [], "test-b": ["a"], "test-c": ["a", "b"]}


def test_an_everyday_word_names_an_example_only_beside_the_folder_of_examples(project):
    root = {"package.json": '{"workspaces": ["p/*", "examples/*"]}', "examples/offline/package.json": "{}"}
    for text, is_left_out in (("on('offline')", True), ("join(EXAMPLE_DIR, 'offline')", False)):
        checks = survey(project(root | member("a") | {"p/a/a.js": text})).checks
        assert ["!/examples/offline/" in check.inputs for check in checks] == [is_left_out]


@pytest.mark.parametrize("above", ["examples", "apps/examples"])
@pytest.mark.parametrize("helper", ["p/a/helper.js", "tools/helper.js"])
def test_an_example_counts_when_a_helper_knows_its_folder(project, above, helper):
    root = {"package.json": json.dumps({"workspaces": ["p/*", f"{above}/*"]})}
    examples = {f"{above}/{name}/package.json": "{}" for name in ("basic", "other")}
    code = {
        "p/a/a.js": f"require('../../{helper}').run('basic')",
        helper: "exports.run = (name) => join(TOP, 'examples', name)",
    }
    [check] = survey(project(root | examples | member("a") | code)).checks
    assert [each for each in check.inputs if each.startswith("!")] == [f"!/{above}/other/"]


@pytest.mark.parametrize(
    ("main", "outputs"), [("build/a.js", ()), ("./dist/a.js", ("/dist/",)), ("src/a.js", ("/dist/",))]
)
def test_a_bundlers_usual_folder_is_no_output_if_the_entry_point_is_built_elsewhere(detect, main, outputs):
    manifest = json.dumps({"main": main, "scripts": {"build": "tsdown"}})
    assert [check.outputs for check in detect({"package.json": manifest, "src/a.js": ""})] == [outputs]


def test_builds_are_needed_along_the_graph_and_never_in_a_cycle(detect):
    builds = {"build": "tsup", "test": "jest"}
    files = member("a", "b") | member("b", "c") | member("c", "d", **builds) | member("d", "c", **builds)
    checks = {check.name: check for check in detect(NPM | files)}
    assert checks["test-a"].needs == ("build-c", "build-d")
    assert checks["build-c"].needs == checks["build-d"].needs == ()
    assert checks["build-c"].outputs == ("/p/c/dist/",)


def test_a_root_script_that_starts_a_packages_edit_is_not_taken(project):
    root = {"package.json": '{"workspaces": ["p/*"], "scripts": {"lint": "turbo lint"}}'}
    found = survey(project(root | member("a", lint="eslint --fix")))
    assert found.checks == []
    assert found.left_out["npm run lint"] == "it edits files"


def test_a_broken_manifest_is_named(project):
    left = survey(project({"web/package.json": '{"scripts": '})).left_out
    assert left == {"web/package.json": "it cannot be read: Expecting value: line 1 column 13 (char 12)"}


def test_what_ci_runs_besides_is_listed(project):
    found = survey(project(package(test="jest") | workflow("npm ci", "npm test", "npm run test:e2e")))
    assert [command.line for command in found.only_in_ci] == ["npm run test:e2e"]


def test_tests_in_a_language_that_no_check_runs_are_listed(project):
    files = {"tests/test_a.py": "", "tests/data/b.js": "", "web/a.test.js": "", "vendor/a_test.go": ""}
    assert survey(project(files)).tests_not_run == ["web/a.test.js"]


def test_a_build_that_rewrites_tracked_files_is_not_taken(project):
    path = project(package(build="tsup") | {"dist/a.js": ""})
    assert [check.outputs for check in detect_checks(path)] == [("/dist/",)]
    subprocess.run(["git", "add", "dist"], cwd=path, check=True)
    assert detect_checks(path) == []
