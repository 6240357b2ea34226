"""Finds the checks that a project already has, by reading its files. It runs nothing."""

from dataclasses import replace
from pathlib import Path

from proofrund.kernel.config.detection import cargo, go, make, node, python
from proofrund.kernel.config.detection.detected import KINDS, DetectedCheck, Kind

__all__ = ["KINDS", "DetectedCheck", "Kind", "detect_checks"]


def detect_checks(folder: Path) -> list[DetectedCheck]:
    """Returns the detected checks in the order of `KINDS`, with unique names."""
    found = [check for ecosystem in (python, node, go, cargo) for check in ecosystem.detect(folder)]
    # A Makefile beside another build tool mostly wraps it, and the tests would run twice.
    covered = {check.kind for check in found}
    found += [check for check in make.detect(folder) if check.kind not in covered]

    named: dict[str, DetectedCheck] = {}
    for check in sorted(found, key=lambda check: KINDS.index(check.kind)):
        name = f"{check.name}-{check.tool}" if check.name in named else check.name
        named[name] = replace(check, name=name)
    return list(named.values())
