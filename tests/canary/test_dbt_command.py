"""Finding dbt in a check's command."""

import shlex

import pytest

from proofrund.system.datasets.dbt_command import parse_command


@pytest.mark.parametrize(
    ("command", "calls"),
    [
        ("dbt --quiet build", [("build", ".")]),
        (".venv/bin/dbt test -s run", [("test", ".")]),
        ("uv run --directory dbt dbt build", [("build", "dbt")]),
        ("python -m dbt.cli.main test", [("test", ".")]),
        ("bash -ec 'cd a; X=1 dbt run 2>&1 | cat && poetry run dbt test'", [("run", "a"), ("test", "a")]),
        ("uv run sh -c 'dbt build'", [("build", ".")]),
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
