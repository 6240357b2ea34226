"""Detects the checks of a Cargo package or workspace."""

from pathlib import Path

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind
from proofrund.kernel.config.detection.manifests import has_any, lock_file_to_come, read_toml, table


def detect(folder: Path) -> list[DetectedCheck]:
    manifest = read_toml(folder / "Cargo.toml")
    if "package" not in manifest and "workspace" not in manifest:
        return []
    subcommands: dict[Kind, str] = {"build": "build", "test": "test"}
    lints = table(manifest, "lints") | table(manifest, "workspace", "lints")
    if "clippy" in lints or has_any(folder, "clippy.toml", ".clippy.toml"):
        subcommands["lint"] = "clippy"
    scope = ("--workspace",) if "workspace" in manifest else ()
    caches = ("/target/", *lock_file_to_come(folder, "Cargo.lock"))
    return [
        DetectedCheck(kind, kind, "cargo", ("cargo", subcommand, *scope), caches)
        for kind, subcommand in subcommands.items()
    ]
