import json
import os
import shutil
import subprocess

import pytest

from proofrund.kernel.runner.environment import split_narrowing, without_git_variables
from tests.support import need


def test_every_variable_that_git_calls_local_is_dropped():
    names = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    names += ["GIT_NAMESPACE", "GIT_LITERAL_PATHSPECS"]
    names.remove("GIT_CONFIG_COUNT")  # only users set it
    assert without_git_variables(dict.fromkeys(names, "x")) == {}


def test_the_users_own_git_settings_are_kept():
    env = dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_SSH_COMMAND", "GIT_CONFIG_GLOBAL", "PATH"], "x")
    env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "a.b", "GIT_CONFIG_VALUE_0": "c"}
    assert without_git_variables(env) == env


def test_git_still_runs_when_a_setting_was_withheld_as_a_secret():
    env = without_git_variables({**os.environ, "GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "a.b"})
    assert subprocess.run(["git", "config", "--list"], env=env).returncode == 0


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
        {"npm_config_ignore_scripts": "false", "npm_config_script_shell": "/bin/bash"},
        {"npm_config_enable_pre_post_scripts": "true", "npm_config_node_options": "--no-warnings"},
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


@pytest.mark.parametrize(
    "name",
    ["SKIP", "PREK_SKIP", "YARN_SCRIPT_SHELL", "pnpm_config_filter", "npm_config_enable_pre_post_scripts"],
)
def test_settings_of_hook_runners_and_package_managers_are_taken_out(name):
    assert split_narrowing({name: "false"}) == ({}, {name: "false"})


@pytest.fixture
def npm(tmp_path):
    """Runs npm in a project whose own scripts fail, and whose workspace's script passes."""
    need("npm")
    scripts = {"pretest": "exit 1", "test": "true", "unit": "node --test fails.js"}
    (tmp_path / "package.json").write_text(json.dumps({"workspaces": ["a"], "scripts": scripts}))
    (tmp_path / "fails.js").write_text("require('node:test')('fails', () => { throw Error() })")
    (tmp_path / "a").mkdir()
    (tmp_path / "a/package.json").write_text(json.dumps({"name": "a", "scripts": {"test": "true"}}))
    quiet = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "npm_config_update_notifier": "false"}
    return lambda env, *words: subprocess.run(
        ["npm", "run", "-s", *words], cwd=tmp_path, env=quiet | env, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("name", "value", "script"),
    [
        ("NPM_CONFIG_IGNORE_SCRIPTS", "true", "test"),
        ("npm_config_ignore-scripts", "1", "test"),
        ("npm_config_if_present", "true", "missing"),
        ("npm_config_workspace", "a", "test"),
        ("npm_config_workspaces", "true", "test"),
        ("npm_config_script_shell", "true", "test"),
        ("npm_config_node_options", "--test-only", "unit"),
    ],
)
def test_npm_fails_again_once_its_setting_is_taken_out(npm, name, value, script):
    assert npm({name: value}, script).returncode == 0
    assert npm(split_narrowing({name: value})[0], script).returncode == 1


def test_what_npm_sets_for_its_scripts_is_kept(npm):
    env = dict(line.partition("=")[::2] for line in npm({}, "env", "-w", "a").stdout.splitlines())
    assert "npm_config_local_prefix" in env
    assert split_narrowing(env) == (env, {})
