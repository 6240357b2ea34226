"""A page of runs costs what it shows, however long the log is."""

import io
import os
import re
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from proofrund.kernel.log import line_search
from proofrund.kernel.worktree import Worktree
from proofrund.log_format import LOG_FORMAT
from proofrund.report.run_counts import RunCounts
from proofrund.report.timeline import PAGE_SIZE, Timeline
from tests.long_log import lengthen_log

BYTES_READ = Path("/proc/thread-self/io")


def timeline_of(repo):
    root = os.fsencode(repo.path)
    return Timeline(Worktree(root, LOG_FORMAT).project(root))


@given(st.text("ax\n", max_size=60).map(str.encode), st.integers(0, 70), st.integers(1, 9))
def test_a_search_finds_the_whole_lines_whatever_the_size_of_a_block(text, end, block):
    def plainly(text):
        return [(line.start(), line[1]) for line in re.finditer(rb"(.*)\n", text) if b"x" in line[1]]

    with patch.object(line_search, "_BLOCK", block):
        assert list(line_search.lines_before(io.BytesIO(text), end, b"x")) == plainly(text[:end])[::-1]
    assert list(line_search.lines_from(io.BytesIO(text), 0, b"x")) == plainly(text)


@pytest.mark.linux
def test_a_page_reads_little_of_a_long_log(repo):
    def bytes_read():
        return int(BYTES_READ.read_text().split()[1])

    repo.green()
    lengthen_log(repo.path, 3000)
    timeline, size = timeline_of(repo), repo.log.stat().st_size
    assert timeline.problem() is None
    for before in (None, size // 2):
        already = bytes_read()
        assert len(timeline.page(before).runs) == PAGE_SIZE
        assert bytes_read() - already < size / 4


def test_counts_follow_a_log_that_grows_or_starts_over(repo):
    counter = RunCounts()
    for total, text in enumerate(("good", "bad"), 1):
        repo.write("src/app.txt", text)
        repo.proofrun("run-all", exits=None)
        counted = timeline_of(repo).counts(counter)["test"]
        assert counted.total == total
    assert timeline_of(repo).page(counted.last_pass.before).runs[0].receipt.passed
    repo.log.write_text(repo.log.read_text().replace("check.sh", "other.sh"))
    assert timeline_of(repo).counts(counter) == {}
    repo.proofrun("run-all", exits=1)
    assert timeline_of(repo).counts(counter) == {"test": (1, None)}


def test_runs_that_differ_with_their_context_are_not_flaky(repo):
    repo.write(".gitignore", ".env\n")
    repo.write("check.sh", "grep -q good .env\n")
    for text in ("A=bad", "A=good"):
        repo.write(".env", text)
        repo.proofrun("run-all", exits=None)
    runs = timeline_of(repo).page().runs
    assert [(run.receipt.passed, run.flaky) for run in runs] == [(True, False), (False, False)]
