"""Decides whether a run disturbed the code that it was testing."""

from collections.abc import Iterable, Sequence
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


class CodeUnderTest:
    """Make one before the run, and call `conclude` after it."""

    def __init__(
        self, site: Site, subject: Subject, regenerates: Patterns, meant: Node | None = None
    ) -> None:
        """With `meant`, any file that differs from that version counts as disturbed, whenever it changed."""
        self.before = subject.of(site.start.tree)
        self._site, self._subject, self._regenerates, self._meant = site, subject, regenerates, meant
        self._extras_before = subject.extra_readings
        self._at_start = Lookup(self.before)

    def spoilt_by(self, touched: Iterable[bytes]) -> list[bytes]:
        """Returns the touched files that spoil the run even if they get their old bytes back."""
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
        disturbed = sorted({*lasting, *self.spoilt_by(touched), *self._rewritten_extras()})
        subject, tree = (self.before, start.tree) if disturbed else (after, end.tree)
        return TestedCode(Snapshot(start.head, tree), subject, disturbed, lost_events, end.head != start.head)

    def _rewritten_extras(self) -> list[bytes]:
        """No feed covers extra inputs, so nobody saw what a rewritten one held in between."""
        now = self._subject.extra_readings
        names = [name for name, then in self._extras_before.items() if not same_version(then, now.get(name))]
        paths = [name.removeprefix(EXTRA) for name in names]
        return [path for path in paths if not self._regenerates.match(path)]


def _changed(before: Node, after: Node) -> set[bytes]:
    return {path.removeprefix(EXTRA) for _, path in differences(before, after)}
