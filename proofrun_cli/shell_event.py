"""Sifts the events that a host sends before each shell command, and before a tool writes.

Few commands are a declared check, so the rest are answered here, with no daemon and no engine.
"""

import os

_SHELL_TOOLS = {
    ("claude", "PreToolUse"): "Bash",
    ("gemini", "BeforeTool"): "run_shell_command",
}
"""Codex is missing because it takes a new command only together with a decision to allow it."""
_EVENTS = ("PreToolUse", "preToolUse", "BeforeTool")
_WRITE_TOOLS = b"Write Edit MultiEdit apply_patch write_file replace write edit multiedit patch".split()
_MAX_CONFIG_BYTES = 1 << 20


def is_before_write(data: bytes) -> bool:
    """True if a tool is about to write a file.

    Importing `json` would double the hook's time. A quote inside a JSON string is escaped, so a key can be
    found without it.
    """

    def value_of(key: bytes) -> bytes:
        return b"".join(data.partition(b'"%b"' % key)[2].split(b'"', 2)[1:2])

    return value_of(b"tool_name") in _WRITE_TOOLS and value_of(b"hook_event_name").decode() in _EVENTS


def tool_event(data: bytes) -> dict[str, object] | None:
    """Returns the parsed event if it comes before a tool's call."""
    if not any(f'"{name}"'.encode() in data for name in _EVENTS):
        return None
    import json  # slow to import

    event = json.loads(data)
    return event if isinstance(event, dict) and event.get("hook_event_name") in _EVENTS else None


def folder_of_possible_check(host: str, event: dict[str, object]) -> bytes | None:
    """Returns the command's folder, if a config there holds every word of the command."""
    tool, given = _SHELL_TOOLS.get((host, str(event["hook_event_name"]))), event.get("tool_input")
    if not tool or event.get("tool_name") != tool or "cursor_version" in event or not isinstance(given, dict):
        return None
    try:
        below = given.get("dir_path") or given.get("directory") or ""
        folder = os.fsencode(os.path.join(str(event.get("cwd") or os.getcwd()), below))
        if not os.path.isfile(path := folder + b"/.proofrun.yml"):
            return None
        with open(path, encoding="utf-8") as file:
            config = file.read(_MAX_CONFIG_BYTES)
    except (OSError, TypeError, ValueError):
        return None
    words = str(given.get("command")).replace("'", " ").replace('"', " ").split()
    return folder if words and all(word in config for word in words) else None
