"""Asks git how a commit that is about to be made relates to the commits before it."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from proofrund.kernel.config.model import CONFIG_NAME
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents

_ANY_CONFIG = f":(glob)**/{CONFIG_NAME}"


class CommittedConfigs(NamedTuple):
    commit: str
    paths: list[str]


def merged_commits(git_dir: bytes, env: Mapping[str, str]) -> list[str]:
    """Returns the commits that are being merged in.

    Git writes MERGE_HEAD only after `pre-merge-commit`. Until then, it names each commit in a variable.
    """
    named = [name.removeprefix("GITHEAD_") for name in env if name.startswith("GITHEAD_")]
    return [*named, *os.fsdecode(contents(git_dir + b"/MERGE_HEAD") or b"").split()]


def index_equals(root: bytes, commit: str, index: bytes) -> bool:
    """True if committing this index would give the commit's own tree."""
    options = "--cached", "--ita-invisible-in-index", "--ignore-submodules=none"
    env = {"GIT_INDEX_FILE": os.fsdecode(index), "GIT_NO_REPLACE_OBJECTS": "1"}
    return not git.ask(root, "diff-index", *options, commit, "--", env=env)


def last_configs(root: bytes, parents: list[str]) -> CommittedConfigs | None:
    """Returns the configs that these commits have, or else last had. None if they never had one."""
    if not parents or not (changed := _last_to_change_a_config(root, *parents)):
        return None
    for commit in (*parents, *git.ask(root, "rev-parse", changed, changed + "^@").decode().split()):
        paths = os.fsdecode(git.ask(root, "ls-tree", "-rz", "--name-only", commit)).split("\0")
        if configs := [path for path in paths if os.path.basename(path) == CONFIG_NAME]:
            return CommittedConfigs(commit, configs)
    return None


def any_branch_had_a_config(root: bytes) -> bool:
    return bool(_last_to_change_a_config(root, "--branches", "--remotes"))


def _last_to_change_a_config(root: bytes, *tips: str) -> str:
    return git.ask(root, "rev-list", "-1", "--full-history", *tips, "--", _ANY_CONFIG).decode().strip()
