"""The page gives one look at every worktree, and the same answer as the saved report."""

import os
import shutil

from playwright.sync_api import expect

from tests.checks.running import WAITS, declare, started
from tests.checks.test_all_worktrees import FAILING, linked
from tests.long_log import lengthen_log
from tests.report.browsing import check_row, serving


def place(page, name):
    return page.locator("#places a").filter(
        has=page.get_by_text(name, exact=True).and_(page.locator(".name"))
    )


def test_every_worktree_is_listed_by_branch_though_no_daemon_was_asked(repo, page, tmp_path, monkeypatch):
    with monkeypatch.context() as sandbox:
        sandbox.setenv("PROOFRUN_NO_DAEMON", "1")
        repo.write("check.sh", "echo from main; grep -q good src/app.txt\n")
        repo.commit()
        repo.green()
        linked(repo, tmp_path / "a", "-b <b>same")
        fixing = linked(repo, tmp_path / "b", "-b agent/fix")
        fixing.write("src/app.txt", "bad\n")
        fixing.proofrun("fix", "init", "--repro", "sh check.sh")
        linked(repo, tmp_path / "c", "-b broken").write(".proofrun.yml", "checks: [")
        shutil.rmtree(linked(repo, tmp_path / "d", "-b gone").path)
    with serving(repo) as server:
        page.goto(server.url)
        expect(place(page, "agent/fix").locator("[data-status]")).to_have_text(["STALE", "UNVERIFIED"])
        expect(place(page, "broken")).to_contain_text("unknown")
        expect(place(page, "gone")).to_contain_text("missing")

        busy = linked(repo, tmp_path / "e", "-b busy")
        busy.write("check.sh", WAITS)
        with started(busy, "run-all", env=os.environ | {"PROOFRUN_NO_DAEMON": "1"}):
            expect(place(page, "busy").locator(".running")).to_be_visible()
        expect(place(page, "busy").locator(".running")).to_have_count(0)
        repo.sh("git worktree remove --force ../e")
        expect(place(page, "busy")).to_have_count(0)

        place(page, "<b>same").click()
        expect(check_row(page)).to_contain_text("from the main worktree")
        check_row(page).locator("summary").click()
        expect(check_row(page).locator(".output")).to_have_text("from main")
        page.set_viewport_size({"width": 320, "height": 600})
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    saved = repo.proofrun("report", "--html", "-", cwd="../a")
    assert "from the main worktree" in saved
    assert ">from main\n" in saved


def test_a_nested_config_counts_on_the_page_and_in_its_bar(repo, page, tmp_path, mode):
    repo.write("web/.proofrun.yml", FAILING)
    repo.commit()
    repo.green()
    repo.proofrun("run-all", cwd="web", exits=1)
    repo.proofrun("fix", "init", "--repro", "false", cwd="web")
    only_below = linked(repo, tmp_path / "below")
    only_below.sh("git rm -q .proofrun.yml; sed -i.old s/false/true/ web/.proofrun.yml")
    only_below.proofrun("run-all", cwd="web")
    saved = repo.proofrun("report", "--html", "-")
    assert "<title>FAIL" in saved
    assert 'data-status="UNVERIFIED"' in saved
    with serving(repo) as server:
        page.goto(server.url)
        expect(page.locator("#state")).to_have_text("FAIL")
        expect(place(page, "main")).to_contain_text("FAIL")
        expect(place(page, "below")).to_contain_text("PASS")
        expect(page.locator("#fix [data-status]")).to_have_text("UNVERIFIED")
        expect(check_row(page, "web: lint")).to_contain_text("exit 1")
        page.locator("#filter").get_by_role("link", name="web: lint").click()
        expect(page.locator(".run .name")).to_have_text(["web: lint"])


def test_runs_are_filtered_by_check_and_link_to_the_last_pass(repo, page):
    declare(repo, **{"a&b": "cat src/app.txt; grep -q good src/app.txt", "lint": "true"})
    repo.proofrun("run-all")
    repo.write("src/app.txt", "bad\n")
    repo.proofrun("run", "a&b", exits=1)
    lengthen_log(repo.path, 63, "a&b")
    total = sum("invocation" in entry for entry in repo.entries())
    assert f"25 of {total} runs" in repo.proofrun("report", "--html", "-")
    with serving(repo) as server:
        page.goto(server.url)
        expect(page.locator("#shown")).to_have_text(f"25 of {total} runs")
        page.locator("#filter").get_by_role("link", name="lint").click()
        expect(page.locator(".run .name")).to_have_text(["lint"])
        page.locator("#filter").get_by_role("link", name="a&b").click()
        page.locator("#older").click()
        expect(page.locator("#shown")).to_have_text(f"25 of {total - 1} runs")
        page.locator("#last-pass a").click()
        passes = [each for each in repo.entries() if each.get("exit_code") == 0 and each["check"] == "a&b"]
        expect(page.locator(".run[open]")).to_have_id(f"run-{passes[-1]['id']}")
        expect(page.locator(".run[open] > summary > .green")).to_have_text("pass")
        page.goto(server.home + "?check=%FF<none>")
        expect(page.locator("#runs")).to_contain_text("No runs to show")


def test_a_cut_list_of_failures_says_so(repo):
    cases = "".join(f'<testcase name="t{n}"><failure/></testcase>' for n in range(60))
    repo.write("cases.xml", f"<testsuite>{cases}</testsuite>")
    repo.write("check.sh", "mkdir -p ignored; cat cases.xml >ignored/junit.xml; exit 1\n")
    repo.configure("junit: ignored/junit.xml")
    repo.proofrun("run-all", exits=1)
    assert "50 of 60 failures" in repo.proofrun("report", "--html", "-")
