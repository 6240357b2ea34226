"""Detects checks among the scripts of a package.json or a deno.json, and in a workspace's packages."""

import posixpath
import re
from dataclasses import replace
from typing import Any

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind, Package, Workspace
from proofrund.kernel.config.detection.folder import Folder, strings, table
from proofrund.kernel.config.detection.graph import dependencies_by_folder
from proofrund.kernel.config.detection.layout import is_side_folder, test_files
from proofrund.kernel.config.detection.placing import placed
from proofrund.kernel.config.detection.side_effects import why_no_check
from proofrund.kernel.config.detection.tasks import Chosen, Task, chosen_tasks
from proofrund.kernel.sources.scripts import simple_commands

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "bunfig.toml": "bun",
}
DENO_CONFIGS = ("deno.json", "deno.jsonc")
_TEST_FILES = ("*[._]test.[jt]s", "*[._]test.[jt]sx", "*[._]spec.[jt]s", "test.[jt]s")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_WATCHES_ON_A_TERMINAL = r"\bvitest\b(?! run)|(?:react-scripts|craco|react-app-rewired|tsdx) test"
_RUNS_PACKAGES = (
    r"\b(?:turbo|lerna|nx|wsrun)\b|\bworkspaces (?:foreach|run)"
    r"|\b(?:p?npm|bun) (?:.* )?(?:-r|--recursive|--workspaces|-ws|--filter|-F)\b"
)
_CACHES = {
    r"--coverage|\b(?:c8|nyc)\b": "/coverage/",
    r"\bnyc\b": "/.nyc_output/",
    r"eslint.*--cache": "/.eslintcache",
    r"\btsc\b|\bvue-tsc\b|\bnext build": "*.tsbuildinfo",
    r"\bnext (?:build|lint)": "/.next/",
    r"\bturbo\b": ".turbo/",
    r"playwright test": "/test-results/",
}
_OUTPUTS = {
    r"react-scripts build": "/build/",
    r"\b(?:vite build|astro build|webpack|tsup|tsdown|unbuild|parcel)\b|[ ='\"](?:\./)?dist\b": "/dist/",
}


def detect(folder: Folder) -> list[DetectedCheck]:
    return _checks(folder, _scripts(folder))


def workspace(root: Folder) -> Workspace | None:
    declared = root.json("package.json").get("workspaces")
    globs = root.yaml("pnpm-workspace.yaml").get("packages") or table(declared).get("packages", declared)
    members = [root.below(name) for name in root.holding("package.json", strings(globs))]
    if not members:
        return None
    packages = [_package(member) for member in members]
    dependencies = dependencies_by_folder(packages)
    needed = {folder for folders in dependencies.values() for folder in folders}
    own = {member.name: _checks(member, _scripts(member, member.name in needed)) for member in members}
    for name, found in own.items():
        if is_side_folder(name) and name not in needed and all(check.kind != "test" for check in found):
            found.clear()
    at_root = _scripts(root)
    for kind, script in list(at_root.items()):
        fans_out = [
            bool(re.search(_RUNS_PACKAGES, " ".join(words)))
            for _, words, _ in simple_commands(script.script)
            if not set(words[1:]) & set(script.reached[1:]) or re.search(_RUNS_PACKAGES, " ".join(words))
        ]
        why = _why_no_check_in(members, script.script) if any(fans_out) else None
        if why:
            root.leave_out(f"{_manager(root)} run {script.name}", why)
        if why or (all(fans_out) and any(c.kind == kind for checks in own.values() for c in checks)):
            del at_root[kind]
        elif kind != "test" or any(fans_out):
            own = {name: [check for check in checks if check.kind != kind] for name, checks in own.items()}
    libraries = (".", *sorted(needed))
    checks = [
        replace(check, built_by=libraries) if check.kind in ("types", "test") else check
        for check in _checks(root, at_root)
    ]
    for package in packages:
        used = (".", *sorted(dependencies[package.folder]))
        for check in own[package.folder]:
            check = placed(replace(check, install=""), package.folder)
            checks.append(replace(check, built_by=used + check.built_by, install=_install(root)))
    return Workspace(packages, checks)


def deno(folder: Folder) -> list[DetectedCheck]:
    if not folder.has(*DENO_CONFIGS):
        return []
    config = folder.json(*DENO_CONFIGS)
    tasks = {
        name: Task(str(table(task).get("command", task)), tuple(strings(table(task).get("dependencies"))))
        for name, task in table(config, "tasks").items()
    }
    commands: dict[Kind, tuple[str, ...]] = {
        kind: ("task", task.name) for kind, task in chosen_tasks(folder, "deno", tasks).items()
    }
    if "lint" in config or folder.ci_runs("deno", "lint"):
        commands.setdefault("lint", ("lint",))
    # With a package.json, a deno.json often serves only for publishing.
    if folder.named(*_TEST_FILES) and "test" not in _scripts(folder):
        lines = (line for line in folder.ci if line[:2] == ["deno", "test"])
        granted = [
            word for word in next(lines, []) if re.fullmatch(r"-[ARWNES]+|--(allow|unstable)[\w-]*", word)
        ]
        commands.setdefault("test", ("test", *granted))
    caches = folder.lock_file_to_come("deno.lock")
    return [DetectedCheck(kind, "deno", ("deno", *words), caches) for kind, words in commands.items()]


def _scripts(folder: Folder, is_needed: bool = False) -> dict[Kind, Chosen]:
    """`is_needed` keeps the build even if the tests repeat it, since other packages may need it."""
    tasks = {
        name: Task(script, (f"pre{name}", f"post{name}"))
        for name, script in table(folder.json("package.json"), "scripts").items()
        if isinstance(script, str) and not _is_placeholder(script)
    }
    chosen = chosen_tasks(folder, _manager(folder), tasks) if tasks else {}
    if "build" in chosen:
        outputs = [output.strip("/") for output in _outputs(folder, chosen["build"].script)]
        if tracked := next(
            (name for name in outputs if folder.below(name).files and folder.tracks(name)), None
        ):
            folder.leave_out(f"{_manager(folder)} run build", f"it rewrites {tracked}/, which git tracks")
            del chosen["build"]
    started = chosen["test"].reached if "test" in chosen else []
    if "build" in chosen and chosen["build"].name in started and not is_needed:
        del chosen["build"]
    return chosen


def _why_no_check_in(members: list[Folder], script: str) -> str | None:
    """Judges the packages' scripts that a root script names."""
    names = set(re.findall(r"[\w:.-]+", script))
    reasons = (
        why_no_check(str(text), member)
        for member in members
        for name, text in table(member.json("package.json"), "scripts").items()
        if name in names
    )
    return next(filter(None, reasons), None)


def _is_placeholder(script: str) -> bool:
    return all(words[0] in ("echo", "exit") and ">" not in script for _, words, _ in simple_commands(script))


def _checks(folder: Folder, scripts: dict[Kind, Chosen]) -> list[DetectedCheck]:
    manager, package = _manager(folder), folder.json("package.json")
    entry_points = str([package.get(key) for key in ("main", "module", "exports", "bin")])
    built = _outputs(folder, scripts["build"].script) if "build" in scripts else ()
    if _is_built_elsewhere(folder, package, built):
        built = ()  # Wrong `outputs` would hide the real ones, which are otherwise observed.
    checks = []
    for kind, (name, script, reached) in scripts.items():
        # `bun test` is Bun's own runner, whatever the script says.
        command = (manager, *(() if name == "test" and manager != "bun" else ("run",)), name)
        if re.search(r"\bng test\b(?!.*watch)", script.strip().rpartition("&&")[2]):
            command += (*(("--",) if manager == "npm" else ()), "--watch=false")
        builds_itself = "build" in scripts and scripts["build"].name in reached
        uses_build = not built or any(output[1:] in f"{entry_points} {script}/" for output in built)
        is_untested = "--passWithNoTests" in script and not test_files(folder)
        caches = [cache for sign, cache in _CACHES.items() if re.search(sign, script)]
        checks.append(
            DetectedCheck(
                kind,
                manager,
                command,
                ("node_modules/", *caches, *_outputs(folder, script)),
                env={"CI": "true"} if re.search(_WATCHES_ON_A_TERMINAL, script) else {},
                results="exit-code" if kind == "test" and is_untested else "tests",
                outputs=built if kind == "build" else (),
                built_by=(".",) if kind == "test" and uses_build and not builds_itself else (),
                install=_install(folder),
            )
        )
    if manager == "bun" and "test" not in scripts and _has_bun_tests(folder, package):
        checks.append(
            DetectedCheck("test", "bun", ("bun", "test"), ("node_modules/",), install="bun install")
        )
    return checks


def _is_built_elsewhere(folder: Folder, package: dict[str, Any], outputs: tuple[str, ...]) -> bool:
    """True if an entry point is in a folder that holds no sources and none of these outputs."""
    paths = (path for key in ("main", "module") for path in strings(package.get(key)))
    tops = {path.partition("/")[0] for path in map(posixpath.normpath, paths) if "/" in path}
    return any(not folder.below(top).files for top in tops - {output.split("/")[1] for output in outputs})


def _has_bun_tests(folder: Folder, package: dict[str, Any]) -> bool:
    tests = folder.named(*_TEST_FILES)[:50]
    return "workspaces" not in package and any("bun:test" in folder.text(file) for file in tests)


def _package(folder: Folder) -> Package:
    manifest = folder.json("package.json")
    versions = {name: str(version) for key in _DEPENDENCIES for name, version in table(manifest, key).items()}
    aliased = re.findall(r"(?:workspace|npm):(@?[^@\s]+)@", " ".join(versions.values()))
    return Package(folder.name, tuple(strings(manifest.get("name"))), frozenset((*versions, *aliased)))


def _install(folder: Folder) -> str:
    package = folder.json("package.json")
    if not folder.has("pnpm-workspace.yaml") and not any(map(package.get, (*_DEPENDENCIES, "workspaces"))):
        return ""
    manager = _manager(folder)
    return "npm ci" if manager == "npm" and folder.has("package-lock.json") else f"{manager} install"


def _manager(folder: Folder) -> str:
    # A workspace's lock file is at its root.
    for path in (folder.path, *folder.path.absolute().parents):
        place = Folder(path, [])
        declared = str(place.json("package.json").get("packageManager")).partition("@")[0]
        if declared in LOCK_FILES.values():
            return declared
        if found := next(filter(place.has, LOCK_FILES), None):
            return LOCK_FILES[found]
        if (path / ".git").exists():
            break
    return "npm"


def _outputs(folder: Folder, script: str) -> tuple[str, ...]:
    outputs = [output for sign, output in _OUTPUTS.items() if re.search(sign, script)]
    if compiler := re.search(r"\btsc\b(?!.*--noEmit)(?:.*?(?:-p|--project) +([\w./-]+\.json))?", script):
        for name in (compiler[1] or "tsconfig.json", "tsconfig.json"):
            declared = str(table(folder.json(name), "compilerOptions").get("outDir", ""))
            if output := re.fullmatch(r"(?:\./)?(\w[\w/-]*)", declared):
                outputs.append(f"/{output[1].rstrip('/')}/")
                break
    return tuple(dict.fromkeys(outputs))
