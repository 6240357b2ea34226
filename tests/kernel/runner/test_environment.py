import shutil
import subprocess

import pytest

from proofrund.kernel.runner.environment import split_narrowing, without_git_variables


def test_every_variable_that_git_calls_local_is_dropped():
    names = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    names += ["GIT_NAMESPACE", "GIT_CONFIG_KEY_0", "GIT_CONFIG_VALUE_12", "GIT_LITERAL_PATHSPECS"]
    assert without_git_variables(dict.fromkeys(names, "x")) == {}


def test_the_users_own_git_settings_are_kept():
    env = dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "PATH"], "x")
    assert without_git_variables(env) == env


def test_a_narrowing_variable_is_taken_out_whole():
    env = {"PYTEST_ADDOPTS": "-k fast", "PATH": "/bin"}
    assert split_narrowing(env) == ({"PATH": "/bin"}, {"PYTEST_ADDOPTS": "-k fast"})


def test_an_empty_narrowing_variable_goes_without_notice():
    assert split_narrowing({"GTEST_FILTER": ""}) == ({}, {})


@pytest.mark.parametrize(
    ("name", "value", "kept", "taken"),
    [
        ("GOFLAGS", "-mod=mod -run=A -race", "-mod=mod -race", "-run=A"),
        ("GOFLAGS", "--test.skip=A -short -count=0", None, "--test.skip=A -short -count=0"),
        ("GOFLAGS", "'-exec=sh -c true' '-ldflags=-s  -w'", "'-ldflags=-s  -w'", "'-exec=sh -c true'"),
        ("NODE_OPTIONS", '--test-name-pattern "a b" --inspect', "--inspect", '--test-name-pattern "a b"'),
        ("NODE_OPTIONS", "--test_only --no-warnings", "--no-warnings", "--test_only"),
        ("MAVEN_ARGS", "-B -D test=A -pl core", "-B", "-D test=A -pl core"),
        ("MAVEN_OPTS", "-Xmx1g -DskipTests", "-Xmx1g", "-DskipTests"),
        ("MAKEFLAGS", "kn -j4 -- NAME=tin", "k -j4 -- NAME=tin", "-n"),
        ("MAKEFLAGS", "-iIinclude --dry", "-Iinclude", "-i --dry"),
    ],
)
def test_narrowing_flags_are_taken_out_and_the_others_kept(name, value, kept, taken):
    assert split_narrowing({name: value}) == ({name: kept} if kept else {}, {name: taken})


@pytest.mark.parametrize(
    "env",
    [
        {"GOFLAGS": " -count=1  -short=false -cover"},
        {"NODE_OPTIONS": "--test-reporter=tap"},
        {"MAVEN_OPTS": "-DskipTests=false -Dtesting=1"},
        {"MAKEFLAGS": "s -Iinclude -I tin -Otarget --no-print-directory --jobserver-auth=3,4"},
        {"MAKEFLAGS": "name=tin"},
        {"MAKEFLAGS": ""},
    ],
)
def test_harmless_flags_stay_as_typed(env):
    assert split_narrowing(env) == (env, {})


@pytest.mark.parametrize("flags", ["n", "ki", "-s -t", "--just", "--ignore-errors", "v"])
def test_make_fails_again_once_its_flags_are_taken_out(flags, tmp_path):
    make = shutil.which("make") or pytest.skip("needs make")
    (tmp_path / "Makefile").write_text(".PHONY: test\ntest:\n\texit 1\n")
    env = {"MAKEFLAGS": flags}
    assert subprocess.run([make], cwd=tmp_path, env=env).returncode == 0
    assert subprocess.run([make], cwd=tmp_path, env=split_narrowing(env)[0]).returncode == 2
