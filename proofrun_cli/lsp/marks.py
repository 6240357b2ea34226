"""Turns statuses into diagnostics, code lenses and code actions on the config file."""

from lsprotocol import types

from proofrun_cli.lsp.following import Status
from proofrun_cli.lsp.outline import Outline
from proofrund.checks.json_report import CheckReport

RUN = "proofrun.run"
RUN_STALE = "proofrun.runStale"


def diagnostics(outline: Outline, status: Status) -> list[types.Diagnostic]:
    found = []
    if mistake := outline.mistake():
        found.append(types.Diagnostic(*mistake, severity=types.DiagnosticSeverity.Error, source="proofrun"))
    for name, where in outline.checks().items():
        check = _reported(name, status)
        note = check.note if check else status.problem
        message = f"{name}: {_state(check, status)}" + (f" — {note}" if note else "")
        found.append(types.Diagnostic(where, message, severity=_severity(check, status), source="proofrun"))
    return found


def lenses(outline: Outline, status: Status, folder: str) -> list[types.CodeLens]:
    return [
        types.CodeLens(where, types.Command(f"{_state(check, status)} · run", RUN, arguments=[folder, name]))
        for name, where in outline.checks().items()
        if (check := _reported(name, status))
    ]


def actions(outline: Outline, status: Status, folder: str, line: int) -> list[types.Command]:
    """Returns commands that run the check at or above `line`, and all stale checks.

    They are for editors without code lenses.
    """
    starts = {name: where.start.line for name, where in outline.checks().items() if where.start.line <= line}
    nearest = [name for name, start in starts.items() if start == max(starts.values())]
    return [
        *(
            types.Command(f"ProofRun: run {name}", RUN, arguments=[folder, name])
            for name in nearest
            if _reported(name, status)
        ),
        types.Command("ProofRun: run what is stale", RUN_STALE, arguments=[folder]),
    ]


def _reported(name: str, status: Status) -> CheckReport | None:
    return next((check for check in status.checks if check.name == name), None)


def _state(check: CheckReport | None, status: Status) -> str:
    remarks = {"running": check and check.running_since, "unsaved": status.unsaved}
    said = ", ".join(remark for remark, applies in remarks.items() if applies)
    return (check.status if check else "unknown") + (f" ({said})" if said else "")


def _severity(check: CheckReport | None, status: Status) -> types.DiagnosticSeverity:
    match check and check.status:
        case "FAIL":
            return types.DiagnosticSeverity.Error
        case "STALE":
            return types.DiagnosticSeverity.Warning
        case "PASS" if _state(check, status) == "PASS":
            return types.DiagnosticSeverity.Hint
    return types.DiagnosticSeverity.Information
