"""Derives each package's `inputs`: every file, less the packages that it cannot reach.

Leaving out is the safe direction. Lock files, shared configs and files that are added later all count.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from proofrund.kernel.config.detection.detected import Package
from proofrund.kernel.config.detection.folder import Folder, is_within, joined
from proofrund.kernel.config.detection.placing import literal

MAX_FILES = 20_000
# A workspace's tool reads these in every package, and fails if one is broken.
_MANIFESTS = ("package.json", "Cargo.toml", "pyproject.toml", "go.mod")
_NOT_READ = (".md", ".rst", ".lock", "-lock.json", "-lock.yaml", ".sum", ".png", ".jpg", ".gif", ".svg")
_LISTS_PACKAGES = (".json", ".yaml", ".yml", ".toml", ".work")
# A package mostly means its own folder by these names.
_COMMON_FOLDERS = ("src", "test", "tests", "scripts", "docs", "examples", ".github")
_COMMENT = r"(?m)^[ \t]*(?://(?!go:|/ <)|# ).*"
_BUILDS_PATHS = r'CARGO_MANIFEST_DIR|current_dir\(\)|"\.\."'
_RELATIVE_PATH = re.compile(r"(?<![\w./])(?:\./)?(?:\.\./)+[\w@.*/-]*")
_NAME_OR_PATH = re.compile(
    r"""["'`][@~#]?[\w./-]+|(?<![\w@.-])[\w@.-]+/[\w@./-]*|(?<=\bimport )\w+|(?<=\bfrom )\w+"""
)


def dependencies_of(package: Package, packages: Sequence[Package]) -> set[str]:
    """Returns the folders of the packages that this one declares, directly or through others."""
    return _reach({package.folder}, _declared(packages).__getitem__) - {package.folder}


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
        self._root, self._edges = root, _declared(packages)
        self._stems = {posixpath.splitext(file)[0] for file in root.files}
        self._by_name = _folders_by_name(root, packages)
        self._by_path = {folder: {folder} for folder in self.folders}
        for top in {file.partition("/")[0] for file in root.files if "/" in file}:
            if top not in _COMMON_FOLDERS and not any(is_within(folder, top) for folder in self.folders):
                self._by_path[top] = {self._owner(top)}
        self._unread = defaultdict[str, list[str]](list)
        for file in root.files:
            self._unread[self._owner(file)].append(file)
        self._edges["."] |= self._unread.keys() - self.folders
        if "conftest.py" in root.files:  # pytest loads it for every package
            for folder in self.folders:
                self._edges[folder].add(self._owner("conftest.py"))

    def used_by(self, own: set[str]) -> set[str]:
        """Returns the packages that these reach. One inside or around such a package may be read with it."""
        reached = _reach(own, self._edges_from) - {"."}
        return {
            folder
            for folder in self.folders
            if any(is_within(folder, each) or is_within(each, folder) for each in reached)
        }

    def _edges_from(self, source: str) -> set[str]:
        for file in self._unread.pop(source, ()):
            self._edges[source].update(self._mentioned_in(file, source))
        return self._edges[source]

    def _owner(self, path: str) -> str:
        outside = "outside:" + posixpath.splitext(path.partition("/")[0])[0]
        return next((folder for folder in self.folders if is_within(path, folder)), outside)

    def _mentioned_in(self, file: str, source: str) -> Iterator[str]:
        """Yields each package that the file names, or names a path in, declared or not."""
        if os.path.islink(link := self._root.path / file):
            yield self._owner(joined(posixpath.dirname(file), str(link.readlink())))
        if file.endswith(_NOT_READ) or (source not in self.folders and file.endswith(_LISTS_PACKAGES)):
            return
        text = re.sub(_COMMENT, "", self._root.text(file))
        if "\0" in text:
            return
        for path in set(_RELATIVE_PATH.findall(text)):
            yield from self._reached_by_path(path, file, source)
        # Rust can use another crate by name only if it declares it.
        is_rust = file.endswith((".rs", "Cargo.toml")) and not re.search(_BUILDS_PATHS, text)
        for name in _names_in(text):
            yield from self._by_path.get(name, ())
            yield from () if is_rust else self._by_name.get(name, ())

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
    for package in packages:
        edges[package.folder] |= {each.folder for each in packages if package.uses.intersection(each.names)}
    return edges


def _reach(start: set[str], edges_from: Callable[[str], set[str]]) -> set[str]:
    reached, pending = set(start), list(start)
    while pending:
        new = edges_from(pending.pop()) - reached
        reached |= new
        pending += new
    return reached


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
        for name in (*names, *(n.replace("-", "_") for n in names), *modules, posixpath.basename(folder)):
            known[name].add(folder)
    known.pop(".", None)
    return known


def _is_module(init_file: str, folder: str) -> bool:
    """True for the `__init__.py` of a top-level Python package in this folder."""
    place, name = posixpath.split(posixpath.dirname(init_file))
    return place in (folder, f"{folder}/src") and name not in ("test", "tests")
