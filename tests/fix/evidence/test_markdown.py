import re

import pytest
from markdown_it import MarkdownIt
from msgspec.structs import replace

from proofrund.checks.overview import explain, overview
from proofrund.checks.status import Status
from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.evidence.pull_request import GITHUB_LIMIT
from proofrund.fix.report import report_on
from proofrund.fix.signed_reports import open_fix
from proofrund.gate.views import GateReport, summary
from proofrund.report.markdown import report_markdown
from tests.fix.evidence.steps import begin, mend_and_check, project_of

MARKUP = "# <img src=x> | `a` **b** [c](http://d) @team #12 </details>\n```\n# heading"


@pytest.fixture
def facts(buggy):
    begin(buggy)
    tree = mend_and_check(buggy)["tree"]
    buggy.proofrun("run", "unit", "--", "echo", MARKUP)
    with project_of(buggy) as project:
        found = overview(project)
        checks = [explain(project, check, {}) for check in found.checks]
        return found, checks, report_on(open_fix(project), tree)


def test_users_text_stays_text(facts):
    found, checks, fix = facts
    change = FileChange(MARKUP, "added", "source", MARKUP)
    fix = replace(fix, risks=[MARKUP], reasons=["1. one"], stages=[replace(fix.stages[0], failure=MARKUP)])
    page = report_markdown(found, checks, fix, [change])
    page += "\n" + summary(GateReport(Status.FAIL, [], {MARKUP: MARKUP}, [MARKUP], MARKUP))
    html = MarkdownIt("commonmark").enable("table").render(page)
    assert "<h2>Fix: VERIFIED</h2>" in html
    assert "<strong>PASS</strong>" in html
    assert not re.search("<(img|a|h1|ol)[ >]|<strong>b", html)
    assert html.count("</details>") == 1
    assert not re.search("@team|#12", re.sub("(?s)<code.*?</code>", "", html))
    assert "Fix:" not in report_markdown(found, checks, None)


def test_a_huge_report_fits_a_comment_and_says_what_it_left_out(facts):
    found, checks, fix = facts
    changes = [FileChange(f"é{n}.py", "changed", "source", "+😀\n" * 500) for n in range(2000)]
    long = ["<" * 9000] * 99
    fix = replace(fix, risks=long, reasons=long, stages=fix.stages * 500, commands=fix.commands * 500)
    page = report_markdown(found, checks * 500, fix, changes)
    assert len(page.encode()) <= GITHUB_LIMIT
    assert "## Fix: VERIFIED" in page
    assert "diffs did not fit" in page
    assert page.count("<details>") == page.count("</details>") > 0
