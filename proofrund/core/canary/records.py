"""The log entry of a canary."""

from proofrund.core.entry import BaseEntry


class CanaryResult(BaseEntry, frozen=True, kw_only=True, tag="canary"):
    project: str
    check: str
