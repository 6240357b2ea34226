"""Decides whether the code changed while a run was testing it."""

from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from proofrund.kernel.errors import ConfigError
from proofrund.kernel.fingerprint.patterns import Patterns
from proofrund.kernel.fingerprint.subjects import Subject
from proofrund.kernel.fingerprint.tree import EMPTY, EXTRA, Lookup, Node, Snapshot, differences
from proofrund.kernel.host.files import same_version
from proofrund.kernel.runner.site import Site


class TestedCode(NamedTuple):
    """The code that a run's result is about."""

    snapshot: Snapshot
    subject: Node
    disturbed: Sequence[bytes]
    """Files that changed during the run. If there are any, the result proves nothing."""
    lost_events: bool
    head_moved: bool
    edited: Set[bytes] = frozenset()
    """All the files that changed during the run, inputs or not."""


class CodeUnderTest:
    """Tracks the code during one run. Create it before the run, and call `conclude` afterwards."""

    def __init__(
        self, site: Site, subject: Subject, regenerates: Patterns, expected: Node | None = None
    ) -> None:
        """If `expected` is given, any file that differs from it is disturbed, no matter when it changed."""
        self.before = subject.of(site.start.tree)
        self._site, self._subject, self._regenerates, self._meant = site, subject, regenerates, expected
        self._extras_before = subject.extra_readings
        self._at_start = Lookup(self.before)

    def invalidating(self, touched: Iterable[bytes]) -> list[bytes]:
        """Returns the touched files that invalidate the run, even if their old bytes are restored."""
        return [path for path in touched if self._at_start.leaf(path) and not self._regenerates.match(path)]

    def conclude(self) -> TestedCode:
        start, (end, touched, found_late, lost_events) = self._site.start, self._site.changes()
        try:
            after = self._subject.of(end.tree)
        except ConfigError:  # the run removed all of the check's inputs
            after = EMPTY
        if self._meant:
            lasting = _changed(self._meant, self.before) | _changed(self._meant, after)
        else:
            lasting = _changed(self.before, after) - found_late
        disturbed = sorted({*lasting, *self.invalidating(touched), *self._rewritten_extras()})
        subject, tree = (self.before, start.tree) if disturbed else (after, end.tree)
        edited = {*(_changed(start.tree, end.tree) - found_late), *filter(Lookup(start.tree).leaf, touched)}
        head_moved = end.head != start.head
        return TestedCode(Snapshot(start.head, tree), subject, disturbed, lost_events, head_moved, edited)

    def _rewritten_extras(self) -> list[bytes]:
        """Returns the extra inputs that were rewritten during the run.

        Extra inputs are not watched, so what such a file held in the meantime is unknown.
        """
        now = self._subject.extra_readings
        names = [name for name, then in self._extras_before.items() if not same_version(then, now.get(name))]
        paths = [name.removeprefix(EXTRA) for name in names]
        return [path for path in paths if not self._regenerates.match(path)]


def _changed(before: Node, after: Node) -> set[bytes]:
    return {path.removeprefix(EXTRA) for _, path in differences(before, after)}
