"""Makes a project's Python import from the scratch copy and not from the worktree.

This file is installed as `sitecustomize`, so it also redirects editable installs in environments outside
the worktree. It must run on any Python from 3.7 on.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec, spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


def redirect(root: str, copy: str) -> None:
    def moved(path: str) -> str:
        real = os.path.realpath(path) + "/"
        if real.startswith(root + "/") and not real.startswith(os.path.dirname(here) + "/"):
            return copy + real[len(root) : -1]
        return path

    class Redirector:
        """Wraps a finder that an installer added, and points its results at the copy."""

        def __init__(self, finder: Any) -> None:
            self._finder = finder

        def __getattr__(self, name: str) -> Any:
            return getattr(self._finder, name)

        def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
            spec: ModuleSpec | None = self._finder.find_spec(name, path, target)
            if not spec or not spec.origin or not spec.has_location or moved(spec.origin) == spec.origin:
                return spec
            origin = moved(spec.origin)
            return spec_from_file_location(name, origin) if os.path.exists(origin) else None

    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [moved(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # setuptools serves namespace packages from these tables
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
    for index, finder in enumerate(sys.meta_path):
        if hasattr(finder, "find_spec") and not finder.__module__.startswith("_frozen_importlib"):
            sys.meta_path[index] = Redirector(finder)
    _run_next_sitecustomize(here)


def _run_next_sitecustomize(here: str) -> None:
    # Take this folder off the path, so that the next hook cannot chain back to this one.
    places = [os.path.realpath(entry) for entry in sys.path]
    later = sys.path[places.index(here) + 1 :] if here in places else []
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in later if entry in sys.path])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
