import pytest
from playwright.sync_api import expect

from proofrund.report.html.terminal import as_markup
from tests.report.artifacts import MARKUP, mend, open_fix
from tests.report.browsing import check_row


def test_one_file_holds_checks_output_runs_and_the_fix_and_runs_none_of_it(repo, out, page):
    open_fix(repo)
    mend(repo)
    repo.proofrun("fix", "check", "--reruns=1")
    repo.green()
    repo.proofrun("report", "--html", out / "report.html")
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((out / "report.html").as_uri())

    expect(page.locator("#state")).to_have_text("PASS")
    expect(check_row(page).locator(".output")).to_contain_text(MARKUP)
    expect(page.locator("#fix [data-status]")).to_have_text("VERIFIED")
    expect(page.locator(".diff .added")).to_have_text(f"+good {MARKUP}")
    expect(page.locator("#before-and-after img")).to_have_count(2)
    expect(page.locator(".run")).to_have_count(1)
    assert page.locator("script, svg:not(.bar), iframe").count() == 0
    assert [url for url in asked if not url.startswith("data:")] == [page.url]

    markdown = repo.proofrun("report", "--markdown")
    assert "VERIFIED" in markdown
    assert "PASS" in markdown


def test_a_report_that_spoils_the_fingerprint_says_so(repo):
    repo.green()
    (repo.path / "ignored").mkdir()
    assert "warning" not in repo.proofrun("report", "--html", "ignored/report.html")
    assert "now counts as code" in repo.proofrun("report", "--html", "report.html")
    (repo.path / "report.html").unlink()
    assert repo.status() == "PASS"


def test_a_log_that_does_not_verify_shows_no_run(repo):
    repo.green()
    repo.log.write_text(repo.log.read_text().replace("check.sh", "forged.sh"))
    html = repo.proofrun("report", "--html", "-").partition("<body>")[2]
    assert "does not verify" in html
    assert "forged" not in html
    assert "PASS" not in html


def test_bad_requests_are_explained(repo, out):
    assert "choose one" in repo.proofrun("report", "--json", "--markdown", exits=None)
    assert "No such file" in repo.proofrun("report", "--html", out / "absent/report.html", exits=1)


@pytest.mark.parametrize(
    ("output", "markup"),
    [
        (b"\x1b[1;31m<b>\x1b[0m.", '<span class="red bold">&lt;b&gt;</span>.'),
        (b"\x1b[38;5;31mplain\x1b[48;2;1;31;1m too", "plain too"),
        (b"\x1b]8;;javascript:x\x1b\\link\x1b]8;;\x07\x1b[2K", "link"),
        (b"10%\r100%\r\ndone", "100%\ndone"),
        (b"\xff\x00\xe2\x80\xae", r"\xff\x00\u202e"),
    ],
)
def test_output_keeps_its_colours_and_nothing_else_of_the_terminal(output, markup):
    assert as_markup(output) == markup
