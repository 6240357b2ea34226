"""Handles `report --markdown` and `report --html`."""

from proofrund.checks.exemptions import exemptions_of
from proofrund.checks.nesting import overview_with_nested, with_nested
from proofrund.checks.overview import Explained, Overview, explain
from proofrund.kernel.host.files.whole import size_of
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.host.time_zone import adopt_zone
from proofrund.kernel.requester import ExportRequester
from proofrund.kernel.text import printable
from proofrund.report import messages
from proofrund.report.markdown import report_markdown
from proofrund.report.shown_fix import shown_fix

_MAX_LOG_BYTES_IN_DAEMON = 4 << 20


def markdown(_: messages.MarkdownReport, requester: ExportRequester) -> None:
    found, checks = _with_nested(requester)
    fix, _drift = shown_fix(found, requester.env)
    report, changes = fix.report if fix else None, (fix and fix.changes) or []
    exemptions = exemptions_of(with_nested(found.project, found.tree))
    requester.say(report_markdown(found, checks, report, changes, exemptions))


def html(message: messages.HtmlReport, requester: ExportRequester) -> None:
    # Counting the runs in a long log would hold up the worktree's other questions.
    if requester.is_in_daemon and (
        not adopt_zone(requester.request.env)
        or size_of(requester.worktree.log.file.path) > _MAX_LOG_BYTES_IN_DAEMON
    ):
        requester.decline_in_daemon()
    from proofrund.report.html.page import saved_page  # slow to import

    found, checks = _with_nested(requester)
    project, file, page = found.project, message.output, saved_page(found, checks, requester.env).encode()
    if file is None:
        requester.write(page + b"\n")
        return
    requester.save(file, page)
    requester.warn(f"wrote {printable(file)}\n")
    is_inside = real_path(requester.real_path(file)).startswith(project.worktree.root + b"/")
    if is_inside and project.tracker.snapshot().tree.digest != found.tree.digest:
        requester.warn(
            f"warning: {printable(file)} now counts as code, so results for the whole tree are STALE; "
            "move it out of the worktree or to an ignored folder, and they hold again\n"
        )


def _with_nested(requester: ExportRequester) -> tuple[Overview, list[Explained]]:
    """Returns the statuses, including nested projects: a report must not say PASS if the gate would not."""
    found = overview_with_nested(requester.project, audit=True)
    return found, [explain(found.project, check, requester.env) for check in found.checks]
