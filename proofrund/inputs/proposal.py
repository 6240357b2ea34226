"""Chooses a few `inputs` patterns that cover all that a run used.

A pattern that matches no file is an error in the config, so a file that was looked for and absent cannot be
named. Its folder is covered instead, less the subfolders and documents that the run left alone.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import replace

from proofrund.inputs.usage import Usage
from proofrund.kernel.documents import is_document
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.selection import Selection
from proofrund.kernel.fingerprint.tree import Lookup, Node


def propose(usage: Usage, tree: Node, project: bytes) -> tuple[str, ...] | None:
    """Returns patterns as typed in the folder `project`, or None if every covered file has to count."""
    typed = tuple(dict.fromkeys(_Proposal(usage, tree, project).patterns()))
    rooted = from_root(typed, _text(project))
    patterns, selection = Patterns(rooted), Selection(rooted)
    if uncovered := folders_without_inputs(usage.found, selection.narrow(tree)):
        return propose(replace(usage, found=set(), listed=usage.listed | uncovered), tree, project)
    is_sound = all(map(patterns.match, usage.read | usage.absent))
    is_valid = all(each.startswith("!") or selection.finds(each, tree) for each in rooted)
    return typed if is_sound and is_valid and selection.narrow(tree).digest != tree.digest else None


def folders_without_inputs(folders: Set[bytes], inputs: Node) -> set[bytes]:
    """Returns the deepest of the folders that could be removed with no change to the inputs."""
    files = Lookup(inputs)
    return {folder for folder in folders if not files.leaf(folder)} - _above(folders)


class _Proposal:
    def __init__(self, usage: Usage, tree: Node, project: bytes) -> None:
        self._tree, self._files, self._project = tree, Lookup(tree), project
        self._spine = {project, *_above([project])}
        """The folders that are too wide to take whole for the sake of one file."""
        self._whole = usage.listed | (usage.searched - self._spine)
        self._whole |= {posixpath.dirname(path) for path in usage.read} - self._spine
        self._sought = self._endings(usage.walked)
        sought = Patterns(from_root(self._sought, _text(project)))
        absent = {path for path in usage.absent if not sought.match(path)}
        self._named = usage.read | absent
        self._open = {*map(self._nearest_folder, absent), *(usage.searched & self._spine)}
        """The folders in which a new name counts."""
        self._open |= {folder for folder, _ in usage.walked} & self._spine
        self._with_reads = self._whole | _above(usage.read | self._whole)
        self._needed = self._with_reads | self._open | _above(self._open)

    def patterns(self) -> list[str]:
        return [*self._cover(b""), *self._sought]

    def _endings(self, walked: Set[tuple[bytes, str]]) -> list[str]:
        """Returns a pattern for the top of each walk. A walk that found nothing takes its folder whole."""
        found = []
        for folder, seeks in sorted(walked):
            if any((above, seeks) in walked for above in _above([folder])):
                continue
            pattern = seeks if folder == self._project else self._typed(folder, f"**/{seeks}")
            if folder in self._spine and Selection(()).finds(self._rooted(pattern), self._tree):
                found.append(pattern)
            else:
                self._whole.add(folder)
        return found

    def _cover(self, folder: bytes) -> list[str]:
        whole = self._whole_folder(folder)
        if folder in self._whole:
            return [whole]
        node = self._files.folder(folder)
        if folder not in self._with_reads and folder not in self._spine and folder in self._open:
            documents = [path for path, _ in node.walk(folder + b"/") if is_document(path)]
            return [whole, *self._exceptions(folder, "**/", documents)]
        inner = {
            path: self._cover(path) if path in self._needed else []
            for path in (posixpath.join(folder, name) for name in sorted(node.folders))
        }
        partial = {path: found for path, found in inner.items() if found != [self._whole_folder(path)]}
        files = [posixpath.join(folder, name) for name in node.files()]
        if folder not in self._open:
            if not partial and not files:
                return [whole]
            own = [self._by_ending(folder, path) for path in files if path in self._named]
            return [*(each for found in inner.values() for each in found), *own]
        exceptions = self._exceptions(folder, "", [path for path in files if is_document(path)])
        if folder != self._project and folder in self._spine and not self._seeks_a_folder(folder):
            # Above the project, one pattern leaves out every other package.
            rest = [each for found in inner.values() for each in found]
            return [self._typed(folder, "*"), "!" + self._typed(folder, "*/"), *exceptions, *rest]
        for path, found in partial.items():
            is_covered_first = found[:1] in ([self._whole_folder(path)], [self._typed(path, "*")])
            exceptions += found[1:] if is_covered_first else ["!" + self._whole_folder(path), *found]
        return [self._typed(folder, "*"), *exceptions] if exceptions else [whole]

    def _seeks_a_folder(self, folder: bytes) -> bool:
        """True if the run looked into a subfolder that does not exist."""
        return any(self._nearest_folder(path) == folder != posixpath.dirname(path) for path in self._named)

    def _exceptions(self, folder: bytes, depth: str, documents: Iterable[bytes]) -> list[str]:
        """Returns negations for each kind of document of which the run used none."""
        kinds = sorted({self._typed(folder, depth + _kind(path)) for path in documents})
        unused = (kind for kind in kinds if not any(map(Patterns((self._rooted(kind),)).match, self._named)))
        return ["!" + kind for kind in unused]

    def _by_ending(self, folder: bytes, path: bytes) -> str:
        return self._typed(folder, _escaped(posixpath.basename(path)) if is_document(path) else _kind(path))

    def _nearest_folder(self, path: bytes) -> bytes:
        while (path := posixpath.dirname(path)) and not self._files.leaf(path):
            pass
        return path

    def _whole_folder(self, folder: bytes) -> str:
        return self._typed(folder, "*" if folder in self._spine else "")

    def _typed(self, folder: bytes, rest: str) -> str:
        """Returns a pattern for `rest` in the folder, as it is written in the project's config."""
        way = _escaped(posixpath.relpath(b"/" + folder, b"/" + self._project))
        return f"/{rest}" if way == "." else f"{'' if (way + '/').startswith('../') else '/'}{way}/{rest}"

    def _rooted(self, pattern: str) -> str:
        return from_root([pattern], _text(self._project))[0]


def _above(paths: Iterable[bytes]) -> set[bytes]:
    return {folder for path in paths for folder in _parents(path)}


def _parents(path: bytes) -> Iterator[bytes]:
    while path:
        yield (path := posixpath.dirname(path))


def _kind(path: bytes) -> str:
    """Returns a pattern for the file's ending, or for its name if the ending does not tell its kind."""
    ending = posixpath.splitext(name := posixpath.basename(path))[1]
    # LICENSE.txt says nothing about requirements.txt.
    return "*" + _escaped(ending) if ending and is_document(name) == is_document(ending) else _escaped(name)


def _text(path: bytes) -> str:
    return path.decode(errors="surrogateescape")


def _escaped(name: bytes) -> str:
    """Quotes wildcards. Each byte that a config cannot hold becomes a wildcard."""
    text = re.sub(r"([][*?\\]| $)", r"\\\1", _text(name))
    return "".join(c if c.isprintable() else "?" * len(c.encode(errors="surrogateescape")) for c in text)
