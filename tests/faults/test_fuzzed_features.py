"""Damaged scenarios, traces, guards, pulled receipts and hook reports are read or refused, under caps."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256

import msgspec
import pytest
from msgspec.structs import replace

from proofrun_cli import client
from proofrund.browser.scenario_file import parse_scenario
from proofrund.guards.judging import Judge
from proofrund.guards.records import Edit
from proofrund.kernel.config.file import parse_config
from proofrund.kernel.errors import ConfigError
from proofrund.kernel.log.keys import load_key
from proofrund.kernel.log.records import Receipt
from proofrund.kernel.worktree import Project
from proofrund.log_format import LOG_FORMAT
from proofrund.sharing import bundle
from proofrund.sharing.pulled import PulledLogs
from tests.browser.test_scenario_file import EVERYTHING
from tests.faults.asking import ask, assert_daemon_met_no_bug
from tests.faults.caps import under_caps
from tests.faults.mutations import cases, fuzzed, of_bytes, of_json, of_structure
from tests.fix.evidence.steps import project_of
from tests.guards.test_built_ins import HONEST, SILENT
from tests.guards.test_guards import HIDES, TODO, declare
from tests.inputs.test_rules import RUN, lines_of, traced
from tests.sharing.people import Teammate

pytestmark = fuzzed
without_a_daemon = pytest.mark.parametrize("mode", ["no daemon"], indirect=True)
YAML = [b"", b"[]", b"{}", b"~", b"*add", b"<<", b"!!set ", b'"\\ud800"', b"? "]


def send(**message):
    return client.send(message, whole_environment=True)


@under_caps
def test_a_scenario_is_read_or_refused_with_its_line(seed):
    def damage(text, chance):
        """Exchanging its own words and signs keeps more of it well-formed."""
        words = re.findall(rb"\w+|\W", text)
        for _ in range(chance.randint(0, 2)):
            words[chance.randrange(len(words))] = chance.choice([*words, *YAML * 20])
        return of_bytes(b"".join(words), chance) if chance.random() < 0.5 else b"".join(words)

    outcomes = []
    for text in cases([EVERYTHING.encode()], seed, 1000, damage):
        try:
            steps = parse_scenario(text, "s.yml").steps
        except ConfigError as error:
            outcomes.append(str(error))
        else:
            assert any(step.verb.is_assertion for step in steps)
            outcomes.append("\n".join(map(str, steps)).encode().decode())
    assert [each for each in outcomes if not re.match(r"s\.yml:\d+: .+; |goto ", each)] == []
    assert {outcome[:4] for outcome in outcomes} == {"s.ym", "goto"}


@under_caps
def test_a_trace_is_read_or_called_incomplete(seed):
    def damage(lines, chance):
        lines = chance.sample(lines, len(lines)) if chance.random() < 0.3 else lines
        return of_bytes(b"".join(lines), chance).splitlines(keepends=True)

    for lines in cases([lines_of(RUN)], seed, 1500, damage):
        trace = traced(lines)
        assert trace.gap or all(path.startswith(b"/") for path in trace.used), lines


GUARDS = rb"""
guards:
  typed-scope: {files: ["!vendor/", "*.py"]}
  only: {pattern: '(?i)^\s*(it|test)\.only\({1,2}[a-z]', message: m, flags: [it.only(x)], leaves: [it(x)]}
checks:
  hosts: {each: [ls, hosts], command: [cat, "hosts/{}"], skip: {old: retired}, cannot_tell: [6, 7]}
"""
SCOPES = [("a.py", 'roots = ["/srv/a", Path("/opt/b")]\n'), ("a.ts", "scanDirs.push(`/srv/${a}`, '~/b')")]


@without_a_daemon
@under_caps
def test_a_guard_is_used_or_refused(repo, mode, seed):
    edit, flagged = Edit(b"a.py", b"", b"it.only(a)\n"), 0
    with project_of(repo) as sound:
        for text in cases([GUARDS], seed, 400, of_bytes):
            with suppress(ConfigError):
                project = Project(sound.worktree, b"", parse_config(text, "config"))
                for name in project.config.guards:
                    flagged += len(Judge(project, name, None).judge([edit]).flagged)
    assert flagged


@without_a_daemon
@under_caps
def test_the_built_in_guards_judge_any_text(repo, mode, seed):
    def damage(sample, chance):
        return Edit(sample[0].encode(), b"", of_bytes(sample[1].encode(), chance))

    declare(repo, "silent-skip:", "typed-scope:")
    with project_of(repo) as project:
        judges = [Judge(project, name, None) for name in project.config.guards]
        for edit in cases([*SILENT, *HONEST, *SCOPES * 10], seed, 400, damage):
            for judge in judges:
                assert all(0 < hit.line <= edit.new.count(b"\n") + 2 for hit in judge.judge([edit]).flagged)


@under_caps
def test_any_call_of_a_write_tool_gets_a_reply(repo, seed):
    declare(repo, "silent-skip:", TODO)
    repo.write("a.py", HIDES)
    repo.proofrun("daemon", "start")
    flip = {"old_string": "load()", "new_string": "TODO", "replace_all": True}
    patch = "*** Update File: a.py\n*** Move to: b.py\n@@ def\n-  try:\n+TODO\n*** Add File: c\n+x\n"
    calls = [{"file_path": "d/b.py", "content": HIDES}, {"file_path": "a.py", "edits": [flip]}]
    shared = {"session_id": "s", "cwd": str(repo.path), "hook_event_name": "PreToolUse", "tool_name": "Edit"}
    events = [json.dumps(shared | {"tool_input": each}).encode() for each in (*calls, {"command": patch})]
    for event in cases(events, seed, 100, of_json):
        code, reply, _ = ask(repo, type="FileWrite", host="claude", event=event)
        assert (code, type(json.loads(reply or "{}"))) == (0, dict), event
    assert_daemon_met_no_bug()


@pytest.fixture
def sent(repo, out, mode):
    """A bundle with a pass and then a failure, whose contexts have many kinds of part."""
    repo.write("check.sh", "git status; python -c pass; cat ignored/in >ignored/out; test ! -e $OUT/down")
    repo.configure("bind: content", "outputs: [ignored/out]")
    repo.write("ignored/in", "")
    repo.commit()
    repo.sh("proofrun run test; touch $OUT/down; proofrun run test || proofrun push --output $OUT/sent")
    return (out / "sent").read_bytes()


@without_a_daemon
@under_caps
def test_a_bundle_is_refused_unless_it_says_the_same(sent, seed):
    original = bundle.unpack(sent, LOG_FORMAT)
    for data in cases([sent], seed, 600, of_bytes):
        with suppress(bundle.RefusedError):
            assert bundle.unpack(data, LOG_FORMAT) == original


PLACES = [
    b"",
    b"/",
    b"..",
    b"../x",
    b"\xff",
    b"\n",
    b"a/" * 3000,
    b"x" * 5000,
    "node",
    "git",
    "image",
    {},
    [],
]


@without_a_daemon
@under_caps
def test_whatever_a_trusted_key_signs_leaves_status_working(repo, out, sent, seed):
    def damage(shared, chance):
        receipt, context = shared
        if chance.random() < 0.5:
            document = json.dumps(of_structure(json.loads(msgspec.json.encode(receipt)), chance))
            with suppress(msgspec.DecodeError):
                return bundle.Shared(msgspec.json.decode(document, type=Receipt), context)
        context = msgspec.msgpack.encode(of_structure(msgspec.msgpack.decode(context), chance, PLACES))
        return bundle.Shared(replace(receipt, context=sha256(context).hexdigest()), context)

    key = load_key()
    repo.sh("git clone -q --bare . $OUT/remote")
    mate = Teammate(out, "mate")
    mate.proofrun("key", "trust", key.exported, "--yes")
    mate.write("src/app.txt", "never tested")
    os.environ["HOME"] = str(mate.home)
    os.chdir(mate.path)
    pulled, taken = PulledLogs(bytes(mate.path / ".git"), LOG_FORMAT), 0
    for shared in cases(bundle.unpack(sent, LOG_FORMAT).receipts, seed, 20, damage):
        with suppress(bundle.RefusedError):
            data = bundle.pack([shared], LOG_FORMAT, key, datetime.now(UTC))
            taken += pulled.install(bundle.unpack(data, LOG_FORMAT))
            for text in ("good\n", "never tested"):
                mate.write("src/app.txt", text)
                assert send(type="Report", json=text == "good\n") == 0
                assert send(type="Why", name=b"test") == 0
            assert send(type="Status", strict=True) == 1, shared
    assert taken


REPORTS = ("processes", "git-trace", "overwrites")


@without_a_daemon
@under_caps
def test_whatever_the_hooks_report_a_failure_is_recorded(repo, out, mode, seed):
    repo.write("helper.py", "open('src/app.txt', 'w').write('good\\n'); open('ignored/data')")
    repo.write("ignored/data", "")
    script = "python -c 'import helper'; node -e 'require(\"fs\")'; git describe; git rev-parse --git-dir"
    repo.proofrun("run", "real", "--", "sh", "-c", f"{script}; cp $PROOFRUN_REPORTS/* $OUT", exits=None)
    samples = [(name, (out / name).read_bytes()) for name in REPORTS]
    repo.write("check.sh", f"cd $OUT; cp {' '.join(REPORTS)} $PROOFRUN_REPORTS; exit 3")
    os.chdir(repo.path)
    for damaged in cases([samples], seed, 8, lambda all_, dice: [(n, of_bytes(d, dice)) for n, d in all_]):
        for name, data in damaged:
            (out / name).write_bytes(data)
        before = len(repo.entries())
        assert send(type="Run", name=b"test") == 3
        assert [entry["exit_code"] for entry in repo.entries()[before:]] == [3]
        assert send(type="Status", strict=True) == 1
