"""Starts the `proofrun` command, and sends the most frequent command lines straight to the daemon.

Importing `re` would double the time of `status`, and click would quadruple it. So this path imports only
`_socket` and what the interpreter has already loaded. Any other command line goes to click.
"""

import gc
import os
import sys

from proofrund import NO_WINDOWS, OBJECTS_PER_COLLECTION


def main() -> None:
    if os.name == "nt":
        sys.exit(NO_WINDOWS)
    from proofrun_cli.host import expect_exit_codes  # imported late, since it fails on Windows

    expect_exit_codes()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    _serve_shells_and_hooks(sys.argv[1:])
    if export := hot_export(sys.argv[1:]):
        from proofrun_cli import exports

        os._exit(exports.send(export))
    question = hot_question(sys.argv[1:])
    if command := question or hot_job(sys.argv[1:]):
        from proofrun_cli.client import send

        # `_exit` skips the interpreter's teardown; nothing is buffered.
        os._exit(send(command, whole_environment=not question))
    from proofrun_cli.commands import main as with_click

    with_click()


def _serve_shells_and_hooks(words: list[str]) -> None:
    """Handles the commands that shells and agent hosts call, and exits. Returns for any other command."""
    match words:
        case ["prompt", *options]:
            from proofrun_cli import prompt

            wait = {"--wait": True, "--no-wait": False}.get(options[-1]) if options else None
            match options if wait is None else options[:-1]:
                case []:
                    os._exit(prompt.show("plain", wait))
                case ["--format", style] if style in prompt.FORMATS:
                    os._exit(prompt.show(style, wait))
        case ["shell-ask", prefix, pid] if pid.isdecimal():
            from proofrun_cli import prompt

            os._exit(prompt.show_now_or_later(os.fsencode(prefix), int(pid)))
        case ["hook", host, *_] if host not in ("install", "uninstall", "-h", "--help"):
            from proofrun_cli import agent_hook

            os._exit(agent_hook.serve(words[1:]))
        case ["shell-init", "bash" | "zsh" | "fish" as shell]:
            from proofrun_cli import client, shells

            sys.exit(client.show(0, shells.snippet(shell)))
        case ["shell-attach", prefix, pid, *start] if pid.isdecimal():
            from proofrun_cli import shells

            os._exit(shells.attach(os.fsencode(prefix), int(pid), may_start=bool(start)))


def hot_question(words: list[str]) -> dict[str, object] | None:
    """Returns the fields of the message that click would make of these words. A test compares the two."""
    match words:
        case ["status", *flags] if {"--strict", "--json"}.issuperset(flags):
            return {"type": "Status", "strict": "--strict" in flags, "json": "--json" in flags}
        case ["report", *flags] if flags in ([], ["--json"]):
            return {"type": "Report", "json": bool(flags)}
        case ["why", name] if not name.startswith("-"):
            return {"type": "Why", "name": os.fsencode(name)}
    return None


def hot_job(words: list[str]) -> dict[str, object] | None:
    """Like `hot_question`, for the commands that need the caller's whole environment."""
    match words:
        case ["status", "--strict", "--staged"]:
            return {"type": "StagedStatus", "strict": True}
        case ["commit-hook", *flags] if flags in ([], ["--run"]):
            return {"type": "CommitHook", "run": bool(flags)}
        case ["fix", "check" | "status" as verb, *flags] if flags in ([], ["--json"]):
            return {"type": "Fix" + verb.title(), "json": bool(flags)}
        case ["gate"]:
            return {"type": "Gate"}
        case ["task", "list", *flags] if flags in ([], ["--json"]):
            return {"type": "TaskList", "json": bool(flags)}
        case ["task", "add", title] if title[:1].isalnum() and title.isprintable():
            return {"type": "TaskAdd", "titles": [title]}
        case ["task", "done", number, "--check", name] if number.isdecimal() and len(number) < 10:
            return {"type": "TaskDone", "number": int(number), "checks": [os.fsencode(name)]}
        case ["run-all", *flags] if flags in ([], ["--stale"]):
            return {"type": "RunAll", "stale": bool(flags)}
        case ["run", name, *rest] if not name.startswith("-"):
            timeout = 0
            if rest[1:] and rest[0] == "--timeout" and rest[1].isdecimal() and len(rest[1]) < 10:
                timeout, rest = int(rest[1]), rest[2:]
            if not rest or (rest[0] == "--" and rest[1:]):
                argv = [os.fsencode(word) for word in rest[1:]]
                return {"type": "Run", "name": os.fsencode(name), "argv": argv, "timeout": timeout}
    return None


def hot_export(words: list[str]) -> dict[str, object] | None:
    """Like `hot_question`, for the commands that write or read evidence."""
    match words:
        case ["report", "--markdown"]:
            return {"type": "MarkdownReport"}
        case ["report", "--html", file] if file == "-" or _may_be_file(file):
            return {"type": "HtmlReport", "output": None if file == "-" else os.fsencode(file)}
        case ["attest", "--notes"]:
            return {"type": "Attest", "output": None, "as_note": True}
        case ["attest", "-o" | "--output", file] if _may_be_file(file):
            return {"type": "Attest", "output": os.fsencode(file), "as_note": False}
        case ["verify", *rest]:
            return _verification(rest)
    return None


def _may_be_file(word: str) -> bool:
    return word[:1] not in ("", "-") and not os.path.isdir(word)


def _verification(words: list[str]) -> dict[str, object] | None:
    file, keys, base = None, [], None
    while words:
        match words:
            case ["--key", key, *words]:
                keys.append(os.fsencode(key))
            case ["--base", revision, *words]:
                base = os.fsencode(revision)
            case [path, *words] if file is None and _may_be_file(path) and os.access(path, os.R_OK):
                file = os.fsencode(path)
            case _:
                return None
    return {"type": "Verify", "file": file, "keys": keys, "base": base}
