"""Edits one settings file of a host. A private note lists what we added, so that only that is removed."""

import os
from pathlib import Path
from typing import Any

import msgspec

from proofrund.agents.hosts import files
from proofrund.agents.hosts.json_text import JsonText
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.files import contents, write_atomically
from proofrund.kernel.host.places import file_name_for, state_folder

Keys = tuple[str, ...]


class Note(msgspec.Struct):
    made_file: bool = False
    added_version: bool = False
    # Containers that were there but empty, by their dotted keys, with the white space that they held.
    found_empty: dict[str, str] = {}
    denials: list[tuple[Keys, str]] = []


class Settings:
    def __init__(self, path: Path, allows_comments: bool = False) -> None:
        self.path = path
        data = contents(os.fsencode(path))
        if data is None and os.path.lexists(path):
            raise self._refusal("it is not a regular file")
        try:
            self.json = JsonText("{}\n" if data is None else data.decode(), allows_comments)
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"it is not plain JSON ({error})") from None
        self._expect((), dict)
        self._as_found = self.json.text
        self._is_new = data is None
        self._note_path = state_folder() + b"/installs/" + file_name_for(os.fsencode(path.resolve()))
        try:
            self.note = msgspec.json.decode(contents(self._note_path) or b"{}", type=Note)
        except msgspec.DecodeError:
            self.note = Note()
        if self._is_new:
            self.note = Note(made_file=True)

    def items(self, keys: Keys) -> list[Any]:
        """Returns the list at `keys`, or an empty list if it is missing."""
        for depth in range(1, len(keys) + 1):
            self._expect(keys[:depth], list if depth == len(keys) else dict)
        return list(self.json.get(keys, []))

    def append(self, keys: Keys, item: object) -> None:
        self.items(keys)
        present = next(keys[:n] for n in range(len(keys), -1, -1) if self.json.get(keys[:n]) is not None)
        if not self.json.get(present) and not self._is_new:
            self.note.found_empty[".".join(present)] = self.json.inside(present)
        if present == keys:
            self.json.add(keys, item)
            return
        value: object = [item]
        for key in reversed(keys[len(present) + 1 :]):
            value = {key: value}
        self.json.add(present, value, keys[len(present)])

    def prune(self, keys: Keys) -> None:
        """Removes the containers along `keys` that were only there to hold what we added."""
        for place in (keys[:depth] for depth in range(len(keys), -1, -1)):
            if self.json.get(place) not in ({}, []):
                return
            if (space := self.note.found_empty.pop(".".join(place), None)) is not None:
                self.json.set_inside(place, space)
                return
            if place:
                self.json.remove(place)

    def save(self) -> bool:
        """Writes the file and its note. Returns True if anything changed."""
        if self.json.text == self._as_found:
            return False
        if self.note.made_file and not self.path.is_symlink() and not self.json.get(()):
            files.delete(self.path, with_empty_folders=1)
            self.note = Note()
        else:
            files.rewrite(self.path, self.json.text.encode(errors="surrogateescape"))
        if self.note == Note():
            Path(os.fsdecode(self._note_path)).unlink(missing_ok=True)
        else:
            write_atomically(self._note_path, msgspec.json.encode(self.note))
        return True

    def _expect(self, keys: Keys, shape: type) -> None:
        if not isinstance(self.json.get(keys, shape()), shape):
            what = f"`{'.'.join(keys)}`" if keys else "its top level"
            raise self._refusal(f"{what} is not {'a list' if shape is list else 'an object'}")

    def _refusal(self, cause: str) -> ProofRunError:
        return ProofRunError(f"{self.path} was left alone, because {cause}")
