"""Lists the packages in a Python environment or a `node_modules`, without running either."""

import os
import re
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

import msgspec

from proofrund.kernel.context.parts import Items
from proofrund.kernel.host.files import contents

OTHER_DETAILS = b""
"""The name of the item that stands for all else in a package manager's state file."""
_NODE_STATE_FILES = (b".package-lock.json", b".pnpm/lock.yaml", b".yarn-state.yml", b".yarn-integrity")
# Only `why` depends on these, to name what changed in the state of pnpm or Yarn.
_NAME_AT_VERSION = rb"""(?m)^ {0,2}['"]?/?(@?[^@\s'"]+)@(?:npm:)?(\d[^\s:('"]*)"""
_TARBALL = rb'/((?:@[^/"]+/)?[^/"]+)/-/[^/"]*?-(\d+\.[^/"]*)\.tgz'
_GENERATED_AT_INSTALL = rb"(?m)^(?:\.\./|[^,\n]*(?:\.dist-info/|\.pyc,)).*\n?"


class Listing(NamedTuple):
    items: Items
    """Each package's version, and after a space whatever else tells two copies of it apart."""
    sources: list[bytes]
    """The listing holds for as long as these paths keep their stamps."""


class _Origin(msgspec.Struct):
    url: str = ""
    dir_info: dict[str, bool] = {}


class _Package(msgspec.Struct):
    name: str = ""
    version: str = ""


class _NpmState(msgspec.Struct):
    """The rest of the file names the project's folder, which differs between worktrees."""

    packages: msgspec.Raw


def names_in(folder: bytes) -> list[bytes]:
    """Returns none for a folder that is missing or unreadable."""
    with suppress(OSError):
        return sorted(os.listdir(folder))
    return []


def python_packages(folder: bytes) -> Listing:
    found = Listing({}, [folder])
    for entry in python_metadata(folder):
        name, _, version = entry.rpartition(b".")[0].partition(b"-")
        metadata = folder + b"/" + entry
        if entry.endswith(b".dist-info") and not os.access(metadata + b"/RECORD", os.F_OK):
            found.sources.append(metadata)  # it is being installed
        version = (version.partition(b"-py")[0] or b"installed") + _build_of(metadata)
        found.items[name.lower()] = b", ".join(filter(None, (found.items.get(name.lower()), version)))
    return found


def python_metadata(folder: bytes) -> list[bytes]:
    return [name for name in names_in(folder) if name.endswith((b".dist-info", b".egg-info"))]


def _build_of(metadata: bytes) -> bytes:
    """A package from a URL or a folder can change and keep its version, so its files' hashes count too."""
    if not os.access(metadata + b"/direct_url.json", os.F_OK):
        return b""
    with suppress(OSError, msgspec.DecodeError):
        origin = msgspec.json.decode(_read(metadata + b"/direct_url.json"), type=_Origin)
        if origin.dir_info.get("editable"):
            return b" editable" + _source_of(metadata, origin.url)
    return b" " + _short_digest(re.sub(_GENERATED_AT_INSTALL, b"", _read(metadata + b"/RECORD")))


def _source_of(metadata: bytes, url: str) -> bytes:
    """Says where an editable install points, from the root of the checkout that holds its environment."""
    from urllib.parse import unquote_to_bytes

    checkout = os.path.realpath(metadata)
    while not os.path.lexists(checkout + b"/.git"):
        if checkout == (checkout := os.path.dirname(checkout)):
            return b""
    source = os.path.realpath(unquote_to_bytes(url.removeprefix("file://"))) + b"/"
    return b" " + _short_digest(source.removeprefix(checkout + b"/"))


def node_state_files(folder: bytes) -> list[bytes]:
    return [path for name in _NODE_STATE_FILES if os.access(path := folder + b"/" + name, os.F_OK)]


def node_packages(folder: bytes) -> Listing:
    """Reads the package manager's state file. Where there is none, it reads every package."""
    present = {name for name in names_in(folder) if not name.startswith(b".")}
    if not (state_files := node_state_files(folder)):
        manifests = {name: b"%b/%b/package.json" % (folder, name) for name in node_package_names(folder)}
        scopes = [folder + b"/" + name for name in present if name.startswith(b"@")]
        items = {name: _version_in(_read(path)) for name, path in manifests.items()}
        return Listing(items, [folder, *scopes, *manifests.values()])
    items, details = {}, b"\0".join(sorted(present))
    for path in state_files:
        versions, state = _node_state(_read(path))
        items |= versions
        details += state
    return Listing(items | {OTHER_DETAILS: _short_digest(details)}, [folder, *state_files])


def node_package_names(folder: bytes) -> list[bytes]:
    names = [name for name in names_in(folder) if not name.startswith(b".")]
    scoped = [s + b"/" + name for s in names if s.startswith(b"@") for name in names_in(folder + b"/" + s)]
    return [name for name in names if not name.startswith(b"@")] + scoped


def name_of_node_package(folder: bytes) -> str:
    return _manifest(_read(folder + b"/package.json")).name


def _node_state(data: bytes) -> tuple[Items, bytes]:
    """Returns the versions that a state file names, and the part of it that must not change."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        packages = msgspec.json.decode(data, type=_NpmState).packages
        listed = msgspec.json.decode(packages, type=dict[str, _Package]).items()
        return {p.removeprefix("node_modules/").encode(): each.version.encode() for p, each in listed}, bytes(
            packages
        )
    versions: dict[bytes, set[bytes]] = {}
    for name, version in re.findall(_TARBALL if data.startswith(b"{") else _NAME_AT_VERSION, data):
        versions.setdefault(name, set()).add(version)
    return {name: b", ".join(sorted(each)) for name, each in versions.items()}, data


def _version_in(manifest: bytes) -> bytes:
    return b"%b %b" % (_manifest(manifest).version.encode() or b"installed", _short_digest(manifest))


def _manifest(data: bytes) -> _Package:
    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return msgspec.json.decode(data, type=_Package)
    return _Package()


def _read(path: bytes) -> bytes:
    with suppress(OSError):
        return contents(path) or b""
    return b""


def _short_digest(data: bytes) -> bytes:
    return sha256(data).hexdigest()[:16].encode()
