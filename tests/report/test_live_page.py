from playwright.sync_api import expect

from tests.long_log import lengthen_log
from tests.report.artifacts import MARKUP, mend, open_fix
from tests.report.browsing import check_row, serving
from tests.support import PATIENCE, Repo, frozen


def test_an_edit_turns_the_page_stale_without_a_reload_or_moving_the_reader(repo, page):
    repo.write("check.sh", "seq 200; grep -q good src/app.txt\n")
    repo.green()
    with serving(repo) as server:
        page.goto(server.url)
        expect(page.locator("#state")).to_have_text("PASS")
        row = check_row(page)
        row.locator("summary").press("Enter")
        output = row.locator(".output")
        expect(output).to_contain_text("200")
        page.keyboard.press("Tab")
        output.evaluate("box => { box.scrollTop = 70; window.sameDocument = true }")

        repo.write("src/app.txt", "good too\n")
        expect(page.locator("#state")).to_have_text("STALE")
        expect(row).to_contain_text("src/app.txt changed")
        expect(page).to_have_title("STALE · repo")
        repo.green()
        expect(page.locator(".run")).to_have_count(2)
        expect(page.locator("#state")).to_have_text("PASS")
        expect(output).to_be_focused()
        assert output.evaluate("box => [box.scrollTop, window.sameDocument]") == [70, True]

        page.set_viewport_size({"width": 320, "height": 600})
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_no_pass_is_shown_once_the_daemon_or_the_server_is_lost(repo, page):
    repo.green()
    with serving(repo) as server:
        page.goto(server.url)
        body, state = page.locator("#content"), page.locator("#state")
        expect(state).to_have_text("PASS")
        with frozen(repo.daemon_pid()):
            expect(page.locator("#problem")).to_contain_text("the daemon does not answer")
            expect(body).not_to_contain_text("PASS")
        expect(state).to_have_text("PASS")
        with frozen(server.process.pid):
            expect(page.locator("#lost")).to_be_visible()
            expect(body).not_to_contain_text("PASS")
        expect(state).to_have_text("PASS")
        expect(page.locator("#lost")).to_be_hidden()
    expect(page.locator("#lost")).to_be_visible()
    expect(body).not_to_contain_text("PASS")
    expect(page).to_have_title("unknown · repo")


def test_other_worktrees_appear_with_their_running_and_flaky_checks(repo, page, out, tmp_path):
    other = Repo.with_one_check(tmp_path / "<b>other")
    other.write("check.sh", 'while [ -e "$OUT/hold" ]; do sleep 0.02; done; test -e "$OUT/luck"\n')
    with serving(repo) as server:
        page.goto(server.url)
        other.proofrun("run-all", exits=1)
        page.get_by_role("link", name="<b>other FAIL").click()
        (out / "hold").touch()
        (out / "luck").touch()
        with other.start("run-all"):
            try:
                expect(check_row(page).locator(".running")).to_be_visible()
            finally:
                (out / "hold").unlink()
        expect(check_row(page).locator(".running")).to_have_count(0)
        expect(page.locator(".run .flaky")).to_have_count(2)


def test_a_fix_shows_its_stages_as_they_happen_and_runs_no_stored_markup(repo, page, out):
    repo.write("suite.sh", 'while [ -e "$OUT/hold-suite" ]; do sleep 0.02; done\n')
    open_fix(repo, suite="sh suite.sh")
    with serving(repo) as server:
        page.goto(server.url)
        verdict = page.locator("#fix [data-status]")
        expect(verdict).to_have_text("UNVERIFIED")
        mend(repo)
        (out / "hold-suite").touch()
        with repo.start("fix", "check", "--reruns=1") as checking:
            try:
                expect(page.locator("#unconcluded .stage").first).to_contain_text("fixed")
                expect(page.locator("#fix .verdict")).to_contain_text("It is under way")
                expect(page.locator("#fix")).not_to_contain_text("nothing has been run")
                page.locator("#unconcluded summary").first.click()
            finally:
                (out / "hold-suite").unlink()
            assert checking.wait(PATIENCE) == 0
        expect(verdict).to_have_text("VERIFIED")
        expect(page.locator("#stages .stage[open]")).to_contain_text("fixed")
        expect(page.locator(".conditions .green")).to_have_count(5)
        expect(page.locator(".diff .added")).to_have_text(f"+good {MARKUP}")

        pictures = page.locator("#before-and-after img")
        expect(pictures).to_have_count(2)
        pictures.last.scroll_into_view_if_needed()
        expect(pictures.last).to_have_js_property("naturalWidth", 1)
        for name in ("page.html", "drawing.svg", "disguised.png"):
            link = page.locator("#before-and-after").get_by_role("link", name=name).first
            answer = server.ask(server.home + link.get_attribute("href"))
            assert answer.getheader("Content-Type") == "application/octet-stream"
            assert answer.getheader("Content-Disposition") == "attachment"
        stage = page.locator("#stages .stage").first
        stage.locator("summary").click()
        expect(stage.locator(".output")).to_contain_text(MARKUP)
        expect(stage.locator(".output .red")).to_have_text("coloured")
        assert page.evaluate("window.ran") is None

        repo.write("src/app.txt", "bad again\n")
        expect(verdict).to_have_text("STALE")
        expect(page.locator(".conditions")).to_have_count(0)


def test_a_stale_fix_keeps_its_reasons_and_names_each_changed_file(repo, page):
    open_fix(repo)
    repo.write("src/app.txt", "still bad\n")
    [reason, *_] = repo.json("fix", "check", "--reruns=1", exits=1)["reasons"]
    repo.write("src/app.txt", "worse\n")
    with serving(repo) as server:
        page.goto(server.url)
        expect(page.locator("#drift")).to_have_text("Changed since the last check: src/app.txt")
        expect(page.locator("#fix .verdict")).to_contain_text(reason)
        repo.write("notes.txt", "changes no status\n")
        expect(page.locator("#drift")).to_contain_text("notes.txt")
    assert "Changed since the last check: notes.txt, src/app.txt" in repo.proofrun("report", "--html", "-")


def test_a_new_failure_opens_its_row_and_pushes_out_no_run_that_is_being_read(repo, page):
    repo.green()
    lengthen_log(repo.path, 26)
    with serving(repo) as server:
        page.goto(server.url)
        expect(page.locator("#state")).to_have_text("PASS")
        expect(page.locator(".run")).to_have_count(25)
        oldest = page.locator("#" + page.locator(".run").last.get_attribute("id"))
        oldest.locator("summary").click()
        repo.write("src/app.txt", "bad\n")
        repo.proofrun("run-all", exits=1)
        expect(page.locator(".run")).to_have_count(26)
        expect(oldest.locator(".output")).to_be_visible()
        row = check_row(page)
        expect(row.locator(".output")).to_be_visible()

        row.locator("summary").click()
        repo.proofrun("run-all", exits=1)
        expect(page.locator("#shown")).to_have_text("25 of 27 runs")
        expect(row.locator(".output")).to_be_hidden()
        expect(oldest.locator(".output")).to_be_visible()
