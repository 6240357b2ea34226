"""Takes down the context of one run."""

import os
from collections.abc import Iterable, Set
from contextlib import suppress
from typing import NamedTuple, Self

from proofrund.kernel.context import environments, lacking, other_code, used_packages
from proofrund.kernel.context.earlier_runs import EarlierRuns
from proofrund.kernel.context.ignored_files import CAN_WATCH_OPENS, IgnoredFiles, Touched
from proofrund.kernel.context.packages import node_state_files, python_metadata
from proofrund.kernel.context.parts import ABSENT, NO_CONTEXT, UNSETTLED, Context, Kind, Part
from proofrund.kernel.context.present import GitState, folders_up, holds_settings
from proofrund.kernel.context.run_paths import RunPaths, ctime_ns
from proofrund.kernel.context.used_files import FileSorter
from proofrund.kernel.errors import NoKeyError, ProofRunError, failure
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.host.process import Caller, program_paths, resolve
from proofrund.kernel.log.keys import load_or_make_key
from proofrund.kernel.runner.command import Command
from proofrund.kernel.runner.run import ObservedRun, executable_of
from proofrund.kernel.runner.site import Site
from proofrund.kernel.worktree import UNDECLARED, Project

_KNOWN_BEFOREHAND = (Kind.READ, Kind.PROGRAM, Kind.GIT, Kind.DOTENV)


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
        counts_ignored_reads: bool = True,
    ) -> None:
        """Without `counts_ignored_reads`, an ignored file counts only as a module."""
        self._counts_ignored_reads = counts_ignored_reads and not command.image
        self._project, self._command, self._site, self._state = project, command, site, state
        self._check = project.declared(name, command) or UNDECLARED
        self._root, self._present = project.worktree.root, project.worktree.present
        self._folder = os.fsencode(command.folder)
        self._search_path = {**caller.env, **command.env}.get("PATH", os.defpath)
        self._subject = Lookup(subject)
        self.executable = executable_of(command, self._root, caller)
        self.earlier = EarlierRuns(project, name, command, subject)
        self._sorter = FileSorter(project, self._check, command, self.earlier)
        self._files: IgnoredFiles | None = None
        with suppress(NoKeyError):  # recording the receipt meets it too, and says so
            load_or_make_key()  # `.env` is hashed under a secret that comes from the key
        # What is known to matter is read now too, so that a change during the run shows.
        known = [part for part in self.earlier.last.parts if part.kind in _KNOWN_BEFOREHAND]
        if self.earlier.last is NO_CONTEXT and not command.image:  # nothing says yet that it runs no git
            known.append(Part(Kind.GIT, b"", {}))
        self._before = {
            (part.kind, part.place): self._present.items(part, state)
            for part in (*known, Part(Kind.DOTENV, self._folder, {}))
        }

    def __enter__(self) -> Self:
        if not (self._state.is_staged or self._command.image):
            if CAN_WATCH_OPENS and self._project.worktree.is_live:
                # What the daemon opened for a status during the run would count as read by the run.
                self._present.settle(self.earlier.file_parts(), self._project.may_watch_context)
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
        """The folder in which the hooks must report what is opened, if nothing else will see that.

        inotify is no use for other packages. Their own checks run at the same time, and it names no process.
        """
        is_needed = self._relies_on_hooks or used_packages.left_out_folders(self._check)
        return self._site.seen_root if is_needed else None

    @property
    def _relies_on_hooks(self) -> bool:
        """True if only the hooks can say which ignored files were opened."""
        return self._counts_ignored_reads and not (self._files and self._files.sees_reads)

    def conclude(
        self, seen: ObservedRun, tree: Node, built_in_copy: bool = False, edited: Set[bytes] = frozenset()
    ) -> RecordedContext:
        """Never raises, since a failed run that went unrecorded would leave an earlier PASS standing.

        `edited` are the covered files that changed during the run, whether or not they are inputs.
        """
        try:
            if seen.reported.gap:
                raise ProofRunError(seen.reported.gap)
            if seen.image_id:
                return RecordedContext(self._in_container(seen), None)
            return self._conclude(seen, tree, built_in_copy, edited)
        except (ProofRunError, OSError) as error:
            return RecordedContext(NO_CONTEXT, f"its context could not be read: {failure(error)}")

    def _in_container(self, seen: ObservedRun) -> Context:
        """Nothing else of this machine reached the run."""
        name = self._command.image.encode()
        files = self._part(Kind.READ, names=(path for path in seen.given if not self._subject.leaf(path)))
        parts = [Part(Kind.IMAGE, name, {name: seen.image_id.encode()}), *([files] if files.items else [])]
        return Context(parts + self._used_packages(seen, frozenset()), dict(seen.junit_digests))

    def _used_packages(self, seen: ObservedRun, edited: Set[bytes]) -> list[Part]:
        folder = self._project.folder
        return used_packages.parts(self._check, folder, self._site, self._subject, seen.reported, edited)

    def _conclude(
        self, seen: ObservedRun, tree: Node, built_in_copy: bool, edited: Set[bytes]
    ) -> RecordedContext:
        known = self.earlier.last.items_of(Kind.READ, Kind.PROGRAM)
        paths = RunPaths(self._project, self._site.seen_root, Lookup(tree), seen.began_ns, known)
        self._seen, self._paths = seen, paths
        touched = self._files.touched(seen.began_ns) if self._files else Touched(set(), set(), set(), set())
        modules = [path for path in seen.reported.of_all("module") if not paths.is_temporary(path)]
        opened = [*touched.outside, *(self._root + b"/" + path for path in touched.read)]
        found = environments.python_folders(seen, opened, paths.is_temporary)
        python = sorted(folder for folder in found if not paths.is_covered(folder))
        programs = self._programs(touched.outside)
        node = environments.node_folders(seen, programs, self._site.seen_root)
        is_in_packages = tuple(folder + b"/" for folder in python)
        reported = [path for path in modules if not path.startswith(is_in_packages)]
        reported += seen.reported.of_all("opened") if self._relies_on_hooks else []
        if self._state.is_staged:
            files = self._sorter.in_copy(paths, reported)
        else:
            files = self._sorter.in_worktree(seen, paths, reported, touched)
        programs |= lacking.programs(seen, os.path.join(self._root, self._folder), self._search_path)
        # A `.env` is only ever stored by its keyed digest.
        used = files.names[Kind.READ] | files.names.get(Kind.WRITTEN, set())
        dotenv = {n for n in used if holds_settings(os.path.basename(n)) and not n.startswith(b"/")}
        elsewhere = set(map(os.path.dirname, dotenv)).difference(folders_up(self._folder))
        parts = [
            *map(self._python_part, python),
            *map(self._node_part, sorted(environments.without_workspace_members(node))),
            self._part(Kind.PROGRAM, names=self._own_programs(programs, touched.written)),
            *(self._part(Kind.DOTENV, folder) for folder in (self._folder, *sorted(elsewhere))),
            *(self._part(kind, names=names - dotenv) for kind, names in files.names.items()),
        ]
        if (refs := seen.reported.git_worktrees.get(self._site.seen_root)) is not None:
            parts += [self._part(Kind.GIT, place) for place in (b"", *sorted(refs))]
        if self._state.is_staged:
            if built_in_copy or self._check.needs or self._check.outputs or self.earlier.used_ignored_files:
                parts.append(Part(Kind.STAGED, b"", {b"": b"staged"}))
        elif not seen.passed:
            parts.append(self._part(Kind.FOLDERS, self._project.folder))
            parts.append(Part(Kind.LEFTOVER, b"", dict.fromkeys(sorted(files.leftover), b"present")))
            parts = self.earlier.with_what_is_lacking(parts)
        parts = [part for part in parts if part.items or part.kind in (Kind.PYTHON, Kind.NODE, Kind.DOTENV)]
        self._present.save()

        others = other_code.OtherCheckouts(self._site.seen_root, self._project.folder, paths.covered)
        loaded = set(map(paths.name_of, modules))
        parts += self._used_packages(seen, edited)
        backdated = {} if self._state.is_staged else self.earlier.backdated(tree, touched.written, loaded)
        doubt = others.in_links(node) or others.in_modules(modules) or other_code.of_backdated(backdated)
        context = Context(parts, dict(seen.junit_digests), backdated, sorted(files.disowned))
        return RecordedContext(context, doubt)

    def _part(self, kind: Kind, place: bytes = b"", names: Iterable[bytes] = ()) -> Part:
        now = self._present.items(Part(kind, place, dict.fromkeys(sorted(names), ABSENT)), self._state)
        before = self._before.get((kind, place))
        if before is None:
            return Part(kind, place, now)
        names = before.keys() | now.keys() if kind is Kind.DOTENV else before.keys() & now.keys()
        moved = {name for name in names if before.get(name) != now.get(name)}
        # What changes during two runs in a row is changed by the check itself.
        own = {name for name, value in self.earlier.last.items_of(kind).items() if value == UNSETTLED}
        return Part(kind, place, now | dict.fromkeys(moved - own, UNSETTLED))

    def _python_part(self, folder: bytes) -> Part:
        """A run may install packages. But none may change after its last Python has started."""
        part = self._part(Kind.PYTHON, self._paths.name_of(folder))
        listings = [each.split(b"\n") for each in self._seen.reported.outer["packages seen"]]
        seen = next((set(names) for where, *names in reversed(listings) if where == folder), None)
        now = set(python_metadata(os.path.join(self._root, part.place)))
        late = (seen ^ now) if seen is not None else set()
        return Part(
            part.kind, part.place, part.items | {n.partition(b"-")[0].lower(): UNSETTLED for n in late}
        )

    def _node_part(self, folder: bytes) -> Part:
        part = self._part(Kind.NODE, self._paths.name_of(folder))
        started_ms = max(
            map(int, filter(bytes.isdigit, self._seen.reported.outer["node started"])), default=0
        )
        is_late = started_ms and any(ctime_ns(path) > started_ms * 10**6 for path in node_state_files(folder))
        is_as_before = any(p.place == part.place and p.items == part.items for p in self.earlier.last.parts)
        was_late = UNSETTLED in self.earlier.last.items_of(Kind.NODE).values()
        if is_late and not (is_as_before or was_late):
            return Part(part.kind, part.place, part.items | {b"": UNSETTLED})
        return part

    def _programs(self, opened_outside: set[bytes]) -> set[bytes]:
        found = {
            *(reported := self._seen.reported.of_all("program")),
            *map(os.path.realpath, reported),  # as the list of processes has it, unless that missed it
            *(process.program for process in self._seen.processes),
        }
        found |= {path for path in opened_outside if os.path.basename(path) != b"proofrun"}
        found = {path for path in found if os.access(path, os.X_OK) and not self._paths.is_temporary(path)}
        if self._command.each:  # it may have ended too soon to be seen
            lister = resolve(self._command.each[0], os.path.join(self._root, self._folder), self._search_path)
            found |= {lister.path.encode()} if lister else set()
        if self.executable:
            return found | {self.executable.path.encode()}
        return found | set(
            program_paths(self._command.argv[0], os.path.join(self._root, self._folder), self._search_path)
        )

    def _own_programs(self, programs: set[bytes], written: set[bytes]) -> set[bytes]:
        """Leaves out those that the fingerprint covers, and those that the run itself built."""
        started = self.executable and self._paths.name_of(self.executable.path.encode())
        names = {
            name for name in map(self._paths.name_of, programs) if not self._subject.leaf(name)
        } - written
        return {name for name in names if name == started or not self._paths.is_in_cargos_build(name)}
