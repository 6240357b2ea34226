"""`proofrun ui --control`, with scripted agents."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.fix.project import BUG_TEST, PYTEST, Shop
from tests.fix.repair.test_drive import CHECKOUT, agent
from tests.report.artifacts import MARKUP, mend, open_fix
from tests.report.browsing import Server, check_row, serving
from tests.support import is_running, until

WAITING_AGENT = 'echo $$ > "$OUT/pid.new"; mv "$OUT/pid.new" "$OUT/pid"; exec sleep 600'


def shown_in(answer):
    return re.search(r'data-shown="([^"]+)"', answer.text)[1]


def button(scope, name):
    return scope.get_by_role("button", name=name)


def test_a_description_alone_becomes_a_verified_and_applied_patch(tmp_path, page, out, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    shop = Shop.make(tmp_path / "shop")
    shop.sh("git rm -q tests/test_bug.py; git commit -qm untested")
    (out / "test").write_text(BUG_TEST)
    bug = f"@shop.py --agent=$(touch ran) total() adds {MARKUP}"
    before = shop.sh(CHECKOUT)
    with serving(shop, "--control", "--agent", agent(), "--suite", PYTEST) as server:
        page.goto(server.url)
        dialog = page.get_by_role("dialog")
        page.get_by_label("What goes wrong").fill(bug)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(dialog).to_contain_text(PYTEST)
        assert not (out / "calls").exists()
        button(dialog, "Start the repair").press("Enter")
        expect(button(page, "Cancel the repair")).to_be_focused()
        expect(page.locator("#repair-state")).to_contain_text("ended with a verified patch", timeout=120_000)
        assert bug in (out / "prompt1").read_text()

        expect(page.locator("#fix [data-status]")).to_have_text("verified, not applied")
        page.set_viewport_size({"width": 375, "height": 700})
        button(page, "Review the patch").press("Enter")
        expect(dialog).to_contain_text("VERIFIED")
        expect(dialog).to_contain_text("+    return price * n")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert shop.sh(CHECKOUT) == before
        button(dialog, "Apply to my files").press("Enter")
        expect(dialog).to_contain_text("The patch was applied")
        page.keyboard.press("Escape")
        expect(page.locator("#fix [data-status]")).to_have_text("VERIFIED")
        assert page.evaluate("window.ran") is None
    assert shop.sh("git status --short").split() == ["M", "shop.py", "??", "tests/test_bug.py"]


def test_a_check_is_rerun_and_a_repair_is_cancelled(repo, page, out):
    repo.write("check.sh", "cat; grep -q good src/app.txt\n")  # it reads its input
    with serving(repo, "--control", "--agent", WAITING_AGENT, "--repro", "false") as server:
        page.goto(server.url)
        row = check_row(page)
        row.locator("summary").click()
        button(row, "Run").press("Enter")
        expect(page.locator("#state")).to_have_text("PASS")
        expect(button(row, "Run again")).to_be_focused()

        page.get_by_label("What goes wrong").fill("it hangs")
        button(page, "Show what would run").click()
        button(page, "Start the repair").click()
        until((out / "pid").exists)
        expect(page.locator("#repair-output")).to_contain_text("writing the test")
        assert "already running" in server.act("preview", bug="another").text
        button(page, "Cancel the repair").click()
        expect(page.locator("#repair-state")).to_have_text("The repair was cancelled.")
        expect(page.locator("#repair")).to_contain_text("interrupted")
        assert not is_running(int((out / "pid").read_text()))
        expect(page.get_by_label("What goes wrong")).to_have_value("it hangs")

        repo.proofrun("fix", "close")
        page.locator("#fixes").get_by_role("link", name="it hangs").click()
        expect(page.get_by_role("heading", name="Earlier fix")).to_be_visible()


@pytest.mark.parametrize("no_daemon", ["0", "1"])
def test_a_repair_starts_only_as_shown_and_ends_with_the_server(repo, out, monkeypatch, no_daemon):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", no_daemon)
    config = (repo.path / ".proofrun.yml").read_text()
    with serving(repo, "--control", "--agent", WAITING_AGENT, "--repro", "false") as server:
        shown = shown_in(server.act("preview", bug="a bug"))
        repo.write(".proofrun.yml", config.replace("[sh,", "[no-such-program,"))
        answer = server.act("repair", bug="a bug", shown=shown)
        assert "cannot start yet" in answer.text
        assert "no-such-program" in answer.text
        repo.write(".proofrun.yml", config.replace("[sh,", "[bash,"))
        assert "changed since it was shown" in server.act("repair", bug="a bug", shown=shown).text
        assert "no fix has been opened" in repo.proofrun("fix", "list")
        repo.write(".proofrun.yml", config)
        assert server.act("repair", bug="a bug", shown=shown).status == 204
        until((out / "pid").exists)
    until(lambda: not is_running(int((out / "pid").read_text())))
    until(lambda: repo.json("fix", "status", exits=None)["stage"] == "interrupted")


def test_only_the_patch_that_was_shown_goes_anywhere_and_earlier_fixes_can_be_read(repo):
    open_fix(repo)
    first = repo.json("fix", "status", exits=None)["fix"]
    with serving(repo, "--control") as server:
        assert "UNVERIFIED, so it goes nowhere" in server.act("review").text
        mend(repo)
        repo.proofrun("fix", "check", "--reruns=1")
        shown = shown_in(server.act("review"))
        repo.write("src/app.txt", "good in another way\n")
        repo.proofrun("fix", "check", "--reruns=1")
        repo.write("src/app.txt", "bad\n")
        assert "no longer the one that was shown" in server.act("apply", shown=shown).text
        assert "no longer the one that was shown" in server.act("deliver").text
        assert repo.sh("git status --short; git branch --list 'proofrun/*'") == ""

        assert "was delivered" in server.act("deliver", shown=shown_in(server.act("review"))).text
        assert repo.sh(f"git show proofrun/fix-{first[:8]}:src/app.txt").strip() == "good in another way"
        repo.proofrun("fix", "init", "--repro", "sh check.sh", "--suite", "true")
        past = server.ask(f"{server.home}?fix={first}").text
        assert "+good in another way" in past
        assert ">verified<" in past
        assert ">VERIFIED<" not in past


def test_an_action_needs_control_a_post_the_token_and_the_origin(repo):
    with serving(repo) as server:
        assert server.act("rerun", check="test").status == 404
        assert "<button" not in server.ask(server.home).text
    repo.proofrun("run", "typed", "--", "true")
    with serving(repo, "--control") as server:
        url, body = server.home + "actions/rerun", json.dumps({"check": "test"})
        assert server.ask(url, Origin=server.origin).status == 405
        assert server.ask(url, "POST", body).status == 403
        for origin in ("null", "http://127.0.0.1", server.origin + "0", "http://site.invalid"):
            assert server.ask(url, "POST", body, Origin=origin).status == 403
        without_token = url.replace(server.url.split("/")[3], "wrong")
        assert server.ask(without_token, "POST", body, Origin=server.origin).status == 403
        assert server.ask(url, "POST", "{", Origin=server.origin).status == 400
        assert server.act("rerun", check="test", argv=["true"]).status == 400
        assert server.act("preview", bug="x" * (1 << 20)).status == 413
        assert "needs an agent" in server.act("preview", bug="a bug").text
        for name in ("typed", "--help", ""):
            assert "is declared" in server.act("rerun", check=name).text
    assert [entry["check"] for entry in repo.entries() if "check" in entry] == ["typed"]


def test_the_browser_is_not_given_the_token_on_its_command_line(repo, page, out, monkeypatch):
    browser = out / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$OUT/new"; mv "$OUT/new" "$OUT/opened"\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    monkeypatch.setenv("TMPDIR", str(out))
    with repo.start("ui", "--control", stderr=subprocess.PIPE) as process:
        try:
            token = Server(process).url.split("/")[3]
            until((out / "opened").exists)
            opened = (out / "opened").read_text().strip()
            page.goto(opened, wait_until="commit")
            expect(page.locator("#no-agent")).to_be_visible()
            file = Path(urlsplit(opened).path)
            assert file.stat().st_mode & 0o077 == 0
        finally:
            process.terminate()
    assert token not in opened
    assert not file.exists()


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("--agent claude", "--agent needs --control"),
        ("--control --suite true", "need --control and --agent"),
        ("--control --agent claude --bug text", "--bug cannot be given"),
        ("--control --agent claude --max-repairs many", "--max-repairs"),
    ],
)
def test_wrong_options_are_refused_at_the_start(repo, options, error):
    assert error in repo.proofrun("ui", *options.split(), exits=1)
