"""Carries out `fix export` and `fix validate`."""

import os
from pathlib import Path

from proofrund.fix import messages, signed_reports
from proofrund.fix.evidence import package
from proofrund.fix.report import FixReport
from proofrund.fix.signed_reports import MAX_REPORT_BYTES, InconsistentError
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.keys import read_public_key
from proofrund.kernel.requester import LocalRequester
from proofrund.kernel.text import printable

INCONSISTENT = 3


def export(message: messages.FixExport, requester: LocalRequester) -> None:
    folder = Path(os.fsdecode(message.folder)).absolute()  # the package may replace the current folder
    report = package.export(requester.project, folder)
    requester.say(f"exported {report.verdict} to {printable(str(folder))}, signed by ed25519:{report.key}\n")
    requester.say_lines(f"  note: {printable(risk)}" for risk in package.risks_in(folder))


def validate(message: messages.FixValidate, requester: LocalRequester) -> int:
    evidence, keys, log_format = os.fsdecode(message.evidence), message.keys, requester.worktrees.log_format
    trusted = {key.public for argument in keys for key in read_public_key(os.fsdecode(argument))}
    is_package = evidence != "-" and os.path.isdir(evidence)
    what = "package" if is_package else "report"
    try:
        found = (
            package.validate(log_format, Path(evidence)) if is_package else _report_in(log_format, evidence)
        )
        is_signed = bool(found.signature)
        if keys and not is_signed:
            raise InconsistentError("it is not signed")
        if keys and found.key not in trusted:
            raise InconsistentError(f"it was signed by ed25519:{found.key}, not by a key you gave")
    except InconsistentError as error:
        requester.warn(f"the {what} is not valid: {printable(str(error))}\n")
        return INCONSISTENT
    signer = f"signed by ed25519:{found.key}" if is_signed else "unsigned"
    requester.say(f"the {what} is {'valid' if keys else 'consistent'}: {found.verdict}, {signer}\n")
    if is_signed and not keys:
        requester.say("The signer was not checked: anyone could have made this. Give --key to check it.\n")
    return 0


def _report_in(log_format: LogFormat, path: str) -> FixReport:
    with open(os.dup(0) if path == "-" else path, "rb") as file:
        if len(document := file.read(MAX_REPORT_BYTES + 1)) > MAX_REPORT_BYTES:
            raise InconsistentError("it is over 256 MiB")
    return signed_reports.validate(log_format, document)
