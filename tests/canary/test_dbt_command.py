"""Finding dbt in a check's command."""

import shlex
import subprocess

import pytest

from proofrund.canary.dbt import scripts
from proofrund.canary.dbt.command import parse_command


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("dbt --quiet build", [("build", ".")]),
        (".venv/bin/dbt test -s run", [("test", ".")]),
        ("uv run --directory dbt dbt build", [("build", "dbt")]),
        ("python -m dbt.cli.main test", [("test", ".")]),
        ("bash -ec 'cd a; X=1 dbt run 2>&1 | cat && poetry run dbt test'", [("run", "a"), ("test", "a")]),
        ("uv run sh -c 'dbt build'", [("build", ".")]),
        ("bash -e -o pipefail -c 'dbt build | tee log'", [("build", ".")]),
        ("pytest dbt test", []),
        ("sh -c 'echo \"; dbt test\"'", []),
    ],
)
def test_calls_are_found_with_their_folders(command, calls):
    assert [(call.verb, call.folder) for call in parse_command(shlex.split(command)).calls] == calls


def test_only_the_calls_are_rewritten():
    command = parse_command(["bash", "-c", "echo 'a;b' && dbt test --vars '{a: $1}' | cat"])
    *shell, script = command.rewritten(lambda _, text: f"{text} -x")
    assert shell == ["bash", "-c"]
    assert shlex.split(script) == ["echo", "a;b", "&&", "dbt", "test", "--vars", "{a: $1}", "-x", "|", "cat"]
    assert command.calls[0].literal


SCRIPT = '#!/bin/bash -e\n# Don\'t dbt seed.\nset -u\ncd "$(dirname "$0")/.."\ndbt build\n'
MAKEFILE = ".PHONY: test seed\ntest: seed\n\t@cd a && dbt test\n\nseed:\n\tcd a && dbt seed\n"


@pytest.mark.parametrize(
    ("command", "files", "calls"),
    [
        ("bash ci/check", {"ci/check": SCRIPT}, [("build", ".")]),
        ("ci/check", {"ci/check": SCRIPT}, [("build", ".")]),
        ("make", {"Makefile": "all:\n\tsh a\n", "a": "exec ci/check", "ci/check": SCRIPT}, [("build", ".")]),
        ("sh a", {"a": "sh a"}, []),
        ("make", {"Makefile": MAKEFILE}, [("seed", "a"), ("test", "a")]),
        ("make test", {"Makefile": MAKEFILE}, [("seed", "a"), ("test", "a")]),
        ("make seed", {"Makefile": MAKEFILE}, []),
        ("make -i test", {"Makefile": MAKEFILE}, []),
        ("make test", {"Makefile": "export DBT_TARGET = prod\n" + MAKEFILE}, []),
    ],
)
def test_calls_are_found_behind_a_script_or_a_plain_makefile(command, files, calls):
    found = scripts.testing_command(command.split(), lambda name: files.get(name, ""))
    assert [(call.verb, call.folder) for call in (found.calls if found else ())] == calls


def test_a_prerequisite_that_exists_is_not_made_again(tmp_path):
    (tmp_path / "venv").mkdir()
    makefile = "test: venv data\n\tdbt test\nvenv:\n\techo venv\ndata:\n\techo data\n"
    argv = scripts.testing_command(["make"], lambda _: makefile).rewritten(lambda *_: "echo dbt")
    assert subprocess.check_output(argv, cwd=tmp_path, text=True).split() == ["data", "dbt"]
