import json
import os
import signal
import subprocess
import zipfile

import pytest

from tests.browser.shop import APP, SECRETS
from tests.support import is_running, until

SIGN_IN = f"""\
{APP}timeout: 1.5s
steps:
  - goto: /
  - expect_hidden: {{text: "Total: $"}}
  - expect_value: {{label: Quantity, equals: 1}}
  - fill: {{label: PIN, value: z7&q}}
  - press: {{label: PIN, key: Enter}}
  - expect_url: /account
  - expect_status: {{path: /orders, method: POST, equals: 503}}
  - expect_visible: {{role: heading, name: Tea shop}}
  - expect_no_console_errors: true
  - click: {{role: button, name: Pay}}
  - expect_url: /paid
"""
LAST = "steps:\n  - goto: /\n  - click: {text: Pay}\n  - expect_url: /paid\n"


def app_pids(out):
    return (out / "pids").read_text().split() if (out / "pids").exists() else []


def test_as_a_check_each_assertion_is_a_test_and_what_is_kept_holds_no_secret(shop, out):
    shop.write("in.yml", SIGN_IN)
    kept = out / "kept"
    shop.write(
        ".proofrun.yml", f"checks:\n  test:\n    command: [proofrun, browser, in.yml, --output, {kept}]\n"
    )
    said = shop.proofrun("run", "test", exits=1)
    assert "in.yml:13: expect_no_console_errors" in said
    assert "stopped at step 10: the element was not found" in said
    receipt = shop.entries()[-1]
    assert [receipt["tests"][kind] for kind in ("passed", "failed", "skipped")] == [5, 1, 1]
    assert shop.status() == "FAIL"
    files = {path.name: path.read_bytes() for path in kept.iterdir()}
    assert {each["path"] for each in receipt["artifacts"]} == {f"browser/in.yml/{name}" for name in files}
    assert files["step-010.png"].startswith(b"\x89PNG")
    assert b"signed in [REDACTED] [REDACTED] " in files["console.log"]
    assert b"503 POST /orders\n" in files["network.log"]
    with zipfile.ZipFile(kept / "trace.zip") as trace:
        members = {name: trace.read(name) for name in trace.namelist()}
    events = [json.loads(line) for line in members["trace.trace"].splitlines()]
    assert [event["params"]["value"] for event in events if event.get("method") == "fill"] == ["[REDACTED]"]
    texts = [
        said.encode(),
        *(data for name, data in (files | members).items() if name[-4:] not in (".png", ".zip")),
    ]
    assert [word for word in (*SECRETS, "z7&q", "z7%26q") if word.encode() in b"".join(texts)] == []
    assert not any(map(is_running, app_pids(out)))


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        (APP + "  ready: /health\n  timeout: 0.3\n", "the app did not start"),
        (APP + "timeout: 0.3\n", 'step 2: the element was not found: no text "Pay"'),
    ],
    ids=["never ready", "no element"],
)
def test_what_keeps_it_from_the_assertions_is_not_the_bug(shop, out, scenario, cause):
    shop.write("pay.yml", scenario + LAST)
    said = shop.proofrun("fix", "init", "--scenario", "pay.yml", exits=4, env={"PROOFRUN_NO_DAEMON": "1"})
    assert f"the repro did not get as far as the bug: {cause}" in said
    assert "exit 2" in said
    assert not any(map(is_running, app_pids(out)))


def descendants(pid):
    rows = subprocess.run(["ps", "-eo", "pid=,ppid="], capture_output=True, text=True).stdout.splitlines()
    found = {pid}
    while more := {int(row.split()[0]) for row in rows if int(row.split()[1]) in found} - found:
        found |= more
    return found


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_it(shop, out, ending):
    shop.write("pay.yml", APP + "timeout: 10m\n" + LAST)
    with shop.start("browser", "pay.yml", env=os.environ | {"TMPDIR": str(out)}) as playing:
        assert any("goto" in line for line in playing.stdout)
        started = descendants(playing.pid)
        playing.send_signal(ending)
    assert playing.returncode in (130, -signal.SIGKILL)
    assert int(app_pids(out)[0]) in started
    until(lambda: not any(map(is_running, started)), "the app and the browser to end")
