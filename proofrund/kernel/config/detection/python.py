"""Detects a Python project's checks: its tests, ruff and mypy, run by uv, poetry, a venv or PATH."""

import os
import posixpath
import re
import shlex
from dataclasses import replace

from proofrund.kernel.config.detection import python_tools
from proofrund.kernel.config.detection.detected import DetectedCheck, Kind, Package, Workspace
from proofrund.kernel.config.detection.folder import Folder, strings, table
from proofrund.kernel.config.detection.placing import placed
from proofrund.kernel.config.detection.side_effects import commands_in, ruff_settings

MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "manage.py", "pytest.ini", "Pipfile")
_OWN_CONFIGS = {
    "pytest": ("pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py"),
    "ruff": ("ruff.toml", ".ruff.toml"),
    "mypy": ("mypy.ini", ".mypy.ini"),
}
_SHARED_CONFIGS = ("setup.cfg", "tox.ini")
_MANAGERS = {"poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile"}
_LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")
_TEST_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py")
_TEST_CACHES = {
    r"--cov\b": "/.coverage",
    r"--cov-report[= ]html": "/htmlcov/",
    r"--cov-report[= ]xml": "/coverage.xml",
    r"\bhypothesis\b": "/.hypothesis/",
}
_NOT_SOURCE = {"build", "dist", "target", "vendor"}
_MAX_TEST_DEPTH = 4


class _Project:
    def __init__(self, folder: Folder, uv_options: tuple[str, ...] = ()) -> None:
        """`uv_options` are for a uv workspace's root and members."""
        self.folder = folder
        self.pyproject = folder.toml("pyproject.toml")
        self.tools = table(self.pyproject, "tool")
        self.shared_config = "\n".join(map(folder.text, _SHARED_CONFIGS))
        globs = ("*requirements*.txt", "requirements/*.txt")
        self.requirement_files = sorted(
            str(path.relative_to(folder.path)) for glob in globs for path in folder.path.glob(glob)
        )
        self.requirements = "\n".join(map(folder.text, (*self.requirement_files, "Pipfile")))
        self.venv = next((name for name in (".venv", "venv") if folder.has(f"{name}/bin/python")), None)
        self.is_declared = bool(self.requirement_files) or folder.has(
            *MANIFESTS, *_SHARED_CONFIGS, *_OWN_CONFIGS["pytest"]
        )
        self.has_uv = bool(uv_options) or "uv" in self.tools or folder.has("uv.lock")
        self.extras = table(self.pyproject, "project", "optional-dependencies")
        self.uv_options = uv_options or self.uv_selection()

    def declared(self) -> object:
        return (
            table(self.pyproject, "project").get("dependencies"),
            self.extras,
            table(self.pyproject, "dependency-groups"),
            table(self.tools, "uv").get("dev-dependencies"),
            table(self.tools, "poetry"),
        )

    def uses(self, tool: str) -> bool:
        return bool(
            tool in self.tools
            or self.folder.has(*_OWN_CONFIGS[tool])
            or re.search(rf"^\[(?:tool:)?{tool}\]", self.shared_config, re.MULTILINE)
            or re.search(f"^{_requirement(tool)}", self.requirements, re.MULTILINE)
            or _lists_tool(self.declared(), tool)
        )

    def mentions(self, pattern: str) -> bool:
        """True if the project's settings or requirements match it anywhere."""
        own = self.folder.text("pytest.ini")
        return bool(re.search(pattern, f"{self.pyproject} {self.shared_config} {self.requirements} {own}"))

    def can_run(self, tool: str) -> bool:
        """A tool may have settings here and yet be installed only by pre-commit or tox."""
        if not self.uses(tool):
            return False
        lock = next(filter(self.folder.has, _LOCK_FILES), None)
        if not lock or _lists_tool(self.declared(), tool) or f'name = "{tool}"' in self.folder.text(lock):
            return True
        self.folder.leave_out(tool, f"{lock} does not install it")
        return False

    def check(self, kind: Kind, tool: str, *arguments: str) -> DetectedCheck:
        """`tool` is a module, or the path of a script."""
        caches = self._test_caches() if tool == "pytest" else ()
        # `python -m` puts the project on the import path, which a bare `pytest` does not.
        module = (tool,) if tool.endswith(".py") else ("-m", tool)
        program: tuple[str, ...] = ("python", *module) if kind == "test" else (tool,)
        has_venv = self.venv and (tool not in _OWN_CONFIGS or self.folder.has(f"{self.venv}/bin/{tool}"))
        install = ""
        if self.has_uv:
            program = ("uv", "run", *self.uv_options, *program)
            caches += self.folder.lock_file_to_come("uv.lock") + self._build_caches()
        elif manager := self._manager():
            program = (manager, "run", *program)
            install = f"{manager} install{' --dev' * (manager == 'pipenv')}"
        elif has_venv:
            program = (f"{self.venv}/bin/{program[0]}", *program[1:])
            install = f"python3 -m venv {self.venv}"
            if packages := self._pip_arguments():
                install += f" && {self.venv}/bin/pip install {packages}"
            if not self.folder.has(f"{self.venv}/.gitignore"):
                caches += (f"/{self.venv}/",)
        else:
            program = ("python3", *program[1:]) if kind == "test" else program
            if packages := self._pip_arguments():
                install = f"python3 -m pip install {packages}"
        command = (*program, *arguments)
        return DetectedCheck(kind, tool, command, caches, is_guess=not self.is_declared, install=install)

    def uv_selection(self) -> tuple[str, ...]:
        """Returns the options that make uv install the tools. By default it installs only the `dev` group.

        Every check gets the same ones, or each would change the packages that the others ran with.
        """
        groups = table(self.pyproject, "dependency-groups")
        lists = {("--group", name): each for name, each in groups.items()}
        lists |= {("--extra", name): each for name, each in self.extras.items()}
        chosen = dict.fromkeys(
            next((option for option, listed in lists.items() if _lists_tool(listed, tool)), ())
            for tool in _OWN_CONFIGS
            if not _lists_tool(groups.get("dev"), tool)
        )
        # Without --frozen, uv may rewrite the lock file.
        return ("--frozen",) * self.folder.has("uv.lock") + tuple(word for each in chosen for word in each)

    def _manager(self) -> str | None:
        locked = (name for name, file in _MANAGERS.items() if self.folder.has(file))
        return "poetry" if "poetry" in self.tools else next(locked, None)

    def _pip_arguments(self) -> str:
        files = [name for name in self.requirement_files if re.search("dev|test|^requirements.txt", name)]
        words = [word for name in files for word in ("-r", name)]
        if "project" in self.pyproject or self.folder.has("setup.py"):
            extras = ",".join(name for name in self.extras if re.fullmatch("dev|test(s|ing)?", name))
            words += ["-e", f".[{extras}]" if extras else "."]
        return shlex.join(words + [tool for tool in _OWN_CONFIGS if self.uses(tool)])

    def _build_caches(self) -> tuple[str, ...]:
        backend = table(self.pyproject, "build-system").get("build-backend", "setuptools")
        return ("*.egg-info/",) if "setuptools" in str(backend) else ()

    def _test_caches(self) -> tuple[str, ...]:
        return tuple(cache for sign, cache in _TEST_CACHES.items() if self.mentions(sign))


def detect(folder: Folder) -> list[DetectedCheck]:
    project = _Project(folder)
    return _test_checks(project) + _static_checks(project)


def workspace(root: Folder) -> Workspace | None:
    settings = table(root.toml("pyproject.toml"), "tool", "uv", "workspace")
    globs = [*strings(settings.get("members")), *(f"!{glob}" for glob in strings(settings.get("exclude")))]
    members = [root.below(name) for name in root.holding("pyproject.toml", globs)]
    if not members:
        return None
    top = _Project(root, ("--all-packages", *_Project(root).uv_selection()))
    checks, packages = _static_checks(top), []
    if _test_files(top):
        checks.append(top.check("test", "pytest", *(f"--ignore={member.name}" for member in members)))
    for member in members:
        project = _Project(member, top.uv_options)
        if not _lists_tool(top.declared(), "pytest"):
            project.uv_options += project.uv_selection()
        own = _test_checks(project) if _test_files(project) or member.has("manage.py") else []
        own += [
            check
            for check in _static_checks(project)
            if all(check.kind != c.kind or c.folder != "." for c in checks)
        ]
        caches = (*root.lock_file_to_come("uv.lock"), "*.egg-info/")
        for check in (placed(check, member.name) for check in own):
            checks.append(replace(check, caches=(*(c for c in check.caches if "uv.lock" not in c), *caches)))
        names = strings(table(project.pyproject, "project").get("name"))
        uses = re.findall(r"""['"]([\w.-]+)""", repr(project.declared()))
        packages.append(Package(member.name, tuple(map(_normal, names)), frozenset(map(_normal, uses))))
    return Workspace(packages, checks)


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _static_checks(project: _Project) -> list[DetectedCheck]:
    checks = []
    if project.can_run("ruff"):
        fix_only = ("--no-fix-only",) * bool(ruff_settings(project.folder).get("fix-only"))
        checks.append(project.check("lint", "ruff", "check", "--no-fix", *fix_only, "."))
    if project.can_run("mypy"):
        checks.append(project.check("types", "mypy", *_mypy_arguments(project)))
    return checks


def _lists_tool(requirements: object, tool: str) -> bool:
    return re.search(f"""['"]{_requirement(tool)}""", repr(requirements)) is not None


def _requirement(tool: str) -> str:
    """A pytest plugin installs pytest, while mypy-extensions does not install mypy."""
    return r"pytest\b" if tool == "pytest" else rf"{tool}(?![\w-])"


def _mypy_arguments(project: _Project) -> list[str]:
    """`mypy .` often trips over docs and examples, so the paths that CI gives come first."""
    if _mypy_names_its_files(project):
        return []
    folder = project.folder
    for line in (each for typed in folder.ci for each in commands_in(shlex.join(typed), folder)):
        paths = line[line.index("mypy") + 1 :] if "mypy" in line else []
        if paths and all(path == "--strict" or os.path.exists(folder.path / path) for path in paths):
            return paths
    return ["."]


def _mypy_names_its_files(project: _Project) -> bool:
    ini = "\n".join(map(project.folder.text, (*_OWN_CONFIGS["mypy"], "setup.cfg")))
    section = re.search(r"^\[mypy\].*?(?=^\[|\Z)", ini, re.MULTILINE | re.DOTALL)
    keys = re.findall(r"^\w+", section[0], re.MULTILINE) if section else []
    return bool({"files", "packages", "modules"} & {*keys, *table(project.tools, "mypy")})


def _test_checks(project: _Project) -> list[DetectedCheck]:
    folder, files = project.folder, _test_files(project)
    if folder.has("manage.py") and not project.mentions("pytest.django|DJANGO_SETTINGS_MODULE"):
        return [project.check("test", "manage.py", "test", "--noinput")]
    if project.uses("pytest") and (files or not _inner_projects(folder)):
        return [project.check("test", "pytest")]
    if script := next(filter(folder.has, _TEST_SCRIPTS), None):
        return [project.check("test", script)]
    # The project does not declare what its tests need, except to tox or nox.
    isolated = python_tools.tox(folder) or python_tools.nox(folder)
    if isolated and (not files or not folder.ci or folder.ci_runs(isolated[0].tool)):
        return isolated
    if not files:
        return []
    # unittest exits 0 when it finds nothing, so it is chosen only where one discovery reaches every test.
    roots = {_import_root(folder, file) for file in files}
    if len(roots) > 1 or folder.ci_runs("pytest") or not all(_suits_unittest(folder, file) for file in files):
        unusual = [file for file in files if not re.search(r"(^|/)test_[^/]*$|_test\.py$", file)]
        return [project.check("test", "pytest", *(unusual if unusual == files else ()))]
    start = roots.pop()
    return [project.check("test", "unittest", "discover", *(("-s", start) if start else ()))]


def _inner_projects(folder: Folder) -> tuple[str, ...]:
    manifests = folder.named("pyproject.toml", "setup.py", "manage.py")
    places = {posixpath.dirname(file) for file in manifests} - {"", "test", "tests"}
    return tuple(f"{place}/" for place in places)


def _test_files(project: _Project) -> list[str]:
    depth, inner = _MAX_TEST_DEPTH if project.is_declared else 1, _inner_projects(project.folder)
    return [
        file
        for file in project.folder.named("test_*.py", "*_test.py", "tests.py", "test.py")
        if file.count("/") <= depth
        and not file.startswith(inner)
        and not any(part in _NOT_SOURCE or part[0] == "." for part in file.split("/"))
        and ("_" in posixpath.basename(file) or "def test" in project.folder.text(file))
    ]


def _suits_unittest(folder: Folder, file: str) -> bool:
    source = folder.text(file)
    needs_pytest = re.search(r"^(?:def test|import pytest|from pytest)", source, re.MULTILINE)
    return posixpath.basename(file).startswith("test") and "TestCase" in source and not needs_pytest


def _import_root(folder: Folder, test_file: str) -> str:
    root = posixpath.dirname(test_file)
    while root and folder.has(f"{root}/__init__.py"):
        root = posixpath.dirname(root)
    return root
