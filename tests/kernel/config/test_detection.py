import json

import pytest

from proofrund.kernel.config.detection import detect_checks

UNITTEST = "import unittest\nclass T(unittest.TestCase): pass\n"


@pytest.fixture
def detect(tmp_path):
    def detect(files):
        (tmp_path / ".git").mkdir()
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return detect_checks(tmp_path)

    return detect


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
        {"lint": "ruff check .", "test": ".venv/bin/python -m pytest"},
    ),
    "uv extra": (
        {"uv.lock": "", "pyproject.toml": "[project.optional-dependencies]\nqa = ['pytest>=8']"},
        {"test": "uv run --extra qa python -m pytest"},
    ),
    "poetry": ({"pyproject.toml": "[tool.poetry]\n[tool.mypy]\nfiles = 'a'"}, {"types": "poetry run mypy"}),
    "setup.cfg": ({"setup.cfg": "[mypy]\n[options]\npackages = a"}, {"types": "mypy ."}),
    "npm placeholder": (package(test='echo "Error: no test specified" && exit 1'), {}),
    "scripts that watch or edit": (package(test="jest --watch", lint="eslint --fix"), {}),
    "pnpm": (
        package(test="jest", typecheck="tsc") | {"pnpm-lock.yaml": ""},
        {"types": "pnpm run typecheck", "test": "pnpm test"},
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
    "several ecosystems": (
        package(test="jest") | {"pytest.ini": "", "Makefile": "test:\nlint:\n"},
        {"lint": "make lint", "test": "python3 -m pytest", "test-npm": "npm test"},
    ),
}


@pytest.mark.parametrize("project", PROJECTS)
def test_only_entry_points_that_exist_are_found(detect, project):
    files, commands = PROJECTS[project]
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
