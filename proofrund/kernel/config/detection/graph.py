"""Derives each package's `inputs`: every file, less the packages that it cannot reach.

Leaving out is the safe direction. Lock files, shared configs and files that are added later all count.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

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
    return _reach(package.folder, _declared(packages)) - {package.folder}


def inputs_by_folder(root: Folder, packages: Sequence[Package]) -> dict[str, tuple[str, ...]]:
    if len(packages) < 2:
        return {}
    if len(root.files) > MAX_FILES:
        root.leave_out("`inputs` for each package", f"there are more than {MAX_FILES:,} files to read")
        return {}
    edges = _declared(packages)
    for source, target in _mentions(root, packages):
        edges[source].add(target)
    folders = sorted({package.folder for package in packages} - {"."})
    inputs = {}
    for own in folders:
        reached = _reach(own, edges)
        # A package inside or around one that is reached may be read along with it.
        unrelated = [
            folder
            for folder in folders
            if not any(is_within(folder, each) or is_within(each, folder) for each in reached - {"."})
        ]
        manifests = [name for name in _MANIFESTS if any(root.has(f"{each}/{name}") for each in unrelated)]
        if unrelated:
            left_out = (f"!/{literal(folder)}/" for folder in unrelated)
            is_workspace = any(each.names for each in packages)
            inputs[own] = (".", *left_out, *(manifests if is_workspace else ()))
    return inputs


def _declared(packages: Sequence[Package]) -> defaultdict[str, set[str]]:
    edges = defaultdict[str, set[str]](set)
    for package in packages:
        edges[package.folder] |= {each.folder for each in packages if package.uses.intersection(each.names)}
    return edges


def _reach(start: str, edges: Mapping[str, set[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        new = edges.get(pending.pop(), set()) - reached
        reached |= new
        pending += new
    return reached


def _mentions(root: Folder, packages: Sequence[Package]) -> Iterator[tuple[str, str]]:
    """Yields an edge wherever a file names another package or a path in it, declared or not.

    A file outside the packages stands for its top folder, so that a shared helper passes its edges on.
    """
    folders = sorted({package.folder for package in packages} - {"."}, key=len, reverse=True)
    stems = {posixpath.splitext(file)[0] for file in root.files}
    tops = {file.partition("/")[0] for file in root.files if "/" in file}
    paths = {folder: {folder} for folder in folders}
    names = _folders_by_name(root, packages)

    def owner(path: str) -> str:
        outside = "outside:" + posixpath.splitext(path.partition("/")[0])[0]
        return next((folder for folder in folders if is_within(path, folder)), outside)

    for top in tops:
        if top not in _COMMON_FOLDERS and not any(is_within(folder, top) for folder in folders):
            paths[top] = {owner(top)}
    for file in root.files:
        source = owner(file)
        if source not in folders:
            yield ".", source
        if os.path.islink(root.path / file):
            yield source, owner(joined(posixpath.dirname(file), str((root.path / file).readlink())))
        if file.endswith(_NOT_READ) or (source not in folders and file.endswith(_LISTS_PACKAGES)):
            continue
        if file == "conftest.py":  # pytest loads it for every package
            yield from ((folder, source) for folder in folders)
        text = re.sub(_COMMENT, "", root.text(file))
        if "\0" in text:
            continue
        for path in set(_RELATIVE_PATH.findall(text)):
            # It may start from the file, as an import does, or from where the package's commands run.
            beside = joined(posixpath.dirname(file), path)
            is_import = posixpath.splitext(beside)[0] in stems or os.path.isdir(root.path / beside)
            for target in (beside,) if is_import else (beside, joined(source, path)):
                fixed = target.partition("*")[0].rstrip("/")
                if owner(fixed) in folders or is_import or os.path.exists(root.path / fixed):
                    yield source, owner(fixed)
                # A bare `../..` is mostly data, or is joined with a name that is seen below.
                if path.strip("./"):
                    yield from ((source, each) for each in folders if is_within(each, fixed or "."))
        # Rust can use another crate by name only if it declares it.
        is_rust = file.endswith((".rs", "Cargo.toml")) and not re.search(_BUILDS_PATHS, text)
        for name in _names_in(text):
            targets = paths.get(name, set()) | (set() if is_rust else names.get(name, set()))
            yield from ((source, target) for target in targets)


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
