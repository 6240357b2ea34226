"""Logs an exception that no handler expected, and describes it for the caller."""

import logging
import os

from proofrund.kernel.host.folders import file_behind
from proofrund.kernel.text import printable

_MAX_CAUSE = 300

logger = logging.getLogger(__name__)


def logged_failure(error: Exception) -> str:
    """Logs the traceback. Returns one line with the cause and the place of the log."""
    logger.error("a request failed", exc_info=error)
    cause = f"{type(error).__name__}: {error}".removesuffix(": ")[:_MAX_CAUSE]
    return f"the daemon hit a bug in ProofRun ({printable(cause)}); the details are in {_log_place()}"


def _log_place() -> str:
    if path := file_behind(2):
        return printable(path)
    info = os.fstat(2)
    if os.environ.get("JOURNAL_STREAM") == f"{info.st_dev}:{info.st_ino}":
        return "`journalctl --user -u proofrund`"
    return f"the standard error of `proofrund`, process {os.getpid()}"
