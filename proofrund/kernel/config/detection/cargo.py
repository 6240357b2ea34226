"""Detects the checks of a Cargo package, or of each member of a workspace."""

from typing import Any

from proofrund.kernel.config.detection.detected import DetectedCheck, Kind, Package, Workspace
from proofrund.kernel.config.detection.folder import Folder, joined, strings, table

_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")


def detect(folder: Folder) -> list[DetectedCheck]:
    manifest = folder.toml("Cargo.toml")
    if "package" not in manifest and "workspace" not in manifest:
        return []
    subcommands: dict[Kind, str] = {"build": "build", "test": "test"}
    lints = table(manifest, "lints") | table(manifest, "workspace", "lints")
    if "clippy" in lints or folder.has("clippy.toml", ".clippy.toml"):
        subcommands["lint"] = "clippy"
    scope = ("--workspace",) if "workspace" in manifest else ()
    caches = ("/target/", *folder.lock_file_to_come("Cargo.lock"))
    return [
        DetectedCheck(kind, "cargo", ("cargo", subcommand, *scope), caches)
        for kind, subcommand in subcommands.items()
    ]


def workspace(root: Folder) -> Workspace | None:
    manifest = root.toml("Cargo.toml")
    settings = table(manifest, "workspace")
    excluded = [f"!{name}/**" for name in strings(settings.get("exclude"))]
    possible = root.holding("Cargo.toml", ["**", *excluded]) if "workspace" in manifest else []
    folders = [".", *root.holding("Cargo.toml", [*strings(settings.get("members")), *excluded])]
    # A patch can put a member under any dependency.
    patched = {name for source in table(manifest, "patch").values() for name in table(source)}
    packages = []
    for folder in folders:
        own = root.toml(f"{folder}/Cargo.toml")
        uses = set(patched)
        for name, source in _dependencies(own):
            base = "." if source.get("workspace") else folder
            source = table(settings, "dependencies", name) if source.get("workspace") else source
            uses.add(str(source.get("package", name)))
            # A path dependency is a member even if `members` does not list it.
            if (path := joined(base, str(source.get("path", ".")))) in possible and path not in folders:
                folders.append(path)
        if (names := strings(table(own, "package").get("name"))) and names[0].isprintable():
            packages.append(Package(folder, (names[0],), frozenset(uses)))
    if len(packages) < 2:
        return None
    whole = detect(root)
    tests = [
        DetectedCheck(
            "test",
            "cargo",
            ("cargo", "test", "-p", names[0]),
            whole[0].caches,
            results="tests" if _has_tests(root.below(folder)) else "exit-code",
            folder=folder,
        )
        for folder, names, _ in packages
    ]
    return Workspace(packages, [check for check in whole if check.kind == "lint"] + tests)


def _has_tests(member: Folder) -> bool:
    return any("#[test]" in member.text(file) for file in member.named("*.rs"))


def _dependencies(manifest: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [
        (name, table(source))
        for section in (manifest, *table(manifest, "target").values())
        for key in _DEPENDENCIES
        for name, source in table(section, key).items()
    ]
