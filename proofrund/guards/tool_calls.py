"""Works out what an agent's write or edit tool would leave in each file, without writing anything."""

import os
from collections.abc import Mapping

import msgspec

from proofrund.guards.apply_patch import patched
from proofrund.guards.changes import text_at
from proofrund.guards.limits import MAX_BYTES, TimeLimit
from proofrund.guards.records import CannotTellError, Edit
from proofrund.kernel.host.folders import real_path

_MAX_PATH = 4096
# opencode's names for the fields that the other hosts share.
_FIELDS = {
    "filePath": "file_path",
    "oldString": "old_string",
    "newString": "new_string",
    "replaceAll": "replace_all",
    "patchText": "command",
}


class _Call(msgspec.Struct):
    file_path: str | None = None
    content: str | None = None
    old_string: str | None = None
    new_string: str | None = None
    replace_all: bool | None = None
    allow_multiple: bool | None = None
    expected_replacements: int | None = None
    edits: list[dict[str, object]] = []
    command: str | None = None
    """The patch."""

    @classmethod
    def of(cls, given: Mapping[str, object]) -> "_Call":
        return msgspec.convert(
            {_FIELDS.get(key, key): value for key, value in given.items()}, cls, strict=False
        )


def edits_of(tool_input: Mapping[str, object], cwd: bytes) -> list[Edit]:
    """Returns the edits, with absolute and real paths."""
    call, edits, on_step = _Call.of(tool_input), dict[bytes, Edit](), TimeLimit()

    def real(path: str) -> bytes:
        if len(path) > _MAX_PATH:
            raise CannotTellError(f"a path has over {_MAX_PATH:,} characters")
        return real_path(os.path.join(cwd, os.fsencode(path)))

    def read(path: str) -> str:
        data = edits[real(path)].new if real(path) in edits else text_at(real(path))
        return data.decode(errors="replace").replace("\r\n", "\n")

    def write(source: str, target: str, text: str) -> None:
        old_path, path = real(source), real(target)
        edits[path] = Edit(path, text_at(old_path), text.encode(errors="replace"), old_path)

    if call.file_path and call.content is not None:
        write(call.file_path, call.file_path, call.content)
    elif call.file_path:
        text = read(call.file_path)
        for replacement in map(_Call.of, call.edits) if call.edits else [call]:
            on_step()
            if len(text) <= MAX_BYTES:  # no guard reads a longer one
                text = _replaced(text, replacement)
        write(call.file_path, call.file_path, text)
    elif call.command:
        for change in patched(call.command, read, on_step):
            on_step()
            write(*change)
    return list(edits.values())


def _replaced(text: str, call: _Call) -> str:
    old, new = ((each or "").replace("\r\n", "\n") for each in (call.old_string, call.new_string))
    is_for_all = call.replace_all or call.allow_multiple or (call.expected_replacements or 1) > 1
    if old and old in text:
        until_too_long = MAX_BYTES // max(1, len(new) - len(old)) + 1
        return text.replace(old, new, until_too_long if is_for_all else 1)
    # Some hosts then match without regard to indentation, and indent the new text like the old.
    lines, wanted = text.split("\n"), [line.strip() for line in old.strip("\n").split("\n")]
    trimmed = "\n".join(["", *map(str.strip, lines), ""])
    if not old.strip() or (offset := trimmed.find("\n".join(["", *wanted, ""]))) < 0:
        return f"{text}\n{new}" if text else new  # wherever it would go, the new text is judged
    first = trimmed.count("\n", 0, offset)
    have, given = _indentation(lines[first]), _indentation(old.strip("\n"))
    lines[first : first + len(wanted)] = [have + line.removeprefix(given) for line in new.split("\n")]
    return "\n".join(lines)


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
