"""Runs real test runners under a reader."""

import os
import subprocess
import tempfile

import pytest

from proofrund.kernel.host import descendants
from proofrund.kernel.runner.command import Command, PartialCommand
from proofrund.kernel.runner.hook_setup import with_hooks
from proofrund.kernel.runner.process_reports import ProcessReports
from proofrund.kernel.runner.results.outcomes import obstacle
from proofrund.kernel.runner.results.reader import ResultReader
from tests.support import PATIENCE, Repo


class Project(Repo):
    def __init__(self, path, thorough):
        super().__init__(path)
        self.thorough = thorough

    def read(self, script, junit=(), env=None, earlier_junit=None, results="tests", only=()):
        """Leaves the run's exit code, output, obstacle and reader in attributes."""
        reports = tempfile.mkdtemp(prefix="some reports", dir=self.path.parent)
        env = with_hooks(os.environ | (env or {}), reports, can_see_installation=True)
        command, path = Command(("sh", "-c", script), ".", junit=junit, results=results), bytes(self.path)
        if only:
            command = PartialCommand(command.argv, ".", only_tests=tuple(only))
        reader = ResultReader(command, path, path, env, reports.encode(), self.thorough, earlier_junit or {})
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with descendants.Descendants() as sampled:
            process = subprocess.Popen(command.argv, cwd=self.path, env=reader.env, **pipes)
            sampled.follow(process.pid)
            try:
                output, _ = process.communicate(timeout=4 * PATIENCE)
            finally:
                process.kill()
        for start in range(0, len(output), 37):
            reader.feed(output[start : start + 37], 1)
        results = reader.results(process.returncode, sampled.seen, ProcessReports(reports.encode()))
        self.reader, self.refusal = reader, reader.refusal
        self.exit_code, self.output = process.returncode, output.decode()
        self.obstacle = obstacle(process.returncode, output, results)
        print(self.output, results)
        return results

    def counts(self, script, **how):
        """Passed, failed and skipped, of a run that loaded and ended."""
        results = self.read(script, **how)
        assert not results.cut_short
        assert not results.unloadable
        self.results = results
        return results.passed_count, results.failed_count, results.skipped_count


@pytest.fixture(params=["passive", "thorough"])
def project(request, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Project(tmp_path / "project", request.param == "thorough")


@pytest.fixture(params=[pytest.param("proc", marks=pytest.mark.linux), "psutil"])
def sampler(request, monkeypatch):
    monkeypatch.setattr(descendants, "HAS_PROC", request.param == "proc")


@pytest.fixture
def text_reader(tmp_path):
    """A reader for a run in a container, of which only the printed text is known."""
    return ResultReader(Command(("docker", "run"), "."), b"/project", b"/project", {}, bytes(tmp_path))
