"""Detects the checks of a Go module."""

from pathlib import Path

from proofrund.kernel.config.detection.detected import DetectedCheck
from proofrund.kernel.config.detection.manifests import has_any


def detect(folder: Path) -> list[DetectedCheck]:
    if not has_any(folder, "go.mod"):
        return []
    return [
        # Without -o, a module with one main package leaves its binary in the worktree.
        DetectedCheck("build", "build", "go", ("go", "build", "-o", "/dev/null", "./...")),
        DetectedCheck("lint", "lint", "go", ("go", "vet", "./...")),
        DetectedCheck("test", "test", "go", ("go", "test", "./...")),
    ]
