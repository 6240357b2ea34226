"""Sorts the uncovered files of a run into those that it rested on and those that it built."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from proofrund.kernel.config.model import Check
from proofrund.kernel.context import lacking
from proofrund.kernel.context.earlier_runs import EarlierRuns
from proofrund.kernel.context.ignored_files import Touched, matching
from proofrund.kernel.context.parts import ABSENT, UNSETTLED, Kind
from proofrund.kernel.context.routine_files import is_log_or_report
from proofrund.kernel.context.run_paths import RunPaths
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.run import ObservedRun
from proofrund.kernel.worktree import Project


class UsedFiles(NamedTuple):
    names: dict[Kind, set[bytes]]
    disowned: set[bytes]
    """See `Context.disowned`."""
    leftover: set[bytes]
    """See `Kind.LEFTOVER`."""


class FileSorter:
    """Make one before the run."""

    def __init__(self, project: Project, check: Check, command: Command, earlier: EarlierRuns) -> None:
        self._project, self._check, self._command, self._earlier = project, check, command, earlier
        self._needed = set(earlier.outputs_of(check.needs))

    def in_copy(self, paths: RunPaths, reported: list[bytes]) -> UsedFiles:
        return UsedFiles({Kind.READ: _read(paths, reported, set())}, set(), set())

    def in_worktree(
        self, seen: ObservedRun, paths: RunPaths, reported: list[bytes], touched: Touched
    ) -> UsedFiles:
        last = self._earlier.last
        declared = set(matching(self._project, self._patterns(self._check.outputs)))
        reports = self._patterns((*self._command.junit, *self._command.artifacts))
        written = {
            path
            for path in touched.written - self._earlier.others_declared
            if not (is_log_or_report(path) or reports.match(path) or paths.is_covered(path))
        }
        # A file that it used to only read, and that has now been written, may have been edited meanwhile.
        only_read = {
            name for name, value in last.items_of(Kind.READ).items() if value not in (ABSENT, UNSETTLED)
        }
        read = _read(paths, reported, touched.read) - touched.written
        read |= (written & only_read) | touched.read_whole | self._needed
        read |= lacking.files(seen, paths, os.fsencode(self._command.folder))
        # An incremental build skips what is up to date, so it still rests on what it read and wrote before.
        before = {*last.items_of(Kind.WRITTEN, Kind.LEFTOVER), *last.disowned}
        kept = set(filter(paths.is_uncovered_file, before - declared)) - written
        disowned = self._earlier.written_by_strangers(kept - read)
        kept -= disowned
        if kept or disowned or (declared - touched.written) or not seen.passed:
            read |= last.items_of(Kind.READ).keys() - written
        read -= declared | kept
        if not seen.passed:
            return UsedFiles({Kind.READ: read}, disowned, kept | (written & before) | declared)
        written = set() if self._check.outputs else (written | kept) - read
        return UsedFiles({Kind.READ: read, Kind.WRITTEN: written, Kind.OUTPUT: declared}, disowned, set())

    def _patterns(self, typed: Iterable[str]) -> Patterns:
        inside = [each for each in typed if ".." not in each]
        return Patterns(from_root(inside, os.fsdecode(self._project.folder)))


def _read(paths: RunPaths, reported: list[bytes], watched: set[bytes]) -> set[bytes]:
    """`reported` are the paths that the hooks named, and `watched` the names that inotify did."""
    hooked = set(map(paths.name_of, reported))
    names = watched | {n for n in hooked if not paths.is_routine(n) and paths.is_uncovered_file(n)}
    return {name for name in names if not name.endswith(b"pyvenv.cfg") and not paths.is_covered(name)}
