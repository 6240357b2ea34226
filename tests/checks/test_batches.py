"""A batch in which one check changes the context of another."""

from types import SimpleNamespace

import pytest

from proofrund.checks.batches import Batch
from proofrund.checks.status import Cause, Standing, Status
from proofrund.kernel.config.model import Check, Config


@pytest.mark.parametrize(
    ("spoils", "runs", "passes"), [({"b": "a"}, "aba", True), ({"b": "a", "a": "b"}, "abab", False)]
)
def test_an_outdated_check_runs_once_more(spoils, runs, passes):
    ran, said, outdated = [], [], set()

    class Scripted(Batch):
        def _run_one(self, name, _):
            ran.append(name)
            self.ran.add(name)
            outdated.discard(name)
            outdated.add(spoils.get(name))

        def _standing(self, name):
            return (
                Standing(Status.STALE, cause=Cause.CONTEXT_CHANGED)
                if name in outdated
                else Standing(Status.PASS)
            )

    project = SimpleNamespace(config=Config(checks=dict.fromkeys("ab", Check(command=("x",)))))
    caller = SimpleNamespace(streams=SimpleNamespace(warn=said.append))
    assert Scripted(project, caller, None).run(["a", "b"]) is passes
    assert "".join(ran) == runs
    assert "running a again" in said[0]
    assert ("`needs`" in said[-1]) is not passes
