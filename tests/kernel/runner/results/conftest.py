"""Runs real test runners under a reader."""

import os
import subprocess
import tempfile

import pytest

from proofrund.kernel.runner.results.outcomes import obstacle
from proofrund.kernel.runner.results.reader import ResultReader
from tests.support import PATIENCE, Repo


class Project(Repo):
    def __init__(self, path, thorough):
        super().__init__(path)
        self.thorough = thorough

    def read(self, script, junit=(), env=None):
        """Leaves the run's exit code, output and obstacle in attributes."""
        exchange = tempfile.mkdtemp(prefix="an exchange", dir=self.path.parent).encode()
        env = os.environ | (env or {})
        argv, path = ["sh", "-c", script], bytes(self.path)
        reader = ResultReader(argv, path, path, env, junit, exchange if self.thorough else None)
        done = subprocess.run(
            argv,
            cwd=self.path,
            env=reader.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=4 * PATIENCE,
        )
        for start in range(0, len(done.stdout), 37):
            reader.feed(done.stdout[start : start + 37], 1)
        results = reader.results(done.returncode)
        self.refusal = reader.refusal
        self.exit_code, self.output = done.returncode, done.stdout.decode()
        self.obstacle = obstacle(done.returncode, done.stdout, results)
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
