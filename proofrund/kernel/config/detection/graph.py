"""Derives each package's `inputs`: every file, less the packages that it cannot reach.

Leaving out is the safe direction. Lock files, shared configs and files that are added later all count.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from proofrund.kernel.config.detection.detected import Package
from proofrund.kernel.config.detection.folder import Folder, is_within, joined
from proofrund.kernel.config.detection.layout import is_side_folder
from proofrund.kernel.config.detection.placing import literal

MAX_FILES = 20_000
# A workspace's tool reads these in every package, and fails if one is broken.
_MANIFESTS = ("package.json", "Cargo.toml", "pyproject.toml", "go.mod")
_NOT_READ = (".md", ".rst", ".lock", "-lock.json", "-lock.yaml", ".sum", ".png", ".jpg", ".gif", ".svg")
_LISTS_PACKAGES = (".json", ".yaml", ".yml", ".toml", ".work")
# A package mostly means its own folder by these names.
_COMMON_FOLDERS = ("src", "test", "tests", "scripts", "docs", "examples", ".github")
_WORD = "word:"
"""Starts a node that is no package, and only records that some file holds this name."""
_COMMENT = r"(?m)^[ \t]*(?://(?!go:|/ <)|# ).*"
_BUILDS_PATHS = r'CARGO_MANIFEST_DIR|current_dir\(\)|"\.\."'
_RELATIVE_PATH = re.compile(r"(?<![\w./])(?:\./)?(?:\.\./)+[\w@.*/-]*")
_NAME_OR_PATH = re.compile(
    r"""["'`][@~#]?[\w./-]+|(?<![\w@.-])[\w@.-]+/[\w@./-]*|(?<=\bimport )\w+|(?<=\bfrom )\w+"""
)


class _Mentions(NamedTuple):
    relative_paths: tuple[str, ...]
    names: tuple[str, ...]
    builds_paths: bool


def dependencies_by_folder(packages: Sequence[Package]) -> dict[str, set[str]]:
    """Returns, for each package, the folders of those that it declares, directly or through others."""
    edges = _declared(packages)
    return {folder: _reach({folder}, edges.__getitem__) - {folder} for folder, _, _ in packages}


def inputs_by_folder(root: Folder, packages: Sequence[Package]) -> dict[str, tuple[str, ...]]:
    if len(packages) < 2:
        return {}
    if len(root.files) > MAX_FILES:
        root.leave_out("`inputs` for each package", f"there are more than {MAX_FILES:,} files to read")
        return {}
    graph, inputs = Graph(root, packages), {}
    is_workspace = any(each.names for each in packages)
    for own in graph.folders:
        if unrelated := sorted(set(graph.folders) - graph.used_by({own})):
            manifests = [name for name in _MANIFESTS if any(root.has(f"{each}/{name}") for each in unrelated)]
            left_out = (f"!/{literal(folder)}/" for folder in unrelated)
            inputs[own] = (".", *left_out, *(manifests if is_workspace else ()))
    return inputs


class Graph:
    """Knows which packages use which. It reads the files of a package only once that is reached.

    A file outside the packages stands for its top folder, so that a shared helper passes its edges on.
    """

    def __init__(self, root: Folder, packages: Sequence[Package]) -> None:
        self.folders = sorted({package.folder for package in packages} - {"."}, key=len, reverse=True)
        self._folder_set = set(self.folders)
        self._root, self._edges = root, _declared(packages)
        self._stems = {posixpath.splitext(file)[0] for file in root.files}
        self._by_name = _folders_by_name(root, packages)
        self._by_last_part = defaultdict[str, set[str]](set)
        self._side_names = {folder: _side_names_above(folder) for folder in self.folders}
        for folder in self.folders:
            self._by_last_part[posixpath.basename(folder)].add(folder)
        self._by_path = {folder: {folder} for folder in self.folders}
        for top in {file.partition("/")[0] for file in root.files if "/" in file}:
            if top not in _COMMON_FOLDERS and not any(is_within(folder, top) for folder in self.folders):
                self._by_path[top] = {self._owner(top)}
        self._known_names = frozenset[str]().union(
            self._by_path, self._by_name, self._by_last_part, *self._side_names.values()
        )
        self._unread = defaultdict[str, list[str]](list)
        for file in root.files:
            self._unread[self._owner(file)].append(file)
        self._edges["."] |= self._unread.keys() - self.folders
        if "conftest.py" in root.files:  # pytest loads it for every package
            for folder in self.folders:
                self._edges[folder].add(self._owner("conftest.py"))

    def used_by(self, own: set[str]) -> set[str]:
        """Returns the packages that these reach. One inside or around such a package may be read with it."""
        reached = _reach(own, self._edges_from)
        while named := self._named_in_two_parts(reached) - reached:
            reached = _reach(reached | named, self._edges_from)
        reached -= {"."}
        return {
            folder
            for folder in self.folders
            if any(is_within(folder, each) or is_within(each, folder) for each in reached)
        }

    def _named_in_two_parts(self, reached: set[str]) -> set[str]:
        """Finds `examples/basic` where one file says "basic", and another, such as a helper, "examples"."""
        return {
            folder
            for folder, above in self._side_names.items()
            if _WORD + posixpath.basename(folder) in reached
            and any(_WORD + name in reached for name in above)
        }

    def _edges_from(self, source: str) -> set[str]:
        # The files are struck off last, so that neither another thread nor an error leaves edges out.
        found = {each for file in self._unread.get(source, ()) for each in self._mentioned_in(file, source)}
        self._edges[source].update(found)
        self._unread.pop(source, None)
        return self._edges[source]

    def _owner(self, path: str) -> str:
        folder = path
        while folder and folder not in self._folder_set:
            folder = folder.rpartition("/")[0]
        return folder or "outside:" + posixpath.splitext(path.partition("/")[0])[0]

    def _mentioned_in(self, file: str, source: str) -> Iterator[str]:
        """Yields each package that the file names, or names a path in, declared or not."""
        if os.path.islink(link := self._root.path / file):
            yield self._owner(joined(posixpath.dirname(file), str(link.readlink())))
        if file.endswith(_NOT_READ) or (source not in self.folders and file.endswith(_LISTS_PACKAGES)):
            return
        text = self._root.text(file)
        paths, names, builds_paths = _mentions(text, self._known_names)
        for path in paths:
            yield from self._reached_by_path(path, file, source)
        # Rust can use another crate by name only if it declares it.
        is_rust = file.endswith((".rs", "Cargo.toml")) and not builds_paths
        for name in names:
            yield from self._by_path.get(name, ())
            if not is_rust:
                yield from self._by_name.get(name, ())
                for folder in self._by_last_part.get(name, ()):
                    if _may_mean(self._side_names[folder], f"{file} {text}"):
                        yield folder
            yield _WORD + name

    def _reached_by_path(self, path: str, file: str, source: str) -> Iterator[str]:
        """A relative path may start from the file, as an import does, or from where the commands run."""
        beside = joined(posixpath.dirname(file), path)
        is_import = posixpath.splitext(beside)[0] in self._stems or os.path.isdir(self._root.path / beside)
        for target in (beside,) if is_import else (beside, joined(source, path)):
            fixed = target.partition("*")[0].rstrip("/")
            if self._owner(fixed) in self.folders or is_import or os.path.exists(self._root.path / fixed):
                yield self._owner(fixed)
            # A bare `../..` is mostly data, or is joined with a name that is seen elsewhere in the file.
            if path.strip("./"):
                yield from (each for each in self.folders if is_within(each, fixed or "."))


def _declared(packages: Sequence[Package]) -> defaultdict[str, set[str]]:
    edges = defaultdict[str, set[str]](set)
    by_name = defaultdict[str, set[str]](set)
    for package in packages:
        for name in package.names:
            by_name[name].add(package.folder)
    for package in packages:
        edges[package.folder].update(*(by_name[name] for name in package.uses))
    return edges


def _reach(start: set[str], edges_from: Callable[[str], set[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        new = edges_from(pending.pop()) - reached
        reached |= new
        pending += new
    return reached


def _mentions(text: str, known_names: frozenset[str]) -> _Mentions:
    """Remembers each answer by content, since every run of a package's check asks about most files again."""
    key = sha256(text.encode()).digest()
    remembered = _mentions_by_digest(known_names)
    if (found := remembered.get(key)) is None:
        if len(remembered) > MAX_FILES:
            remembered.clear()
        code = re.sub(_COMMENT, "", text)
        code = "" if "\0" in code else code
        paths, names = set(_RELATIVE_PATH.findall(code)), _names_in(code) & known_names
        found = remembered[key] = _Mentions(tuple(paths), tuple(names), bool(re.search(_BUILDS_PATHS, code)))
    return found


@lru_cache(maxsize=4)
def _mentions_by_digest(known_names: frozenset[str]) -> dict[bytes, _Mentions]:
    return {}


def _side_names_above(folder: str) -> set[str]:
    """Returns `examples` for `apps/examples/basic`, and nothing for a package of the product."""
    return set(filter(is_side_folder, folder.split("/")[:-1]))


def _may_mean(side_names: set[str], text: str) -> bool:
    """True if a package's last part, as a word in this text, may stand for it.

    Examples have everyday names, such as `basic` or `offline`. A path to one also needs the folder above.
    """
    return not side_names or any(name.lower().removesuffix("s") in text.lower() for name in side_names)


def _names_in(text: str) -> set[str]:
    """Returns what is quoted, imported or written as a path, and each leading part of it."""
    names = set()
    for word in set(_NAME_OR_PATH.findall(text)):
        parts = word.lstrip("\"'`").removeprefix("./").strip("/").split("/")
        names |= {"/".join(parts[:end]) for end in range(1, min(len(parts), 8) + 1)}
        if parts[0][:1] in ("@", "~", "#"):  # an alias, such as @/core or ~core
            names |= {parts[0][1:], *parts[1:2]}
    return names


def _folders_by_name(root: Folder, packages: Sequence[Package]) -> dict[str, set[str]]:
    known = defaultdict[str, set[str]](set)
    init_files = root.named("__init__.py")
    for folder, names, _ in packages:
        modules = (file.split("/")[-2] for file in init_files if _is_module(file, folder))
        for name in (*names, *(n.replace("-", "_") for n in names), *modules):
            known[name].add(folder)
    known.pop(".", None)
    return known


def _is_module(init_file: str, folder: str) -> bool:
    """True for the `__init__.py` of a top-level Python package in this folder."""
    place, name = posixpath.split(posixpath.dirname(init_file))
    return place in (folder, f"{folder}/src") and name not in ("test", "tests")
