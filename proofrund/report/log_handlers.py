"""Handles `log`, `log path` and `log verify`."""

from proofrund.kernel.log.chain import Checked
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import counted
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
    log, exit_code = requester.worktree.log, 0
    with log.borrowed() as borrowed:
        for other in borrowed.readers:
            if problem := other.problem or other.verify_afresh():
                requester.warn(f"{other.origin}: {problem}\n")
                exit_code = BROKEN
            else:
                requester.say(f"{other.origin}: the log verifies: {counted(other.chain.length, 'record')}\n")
    return exit_code


def _exit_code(checked: Checked, requester: LocalRequester) -> int:
    if checked.broken:
        requester.warn(f"the log does not verify: {checked.broken}\n")
    return BROKEN if checked.broken else 0
