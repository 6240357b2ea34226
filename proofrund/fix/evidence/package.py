"""Exports a fix's evidence as a signed folder, and validates such a folder on any machine."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from proofrund.fix import signed_reports
from proofrund.fix.evidence import patches, sealed_folder, write_up
from proofrund.fix.evidence.file_change import FileChange
from proofrund.fix.evidence.manifest import (
    DIFF,
    MANIFEST,
    PATCH,
    READABLE_REPORT,
    REPORT,
    Manifest,
    PackagedChange,
    packaged_runs,
)
from proofrund.fix.index import Fix
from proofrund.fix.report import FixReport, runs_behind
from proofrund.fix.signed_reports import InconsistentError
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.host.folders import real_path
from proofrund.kernel.log.format import LogFormat
from proofrund.kernel.log.keys import PublicKey, load_or_make_key
from proofrund.kernel.text import printable, some_of
from proofrund.kernel.worktree import Project


def export(
    project: Project,
    folder: Path,
    tree_digest: str | None = None,
    extra: Mapping[str, bytes] = {},
    fix: Fix | None = None,
) -> FixReport:
    """Writes the evidence package to `folder`, and returns its report.

    `fix` defaults to the open fix, and `tree_digest` to the current files. `extra` files are stored as given.
    """
    sealed_folder.require_vacant(folder)
    folder = Path(os.fsdecode(real_path(bytes(folder))))
    tree = tree_digest or project.full_snapshot().tree.digest.hex()
    report = signed_reports.signed_report(project, tree, fix)
    fix, stored = _fix_in(project.worktree.log.format, report), cache(project.worktree.log.stored)
    checked = patches.checked_tree(fix, tree)
    changes = patches.changes(project, fix, checked)
    manifest = replace(
        _manifest_of(report, fix, lambda digest: stored(digest) is not None),
        changes=[PackagedChange(change.path, change.kind, change.file_class) for change in changes],
        extra=sorted(extra),
    )
    manifest = replace(manifest, risks=[*report.risks, *_risks(manifest, changes)])
    files = {
        READABLE_REPORT: write_up.package_report(report, manifest, changes).encode(),
        REPORT: _json(report),
        MANIFEST: _json(manifest),
        PATCH: patches.patch(project, fix, checked),
        DIFF: "".join(map(_diff_text, changes)).encode(),
        **{kept.file: stored(kept.sha256) or b"" for kept in manifest.kept() if kept.file},
    }
    if folder.is_relative_to(os.fsdecode(project.worktree.root)):
        files[sealed_folder.IGNORE_FILE] = sealed_folder.IGNORE_EVERYTHING
    if taken := sorted(files.keys() & extra.keys()):
        raise ProofRunError(f"a package has its own {printable(some_of(taken))}")
    sealed_folder.write(folder, {**files, **extra}, load_or_make_key())
    return report


def validate(log_format: LogFormat, folder: Path) -> FixReport:
    """Returns the report if the package is consistent and signed by the report's key, and otherwise raises.

    The caller must still decide whether to trust that key.
    """
    try:
        package = sealed_folder.SealedFolder(folder)
        report = signed_reports.validate(log_format, package.read(REPORT))
        manifest = msgspec.json.decode(package.read(MANIFEST), type=Manifest)
    except (sealed_folder.BrokenSealError, msgspec.DecodeError, OSError, ValueError) as error:
        raise InconsistentError(str(error)) from None
    if not report.signature or report.key != package.signer:
        raise InconsistentError("its records and its checksums were not signed by one key")
    present = {kept.sha256 for kept in manifest.kept() if kept.file}
    derived = _manifest_of(report, _fix_in(log_format, report), present.__contains__)
    if replace(manifest, changes=[], risks=manifest.risks[: len(report.risks)], extra=[]) != derived:
        raise InconsistentError("its manifest is not what its records add up to")
    for kept in manifest.kept():
        if kept.file and package.digests.get(kept.file) != kept.sha256:
            raise InconsistentError(f"{kept.file} is not what its run recorded")
    if absent := sorted({READABLE_REPORT, PATCH, DIFF, *manifest.extra} - package.digests.keys()):
        raise InconsistentError(f"missing: {some_of(absent)}")
    return report


def risks_in(folder: Path) -> list[str]:
    """Returns the risks listed in a package that was just exported, without validating it."""
    return msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest).risks


def _fix_in(log_format: LogFormat, report: FixReport) -> Fix:
    fix = signed_reports.fix_in(log_format, report.records, PublicKey(report.key or ""), report.fix or "")
    return fix.under(report.outdated or {})


def _manifest_of(report: FixReport, fix: Fix, is_stored: Callable[[str], bool]) -> Manifest:
    """Returns the part of the manifest that can be derived from the records."""
    check = fix.check_of(report.tree or "")
    return Manifest(
        fix=fix.opened.fix,
        verdict=report.verdict,
        unfixed_tree=fix.opened.unfixed,
        checked_tree=check.fingerprint.tree if check else None,
        runs=packaged_runs(fix.opened.commands, runs_behind(fix, check), is_stored),
        changes=[],
        risks=report.risks,
        extra=[],
    )


def _risks(manifest: Manifest, changes: Sequence[FileChange]) -> list[str]:
    risks = []
    if secret := [change.path for change in changes if change.holds_secret]:
        risks.append(f"{PATCH} is not redacted, and there seems to be a secret in {some_of(secret)}")
    if lost := sum(not kept.file for kept in manifest.kept()):
        risks.append(f"outputs or artifacts that were no longer stored, and are left out: {lost}")
    return risks


def _diff_text(change: FileChange) -> str:
    why = "binary or too large to show" if change.diff is None else "only in a secret"
    return change.diff or f"# {printable(change.path)}: {change.kind}, {why}\n"


def _json(document: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"
