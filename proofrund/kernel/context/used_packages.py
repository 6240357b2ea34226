"""Finds the packages that a check uses although its `inputs` leave them out, so that they count too.

A package starts to use another by an edit to one of the check's inputs. That makes the check run again,
so it is enough to look when it runs.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Set

from proofrund.kernel.config.model import Check
from proofrund.kernel.context.parts import UNSETTLED, Kind, Part
from proofrund.kernel.context.run_paths import ctime_ns
from proofrund.kernel.fingerprint.tree import Lookup
from proofrund.kernel.runner.site import Site

_LEAVES_OUT_A_FOLDER = r"!/((?:[^][*?\\]|\[.\])+)/"


def left_out_folders(check: Check) -> set[str]:
    matches = filter(None, (re.fullmatch(_LEAVES_OUT_A_FOLDER, pattern) for pattern in check.inputs))
    return {posixpath.normpath(re.sub(r"\[(.)\]", r"\1", match[1])) for match in matches}


def parts(check: Check, folder: bytes, site: Site, used: Iterable[bytes], edited: Set[bytes]) -> list[Part]:
    """Returns a part for each such package.

    `folder` is the config's. `used` are the files outside the inputs that the run loaded or opened, and
    `edited` those that changed during it.
    """
    if not (left_out := left_out_folders(check)):
        return []
    from proofrund.kernel.config.detection import folders_used  # slow to import

    files = Lookup(site.start.tree)
    names = [os.fsdecode(path) for path, _ in files.folder(folder).walk()]
    top = os.path.join(site.path, folder)
    # The graph is read from the disk. The ctimes keep one that saw a passing edit from being used again.
    ctimes = tuple(ctime_ns(top + b"/" + os.fsencode(name)) for name in names)
    in_graph = folders_used(top, names, (files.folder(folder).digest, ctimes), check.command, left_out)
    sources = [path for path in used if files.leaf(path)]
    found = []
    for name in sorted(left_out):
        place = os.path.join(folder, os.fsencode(name))
        if name in in_graph or _any_within(sources, place):
            value = UNSETTLED if _any_within(edited, place) else files.folder(place).digest
            found.append(Part(Kind.USED_PACKAGE, place, {b"": value}))
    return found


def _any_within(paths: Iterable[bytes], folder: bytes) -> bool:
    return any(path.startswith(folder + b"/") for path in paths)
