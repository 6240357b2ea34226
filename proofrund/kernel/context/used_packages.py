"""Finds what a check uses of the packages that its `inputs` leave out, so that it counts too.

A package starts to use another by an edit to one of the check's inputs. That makes the check run again,
so it is enough to look when it runs.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Set

from proofrund.kernel.config.model import Check
from proofrund.kernel.context.parts import UNSETTLED, Kind, Part
from proofrund.kernel.context.present import folders_up
from proofrund.kernel.context.run_paths import ctime_ns
from proofrund.kernel.fingerprint.tree import FOLDER, Lookup
from proofrund.kernel.runner.process_reports import ProcessReports
from proofrund.kernel.runner.site import Site

_LEAVES_OUT_A_FOLDER = r"!/((?:[^][*?\\]|\[.\])+)/"
_MOST_FILES = 10
"""With more of a package's files opened, the whole package counts. That keeps a receipt small."""


def left_out_folders(check: Check) -> set[str]:
    matches = filter(None, (re.fullmatch(_LEAVES_OUT_A_FOLDER, pattern) for pattern in check.inputs))
    return {posixpath.normpath(re.sub(r"\[(.)\]", r"\1", match[1])) for match in matches}


def parts(
    check: Check, folder: bytes, site: Site, inputs: Lookup, reported: ProcessReports, edited: Set[bytes]
) -> list[Part]:
    """Returns a part for each package that the check uses, and for each file that it opened in the others.

    `folder` is the config's, and `edited` are the files that changed during the run.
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
    loaded, opened = (_outside(inputs, site, files, reported.of_all(kind)) for kind in ("module", "opened"))
    with_modules = {up for path in loaded if files.leaf(path) for up in folders_up(path)}
    used = []
    for name in sorted(left_out):
        place = os.path.join(folder, os.fsencode(name))
        within = sorted(path for path in opened if path.startswith(place + b"/"))
        is_copied = not opened.isdisjoint(folders_up(place))
        is_whole = name in in_graph or place in with_modules or is_copied or len(within) > _MOST_FILES
        used += [place] if is_whole else within
    moved = {up for path in edited for up in folders_up(path)}
    return [
        Part(Kind.USED_PACKAGE, path, {b"": UNSETTLED if path in moved else files.digest(path)})
        for path in used
    ]


def _outside(inputs: Lookup, site: Site, files: Lookup, paths: Iterable[bytes]) -> set[bytes]:
    """Returns the names of those that are covered or absent, and are no input."""
    top = site.seen_root + b"/"
    names = {path.removeprefix(top) for path in paths if path.startswith(top)}
    return {
        name
        for name in names
        if (inputs.leaf(name) or FOLDER)[:1] == FOLDER
        and (files.leaf(name) or not os.path.lexists(site.path + b"/" + name))
    }
