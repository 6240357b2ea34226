"""Assembles the log's format from the entry types of the kernel and of each feature."""

from proofrund.canary.records import Canaries, CanaryResult
from proofrund.checks.turn_records import TurnEnded, TurnEndings
from proofrund.fix.index import Fixes
from proofrund.fix.records import FixEntry
from proofrund.kernel.log import records
from proofrund.kernel.log.format import LogFormat
from proofrund.tasks.records import TaskEntry, Tasks


class Record(records.Record, frozen=True, gc=False):
    """One record of the log's hash chain. Its entry may come from any feature."""

    entry: records.KernelEntry | FixEntry | TaskEntry | CanaryResult | TurnEnded


LOG_FORMAT = LogFormat(Record, (Fixes, Tasks, Canaries, TurnEndings))
