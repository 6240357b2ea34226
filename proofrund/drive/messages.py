"""Defines the request message of `drive`."""

from proofrund.fix.messages import Assignment


class DriveTask(Assignment, frozen=True, kw_only=True):
    task: str
    verifiers: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return self.task
