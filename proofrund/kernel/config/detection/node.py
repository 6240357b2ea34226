"""Detects checks among the scripts of a package.json, to be run by npm, pnpm or yarn."""

import re
from pathlib import Path

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind
from proofrund.kernel.config.detection.manifests import has_any, read_json, read_text, table

_SCRIPTS: dict[Kind, tuple[str, ...]] = {
    "build": ("build",),
    "types": ("typecheck", "type-check", "check-types", "check:types", "types", "tsc"),
    "lint": ("lint", "lint:check"),
    "test": ("test", "test:ci", "test:unit"),
}
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "package-lock.json": "npm"}
# npm's placeholder, and scripts that never end or that edit the code.
_NOT_A_CHECK = r"no test specified|--(?:watch|watchAll|fix|write)(?![\w=-])"
_WATCHES_ON_A_TERMINAL = r"\bvitest\b(?! run)|react-scripts test"
_CACHES = {
    r"--coverage|\b(?:c8|nyc)\b": "/coverage/",
    r"\bnyc\b": "/.nyc_output/",
    r"eslint.*--cache": "/.eslintcache",
    r"\btsc\b|\bvue-tsc\b|\bnext build": "*.tsbuildinfo",
    r"\bnext (?:build|lint)": "/.next/",
    r"react-scripts build": "/build/",
    r"\b(?:vite build|astro build|webpack|tsup|parcel)\b|[ =](?:\./)?dist\b": "/dist/",
    r"\bturbo\b": ".turbo/",
    r"playwright test": "/test-results/",
}


def detect(folder: Path) -> list[DetectedCheck]:
    package = read_json(folder / "package.json")
    scripts = {
        name: script
        for name, script in table(package, "scripts").items()
        if isinstance(script, str) and script.strip() and not re.search(_NOT_A_CHECK, script)
    }
    manager = _manager(folder, str(package.get("packageManager")))
    checks = []
    for kind, names in _SCRIPTS.items():
        if name := next((name for name in names if name in scripts), None):
            command = (manager, "test") if name == "test" else (manager, "run", name)
            script = _with_helpers(name, scripts)
            env = {"CI": "true"} if re.search(_WATCHES_ON_A_TERMINAL, script) else {}
            checks.append(DetectedCheck(kind, kind, manager, command, _caches(folder, script), env))
    return checks


def _manager(folder: Path, declared: str) -> str:
    if (name := declared.partition("@")[0]) in _LOCK_FILES.values():
        return name
    # A workspace's lock file is at its root.
    for place in (folder, *folder.absolute().parents):
        for lock_file, manager in _LOCK_FILES.items():
            if has_any(place, lock_file):
                return manager
        if (place / ".git").exists():
            break
    return "npm"


def _with_helpers(name: str, scripts: dict[str, str]) -> str:
    """Returns the script's text, with its hooks and the scripts that it names."""
    related = (f"pre{name}", name, f"post{name}", *scripts[name].split())
    return "\n".join(scripts[each] for each in related if each in scripts)


def _caches(folder: Path, script: str) -> tuple[str, ...]:
    caches = ["node_modules/", *(cache for sign, cache in _CACHES.items() if re.search(sign, script))]
    # tsconfig.json may hold comments, so it is not JSON.
    output = re.search(
        r'^[^/\n]*"outDir"\s*:\s*"(?:\./)?(\w[\w/-]*)"', read_text(folder / "tsconfig.json"), re.M
    )
    if output and re.search(r"\btsc\b(?!.*--noEmit)", script):
        caches.append(f"/{output[1].rstrip('/')}/")
    return tuple(dict.fromkeys(caches))
