"""Tells whether a declared guard has the keys that its kind needs."""

from proofrund.kernel.config.model import BUILT_IN_GUARDS, Guard
from proofrund.kernel.config.values import suggest


def mistake_in(name: str, guard: Guard) -> tuple[str, str] | None:
    """Returns the cause and a suggestion. The examples run later, since reading a config runs nothing."""
    if name in BUILT_IN_GUARDS:
        if guard.pattern or guard.command or guard.flags or guard.leaves:
            return "is built in, and takes only `files` and `message`", "give your own guard another name"
        return None
    if guard.pattern and guard.command:
        return "has both a `pattern` and a `command`", "keep one"
    if not (guard.pattern or guard.command):
        return "has no `pattern` or `command`, and is not built in", suggest(name, BUILT_IN_GUARDS)
    if not guard.message.strip():
        return "has no `message`", "say what is wrong with a line that it flags"
    if not guard.flags:
        return "has no `flags` examples", "list some texts that it must catch"
    if not guard.leaves:
        return "has no `leaves` examples", "list some texts that it must not catch"
    return None
