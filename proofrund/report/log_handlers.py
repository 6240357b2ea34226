"""Handles `log`, `log path` and `log verify`."""

from proofrund.kernel.log.chain import Checked
from proofrund.kernel.log.survey import counted_logs, uncounted_logs
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import counted, printable
from proofrund.report import messages
from proofrund.report.log_text import record_line

BROKEN = 3


def list_records(message: messages.LogList, requester: LocalRequester) -> int:
    log = requester.worktree.log
    checked = log.read_last(message.last) if message.last else log.read_all()
    requester.say_lines(map(record_line, checked.records))
    return _exit_code(checked, requester)


def path(_: messages.LogPath, requester: LocalRequester) -> None:
    requester.write(requester.worktree.log.file.path + b"\n")


def verify(_: messages.LogVerify, requester: LocalRequester) -> int:
    checked = requester.worktree.log.read_all(keep=1)
    if checked.records and not checked.broken:
        requester.say(f"the log verifies: {counted(checked.records[-1].seq, 'record')}\n")
    elif not checked.broken:
        requester.say("the log is empty\n")
    return max(_exit_code(checked, requester), _verify_others(requester))


def _verify_others(requester: LocalRequester) -> int:
    """Verifies each other log whose receipts count, from its first byte."""
    log = requester.worktree.log
    others = counted_logs(log)
    for origin, records, problem in others:
        if problem:
            requester.warn(f"{origin}: {problem}\n")
        else:
            requester.say(f"{origin}: the log verifies: {counted(records, 'record')}\n")
    requester.say_lines(map(printable, uncounted_logs(log)))
    return BROKEN if any(other.problem for other in others) else 0


def _exit_code(checked: Checked, requester: LocalRequester) -> int:
    if checked.broken:
        requester.warn(f"the log does not verify: {checked.broken}\n")
    return BROKEN if checked.broken else 0
