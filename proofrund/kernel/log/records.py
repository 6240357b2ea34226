"""Defines the log's records and the kernel's kinds of entry. docs/log-format.md documents them."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Annotated

import msgspec

from proofrund.kernel.log.entry import Artifact, BaseEntry, Failure, Fingerprint

FORMAT_VERSION = 1
MAX_PATHS_IN_RECEIPT = 50


class Executable(msgspec.Struct, frozen=True, gc=False):
    path: str
    size: int
    mtime_ns: int


class TestCounts(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    passed: int
    failed: int
    skipped: int
    failing: tuple[str, ...] = ()
    """The names of the first few failing tests."""
    is_exact: bool = True
    """False if the counts are not of single tests. Plain `go test` counts packages."""


class TestNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """Every test of a run. It is stored as JSON beside the run's output, since it can be long."""

    ran: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    unnamed: int = 0
    """How many more tests ran."""

    @property
    def count(self) -> int:
        return len(self.ran) + self.unnamed


class FailedTest(msgspec.Struct, frozen=True, omit_defaults=True):
    """A test that failed, or a file that did not load. A run's list of them is stored beside its output."""

    name: str
    file: str = ""
    """From the worktree's root, if the runner reported it."""
    line: int = 0
    runner: str = ""
    """Set if this runner can be made to run the test without the others."""
    name_in_runner: str = ""
    """Its name without the package or target."""


class Item(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    why: str = ""


class Items(msgspec.Struct, frozen=True, omit_defaults=True):
    """Every item of a check that has `each`. It is stored as JSON beside the run's output."""

    passed: tuple[Item, ...] = ()
    failed: tuple[Item, ...] = ()
    could_not_tell: tuple[Item, ...] = ()
    skipped: tuple[Item, ...] = ()
    unused_skips: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    is_listed: bool = True
    """False if the discovery gave no list."""
    listed_before: tuple[str, ...] | None = None
    """Then this is the last list that it gave, for the next run to be compared with."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(item.name for item in (*self.passed, *self.failed, *self.could_not_tell, *self.skipped))


class Population(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The counts of a run's items. `discovered` is the sum of the other four."""

    discovered: int
    passed: int
    failed: int
    could_not_tell: int
    skipped: int
    named: tuple[str, ...] = ()
    """The first few items that failed or, if none did, that could not tell."""
    items: str | None = None
    """The digest of its stored `Items`."""


class Opened(BaseEntry, frozen=True, kw_only=True, tag="opened"):
    """The first record of a chain."""

    nonce: str
    replaces: str | None = None
    """The hash in the head note of the previous chain."""
    broken: str | None = None
    """Why that chain did not verify."""
    set_aside_as: str | None = None


class Receipt(BaseEntry, frozen=True, kw_only=True, tag="receipt"):
    """The record of one run of a check."""

    id: str
    project: str
    check: str
    command: tuple[str, ...]
    invocation: str
    folder: str
    executable: Executable | None
    fingerprint: Fingerprint
    subject: str
    started_at: datetime
    duration_ms: int
    exit_code: int
    output: str
    failure: Failure | None = None
    tests: TestCounts | None = None
    artifacts: tuple[Artifact, ...] = ()
    disturbed: tuple[str, ...] = ()
    disturbed_count: int = 0
    lost_events: bool = False
    head_moved: bool = False
    context: str | None = None
    """The digest of what the result rested on besides the code. Older receipts have none."""
    doubt: str | None = None
    """Why the run may have tested other code than this, and what to do about it."""
    masked: tuple[str, ...] = ()
    """Tracked files that a sandbox hid from the run. They were taken to be as git's index has them."""
    used_packages: tuple[tuple[str, str], ...] = ()
    """The paths that it used outside its `inputs`, with their digests, since attestations lack contexts."""
    spooled: bool = False
    test_names: str | None = None
    """The digest of its stored `TestNames`."""
    failed_tests: str | None = None
    """The digest of its stored list of `FailedTest`."""
    partial: bool = False
    """True for a declared command with added arguments or fewer tests. No status rests on such a run."""
    part_of: str | None = None
    """For a partial run, the invocation of the declared command."""
    could_not_tell: str | None = None
    """Why the run neither passed nor failed. Its exit code is then never 0."""
    population: Population | None = None

    @property
    def stored_digests(self) -> list[str]:
        """The digests of what is kept with it in the store of outputs."""
        items = self.population.items if self.population else None
        about_tests = filter(None, [self.test_names, self.failed_tests, items])
        return [self.output, *(each.digest for each in self.artifacts), *about_tests]

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and self.failure is None

    @property
    def finished_at(self) -> datetime:
        return self.started_at + timedelta(milliseconds=self.duration_ms)

    def contradicts(self, other: "Receipt") -> bool:
        """True if one of the two runs passed and the other failed."""
        return self.passed != other.passed and not (self.could_not_tell or other.could_not_tell)

    def held_still(self, binds_head: bool) -> bool:
        """True if the code is known to have stayed the same during the run. `binds_head` includes HEAD."""
        return not (self.disturbed or self.doubt or self.lost_events or (binds_head and self.head_moved))


class WentStale(BaseEntry, frozen=True, kw_only=True, tag="stale"):
    project: str
    check: str
    receipt: str
    fingerprint: Fingerprint


class Forgotten(BaseEntry, frozen=True, kw_only=True, tag="forgotten"):
    project: str
    check: str


Signature = Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{128}$", max_length=128)]


class Rotation(msgspec.Struct, frozen=True, gc=False):
    """The replacement of one key by another, signed by both."""

    old: str
    new: str
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    by_old: Signature
    by_new: Signature


class KeyRotated(BaseEntry, frozen=True, kw_only=True, tag="key rotated"):
    """The key rotations since the previous record."""

    steps: Annotated[tuple[Rotation, ...], msgspec.Meta(min_length=1)]


KernelEntry = Opened | Receipt | WentStale | Forgotten | KeyRotated


class Record(msgspec.Struct, frozen=True, gc=False):
    """One line of the log: an entry, and its position in the hash chain."""

    v: int
    seq: int
    prev: str | None
    key: str
    at: datetime
    entry: BaseEntry


class HeadNote(msgspec.Struct, frozen=True):
    """A log's last known length and head hash. It is stored apart from the log, to reveal truncation."""

    v: int
    records: int
    head: str


class Spooled(msgspec.Struct, frozen=True):
    """A receipt that waits in the worktree because the git directory is read-only."""

    v: int
    repository: str
    after: str | None
    """The log's head at the time. Without it, destroying the log would let an old pass be replayed."""
    receipt: Receipt


class SpooledEntry(msgspec.Struct, frozen=True):
    """Any other entry that waits there, such as a task or a run of a fix."""

    v: int
    repository: str
    after: str | None
    follows: str | None
    """The `spool_id` of the entry that was last in the spool at the time."""
    at: Annotated[datetime, msgspec.Meta(tz=True)]
    entry: msgspec.Raw


def invocation_digest(argv: Sequence[str], folder: str, env: Mapping[str, str]) -> str:
    """Returns a digest that identifies exactly what was run, without storing any secret in the command."""
    fields = [folder, str(len(argv)), *argv, *(f"{name}={env[name]}" for name in sorted(env))]
    return sha256("\0".join(fields).encode(errors="surrogateescape")).hexdigest()
