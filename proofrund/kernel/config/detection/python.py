"""Detects a Python project's checks: pytest or unittest, ruff and mypy, run by uv, poetry, a venv or PATH."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind
from proofrund.kernel.config.detection.manifests import (
    has_any,
    lock_file_to_come,
    read_text,
    read_toml,
    table,
)

_OWN_CONFIGS = {
    "pytest": ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "mypy": ("mypy.ini", ".mypy.ini"),
}
_SHARED_CONFIGS = ("setup.cfg", "tox.ini")
_TEST_CACHES = {
    r"--cov\b": "/.coverage",
    r"--cov-report[= ]html": "/htmlcov/",
    r"--cov-report[= ]xml": "/coverage.xml",
    r"\bhypothesis\b": "/.hypothesis/",
}
_NOT_SOURCE = {"node_modules", "site-packages", "__pycache__", "build", "dist", "target", "vendor"}
_MAX_TEST_DEPTH = 4


class _Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pyproject = read_toml(folder / "pyproject.toml")
        self.tools = table(self.pyproject, "tool")
        self.shared_config = "\n".join(read_text(folder / name) for name in _SHARED_CONFIGS)
        requirement_files = [*folder.glob("*requirements*.txt"), *folder.glob("requirements/*.txt")]
        self.requirements = "\n".join(read_text(path) for path in requirement_files)
        self.venv = next((name for name in (".venv", "venv") if has_any(folder, f"{name}/bin/python")), None)
        self.is_declared = bool(requirement_files) or has_any(
            folder, "pyproject.toml", "setup.py", *_SHARED_CONFIGS, *_OWN_CONFIGS["pytest"]
        )

    def uses(self, tool: str) -> bool:
        declared = (
            table(self.pyproject, "project").get("dependencies"),
            table(self.pyproject, "project", "optional-dependencies"),
            table(self.pyproject, "dependency-groups"),
            table(self.tools, "uv").get("dev-dependencies"),
            table(self.tools, "poetry"),
        )
        return bool(
            tool in self.tools
            or has_any(self.folder, *_OWN_CONFIGS[tool])
            or re.search(rf"^\[(?:tool:)?{tool}\]", self.shared_config, re.MULTILINE)
            or re.search(rf"^{tool}(?![\w-])", self.requirements, re.MULTILINE)
            or _lists_tool(declared, tool)
        )

    def check(self, kind: Kind, tool: str, *arguments: str) -> DetectedCheck:
        caches = self._test_caches() if tool == "pytest" else ()
        # `python -m` puts the project on the import path, which a bare `pytest` does not.
        program: tuple[str, ...] = ("python", "-m", tool) if kind == "test" else (tool,)
        if "uv" in self.tools or has_any(self.folder, "uv.lock"):
            program = ("uv", "run", *self._uv_selection(tool), *program)
            caches += lock_file_to_come(self.folder, "uv.lock") + self._build_caches()
        elif "poetry" in self.tools or has_any(self.folder, "poetry.lock"):
            program = ("poetry", "run", *program)
        elif self.venv and (tool == "unittest" or has_any(self.folder, f"{self.venv}/bin/{tool}")):
            program = (f"{self.venv}/bin/{program[0]}", *program[1:])
            if not has_any(self.folder, f"{self.venv}/.gitignore"):
                caches += (f"/{self.venv}/",)
        elif kind == "test":
            program = ("python3", *program[1:])
        return DetectedCheck(kind, kind, tool, (*program, *arguments), caches, is_guess=not self.is_declared)

    def _uv_selection(self, tool: str) -> tuple[str, ...]:
        """Returns the options that make uv install the tool. By default it installs only the `dev` group."""
        groups = table(self.pyproject, "dependency-groups")
        if _lists_tool(groups.get("dev"), tool):
            return ()
        extras = table(self.pyproject, "project", "optional-dependencies")
        for option, lists in (("--group", groups), ("--extra", extras)):
            for name, requirements in lists.items():
                if _lists_tool(requirements, tool):
                    return (option, name)
        return ()

    def _build_caches(self) -> tuple[str, ...]:
        backend = table(self.pyproject, "build-system").get("build-backend", "setuptools")
        return ("*.egg-info/",) if "setuptools" in str(backend) else ()

    def _test_caches(self) -> tuple[str, ...]:
        own = read_text(self.folder / "pytest.ini")
        settings = f"{self.pyproject} {self.shared_config} {self.requirements} {own}"
        return tuple(cache for sign, cache in _TEST_CACHES.items() if re.search(sign, settings))


def detect(folder: Path) -> list[DetectedCheck]:
    project = _Project(folder)
    checks = _test_checks(project)
    if project.uses("ruff"):
        checks.append(project.check("lint", "ruff", "check", "."))
    if project.uses("mypy"):
        checks.append(project.check("types", "mypy", *(() if _mypy_names_its_files(project) else (".",))))
    return checks


def _lists_tool(requirements: object, tool: str) -> bool:
    return re.search(rf"""['"]{tool}(?![\w-])""", repr(requirements)) is not None


def _mypy_names_its_files(project: _Project) -> bool:
    ini = "\n".join(read_text(project.folder / name) for name in (*_OWN_CONFIGS["mypy"], "setup.cfg"))
    section = re.search(r"^\[mypy\].*?(?=^\[|\Z)", ini, re.MULTILINE | re.DOTALL)
    keys = re.findall(r"^\w+", section[0], re.MULTILINE) if section else []
    return bool({"files", "packages", "modules"} & {*keys, *table(project.tools, "mypy")})


def _test_checks(project: _Project) -> list[DetectedCheck]:
    if project.uses("pytest"):
        return [project.check("test", "pytest")]
    files = _test_files(project.folder, _MAX_TEST_DEPTH if project.is_declared else 1)
    if not files:
        return []
    # unittest exits 0 when it finds nothing, so it is chosen only where one discovery reaches every test.
    roots = {_import_root(project.folder, path) for path in files}
    if len(roots) > 1 or not all(map(_suits_unittest, files)):
        return [project.check("test", "pytest")]
    start = str(roots.pop().relative_to(project.folder))
    return [project.check("test", "unittest", "discover", *(() if start == "." else ("-s", start)))]


def _test_files(folder: Path, depth: int) -> list[Path]:
    found = []
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        if "pyvenv.cfg" in files or len(here.relative_to(folder).parts) >= depth:
            folders.clear()
        folders[:] = [name for name in folders if name not in _NOT_SOURCE and not name.startswith(".")]
        found += [here / name for name in files if fnmatch(name, "test_*.py") or fnmatch(name, "*_test.py")]
    return found


def _suits_unittest(path: Path) -> bool:
    source = read_text(path)
    needs_pytest = re.search(r"^(?:def test|import pytest|from pytest)", source, re.MULTILINE)
    return path.name.startswith("test") and "TestCase" in source and not needs_pytest


def _import_root(folder: Path, test_file: Path) -> Path:
    root = test_file.parent
    while root != folder and has_any(root, "__init__.py"):
        root = root.parent
    return root
