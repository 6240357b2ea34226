import json
import shutil

import pytest

from proofrund.fix import signed_reports
from proofrund.fix.evidence import package, sealed_folder
from proofrund.fix.signed_reports import InconsistentError
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.log.keys import load_or_make_key
from proofrund.log_format import LOG_FORMAT
from tests.fix.evidence.steps import begin, exported, mend_and_check, project_of

TOKEN = "hunter2-hunter2"
STRANGER = "ed25519:" + "3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c"


@pytest.fixture
def verified(buggy):
    begin(buggy, "--pass-env", "API_TOKEN", env={"API_TOKEN": TOKEN})
    assert mend_and_check(buggy, env={"API_TOKEN": TOKEN})["verdict"] == "VERIFIED"
    return buggy


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_package_holds_every_run_and_validates_elsewhere_under_its_signers_key(verified, out):
    manifest = exported(verified, out / "package")
    first = manifest["runs"][0]
    assert (first["stage"], first["exit_code"], first["argv"][-1]) == ("baseline", 1, "sh tests/bug.sh")
    assert (out / "package" / first["output"]["file"]).read_text() == "saw bad [REDACTED]\n"
    assert manifest["changes"] == [{"path": "app.txt", "kind": "changed", "class": "source"}]
    assert "unknown runner" in (out / "package/report.md").read_text()
    assert not any(TOKEN.encode() in data for data in files_in(out / "package").values())

    key = load_or_make_key().exported
    (out / "home").mkdir()

    def validate(*words, exits=0):
        return verified.proofrun(
            "fix", "validate", *words, cwd=out, env={"HOME": str(out / "home")}, exits=exits
        )

    for evidence in ("package", "package/report.json"):
        assert "is valid: VERIFIED" in validate(evidence, "--key", STRANGER, "--key", key)
        assert "not by a key you gave" in validate(evidence, "--key", STRANGER, exits=3)
        assert "signer was not checked" in validate(evidence)
    assert not files_in(out / "home")


def test_an_unsigned_report_does_not_pass_for_a_keys(buggy):
    report = buggy.call(["proofrun", "fix", "status", "--json"], exits=4).stdout
    assert "not signed" in buggy.proofrun("fix", "validate", "-", "--key", STRANGER, input=report, exits=3)


def test_an_unsigned_report_can_claim_no_condition_or_signer(buggy):
    report = buggy.json("fix", "status", exits=4)
    assert signed_reports.validate(LOG_FORMAT, json.dumps(report).encode()).signature is None
    for claim in ({"conditions": {"repro passes": True}}, {"key": STRANGER[8:]}):
        with pytest.raises(InconsistentError):
            signed_reports.validate(LOG_FORMAT, json.dumps(report | claim).encode())


def test_a_report_may_be_saved_again_but_not_given_a_second_verdict(buggy):
    begin(buggy)
    report = json.dumps(buggy.json("fix", "status", exits=None), indent=1)
    for encoding in ("utf-8-sig", "utf-16"):
        assert (
            signed_reports.validate(LOG_FORMAT, report.replace("\n", "\r\n").encode(encoding)).verdict
            == "UNVERIFIED"
        )
    with pytest.raises(InconsistentError, match="appears twice"):
        signed_reports.validate(LOG_FORMAT, ('{"verdict": "VERIFIED",' + report[1:]).encode())


def test_no_file_can_be_changed_removed_added_or_linked(verified, out):
    folder = out / "package"
    exported(verified, folder)
    for name, data in files_in(folder).items():
        (out / "same").write_bytes(data)
        (folder / name).write_bytes(data + b"\n")
        with pytest.raises(InconsistentError):
            package.validate(LOG_FORMAT, folder)
        (folder / name).unlink()
        with pytest.raises(InconsistentError, match="missing"):
            package.validate(LOG_FORMAT, folder)
        (folder / name).symlink_to(out / "same")
        with pytest.raises(InconsistentError, match="not a regular file"):
            package.validate(LOG_FORMAT, folder)
        (out / "same").replace(folder / name)
    assert package.validate(LOG_FORMAT, folder).verdict == "VERIFIED"
    (folder / "runs/.note").write_text("")
    assert "added after signing: runs/.note" in verified.proofrun("fix", "validate", str(folder), exits=3)


def test_even_signed_files_must_agree_with_the_records(verified, out):
    manifest = exported(verified, out / "package")
    files = {name: data for name, data in files_in(out / "package").items() if "SHA256SUMS" not in name}
    edits = {
        "what its run recorded": {manifest["runs"][0]["output"]["file"]: b"all well\n"},
        "manifest is not": {"manifest.json": json.dumps(manifest | {"risks": []}).encode()},
        "`verdict` is not": {"report.json": files["report.json"].replace(b'"VERIFIED"', b'"FAILED"', 1)},
    }
    for fault, edit in edits.items():
        sealed_folder.write(out / fault, files | edit, load_or_make_key())
        with pytest.raises(InconsistentError, match=fault):
            package.validate(LOG_FORMAT, out / fault)


def test_any_verdict_can_be_exported_also_before_a_check(buggy, out):
    assert "no fix is open" in buggy.call(["proofrun", "fix", "export", out / "none"], exits=None).stderr
    assert not list(out.iterdir())
    begin(buggy)
    assert exported(buggy, out / "unchecked")["checked_tree"] is None
    buggy.write("app.txt", "worse\n")
    buggy.proofrun("fix", "check", "--reruns=1", exits=1)
    exported(buggy, out / "failed")
    buggy.write("app.txt", "unchecked\n")
    exported(buggy, out / "stale")
    verdicts = [package.validate(LOG_FORMAT, out / name).verdict for name in ("unchecked", "failed", "stale")]
    assert verdicts == ["UNVERIFIED", "FAILED", "STALE"]
    assert "+worse" in (out / "stale/fix.patch").read_text()


def test_a_package_in_the_worktree_ignores_itself_and_is_never_overwritten(verified):
    folder = verified.path / "proof/one"
    exported(verified, folder)
    assert (
        verified.json("fix", "status")["verdict"]
        == package.validate(LOG_FORMAT, folder).verdict
        == "VERIFIED"
    )
    before = files_in(verified.path / "proof")
    for taken in ("proof/one", "app.txt"):
        done = verified.call(["proofrun", "fix", "export", taken], exits=None)
        assert done.returncode
        assert "already exists" in done.stderr
    assert files_in(verified.path / "proof") == before
    (folder / ".gitignore").write_text("fix.patch\n")
    with pytest.raises(InconsistentError, match="changed after signing"):
        package.validate(LOG_FORMAT, folder)
    (folder / ".gitignore").unlink()
    assert package.validate(LOG_FORMAT, folder).verdict == "VERIFIED"


def test_extra_files_are_signed_and_a_bad_one_leaves_nothing(verified, out):
    with project_of(verified) as project:
        for name in ("../outside", "/absolute", "report.md", "SHA256SUMS", "two\nlines", "fix.patch/below"):
            with pytest.raises((ProofRunError, OSError)):
                package.export(project, out / "package", extra={name: b""})
            assert not list(out.iterdir())
        package.export(project, out / "package", extra={"agent/words.txt": b"I fixed it"})
    assert package.validate(LOG_FORMAT, out / "package").verdict == "VERIFIED"
    (out / "package/agent/words.txt").write_text("I did not")
    with pytest.raises(InconsistentError, match="changed after signing: agent/words"):
        package.validate(LOG_FORMAT, out / "package")


def test_output_that_is_no_longer_stored_is_a_stated_risk(verified, out):
    shutil.rmtree(verified.path / ".git/proofrun/output")
    assert "no longer stored" in exported(verified, out / "package")["risks"][-1]
    assert package.validate(LOG_FORMAT, out / "package").verdict == "VERIFIED"


def test_a_fix_from_before_a_key_rotation_is_exported_under_the_new_key(verified, out):
    old = load_or_make_key().exported
    verified.proofrun("key", "rotate")
    exported(verified, out / "package")
    validate = "fix", "validate", str(out / "package"), "--key"
    assert "VERIFIED" in verified.proofrun(*validate, load_or_make_key().exported)
    assert "not by a key you gave" in verified.proofrun(*validate, old, exits=3)
