"""Prints the progress of a fix's stages."""

from proofrund.fix import views
from proofrund.fix.records import FixRun, FixStep, Stage
from proofrund.kernel.requester import Say


class StagePrinter:
    """Shows each stage as it runs, and keeps the output that would explain a bad verdict."""

    def __init__(self, say: Say) -> None:
        self.say = say
        self.failure_output = b""

    def stepped(self, step: FixStep) -> None:
        self.say(views.step_text(step))

    def starting(self, stage: Stage, command: int) -> None:
        self.say(views.stage_start(stage, command))

    def finished(self, run: FixRun, output: bytes) -> None:
        self.say(views.stage_end(run))
        should_fail = run.stage in (Stage.BASELINE, Stage.ORIGINAL, Stage.REVERT)
        if not run.passed and (not should_fail or (run.obstacle and run.stage is not Stage.ORIGINAL)):
            self.failure_output = output
