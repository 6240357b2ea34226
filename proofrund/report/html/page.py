"""Collects what the report page shows, and renders it."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from proofrund.canary import views
from proofrund.checks import reasons
from proofrund.checks.exemptions import exemptions_of
from proofrund.checks.json_report import Update, update
from proofrund.checks.nesting import projects_named, with_nested
from proofrund.checks.overview import Explained, Overview
from proofrund.fix.comparison import results
from proofrund.fix.evidence.summary import FixSummary
from proofrund.fix.phases import UNDER_WAY
from proofrund.fix.rules import VerdictRule
from proofrund.fix.views import command_name
from proofrund.kernel.text import command_line, printable, some_of, test_counts
from proofrund.report.html.compiled import CompiledTemplates
from proofrund.report.html.controls import Controls
from proofrund.report.html.diffs import diff_lines
from proofrund.report.html.stored import Embedded, Linked
from proofrund.report.html.terminal import as_markup
from proofrund.report.past_fixes import PastFix
from proofrund.report.run_counts import CheckRuns, RunCounts
from proofrund.report.shown_fix import Drift, shown_fix
from proofrund.report.timeline import RunsPage, Timeline

_PACKAGE = "proofrund.report.html"
_STYLE, _SCRIPT, _CONTROL_SCRIPT = (
    Path(__file__).with_name(name).read_text("utf-8") for name in ("page.css", "live.js", "control.js")
)


def _csp_hash(text: str) -> str:
    """Returns the Content Security Policy source that allows this inline style or script."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


_POLICY = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_csp_hash(_STYLE)}"
FILE_POLICY = f"{_POLICY}; img-src data:"
LIVE_POLICY = (
    f"{_POLICY}; script-src {_csp_hash(_SCRIPT)} {_csp_hash(_CONTROL_SCRIPT)}; "
    "img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'"
)


class Place(NamedTuple):
    """A worktree in the live page's list."""

    id: str
    path: str
    name: str
    state: str
    verdict: str | None = None
    is_running: bool = False
    is_locked: bool = False
    has_page: bool = True


class Page(NamedTuple):
    path: str
    now: Update
    """The source of every status and verdict on the page."""
    counts: Mapping[str, CheckRuns] = {}
    timeline: RunsPage = RunsPage([])
    fix: FixSummary | None = None
    drift: Drift | None = None
    fixes: Sequence[PastFix] = ()
    past: PastFix | None = None
    """The earlier fix that `fix` describes, if the reader chose one."""
    places: Sequence[Place] = ()
    controls: Controls | None = None


def saved_page(overview: Overview, checks: Sequence[Explained], env: Mapping[str, str]) -> str:
    project = overview.project
    now = update(overview, checks)
    timeline = Timeline(project, projects_named(project, (check.nested_in for check in now.checks)))
    page = Page(now.project, now, timeline.counts(RunCounts()), timeline.page(), *shown_fix(overview, env))
    return _templates.get_template("saved.html").render(
        page._asdict(),
        live=False,
        stored=Embedded(project.worktree.log.stored),
        policy=FILE_POLICY,
        exemptions=exemptions_of(with_nested(project, overview.tree)),
        fingerprint=overview.fingerprint,
        written=datetime.now(UTC),
    )


def live_page(page: Page, stored: Linked, whole: bool) -> str:
    """Renders the live page. Without `whole`, it renders only the part that an update replaces."""
    template = _templates.get_template("live.html" if whole else "content.html")
    return template.render(page._asdict(), live=True, stored=stored)


def dialog(name: str, **values: object) -> str:
    """Renders the content of a dialog of `ui --control`."""
    return _templates.get_template(f"dialogs/{name}.html").render(values)


def _runs_url(check: str | None, before: int | None = None) -> str:
    query = urlencode({name: value for name, value in (("check", check), ("before", before)) if value})
    return f"./?{query}" if query else "./"


def _duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    minutes, seconds = divmod(milliseconds // 1000, 60)
    return f"{minutes} min {seconds} s" if minutes else f"{milliseconds / 1000:.1f} s"


_templates = Environment(
    loader=PackageLoader(_PACKAGE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    bytecode_cache=CompiledTemplates(__file__),
)
_templates.globals.update(
    style=Markup(_STYLE),
    script=Markup(_SCRIPT),
    control_script=Markup(_CONTROL_SCRIPT),
    test_counts=test_counts,
    runs_url=_runs_url,
)
_templates.tests.update(
    under_way=UNDER_WAY.__contains__,
    fix_run=lambda name: name.rpartition(": ")[2] == "fix",
    never_checked=lambda report: report.next_step == VerdictRule.NOT_CHECKED.next_step,
)
_templates.filters.update(
    canary_remark=views.remark,
    command_line=command_line,
    command_name=command_name,
    diff_lines=diff_lines,
    disturbance=reasons.disturbance,
    duration=_duration,
    printable=printable,
    results=results,
    some_of=some_of,
    terminal=as_markup,
    basename=lambda path: printable(path.rpartition("/")[2]),
    # A saved page has no script, so each time must name its zone.
    moment=lambda at: f"{at.astimezone():%Y-%m-%d %H:%M:%S %Z}",
    element_id=lambda name: name.encode(errors="surrogateescape").hex(),
)
