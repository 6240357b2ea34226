"""Recognises a git hook that an earlier release installed. It ends in `status --strict --staged`."""

import os
import re

from proofrund.kernel.host import git
from proofrund.kernel.host.files import contents
from proofrund.kernel.host.parents import parent_name
from proofrund.kernel.host.process import Caller

_LAST_LINES = re.compile(
    rb"(?m)^  exec .* status --strict --staged\nfi\nunset PROOFRUN_IN_HOOK\n# proofrun: end$"
)


def is_the_caller(root: bytes, caller: Caller) -> bool:
    """True if such a hook has replaced itself with the caller, whose parent is therefore git.

    The user's own lines in that hook run with PROOFRUN_IN_HOOK set, and get the plain status.
    """
    if "GIT_INDEX_FILE" not in caller.env or "PROOFRUN_IN_HOOK" in caller.env:
        return False
    hook = contents(git.hooks_folder(root) + b"/pre-commit") or b""
    return bool(_LAST_LINES.search(hook)) and parent_name(caller.pid or os.getpid()) == "git"
