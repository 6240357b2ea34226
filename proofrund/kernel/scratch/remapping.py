"""Rewrites a command's arguments and variables so that they do not point at the user's files."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from proofrund.kernel.host.files import contents
from proofrund.kernel.runner.environment import without_git_variables
from proofrund.kernel.scratch.disk import create, empty_folder, is_within

_CARGO_FOLDERS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR")


def with_own_output(env: Mapping[str, str], root: bytes, build: bytes) -> dict[str, str]:
    """Returns `env`, changed so as to share no git state, bytecode or build output with the worktree."""
    own = without_git_variables(env)
    own.pop("PYTHONPYCACHEPREFIX", None)
    # pnpm 11 takes a copy's newer manifests for a sign that it must install again before it runs a script.
    own["pnpm_config_verify_deps_before_run"] = "false"
    shared = [n for n in _CARGO_FOLDERS if n in own and not _is_inside(os.fsencode(own[n]), root)]
    if "CARGO_TARGET_DIR" not in own and _cargo_config_moves_output(own, root):
        shared += _CARGO_FOLDERS
    return own | dict.fromkeys(shared, os.fsdecode(build + b"/cargo"))


def _is_inside(path: bytes, root: bytes) -> bool:
    return is_within(os.path.realpath(os.path.join(root, path)), root)


def _cargo_config_moves_output(env: Mapping[str, str], root: bytes) -> bool:
    top = Path(os.fsdecode(root))
    folders = [Path(env.get("CARGO_HOME") or Path(env.get("HOME", "/"), ".cargo"))]
    folders += [folder / ".cargo" for folder in (top, *top.parents)]
    configs = [folder / name for folder in folders for name in ("config", "config.toml")]
    return any(
        re.search(rb"(target|build)-dir", contents(bytes(config)) or b"")
        for config in configs
        if os.access(config, os.R_OK)
    )


class Remapping:
    """Replaces the worktree's path with the copy's, for when the copy cannot be mounted."""

    def __init__(self, root: bytes, copy: bytes, slot: bytes) -> None:
        self._root = root
        self._copy = copy
        self._hook_folder = slot + b"/python"
        # Matches the root as a path or its start, also after a flag such as -I. Not /other/root or /root-2.
        self._mention = re.compile(
            rb"((?<![\w./~-])(?:-[A-Za-z]|//)?)(?!%b)%b(?![\w.+@~\x80-\xff-])"
            % (re.escape(slot), re.escape(root))
        )

    def rewrite(self, text: bytes) -> bytes:
        return self._mention.sub(lambda found: found[1] + self._copy, text)

    def install_python_hook(self) -> None:
        empty_folder(self._hook_folder)
        source = Path(__file__).with_name("python_hook.py").read_bytes()
        call = f"\nredirect({os.fsdecode(self._root)!a}, {os.fsdecode(self._copy)!a})\n"
        create(self._hook_folder + b"/sitecustomize.py", source + call.encode())

    def words(self, argv: Sequence[str]) -> list[str]:
        return [self._word(word) for word in argv]

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        moved = {name: ":".join(self.words(value.split(":"))) for name, value in env.items()}
        search = [os.fsdecode(self._hook_folder), moved.get("PYTHONPATH")]
        return moved | {"PYTHONPATH": os.pathsep.join(filter(None, search))}

    def _word(self, word: str) -> str:
        text = self.rewrite(os.fsencode(word))
        if text.startswith(b"/") and not is_within(text, os.path.dirname(self._hook_folder)):
            for alias in reversed((Path(word), *Path(word).parents)):  # a symlink into the worktree
                if os.path.islink(alias) and _is_inside(bytes(alias), self._root):
                    text = self.rewrite(os.path.realpath(bytes(alias)) + text[len(bytes(alias)) :])
                    break
        return os.fsdecode(text)
