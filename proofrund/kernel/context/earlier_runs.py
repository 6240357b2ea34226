"""What a project's earlier receipts tell a new run about its context."""

import os
from collections.abc import Iterable
from contextlib import suppress

from proofrund.kernel.context import borrowed_parts, other_code
from proofrund.kernel.context.ignored_files import matching
from proofrund.kernel.context.parts import FILE_KINDS, NO_CONTEXT, Kind, Part
from proofrund.kernel.context.present import GitState
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.tree import Lookup, Node
from proofrund.kernel.log.history import ANY_HEAD
from proofrund.kernel.runner.command import Command
from proofrund.kernel.worktree import Project

_READ_BY_CARGO = (b".rs", b"Cargo.toml")


class EarlierRuns:
    def __init__(self, project: Project, name: str, command: Command, subject: Node) -> None:
        self._project, self._name, self._subject, self._log = (
            project,
            name,
            Lookup(subject),
            project.worktree.log,
        )
        with self._log.evidence() as (history, _), self._log.borrowed() as borrowed:
            self._latest = dict(history.latest(project.name))
            runs = history.runs(project.name, name, command.invocation)
            on_this_code = runs and next(runs.on(subject.digest.hex(), ANY_HEAD), None)
            lent = (each.history.runs(project.name, name, command.invocation) for each in borrowed.readers)
            self._elsewhere = [each.latest for each in lent if each]
        self.last = self._log.data.context(runs.latest) if runs else NO_CONTEXT
        """The context of the same command's last run, on whatever code."""
        self.junit = self._log.data.context(on_this_code.receipt).junit if on_this_code else {}
        others = [other for other in project.config.checks if other != name]
        self._others_patterns = self._patterns(others)
        self.declared_outputs = matching(project, self._others_patterns)
        """The files that other checks have declared as their outputs, before the run."""

    @property
    def others_declared(self) -> set[bytes]:
        """The same after the run. A check that ran beside this one may have written them."""
        return set(matching(self._project, self._others_patterns))

    @property
    def used_ignored_files(self) -> bool:
        return any(self.last.items_of(*FILE_KINDS, Kind.STAGED).values())

    def file_parts(self) -> list[Part]:
        """Returns the files that each check's last run read or built."""
        contexts = map(self._log.data.context, self._latest.values())
        return [part for context in contexts for part in context.parts if part.kind in FILE_KINDS]

    def outputs_of(self, checks: Iterable[str]) -> list[bytes]:
        contexts = [self._log.data.context(self._latest[name]) for name in checks if name in self._latest]
        return [path for context in contexts for path in context.items_of(Kind.WRITTEN, Kind.OUTPUT)]

    def written_by_strangers(self, untouched: set[bytes]) -> set[bytes]:
        """Returns the earlier outputs that seem to be another program's, such as a dev server's.

        Nothing shows who writes a file. One that this run neither wrote nor opened is let go if it changed
        between runs, and every other check has shown that it does not read it.
        """
        checks = self._project.config.checks
        if not untouched or any(
            self._name in check.needs or (name != self._name and name not in self._latest)
            for name, check in checks.items()
        ):
            return set()
        for receipt in self._latest.values():
            untouched = untouched - self._log.data.context(receipt).items_of(Kind.READ).keys()
        left = self.last.items_of(Kind.WRITTEN)
        part = Part(Kind.WRITTEN, b"", {name: left[name] for name in untouched & left.keys()})
        now = self._project.worktree.present.items(part, GitState(None, self._log.git_dir))
        return untouched.intersection(self.last.disowned) | {name for name in now if now[name] != left[name]}

    def with_what_is_lacking(self, parts: list[Part]) -> list[Part]:
        """Adds to a failed run's parts what the check uses in other worktrees and this one lacks."""
        theirs = (part for receipt in self._elsewhere for part in self._log.data.context(receipt).parts)
        return borrowed_parts.with_what_is_lacking(parts, theirs, self._project.worktree.root)

    def backdated(self, tree: Node, written: set[bytes], loaded: set[bytes]) -> dict[bytes, int]:
        """Returns the sources whose change a build that goes by mtimes would have missed.

        It takes a build to reuse: outputs that this run left as they were, or Cargo's. `loaded` are the
        modules that an interpreter read for itself.
        """
        root = self._project.worktree.root
        found: dict[bytes, int] = {}
        for path, mtime_ns in self.last.backdated.items():
            found |= other_code.backdated(root, [path], mtime_ns + 1)
        has_cargo = any(
            self._subject.leaf(os.path.join(top, b"Cargo.toml")) for top in (self._project.folder, b"")
        )
        has_reused = False
        for name, receipt in self._latest.items():
            context = self._log.data.context(receipt)
            outputs = {
                *context.items_of(Kind.WRITTEN, Kind.OUTPUT, Kind.LEFTOVER),
                *context.disowned,
            } - written
            reused = name == self._name and any(os.path.isfile(root + b"/" + path) for path in outputs)
            has_reused |= reused
            if reused or has_cargo:
                with suppress(ConfigError):  # its inputs match no file
                    differences = (
                        self._log.data.differences(receipt, self._project.subject(name).of(tree)) or ()
                    )
                    changed = [
                        p
                        for kind, p in differences
                        if kind == "changed" and (reused or p.endswith(_READ_BY_CARGO))
                    ]
                    found |= other_code.backdated(root, changed, int(receipt.started_at.timestamp() * 1e9))
        is_rebuilt = bool(written) and not has_reused and not has_cargo
        return (
            {}
            if is_rebuilt
            else {p: t for p, t in found.items() if self._subject.leaf(p) and p not in loaded}
        )

    def _patterns(self, checks: Iterable[str]) -> Patterns:
        typed = [pattern for name in checks for pattern in self._project.config.checks[name].outputs]
        return Patterns(from_root(typed, os.fsdecode(self._project.folder)))
