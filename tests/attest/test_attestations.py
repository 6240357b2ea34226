import json
from base64 import b64decode, b64encode
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import jsonschema
import pytest
from google.protobuf.json_format import ParseDict
from in_toto_attestation.predicates.test_result.v0 import test_result_pb2
from in_toto_attestation.v1 import statement_pb2
from in_toto_attestation.v1.statement import Statement
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

from proofrund.attest import verifying
from proofrund.kernel.errors import ProofRunError
from proofrund.kernel.fingerprint import hash_cache
from proofrund.kernel.fingerprint.tree import LEAF_SIZE
from proofrund.kernel.host.files import stamp
from proofrund.kernel.log.keys import load_or_make_key, read_public_key
from tests.support import ROOT, Repo

STRANGER = "ed25519:8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c"


@pytest.fixture
def key(home):
    return load_or_make_key().exported


@pytest.fixture
def proof(out):
    return out / "proof.jsonl"


@pytest.fixture
def attest(repo, here, proof):
    def run(*how):
        repo.proofrun("run-all")
        return here("attest", *(how or ("--output", proof)))

    return run


@pytest.fixture
def verify(here, proof, key):
    return lambda **how: here("verify", proof, "--key", key, **how)


def payloads(file):
    return [json.loads(b64decode(json.loads(line)["payload"])) for line in file.read_text().splitlines()]


def clone_of(repo, path):
    repo.sh(f"git clone -q . {path}")
    return Repo(path)


def test_a_clone_verifies_with_no_key_or_log_and_gains_none(repo, out, attest, proof, key):
    attest()
    clone, home = clone_of(repo, out / "clone"), out / "home"
    home.mkdir()
    said = clone.proofrun("verify", proof, "--key", key, env={"HOME": str(home), "PROOFRUN_NO_DAEMON": ""})
    assert "PASS  test" in said
    assert (list(home.iterdir()), clone.log.parent.exists()) == ([], False)


def test_other_implementations_accept_checks_and_the_fix_verdict(repo, attest, verify, proof, key):
    repo.write("src/app.txt", "bad\n")
    repo.commit()
    repo.proofrun("fix", "init", "--repro", "sh check.sh")
    repo.write("src/app.txt", "good\n")
    repo.commit()
    verdict = repo.json("fix", "check", "--reruns=1", exits=None)["verdict"]
    attest()
    public = key.removeprefix("ed25519:")
    for line in proof.read_text().splitlines():
        envelope = Envelope.from_dict(json.loads(line))
        assert envelope.verify([SSlibKey(public, "ed25519", "ed25519", {"public": public})], 1)
        statement = json.loads(envelope.payload)
        Statement.copy_from_pb(ParseDict(statement, statement_pb2.Statement())).validate()
        jsonschema.validate(statement, json.loads((ROOT / "schemas/attestation.json").read_text()))
    check, fix = payloads(proof)
    assert ParseDict(check["predicate"], test_result_pb2.TestResult()).result == "PASSED"
    assert check["subject"][0]["digest"]["gitCommit"] == repo.sh("git rev-parse HEAD").strip()
    assert fix["predicate"]["verdict"] == verdict
    assert f"on these files: {verdict}" in verify()


def test_nothing_is_written_unless_every_gating_check_passes(repo, here, proof):
    assert "test is NOT RUN" in here("attest", "--output", proof, exits=1)
    repo.proofrun("run-all")
    repo.write("new", "")
    assert "test is STALE" in here("attest", "--output", proof, "--notes", exits=1)
    assert (proof.exists(), repo.sh("git for-each-ref refs/notes")) == (False, "")


@pytest.mark.parametrize(
    "dirt", ["touch new", "git update-index --assume-unchanged src/app.txt; echo >>src/app.txt"]
)
def test_a_dirty_tree_claims_no_commit(repo, attest, verify, proof, dirt):
    repo.sh(dirt)
    attest()
    assert list(payloads(proof)[0]["subject"][0]["digest"]) == ["proofrunTree"]
    verify()


def test_a_cached_hash_that_hides_an_edit_attests_nothing(repo, here, proof):
    repo.green()
    repo.write("src/app.txt", "bad\n")
    root = bytes(repo.path)
    readings = hash_cache.load(root)
    (folder,) = (names for names in readings.values() if b"app.txt" in names)
    folder[b"app.txt"] = folder[b"app.txt"][:LEAF_SIZE] + stamp((repo.path / "src/app.txt").stat())
    hash_cache.save(root, readings)
    assert repo.status() == "PASS"
    assert "STALE" in here("attest", "-o", proof, exits=1)


def test_it_says_which_part_failed(repo, here, attest, verify, proof):
    attest()
    assert "not verified: signer" in here("verify", proof, "--key", STRANGER, exits=1)
    assert "no signer is trusted" in here("verify", proof, exits=1)
    repo.commit()
    assert "not verified: commit" in verify(exits=1)
    repo.write("src/app.txt", "bad\n")
    assert "not verified: files" in verify(exits=1)
    repo.configure("env: {A: b}")
    assert "not verified: commands" in verify(exits=1)


def test_changed_or_malformed_evidence_does_not_verify(attest, verify, proof):
    attest()
    envelope = json.loads(proof.read_text())
    changed = envelope | {"payload": b64encode(b64decode(envelope["payload"]) + b" ").decode()}
    for text in (json.dumps(changed), json.dumps(envelope | {"payloadType": "x"}), "", "[" * 9999, "{}"):
        proof.write_text(text)
        assert "not verified: signer" in verify(exits=1)
    proof.write_text("x\n" * 2001)
    assert "exceed" in verify(exits=1)


def test_a_config_outside_the_inputs_cannot_hide_a_file_or_a_check(repo, attest, verify):
    repo.configure("inputs: [src]")
    repo.sh("echo '  lint: {command: [sh, check.sh], required: true, inputs: [src]}' >>.proofrun.yml")
    config = (repo.path / ".proofrun.yml").read_text()
    attest()
    repo.write("README", "")
    repo.commit()
    verify()
    repo.configure("inputs: [src]")
    assert "no longer requires lint" in verify(exits=1)
    repo.write("src/new.txt", "")
    for hiding in (config.replace("[src]", "[src/app.txt]"), "ignore: [new.txt]" + config):
        repo.write(".proofrun.yml", hiding)
        assert "is not as it was attested" in verify(exits=1)


def test_extra_inputs_and_the_attested_max_age_hold(repo, attest, verify, monkeypatch):
    repo.configure("inputs: [src]", "extra_inputs: [ignored/env]", "max_age: 1h")
    repo.write("ignored/env", "one")
    attest()
    repo.configure("inputs: [src]", "extra_inputs: [ignored/env]")
    verify()
    later = datetime.now(UTC) + timedelta(hours=2)
    monkeypatch.setattr(verifying, "datetime", SimpleNamespace(now=lambda _: later))
    assert "not verified: age" in verify(exits=1)
    repo.write("ignored/env", "two")
    assert "not verified: files" in verify(exits=1)


def test_a_file_in_the_worktree_verifies_however_often_it_is_written(repo, here, attest, key):
    for _ in range(2):
        attest("--output", "proof")
        here("verify", "proof", "--key", key)
    repo.sh("git clean -qf")
    here("attest", "--output", "proof")
    here("attest", "--output", "proof")
    here("verify", "proof", "--key", key)


def test_a_file_in_the_worktree_hides_no_source(repo, here, attest, proof, key):
    attest()
    assert "part of the code" in here("attest", "--output", "src/app.txt", exits=1)
    line = proof.read_text()
    for name, text, exits in (
        ("copy.jsonl", "\ufeff" + line.replace("\n", "\r\n"), 0),
        ("copy.jsonl", line + "import this\n", 1),
        ("copy.jsonl", '{"more":1,' + line[1:], 1),
        ("os.py", line, 1),
    ):
        repo.write(name, text)
        here("verify", name, "--key", key, exits=exits)
        (repo.path / name).unlink()


def test_teammates_notes_merge_by_the_documented_lines(repo, out, here, attest, key):
    mate, theirs = clone_of(repo, out / "mate"), {"HOME": str(out)}
    attest("--notes")
    script = (ROOT / "docs/attestations.md").read_text().split("```sh\nproofrun attest --notes")[1]
    script = "proofrun run-all; proofrun attest --notes" + script.partition("```")[0]
    mate.call(["bash", "-ec", script], env=theirs)
    here("attest", "--notes")
    for signer in (key, mate.proofrun("key", "export", env=theirs)):
        assert "left out 1 envelope" in here("verify", "--key", signer)
    repo.write("new", "")
    repo.proofrun("run-all")
    assert "not committed" in here("attest", "--notes", exits=1)


def test_a_change_cannot_add_its_signer_or_weaken_its_base(repo, here, attest, key):
    repo.write(".proofrun-keys", STRANGER)
    repo.commit()
    repo.write(".proofrun-keys", f"{STRANGER}\n{key} me\n")
    repo.commit()
    attest("--notes")
    assert "not verified: signer" in here("verify", "--base", "HEAD~", exits=1)
    here("verify", "--base", "HEAD")
    repo.configure("inputs: [.gitignore]")
    repo.commit()
    attest("--notes")
    assert "inputs were narrowed" in here("verify", "--base", "HEAD~", exits=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_key_files_may_have_marks_comments_and_several_keys(out, key, encoding):
    (out / "keys").write_bytes(f"# team\r\n{key} me\r\n\r\n{STRANGER} # you\r\n".encode(encoding))
    assert [each.exported for each in read_public_key(str(out / "keys"))] == [key, STRANGER]


def test_a_private_key_is_refused_without_being_shown(home, key):
    file = next(home.rglob("signing.key"))
    for argument in (str(file), file.read_text()):
        with pytest.raises(ProofRunError, match="private key") as refusal:
            read_public_key(argument)
        assert file.read_text().strip() not in str(refusal.value)


def test_evidence_verifies_however_an_editor_or_shell_saved_it(repo, attest, verify, proof):
    repo.sh("echo '  lint: {command: [sh, check.sh], required: true}' >>.proofrun.yml")
    attest()
    first, second = proof.read_text().splitlines()
    for saved in (
        f"{first}\r\n\r\n{second}\r\n".encode("utf-16"),
        f"\ufeff{first}\n\ufeff{second}".encode(),
        f"{first}\r{second}\r".encode(),
    ):
        proof.write_bytes(saved)
        assert "left out" not in verify()
    proof.write_text(first)
    assert "was not attested" in verify(exits=1)


def test_a_mismatch_names_the_files_that_are_not_as_committed(repo, out, attest, verify):
    attest()
    clone = clone_of(repo, out / "clone")
    clone.sh("git config core.autocrlf true; rm src/app.txt; git checkout -q src/app.txt; touch alice.pub")
    assert "as HEAD has them here: alice.pub, src/app.txt\n" in verify(at=clone, exits=1)
