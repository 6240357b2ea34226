"""The trace's parser, the proposal and the config's edit, on inputs that a real run seldom gives."""

import random
import re

import pytest

from proofrund.inputs.config_edit import with_inputs
from proofrund.inputs.proposal import propose
from proofrund.inputs.trace import Trace
from proofrund.inputs.usage import Usage
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint.patterns import Patterns, from_root
from proofrund.kernel.fingerprint.tree import EMPTY, FILE
from proofrund.kernel.fingerprint.tree_edits import with_files

RUN = """\
1 execve('/bin/sh', ['sh'], 0x1 /* 2 vars */) = 0
1 chdir('sub') = 0
1 vfork( <unfinished ...>
2 access('a "b"', R_OK) = 0
2 openat(AT_FDCWD{/r/sub}, 'link', O_RDONLY <unfinished ...>
1 <... vfork resumed>) = 2
2 <... openat resumed>) = 3{/r/real}
2 getdents64(3{/r/real}, 0x1, 32768) = 48
2 getdents64(3{/r/real}, 0x1, 32768) = 0
2 connect(4{socket}, [sa_family=AF_UNIX, sun_path='/s'], 4) = -1 ENOENT (No such file or directory)
2 +++ exited with 0 +++
1 +++ exited with 0 +++
"""


def lines_of(text):
    """Writes 'strings' and {descriptors' paths} as strace does."""

    def encoded(found):
        return ('"%s"' if found[1] else "<%s>") % "".join(f"\\x{ord(c):02x}" for c in found[1] or found[2])

    return re.sub(r"'(.+?)'|\{(.+?)\}", encoded, text).encode().splitlines(keepends=True)


def traced(lines, **limits):
    trace = Trace(b"/r", **limits)
    for line in lines:
        trace.feed(line)
    trace.finish()
    return trace


def test_a_child_that_runs_before_its_fork_returns_has_its_parent_s_folder():
    trace = traced(lines_of(RUN))
    assert trace.used == {b"/bin/sh", b"/r/sub", b'/r/sub/a "b"', b"/r/sub/link", b"/r/real"}
    assert (trace.listed, trace.connected, trace.gap) == ({b"/r/real": 1}, set(), "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 io_uring_setup(1, [flags=0]) = 3", "io_uring"),
        ("1 pivot_root('a', 'b') = 0", "container"),
        ("9 access('a', R_OK) = 0", "working folder"),
        ("nonsense", "unknown form"),
    ],
)
def test_what_hides_reads_is_a_gap(line, cause):
    assert cause in traced(lines_of(RUN.replace("1 chdir('sub') = 0", line))).gap


@pytest.mark.parametrize(("flags", "is_gap"), [("0x10000", False), ("IORING_SETUP_SQPOLL", True)])
def test_node_hides_reads_only_with_a_polled_ring(flags, is_gap):
    ring = f"1 io_uring_setup(256, [flags={flags}, features=IORING_FEAT_SQPOLL_NONFIXED]) = 3"
    run = RUN.replace("'/bin/sh', ['sh']", "'/bin/node', ['node']").replace("1 chdir('sub') = 0", ring)
    assert bool(traced(lines_of(run)).gap) == is_gap


def test_a_trace_that_is_cut_short_or_too_large_is_a_gap():
    assert "to its end" in traced(lines_of(RUN)[:-1]).gap
    many = lines_of("".join(f"1 access('{number}', R_OK) = 0\n" for number in range(1000)))
    trace = traced(many, max_bytes=10_000)
    assert "too many" in trace.gap
    assert len(trace.used) < 50


def test_a_proposal_covers_all_that_was_used_whatever_the_names():
    dice, proposed = random.Random(17), 0
    folders = [b"", b"app/", b"app/src/", b"lib/a[1]/", b"lib/b /", b"docs/", b"!x/\xff/"]
    names = [b"a.py", b"README.md", b"b.md", b"Makefile", b"#*.c", b"new\nline"]
    for _ in range(400):
        paths = [folder + name for folder in folders for name in names]
        files = {*dice.sample(paths, 20), b"app/a.py"}
        usage = Usage(set(dice.sample(sorted(files), 2)), set(dice.sample(paths, 2)) - files)
        usage.listed = {dice.choice(sorted(files)).rpartition(b"/")[0]} - {b""}
        tree, project = with_files(EMPTY, dict.fromkeys(files, FILE + b"1" * 32)), dice.choice(["", "app"])
        if typed := propose(usage, tree, project.encode()):
            proposed += 1
            new = {folder + name for folder in usage.listed for name in (b"/new.md", b"/new/file")}
            assert all(map(Patterns(from_root(typed, project)).match, usage.read | usage.absent | new))
    assert proposed > 380


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  t:\n    command: [é]  # why\n  # next\n", "  t:\n    command: [é]  # why\n    NEW\n  # next\n"),
        ("  t:\n    command:\n    - a\n\n# end", "  t:\n    command:\n    - a\n    NEW\n\n# end"),
        ("  t: {command: [a]} # c\n", "  t: {command: [a], NEW} # c\n"),
        (
            "  t:\n    inputs:\n      - a # one\n      - 'a#b' # two\n    command: [a]\n",
            "  t:\n    # one\n    NEW # two\n    command: [a]\n",
        ),
        (
            "  u: &u {command: [a], inputs: &i [b]}\n  t: {<<: *u, inputs: *i}\n",
            "  u: &u {command: [a], inputs: &i [b]}\n  t: {<<: *u, NEW}\n",
        ),
        ("  u: &u {command: [a]}\n  t:\n    <<: *u\n", "  u: &u {command: [a]}\n  t:\n    NEW\n    <<: *u\n"),
    ],
)
@pytest.mark.parametrize(("start", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_the_edit_keeps_comments_and_layout(before, after, start, line_end):
    def saved(text):
        return f"{start}checks:\n{text}".replace("NEW", 'inputs: ["*.py"]').replace("\n", line_end).encode()

    assert with_inputs(saved(before), "t", ("*.py",)) == saved(after)


def test_an_edit_that_would_change_another_check_is_refused():
    with pytest.raises(ProofRunError, match="anchor"):
        with_inputs(b"checks:\n  t: &t {command: [a]}\n  u: *t\n", "t", ("*.py",))
