"""Detects the checks of a Go module, or of each module of a repository that has several."""

import re
from dataclasses import replace

from proofrund.kernel.config.detection.detected import DetectedCheck, Package, Workspace
from proofrund.kernel.config.detection.folder import Folder, joined
from proofrund.kernel.config.detection.layout import is_side_folder
from proofrund.kernel.config.detection.placing import placed

_NEVER_BUILT = r"(?m)^//go:build (?:tools|ignore)\b"


def detect(folder: Folder) -> list[DetectedCheck]:
    if not folder.has("go.mod"):
        return []
    return [
        # Without -o, a module with one main package leaves its binary in the worktree.
        DetectedCheck("build", "go", ("go", "build", "-o", "/dev/null", "./...")),
        DetectedCheck("lint", "go", ("go", "vet", "./...")),
        DetectedCheck("test", "go", ("go", "test", "./...")),
    ]


def workspace(root: Folder) -> Workspace | None:
    """`./...` stops at a nested module, so each one needs checks of its own."""
    nested = root.holding("go.mod", ["**"])
    if root.has("go.work"):
        used = {joined(".", word) for word in _words(root.text("go.work"))}
        names = [name for name in nested if name in used]
    else:
        names = [name for name in nested if root.has("go.mod") and not is_side_folder(name)]
    if not names:
        return None
    packages, checks = [], []
    for module in [root] * root.has("go.mod") + [root.below(name) for name in names]:
        words = _words(module.text("go.mod"))
        own = words[words.index("module") + 1 :][:1] if "module" in words else []
        packages.append(Package(module.name, tuple(own), frozenset(words)))
        inner = tuple(f"{name}/" for name in module.holding("go.mod", ["**"]))
        sources = [file for file in module.named("*.go") if not file.startswith(inner)]
        if all(re.search(_NEVER_BUILT, module.text(file)) for file in sources):
            continue
        has_tests = any(file.endswith("_test.go") for file in sources)
        for check in detect(module):
            is_untested = check.kind == "test" and not has_tests
            checks.append(placed(replace(check, results="exit-code") if is_untested else check, module.name))
    return Workspace(packages, checks)


def _words(text: str) -> list[str]:
    return re.findall(r'[^\s"()]+', re.sub(r"//.*", "", text))
