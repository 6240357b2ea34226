"""Takes down the context of one run."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, Self

from proofrund.kernel.context import environments, other_code
from proofrund.kernel.context.earlier_runs import EarlierRuns
from proofrund.kernel.context.ignored_files import IgnoredFiles, Touched, matching
from proofrund.kernel.context.packages import node_state_files, python_metadata
from proofrund.kernel.context.parts import ABSENT, NO_CONTEXT, UNSETTLED, Context, Kind, Part
from proofrund.kernel.context.present import GitState
from proofrund.kernel.context.routine_files import is_kept_by_a_tool, is_log_or_report
from proofrund.kernel.errors import NoKeyError, ProofRunError, failure
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.host import git
from proofrund.kernel.host.process import Caller, program_paths
from proofrund.kernel.log.keys import load_or_make_key
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.run import ObservedRun, executable_of
from proofrund.kernel.runner.site import Site
from proofrund.kernel.worktree import UNDECLARED, Project


class RecordedContext(NamedTuple):
    context: Context
    doubt: str | None
    """Why the run may have tested other code, and what to do about it."""


class ContextRecorder:
    """Run the command inside its `with` block, and then call `conclude`."""

    def __init__(
        self,
        project: Project,
        name: str,
        command: Command,
        caller: Caller,
        site: Site,
        state: GitState,
        subject: Node,
    ) -> None:
        self._project, self._command, self._site, self._state = project, command, site, state
        self._check = project.declared(name, command) or UNDECLARED
        self._root, self._present = project.worktree.root, project.worktree.present
        self._folder = os.fsencode(command.folder)
        self._search_path = {**caller.env, **command.env}.get("PATH", os.defpath)
        self._subject = Lookup(subject)
        self.executable = executable_of(command, self._root, caller)
        self.earlier = EarlierRuns(project, name, command, subject)
        self._needed = self.earlier.outputs_of(self._check.needs)
        self._files: IgnoredFiles | None = None
        with suppress(NoKeyError):  # recording the receipt meets it too, and says so
            load_or_make_key()  # `.env` is hashed under a secret that comes from the key
        # What is known to matter is read now too, so that a change during the run shows.
        known = [part for part in self.earlier.last.parts if part.kind in (Kind.READ, Kind.PROGRAM, Kind.GIT)]
        self._before = {
            part.kind: self._present.items(part, state)
            for part in (*known, Part(Kind.DOTENV, self._folder, {}))
        }

    def __enter__(self) -> Self:
        if not self._state.is_staged:
            outside = environments.worth_watching(self._search_path)
            self._files = IgnoredFiles(self._project, self.earlier.declared_outputs, outside)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_watching()

    def stop_watching(self) -> None:
        """Call it when the command exits, so that what ProofRun then opens is not taken for a read."""
        if self._files:
            self._files.stop()

    @property
    def reads_to_report(self) -> bytes | None:
        """The folder in which the hooks must report what is opened, if nothing else will see that."""
        return None if self._files and self._files.sees_reads else self._site.seen_root

    def conclude(self, seen: ObservedRun, tree: Node, built_in_copy: bool = False) -> RecordedContext:
        """Never raises, since a failed run that went unrecorded would leave an earlier PASS standing."""
        try:
            return self._conclude(seen, tree, built_in_copy)
        except (ProofRunError, OSError) as error:
            return RecordedContext(NO_CONTEXT, f"its context could not be read: {failure(error)}")

    def _conclude(self, seen: ObservedRun, tree: Node, built_in_copy: bool) -> RecordedContext:
        self._seen, self._covered = seen, Lookup(tree)
        touched = self._files.touched(seen.began_ns) if self._files else Touched(set(), set(), set())
        modules = [path for path in seen.reported.of_all("module") if not self._is_temporary(path)]
        opened = [*touched.outside, *(self._root + b"/" + path for path in touched.read)]
        python = environments.python_folders(seen, opened, self._is_temporary)
        programs = self._programs(touched.outside)
        node = environments.node_folders(seen, programs, self._site.seen_root)
        is_in_packages = tuple(folder + b"/" for folder in python if not self._is_covered(folder))
        files = self._file_parts(touched, [path for path in modules if not path.startswith(is_in_packages)])
        parts = [
            *(self._python_part(folder) for folder in sorted(python) if not self._is_covered(folder)),
            *map(self._node_part, sorted(environments.without_workspace_members(node))),
            self._part(Kind.PROGRAM, names=self._own_programs(programs, touched.written)),
            self._part(Kind.DOTENV, self._folder),
            *files,
        ]
        if self._site.seen_root in seen.reported.git_worktrees:
            parts.append(self._part(Kind.GIT))
        if self._state.is_staged:
            if built_in_copy or self._check.needs or self._check.outputs or self.earlier.used_ignored_files:
                parts.append(Part(Kind.STAGED, b"", {b"": b"staged"}))
        elif not seen.passed:
            parts.append(self._part(Kind.FOLDERS, self._project.folder))
            parts = self.earlier.with_what_is_lacking(parts)
        parts = [part for part in parts if part.items or part.kind in (Kind.PYTHON, Kind.NODE, Kind.DOTENV)]
        self._present.save()

        others = other_code.OtherCheckouts(self._site.seen_root, self._project.folder, self._covered)
        loaded = set(map(self._name_of, modules))
        backdated = {} if self._state.is_staged else self.earlier.backdated(tree, touched.written, loaded)
        doubt = others.in_links(node) or others.in_modules(modules) or other_code.of_backdated(backdated)
        return RecordedContext(Context(parts, dict(seen.junit_digests), backdated), doubt)

    def _part(self, kind: Kind, place: bytes = b"", names: Iterable[bytes] = ()) -> Part:
        now = self._present.items(Part(kind, place, dict.fromkeys(sorted(names), ABSENT)), self._state)
        before = self._before.get(kind)
        if before is None:
            return Part(kind, place, now)
        names = before.keys() | now.keys() if kind is Kind.DOTENV else before.keys() & now.keys()
        moved = {name for name in names if before.get(name) != now.get(name)}
        # What changes during two runs in a row is changed by the check itself.
        own = {name for name, value in self.earlier.last.items_of(kind).items() if value == UNSETTLED}
        return Part(kind, place, now | dict.fromkeys(moved - own, UNSETTLED))

    def _python_part(self, folder: bytes) -> Part:
        """A run may install packages. But none may change after its last Python has started."""
        part = self._part(Kind.PYTHON, self._name_of(folder))
        listings = [each.split(b"\n") for each in self._seen.reported.outer["packages seen"]]
        seen = next((set(names) for where, *names in reversed(listings) if where == folder), None)
        now = set(python_metadata(os.path.join(self._root, part.place)))
        late = (seen ^ now) if seen is not None else set()
        return Part(
            part.kind, part.place, part.items | {n.partition(b"-")[0].lower(): UNSETTLED for n in late}
        )

    def _node_part(self, folder: bytes) -> Part:
        part = self._part(Kind.NODE, self._name_of(folder))
        started_ms = max(
            map(int, filter(bytes.isdigit, self._seen.reported.outer["node started"])), default=0
        )
        is_late = started_ms and any(_ctime(path) > started_ms * 10**6 for path in node_state_files(folder))
        is_as_before = any(p.place == part.place and p.items == part.items for p in self.earlier.last.parts)
        was_late = UNSETTLED in self.earlier.last.items_of(Kind.NODE).values()
        if is_late and not (is_as_before or was_late):
            return Part(part.kind, part.place, part.items | {b"": UNSETTLED})
        return part

    def _programs(self, opened_outside: set[bytes]) -> set[bytes]:
        found = {
            *self._seen.reported.of_all("program"),
            *(process.program for process in self._seen.processes),
        }
        found |= {path for path in opened_outside if os.path.basename(path) != b"proofrun"}
        found = {path for path in found if os.access(path, os.X_OK) and not self._is_temporary(path)}
        if self.executable:
            return found | {self.executable.path.encode()}
        return found | set(
            program_paths(self._command.argv[0], os.path.join(self._root, self._folder), self._search_path)
        )

    def _own_programs(self, programs: set[bytes], written: set[bytes]) -> set[bytes]:
        """Leaves out those that the fingerprint covers, and those that the run itself built."""
        started = self.executable and self._name_of(self.executable.path.encode())
        names = {name for name in map(self._name_of, programs) if not self._subject.leaf(name)} - written
        return {name for name in names if name == started or not self._is_in_a_cache(name)}

    def _file_parts(self, touched: Touched, modules: list[bytes]) -> list[Part]:
        last, passed = self.earlier.last, self._seen.passed
        declared = (
            set()
            if self._state.is_staged
            else set(matching(self._project, self._patterns(self._check.outputs)))
        )
        reported = {*modules, *self._seen.reported.of_all("opened")}
        reported_names = {name for name in map(self._name_of, reported) if not self._is_routine(name)}
        read = touched.read | {name for name in reported_names if self._is_uncovered_file(name)}
        read = {name for name in read if not name.endswith(b"pyvenv.cfg") and not self._covered.leaf(name)}
        if self._state.is_staged:
            return [self._part(Kind.READ, names=read)]
        reports = self._patterns((*self._command.junit, *self._command.artifacts))
        written = {
            path
            for path in touched.written - self.earlier.others_declared
            if not (is_log_or_report(path) or reports.match(path) or self._covered.leaf(path))
        }
        # A file that it used to only read, and that has now been written, may have been edited meanwhile.
        edited = {
            name for name, value in last.items_of(Kind.READ).items() if value not in (ABSENT, UNSETTLED)
        }
        read = (read - touched.written) | (written & edited) | self._missing() | set(self._needed)
        # An incremental build skips what is up to date, so it still rests on what it read and wrote before.
        kept = {name for name in last.items_of(Kind.WRITTEN) if self._is_uncovered_file(name)} - written
        if kept or (declared - touched.written) or not passed:
            read |= last.items_of(Kind.READ).keys() - written
        if not passed:
            return [self._part(Kind.READ, names=read - declared - kept)]
        read -= declared | kept
        written = set() if self._check.outputs else (written | kept) - read
        return [
            self._part(Kind.READ, names=read),
            self._part(Kind.WRITTEN, names=written),
            self._part(Kind.OUTPUT, names=declared),
        ]

    def _missing(self) -> set[bytes]:
        """Returns the ignored modules that Python looked for in vain, such as local settings."""
        names = {self._name_of(path) for path in self._seen.reported.of_all("missing")}
        names = {
            name for name in names if not name.startswith(b"/") and self._is_covered(os.path.dirname(name))
        }
        names = {name for name in names if not os.path.lexists(self._root + b"/" + name)}
        return git.ignored_paths(self._root, sorted(names), ok=(0, 1, 128)) if names else set()

    def _patterns(self, typed: tuple[str, ...]) -> Patterns:
        return Patterns(
            from_root([each for each in typed if ".." not in each], os.fsdecode(self._project.folder))
        )

    def _name_of(self, path: bytes) -> bytes:
        """Returns the path from the root if it lies in the worktree or its copy, and else as it is."""
        for root in (self._site.seen_root, self._root):
            if (path + b"/").startswith(root + b"/"):
                return path[len(root) + 1 :]
        return path

    def _is_covered(self, path: bytes) -> bool:
        name = self._name_of(path)
        return not name or (not name.startswith(b"/") and bool(self._covered.leaf(name)))

    def _is_uncovered_file(self, name: bytes) -> bool:
        return not self._is_covered(name) and os.path.isfile(os.path.join(self._root, name))

    def _is_routine(self, name: bytes) -> bool:
        if name.startswith(b"/"):
            return False
        return any(map(is_kept_by_a_tool, name.split(b"/"))) or self._project.ignored.match(name)

    def _is_in_a_cache(self, name: bytes) -> bool:
        top = name.partition(b"/")[0]
        return bool(top) and os.path.exists(b"%b/%b/.rustc_info.json" % (self._root, top))

    def _is_temporary(self, path: bytes) -> bool:
        """True for something outside the worktree that the run itself made, or that is already gone."""
        if not self._name_of(path).startswith(b"/"):
            return False
        # An environment's packages folder is written to by mere use, so its parent is asked.
        made = _ctime(os.path.dirname(path) if path.endswith(b"-packages") else path)
        return not made or made >= self._seen.began_ns


def _ctime(path: bytes) -> int:
    """Returns 0 for a path that does not exist."""
    with suppress(OSError):
        return os.lstat(path).st_ctime_ns
    return 0
