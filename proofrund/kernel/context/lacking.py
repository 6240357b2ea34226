"""Finds the ignored files and the programs that a run looked for in vain. They count when they appear."""

import os
import re
from itertools import islice

from proofrund.kernel.context.run_paths import RunPaths
from proofrund.kernel.host import git
from proofrund.kernel.host.process import program_paths, resolve
from proofrund.kernel.runner.results.outcomes import plain_text
from proofrund.kernel.runner.run import ObservedRun

_COMPLAINT = r"(?i)no such file|not found|does not exist|ENOENT|(?:cannot|can't|could not|failed to) \w"
_PATH = r"[\w@+./-]+"
_NO_PROGRAM = r"([\w.+-]+): (?:command not found|not found|No such file or directory)$"
_MAX_LINES, _MAX_LINE_LENGTH, _MAX_PROGRAMS = 50, 1000, 5


def files(seen: ObservedRun, paths: RunPaths, folder: bytes) -> set[bytes]:
    """Returns the modules that the hooks missed, and the files that a failed run complained of."""
    sought = seen.reported.of_all("missing")
    names = {name for name in map(paths.name_of, sought) if paths.is_covered(os.path.dirname(name))}
    if not seen.passed:
        words = [os.fsencode(word) for line in _complaints(seen) for word in re.findall(_PATH, line)]
        sought += [os.path.normpath(os.path.join(paths.seen_root, folder, word)) for word in words]
        names |= set(map(paths.name_of, sought))
        # A package is a folder, and a rule such as `generated/` matches only what is known to be one.
        names |= {name.removesuffix(b".py") + b"/" for name in names}
    asked = sorted(name for name in names if _could_appear(name.rstrip(b"/"), paths))
    ignored = git.ignored_paths(paths.root, asked, ok=(0, 1, 128)) if asked else set()
    return {name.rstrip(b"/") for name in ignored}


def programs(seen: ObservedRun, folder: bytes, search_path: str) -> set[bytes]:
    """Returns each place on PATH for the programs that a shell or make did not find, in a failed run."""
    lines = [] if seen.passed else _complaints(seen)
    names = {found[1] for line in lines if (found := re.search(_NO_PROGRAM, line))}
    absent = sorted(name for name in names if not resolve(name, folder, search_path))[:_MAX_PROGRAMS]
    places = (path for name in absent for path in program_paths(name, folder, search_path))
    return {os.path.normpath(path) for path in places if not os.path.lexists(path)}


def _complaints(seen: ObservedRun) -> list[str]:
    """Nothing shows a failed `open`, so the output is asked. A wrong word can only make a FAIL STALE."""
    lines = dict.fromkeys(line[:_MAX_LINE_LENGTH] for line in reversed(plain_text(seen.output).splitlines()))
    return list(islice(filter(re.compile(_COMPLAINT).search, lines), _MAX_LINES))


def _could_appear(name: bytes, paths: RunPaths) -> bool:
    if not name or name.startswith(b"/") or paths.is_routine(name):
        return False
    path = paths.root + b"/" + name
    folder = os.path.dirname(path)
    # Git refuses a whole question if one path lies beyond a link.
    return not os.path.lexists(path) and os.path.realpath(folder) == folder
