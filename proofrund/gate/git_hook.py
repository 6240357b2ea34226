"""Installs and removes ProofRun's git hooks, as a few lines at the top of any existing hook."""

import os
import re
import shlex
import sys
from pathlib import Path

from proofrund.gate import messages
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.requester import LocalRequester

# A merge without conflicts commits without calling pre-commit.
_HOOKS = ("pre-commit", "pre-merge-commit")
_INSTALLED_BLOCK = re.compile(rb"(?ms)^# proofrun: begin\n.*?^# proofrun: end\n")
_SHELL_SHEBANG = re.compile(rb"#![^\n\r]*\b(?:ba|da|z|k)?sh\b[^\n\r]*\n")
_EMPTY_SCRIPT = b"#!/bin/sh\n"
_KEPT_SUFFIX = ".before-proofrun"
_CALL_KEPT = b'[ ! -x "$0.before-proofrun" ] || exec "$0.before-proofrun" "$@"\n'
_IF_CONFIGURED = """ && { [ -e .proofrun.yml ] || [ -n "$(
  git ls-files ':(glob)**/.proofrun.yml'; git diff --cached --name-only -- ':(glob)**/.proofrun.yml'
)" ]; }"""
_BLOCK = """\
# proofrun: begin
# The rest of this hook runs first, since it may stage changes.
if [ -z "${{PROOFRUN_IN_HOOK-}}" ]{where}; then
  PROOFRUN_IN_HOOK=1 "$0" "$@" || exit
  exec {program} commit-hook{options}
fi
unset PROOFRUN_IN_HOOK
# proofrun: end
"""


def install(message: messages.InstallGitHook, requester: LocalRequester) -> None:
    root = requester.worktree.root
    folder = _hooks_folder(root)
    block = _block(root, folder, message.run)
    folder.mkdir(parents=True, exist_ok=True)
    for name in _HOOKS:
        _add_to(folder / name, block)
    effect = (
        "test what is about to be committed"
        if message.run
        else "refuse a commit of other code than was tested"
    )
    requester.say(f"{' and '.join(_HOOKS)} in {folder} now {effect}\n")


def uninstall(_: messages.UninstallGitHook, requester: LocalRequester) -> None:
    folder = _hooks_folder(requester.worktree.root)
    cleared = " and ".join([name for name in _HOOKS if _remove_from(folder / name)])
    requester.say(
        f"removed ProofRun from {cleared} in {folder}\n" if cleared else f"ProofRun is not in {folder}\n"
    )


def is_installed(root: bytes) -> bool:
    return bool(_INSTALLED_BLOCK.search(contents(os.fsencode(_hooks_folder(root) / _HOOKS[0])) or b""))


def _add_to(hook: Path, block: bytes) -> None:
    text = _EMPTY_SCRIPT
    if os.path.lexists(hook):
        is_script = (
            not hook.is_symlink() and os.access(hook, os.X_OK) and _SHELL_SHEBANG.match(hook.read_bytes())
        )
        text = _INSTALLED_BLOCK.sub(b"", hook.read_bytes()) if is_script else _set_aside(hook)
    first_line, _, rest = text.partition(b"\n")
    hook.write_bytes(first_line + b"\n" + block + rest)
    hook.chmod(hook.stat().st_mode | 0o111)


def _remove_from(hook: Path) -> bool:
    """Removes ProofRun's lines from a hook. Returns True if they were there."""
    if not hook.is_file() or not _INSTALLED_BLOCK.search(text := hook.read_bytes()):
        return False
    rest, kept = _INSTALLED_BLOCK.sub(b"", text), hook.with_suffix(_KEPT_SUFFIX)
    if rest == _EMPTY_SCRIPT + _CALL_KEPT and os.path.lexists(kept):
        kept.replace(hook)
    elif rest == _EMPTY_SCRIPT:
        hook.unlink()
    else:
        hook.write_bytes(rest)
    return True


def _hooks_folder(root: bytes) -> Path:
    return Path(os.fsdecode(git.hooks_folder(root)))


def _set_aside(hook: Path) -> bytes:
    """Renames a hook that cannot be edited, and returns a script that calls it.

    Such a hook is a symlink, is not a shell script, or is not executable.
    """
    if os.path.lexists(kept := hook.with_suffix(_KEPT_SUFFIX)):
        raise ProofRunError(f"both {hook} and {kept} exist; remove one of them first")
    hook.rename(kept)
    return _EMPTY_SCRIPT + _CALL_KEPT


def _block(root: bytes, folder: Path, run: bool) -> bytes:
    """Returns the lines to add to a hook.

    Git starts a hook at the root, so it covers every project, as it must: a commit may change any of them.
    """
    is_private = folder.resolve().is_relative_to(os.fsdecode(git.path_of(root, "--git-common-dir")))
    program = "proofrun"
    if is_private and os.path.basename(sys.argv[0]) == "proofrun":  # an editor's git may lack it on PATH
        program = f'"$(command -v proofrun || echo {shlex.quote(os.path.abspath(sys.argv[0]))})"'
    # A hooks folder outside the repository may serve others that do not use ProofRun.
    is_shared = not is_private and not folder.resolve().is_relative_to(os.fsdecode(root))
    where = _IF_CONFIGURED if is_shared else ""
    return os.fsencode(_BLOCK.format(where=where, program=program, options=" --run" * run))
