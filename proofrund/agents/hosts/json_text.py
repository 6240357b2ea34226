"""Edits JSON text and leaves every other character as it is."""

import json
import re
from typing import Any, NamedTuple

Key = str | int
Place = tuple[Key, ...]

_SPACE = re.compile(r"[\ufeff \t\r\n]*")
_PUNCTUATION = re.compile(r"[ \t\r\n]*[,:]?[ \t\r\n]*")
_INDENTATION = re.compile(r"\n([ \t]*)[^\s]")
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Key
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    opens: int
    members: list[_Member]
    closes: int


class JsonText:
    def __init__(self, text: str, allows_comments: bool = False) -> None:
        """Raises ValueError unless `text` is JSON with no repeated key."""
        self.text = text
        self._bare = _STRING_OR_COMMENT.sub(_blanked_if_comment, text) if allows_comments else text
        """The text with comments replaced by spaces, so that its offsets match those of `text`."""
        json.loads(
            self._bare.removeprefix("\ufeff"), object_pairs_hook=_refuse_repeats, parse_constant=_refuse
        )

    def get(self, place: Place, default: Any = None) -> Any:
        value = json.loads(self._bare.removeprefix("\ufeff"))
        for key in place:
            if isinstance(key, str) and not (isinstance(value, dict) and key in value):
                return default
            value = value[key]
        return value

    def add(self, place: Place, value: object, key: str | None = None) -> None:
        """Appends to the list at `place`, or to the object under `key`, in the layout of its neighbours."""
        opens, members, closes = self._container(place)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        first_indented = _INDENTATION.search(self._bare)
        step = (first_indented and first_indented[1]) or "  "
        outer = newline + self._indentation_at(opens)
        if members:
            before = self._bare[opens + 1 : members[0].start]
            before = newline + self._indentation_at(members[0].start) if "\n" in before else " "
        else:
            before = outer + step if "\n" in self.text.strip() or not place else ""
        laid_out = json.dumps(value, ensure_ascii=False, indent=step if "\n" in before else None)
        member = before + (f"{json.dumps(key)}: " if key else "") + laid_out.replace("\n", before)
        if members:
            self._splice(members[-1].end, members[-1].end, "," + member)
        elif self.inside(place).strip():  # it holds only comments, which are kept
            self._splice(opens + 1, opens + 1, member)
        else:
            self._splice(opens + 1, closes, member + (outer if before else ""))

    def remove(self, place: Place) -> None:
        opens, members, closes = self._container(place[:-1])
        index = [member.key for member in members].index(place[-1])
        if index:
            self._splice(members[index - 1].end, members[index].end, "")
        elif len(members) > 1:
            self._splice(members[0].start, members[1].start, "")
        else:
            self._splice(opens + 1, closes, "")

    def inside(self, place: Place) -> str:
        """Returns the text between the brackets of the container at `place`."""
        opens, _, closes = self._container(place)
        return self.text[opens + 1 : closes]

    def set_inside(self, place: Place, text: str) -> None:
        opens, _, closes = self._container(place)
        self._splice(opens + 1, closes, text)

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self._bare = self._bare[:start] + _STRING_OR_COMMENT.sub(_blanked_if_comment, text) + self._bare[end:]

    def _indentation_at(self, position: int) -> str:
        line = self._bare[self._bare.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _container(self, place: Place) -> _Container:
        container = self._scan(self._after(_SPACE, 0))
        for key in place:
            container = self._scan(next(m.value_start for m in container.members if m.key == key))
        return container

    def _scan(self, opens: int) -> _Container:
        members: list[_Member] = []
        start = self._after(_SPACE, opens + 1)
        while self._bare[start] not in "]}":
            key: Key = len(members)
            value_start = start
            if self._bare[opens] == "{":
                key, key_end = _DECODER.raw_decode(self._bare, start)
                value_start = self._after(_PUNCTUATION, key_end)
            end = _DECODER.raw_decode(self._bare, value_start)[1]
            members.append(_Member(key, start, value_start, end))
            start = self._after(_PUNCTUATION, end)
        return _Container(opens, members, start)

    def _after(self, skipped: re.Pattern[str], position: int) -> int:
        match = skipped.match(self._bare, position)
        return match.end() if match else position


def _blanked_if_comment(found: re.Match[str]) -> str:
    return found[0] if found[0][0] == '"' else re.sub(r"[^\r\n]", " ", found[0])


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    keys = [key for key, _ in pairs]
    if len(set(keys)) < len(keys):
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is repeated")


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
