"""Oversized and deeply nested input for guards, pulled receipts and hook reports, under caps."""

import json

from proofrund.sharing import bundle
from tests.faults.caps import MIB, capped
from tests.faults.effort import some_of
from tests.guards.test_guards import HIDES, TODO, declare
from tests.sharing.test_push_and_pull import plant

SOURCES = {
    "brackets": ("a.py", lambda: HIDES + "(" * (7 * MIB)),
    "closed brackets": ("a.py", lambda: HIDES.replace("load()", "(" * 100_000 + "1" + ")" * 100_000)),
    "statements": ("a.py", lambda: HIDES + "a\n" * (3 * MIB)),
    "nested handlers": (
        "a.js",
        lambda: "function check(){" + "try{" * 5000 + "}catch{return 0}" * 5000 + "}",
    ),
    "chained handlers": ("a.js", lambda: "check()" + ".catch(()=>{})" * 20_000),
    "many handlers": ("a.js", lambda: "function check(){" + "try{f()}catch{return 0}\n" * 20_000 + "}"),
    "nested lists": ("a.js", lambda: "roots=" + "['/srv/a'," * 50_000 + "]" * 50_000),
    "long list": ("a.py", lambda: "roots=[" + "'/srv/a'," * 200_000 + "]"),
    "bad syntax": ("a.ts", lambda: "check catch '/srv/a' " + "<a,(b:{" * 200_000),
    "findings": ("a.txt", lambda: "TODO\n" * (MIB + MIB // 2)),
}


@some_of(SOURCES, "brackets", "nested handlers")
def test_a_guard_flags_a_vast_source_or_cannot_tell(repo, name):
    file, text = SOURCES[name]
    declare(repo, "silent-skip:", "typed-scope:", TODO)
    repo.write(file, text())
    said = capped(repo, "guard", exits=1)
    assert f"could not judge {file}: it" in said or f"{file}:1: " in said


CALLS = {
    "doubling": lambda: {"edits": [{"old_string": "a", "new_string": "aa", "replace_all": True}] * 60},
    "edits": lambda: {"edits": [{"old_string": "none", "new_string": "TODO"}] * 20_000},
    "chunks": lambda: {"file_path": None, "command": "*** Update File: a.txt\n" + "@@\n-x\n+TODO\n" * 20_000},
    "folders": lambda: {"file_path": "a/" * 200_000 + "a.txt", "content": "TODO"},
}


@some_of(CALLS, "doubling")
def test_a_write_too_vast_to_judge_is_named(repo, out, name):
    declare(repo, TODO)
    repo.write("a.txt", "a\n" * 100_000)
    event = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "cwd": str(repo.path)}
    (out / "event").write_text(json.dumps(event | {"tool_input": {"file_path": "a.txt"} | CALLS[name]()}))
    assert " over " in json.loads(capped(repo, "hook claude <$OUT/event", exits=0))["systemMessage"]


HOOK_REPORTS = {
    "empty words": ("processes", lambda: b"\0" * (20 * MIB)),
    "modules": ("processes", lambda: b"".join(b"module\0/m/%d\0" % n for n in range(500_000))),
    "kinds": ("processes", lambda: b"".join(b"%d\0\0" % n for n in range(500_000))),
    "one word": ("processes", lambda: b"x" * (20 * MIB)),
    "folders": ("processes", lambda: b"node folder\0" + b"/a" * 500_000 + b"\0"),
    "blank lines": ("git-trace", lambda: b"\n" * (70 * MIB)),
    "depth": ("git-trace", lambda: b'{"event":"start","x":' + b"[" * MIB + b"\n"),
    "overwrites": ("overwrites", lambda: (b"a" * 64 + b" ") * 200_000),
    "session depth": ("a.session", lambda: b'{"x":' + b"[" * MIB),
}


@some_of(HOOK_REPORTS, "depth")
def test_a_vast_report_from_a_hook_leaves_no_earlier_pass_standing(repo, out, name):
    file, data = HOOK_REPORTS[name]
    repo.write("check.sh", f"! mv $OUT/report $PROOFRUN_REPORTS/{file}")
    capped(repo, "run test", exits=0)
    (out / "report").write_bytes(data())
    capped(repo, "run test", exits=1)
    assert "PASS" not in capped(repo, "status --strict", exits=1)


def test_a_run_whose_reports_were_not_all_read_is_no_pass(repo):
    repo.write("check.sh", "truncate -s 2G $PROOFRUN_REPORTS/processes")
    capped(repo, "run test", exits=None)
    assert "reported more than can be read" in capped(repo, "status --strict", exits=1)


def test_a_late_question_to_git_counts_after_a_long_trace(repo):
    repo.write("check.sh", "yes $(printf %01000d 0) | head -n 70000 >>$GIT_TRACE2_EVENT; git log")
    repo.configure("bind: content")
    repo.green()
    repo.commit()
    assert repo.status() == "STALE"


BUNDLES = {
    "depth": b"\x81\xa1x" + b"\x91" * MIB,
    "a claimed length": b"\x82\xa3log\xc4\x00\xa8contexts\xdd\xff\xff\xff\xff",
    "contexts": b"\x82\xa3log\xc4\x00\xa8contexts\xdd\x00\x30\x00\x00" + b"\xc4\x00" * (3 * MIB),
    "nested JSON": b"\x82\xa8contexts\x90\xa3log\xc6\x00\x10\x00\x00" + b'{"x":' + b"[" * (MIB - 6) + b"\n",
    "size": bytes(9 * MIB),
}


def test_vast_bundles_are_refused(repo, out):
    repo.sh("git init -q --bare $OUT/remote; git remote add origin $OUT/remote")
    for number, data in enumerate(BUNDLES.values()):
        plant(repo, out, f"{number:064}", bundle.HEADER + data)
    assert capped(repo, "pull", exits=1).count("refused: it") == len(BUNDLES)
