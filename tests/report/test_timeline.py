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


@pytest.mark.skipif(not BYTES_READ.exists(), reason="only Linux counts the bytes that a thread reads")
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


def test_the_run_behind_a_status_is_found_though_it_is_not_the_last(repo):
    for text in ("good", "bad"):
        repo.write("src/app.txt", text)
        repo.proofrun("run-all", exits=None)
    timeline = timeline_of(repo)
    receipts = [run.receipt for run in timeline.page().runs]
    assert [timeline.receipt("test", receipt.started_at).passed for receipt in receipts] == [False, True]
