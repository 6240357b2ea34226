"""Finds the projects in a folder and below it, and chooses between tools that would run the same tests."""

import posixpath
import re
from dataclasses import replace

from proofrund.kernel.config.detection.detected import DetectedCheck, Package, Workspace
from proofrund.kernel.config.detection.ecosystems import ECOSYSTEMS, TASK_RUNNERS, Ecosystem
from proofrund.kernel.config.detection.folder import Folder, is_within
from proofrund.kernel.config.detection.layout import is_side_folder, test_files, tests_not_run
from proofrund.kernel.config.detection.node import LOCK_FILES
from proofrund.kernel.config.detection.placing import placed
from proofrund.kernel.config.model import CONFIG_NAME

_MAX_DEPTH = 3
_LANGUAGES = {ecosystem.name: ecosystem.languages for ecosystem in ECOSYSTEMS}


def find(root: Folder) -> Workspace:
    packages: list[Package] = []
    found = []
    for ecosystem in ECOSYSTEMS:
        workspace = ecosystem.workspace(root) if ecosystem.workspace else None
        packages += workspace.packages if workspace else []
        found.append(_tagged(workspace.checks if workspace else ecosystem.detect(root), ecosystem))
    checks = _without_rivals(root, found)
    # Beside a tested root, deeper projects are mostly tools and bindings.
    depth = 1 if any(check.folder == "." for check in _tests(checks)) else _MAX_DEPTH
    for name in _subfolders(root, depth):
        folder = root.below(name)
        candidates = [
            _tagged(ecosystem.detect(folder), ecosystem)
            for ecosystem in ECOSYSTEMS
            if any("/" not in file for file in folder.named(*ecosystem.manifests))
            and not _is_covered(folder, ecosystem, checks)
        ]
        own = _without_rivals(folder, candidates)
        is_tested = _tests(own) and (test_files(folder) or own[0].ecosystem in ("node", "cargo"))
        if own and (is_tested or (depth > 1 and ("/" not in name or _tests(own)))):
            checks += [placed(check, name) for check in own]
            packages.append(Package(name))
    return Workspace(packages, _with_task_runners(root, checks))


def tests_left(root: Folder, checks: list[DetectedCheck]) -> list[str]:
    """Returns the test files that none of these checks runs."""
    left = tests_not_run(root, lambda file: any(_runs(check, file) for check in checks))
    return [file for file in left if not _has_config(root, file)]


def _runs(check: DetectedCheck, test_file: str) -> bool:
    """True if the check may run this file. A task runner may run any."""
    languages = _LANGUAGES.get(check.ecosystem)
    is_its_kind = not languages or test_file.rpartition(".")[2] in languages.split()
    return check.kind == "test" and is_its_kind and is_within(test_file, check.folder)


def _tagged(checks: list[DetectedCheck], ecosystem: Ecosystem) -> list[DetectedCheck]:
    return [replace(check, ecosystem=ecosystem.name) for check in checks]


def _tests(checks: list[DetectedCheck]) -> list[DetectedCheck]:
    return [check for check in checks if check.kind == "test"]


def _is_in_ci(folder: Folder, check: DetectedCheck) -> bool:
    return any(map(folder.ci_runs, (check.tool, posixpath.basename(check.executable))))


def _without_rivals(folder: Folder, found: list[list[DetectedCheck]]) -> list[DetectedCheck]:
    """Keeps one ecosystem for each language. One with tests comes first, and then one that CI uses."""
    taken: dict[str, list[DetectedCheck]] = {}
    ranked = sorted(
        filter(None, found), key=lambda each: (not _tests(each), not any(_is_in_ci(folder, c) for c in each))
    )
    for checks in ranked:
        first = taken.setdefault(_LANGUAGES[checks[0].ecosystem], checks)
        for check in _tests(checks) if first is not checks else ():
            folder.leave_out(" ".join(check.command), f"{first[0].tool} covers the same code")
    return [check for checks in found if checks in taken.values() for check in checks]


def _subfolders(root: Folder, depth: int) -> list[str]:
    manifests = root.named(*(name for ecosystem in ECOSYSTEMS for name in ecosystem.manifests))
    names = {posixpath.dirname(file) for file in manifests if 0 < file.count("/") <= depth}
    return sorted(
        name
        for name in names
        if name.isprintable() and not is_side_folder(name) and not _has_config(root, name)
    )


def _has_config(root: Folder, path: str) -> bool:
    """True if a config below the root already declares the checks for this path."""
    parts = path.split("/")
    return root.has(*("/".join((*parts[:end], CONFIG_NAME)) for end in range(1, len(parts) + 1)))


def _is_covered(folder: Folder, ecosystem: Ecosystem, checks: list[DetectedCheck]) -> bool:
    """True if this folder, or one above it, already has checks for the same language."""
    same = [check for check in checks if _LANGUAGES[check.ecosystem] == ecosystem.languages]
    if any(check.folder == folder.name for check in same):
        return True
    if ecosystem.name == "node" and folder.has(*LOCK_FILES):  # it is installed apart from the root
        return False
    above = [check for check in same if is_within(folder.name, check.folder)]
    return bool(_tests(above) if ecosystem.name in ("python", "node") else above)


def _with_task_runners(root: Folder, checks: list[DetectedCheck]) -> list[DetectedCheck]:
    for runner in TASK_RUNNERS:
        offered = _tagged(runner.detect(root), runner)
        words = set(re.findall(r"[\w-]+", root.text(*runner.manifests)))
        has_native = any(check.folder == "." and check.kind in ("build", "test") for check in checks)
        for check in offered:
            rivals = [each for each in checks if each.kind == check.kind]
            at_root = [each for each in rivals if each.folder == "."]
            wraps = any(words & {posixpath.basename(each.folder), each.tool} for each in rivals)
            if len(rivals) == 1 and at_root and _ci_prefers(root, check, rivals[0]):
                caches = (*check.caches, *rivals[0].caches)
                checks = [each for each in checks if each not in rivals]
                checks.append(replace(check, caches=caches, install=rivals[0].install))
            elif (at_root or wraps) and not (check.kind == "test" and tests_left(root, checks)):
                if check.kind == "test":
                    root.leave_out(" ".join(check.command), f"the tests are run with {rivals[0].tool}")
            elif check.kind != "build" or not (has_native and _tests(checks)):
                checks = [*checks, check]
    return checks


def _ci_prefers(root: Folder, task: DetectedCheck, native: DetectedCheck) -> bool:
    """True if CI runs this task and never the tool itself, which suggests that the task adds something."""
    is_replaceable = task.kind == "test" and not (native.junit or native.built_by or "/" in native.executable)
    runs_native = root.ci_runs(native.tool, *(["test"] if "test" in native.command else []))
    return is_replaceable and root.ci_runs(*task.command[:2]) and not runs_native
