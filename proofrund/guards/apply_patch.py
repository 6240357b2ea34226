"""Works out the files that a patch in Codex's `apply_patch` format would leave."""

import re
from collections.abc import Callable, Iterator

from proofrund.guards.records import OnStep

_SECTION = re.compile(r"^[ \t]*\*\*\* (Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_MOVE, _AT_END = "*** Move to: ", "*** End of File"


def patched(patch: str, read: Callable[[str], str], on_step: OnStep) -> Iterator[tuple[str, str, str]]:
    """Yields each file's path before and after, and its new text."""
    _, *pieces = _SECTION.split(patch.replace("\r\n", "\n").partition("\n*** End Patch")[0])
    for action, path, body in zip(pieces[0::3], pieces[1::3], pieces[2::3], strict=True):
        path, lines = path.strip(), body.removesuffix("\n").split("\n")
        if action == "Add":
            yield path, path, "".join(line[1:] + "\n" for line in lines if line.startswith("+"))
        elif action == "Update":
            target = lines.pop(0).removeprefix(_MOVE).strip() if lines[0].startswith(_MOVE) else path
            yield path, target, _updated(read(path), lines, on_step)


def _updated(text: str, patch: list[str], on_step: OnStep) -> str:
    lines, position = text.removesuffix("\n").split("\n") if text else [], 0
    for heading, chunk in _chunks(patch):
        on_step()
        if heading and (found := _find(lines, [heading], position)) is not None:
            position = found + 1
        old = [line[1:] for line in chunk if line[:1] in ("", " ", "-")]
        new = [line[1:] for line in chunk if line[:1] in ("", " ", "+")]
        while old[-1:] == new[-1:] == [""] and _find(lines, old, position) is None:
            on_step()
            del old[-1], new[-1]
        start = max(position, len(lines) - len(old)) if _AT_END in chunk else position
        if old and (found := _find(lines, old, start)) is not None:
            lines[found : found + len(old)] = new
            position = found + len(new)
        else:  # the host may match more loosely, so the added lines are still judged
            lines += [line[1:] for line in chunk if line.startswith("+")]
    return "\n".join(lines) + "\n"


def _chunks(patch: list[str]) -> list[tuple[str, list[str]]]:
    chunks: list[tuple[str, list[str]]] = [("", [])]
    for line in patch:
        if line.startswith("@@"):
            chunks.append((line[2:].strip(), []))
        else:
            chunks[-1][1].append(line)
    return chunks


def _find(lines: list[str], wanted: list[str], start: int) -> int | None:
    """Returns where the lines are. As in the host, an exact match comes before one that ignores spaces."""
    for trim in (str, str.rstrip, str.strip):
        text, part = ("\n".join(["", *map(trim, each), ""]) for each in (lines[start:], wanted))
        if (offset := text.find(part)) >= 0:
            return start + text.count("\n", 0, offset)
    return None
