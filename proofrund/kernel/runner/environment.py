"""Removes the variables that a check must not inherit: git's own, and those that narrow which tests run."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

_GIT_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_ATTR_SOURCE",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_CONFIG_PARAMETERS",
        "GIT_DIR",
        "GIT_GLOB_PATHSPECS",
        "GIT_GRAFT_FILE",
        "GIT_ICASE_PATHSPECS",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_LITERAL_PATHSPECS",
        "GIT_NAMESPACE",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)

_NARROWING_VARIABLES = frozenset(
    {
        "GTEST_FILTER",
        "GTEST_SHARD_INDEX",
        "GTEST_TOTAL_SHARDS",
        "MOCHA_OPTIONS",
        "NODE_TEST_CONTEXT",  # `node --test` assumes that it is nested and skips every file
        "NOXPYTHON",
        "NOXSESSION",
        "PREK_SKIP",
        "PYTEST_ADDOPTS",
        "PYTEST_PLUGINS",
        "PYTHONOPTIMIZE",  # it drops every `assert`
        "SKIP",  # pre-commit skips the hooks that it names
        "SPEC_OPTS",
        "TESTBRIDGE_TEST_ONLY",
        "TESTOPTS",
        "TOXENV",
        "TOX_SKIP_ENV",
    }
)

# npm, pnpm and yarn read their settings from variables, in any letter case and with "-" or "_".
_PACKAGE_SETTING = re.compile(r"(?:p?npm_config|yarn)_(.+)")
# Each of these narrows a run unless its value matches. They are listed by name, because a package manager
# exports many harmless settings to the script that calls us.
_HARMLESS_VALUES = {
    "enable_pre_post_scripts": "true",
    "filter": "",
    "filter_prod": "",
    "if_present": "false|0",
    "ignore_scripts": "false|0",
    "include_workspace_root": "true",
    "script_shell": r"(.*/)?(ba|da|k|z)?sh",
    "workspace": "",
    "workspaces": "",
}

# Each pattern matches a whole unquoted flag, with its value.
_GO_FLAGS = (
    r"--?(test\.)?((run|skip|list|exec)(=.*)?|count=[+-]?0[0box_]*|(short|n|c)(=(1|t|T|true|True|TRUE))?)"
)
_NODE_FLAGS = r"--test[-_](only|shard|(name|skip)[-_]pattern|rerun[-_]failures)([= ].*)?"
_MAVEN_PROPERTIES = (
    r"(-D ?|--define[= ])(test|it\.test|groups|excludedGroups|(surefire|failsafe)\.(in|ex)cludes(File)?"
    r"|(skip(Tests|ITs|Exec)|maven\.test\.(skip(\.exec)?|failure\.ignore))(?!=false$))(=.*)?"
)
_MAVEN_FLAGS = (
    _MAVEN_PROPERTIES + r"|(-pl|--projects|-rf|--resume-from|-N|--non-recursive|-fn|--fail-never)([= ].*)?"
)
# Make accepts any unambiguous prefix of a long option.
_MAKE_LONG_FLAGS = r"--(dr|ju|rec|ig|to|q|v)[a-z-]*"
_MAKE_LETTERS = "nitqv"

_TAKES_NEXT_WORD = (
    r"--test[-_](shard|(name|skip)[-_]pattern|rerun[-_]failures)|-D|--define|-pl|--projects|-rf|--resume-from"
)
_WORD = r"""(?:\\.|"[^"]*"|'[^']*'|\S)+"""

_KeptAndRemoved = tuple[list[str], list[str]]


def _flags(value: str) -> Iterator[str]:
    words = iter(re.findall(_WORD, value))
    for word in words:
        yield f"{word} {next(words, '')}".rstrip() if re.fullmatch(_TAKES_NEXT_WORD, word) else word


def _split_flags(narrowing: str, value: str) -> _KeptAndRemoved:
    kept: list[str] = []
    taken: list[str] = []
    for flag in _flags(value):
        if re.fullmatch(narrowing, re.sub("[\"']", "", flag)):
            taken.append(flag)
        else:
            kept.append(flag)
    return kept, taken


def _split_make_flags(value: str) -> _KeptAndRemoved:
    kept: list[str] = []
    taken: list[str] = []
    for index, word in enumerate(re.findall(r"(?:\\.|\S)+", value)):
        # Short flags can be grouped, and the first group needs no dash.
        # A flag that takes a value (-Iinclude) ends its group.
        cluster = re.fullmatch(r"(-?)([^-CEfIjlOoW]+)(.*)", word)
        if cluster and (cluster[1] or (index == 0 and "=" not in word)):
            dash, letters, rest = cluster.groups()
            taken += [f"-{letter}" for letter in letters if letter in _MAKE_LETTERS]
            if others := re.sub(f"[{_MAKE_LETTERS}]", "", letters) + rest:
                kept.append(dash + others)
        elif re.fullmatch(_MAKE_LONG_FLAGS, word):
            taken.append(word)
        else:
            kept.append(word)
    return kept, taken


_SPLITTERS: dict[str, Callable[[str], _KeptAndRemoved]] = {
    "GOFLAGS": partial(_split_flags, _GO_FLAGS),
    "NODE_OPTIONS": partial(_split_flags, _NODE_FLAGS),
    "MAVEN_ARGS": partial(_split_flags, _MAVEN_FLAGS),
    "MAVEN_CONFIG": partial(_split_flags, _MAVEN_FLAGS),
    "MAVEN_OPTS": partial(_split_flags, _MAVEN_PROPERTIES),
    "JAVA_TOOL_OPTIONS": partial(_split_flags, _MAVEN_PROPERTIES),
    "JDK_JAVA_OPTIONS": partial(_split_flags, _MAVEN_PROPERTIES),
    "_JAVA_OPTIONS": partial(_split_flags, _MAVEN_PROPERTIES),
    "MAKEFLAGS": _split_make_flags,
    "GNUMAKEFLAGS": _split_make_flags,
}


def without_git_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment without the variables that git sets for its hooks.

    If inherited, they would point every git command at the hook's repository.
    """
    kept = {name: value for name, value in env.items() if name not in _GIT_VARIABLES}
    if _lacks_a_git_setting(kept):  # it was withheld as a secret, and git would refuse to run
        del kept["GIT_CONFIG_COUNT"]
    return kept


def _lacks_a_git_setting(env: Mapping[str, str]) -> bool:
    try:
        numbers = range(int(env.get("GIT_CONFIG_COUNT", "0")))
    except ValueError:
        return False
    return any(f"GIT_CONFIG_{part}_{number}" not in env for number in numbers for part in ("KEY", "VALUE"))


def _package_setting(name: str) -> str:
    """Returns the package manager's setting that the variable gives, or "" if it gives none."""
    found = _PACKAGE_SETTING.fullmatch(name.lower())
    return found[1].replace("-", "_") if found else ""


def _narrows(setting: str, value: str) -> bool:
    return setting in _HARMLESS_VALUES and not (value and re.fullmatch(_HARMLESS_VALUES[setting], value))


def split_narrowing(env: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the environment without settings that narrow the tests, and what each variable lost."""
    remaining: dict[str, str] = {}
    removed: dict[str, str] = {}
    for name, value in env.items():
        setting = _package_setting(name)
        if name in _NARROWING_VARIABLES or _narrows(setting, value):
            if value.strip():
                removed[name] = value
            continue
        split = _SPLITTERS.get("NODE_OPTIONS" if setting == "node_options" else name)
        kept, taken = split(value) if split else ([], [])
        if not taken:
            remaining[name] = value
            continue
        removed[name] = " ".join(taken)
        if kept:
            remaining[name] = " ".join(kept)
    return remaining, removed


def narrowing_variables(env: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables that narrow which tests run, each with its whole value."""
    return {name: env[name] for name in split_narrowing(env)[1]}
