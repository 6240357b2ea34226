"""The pre-commit hook: a few lines at the top of whatever hook is there."""

import os
import re
import shlex
import sys
from pathlib import Path

from proofrund.core.errors import ProofRunError
from proofrund.service.worktree import config_folder, find_root
from proofrund.system import git

_OURS = re.compile(rb"(?ms)^# proofrun: begin\n.*?^# proofrun: end\n")
_SHELL = re.compile(rb"#![^\n\r]*\b(?:ba|da|z|k)?sh\b[^\n\r]*\n")
_NEW = b"#!/bin/sh\n"
_KEPT_NAME = "pre-commit.before-proofrun"
_CALL_KEPT = b'[ ! -x "$0.before-proofrun" ] || exec "$0.before-proofrun" "$@"\n'
_BLOCK = """\
# proofrun: begin
# The rest of this hook runs first, since it may stage changes.
if [ -z "${{PROOFRUN_IN_HOOK-}}" ]{where}; then
  PROOFRUN_IN_HOOK=1 "$0" "$@" || exit
  {enter}exec {program} status --strict --staged
fi
unset PROOFRUN_IN_HOOK
# proofrun: end
"""


def install() -> str:
    root = find_root(os.getcwdb())
    hook = _hook(root)
    text = _NEW
    if os.path.lexists(hook):
        is_script = not hook.is_symlink() and os.access(hook, os.X_OK) and _SHELL.match(hook.read_bytes())
        text = _OURS.sub(b"", hook.read_bytes()) if is_script else _set_aside(hook)
    first_line, _, rest = text.partition(b"\n")
    hook.parent.mkdir(parents=True, exist_ok=True)
    hook.write_bytes(first_line + b"\n" + _block(root, hook) + rest)
    hook.chmod(hook.stat().st_mode | 0o111)
    return f"{hook} now refuses a commit of other code than was tested"


def uninstall() -> str:
    hook = _hook(find_root(os.getcwdb()))
    if not hook.is_file() or not _OURS.search(text := hook.read_bytes()):
        return f"ProofRun is not in {hook}"
    rest, kept = _OURS.sub(b"", text), hook.with_name(_KEPT_NAME)
    if rest == _NEW + _CALL_KEPT and os.path.lexists(kept):
        kept.replace(hook)
    elif rest == _NEW:
        hook.unlink()
    else:
        hook.write_bytes(rest)
    return f"removed ProofRun from {hook}"


def _hook(root: bytes) -> Path:
    chosen = [os.path.expanduser(value) for _, key, value in git.settings(root) if key == b"core.hookspath"]
    folder = chosen[-1] if chosen else git.path_of(root, "--git-common-dir") + b"/hooks"
    return Path(os.fsdecode(os.path.join(root, folder)), "pre-commit")


def _set_aside(hook: Path) -> bytes:
    """For a hook that cannot take our lines: a link, a program in another language, one switched off."""
    if os.path.lexists(kept := hook.with_name(_KEPT_NAME)):
        raise ProofRunError(f"both {hook} and {kept} exist; remove one of them first")
    hook.rename(kept)
    return _NEW + _CALL_KEPT


def _block(root: bytes, hook: Path) -> bytes:
    folder = os.fsdecode(os.path.relpath(config_folder(root, os.getcwdb()), root))
    is_private = hook.resolve().is_relative_to(os.fsdecode(git.path_of(root, "--git-common-dir")))
    program = "proofrun"
    if is_private and os.path.basename(sys.argv[0]) == "proofrun":  # an editor's git may lack it on PATH
        program = f'"$(command -v proofrun || echo {shlex.quote(os.path.abspath(sys.argv[0]))})"'
    # A hooks folder outside the repository may serve others that do not use ProofRun.
    is_shared = not is_private and not hook.resolve().is_relative_to(os.fsdecode(root))
    where = f" && [ -e {shlex.quote(folder + '/.proofrun.yml')} ]" if is_shared else ""
    enter = "" if folder == "." else f"cd {shlex.quote('./' + folder)} && "
    return os.fsencode(_BLOCK.format(where=where, enter=enter, program=program))
