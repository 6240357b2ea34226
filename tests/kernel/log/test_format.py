"""docs/log-format.md is enough: the verifier here follows it, and imports nothing of ProofRun."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support import Repo

VERSION_1 = Path(__file__).parent / "fixtures/log-v1"


def public_key(key_file):
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(key_file.read_text())).public_key()


def unseal(line, key):
    assert (line[:10], line[-138:-130], line[-2:]) == (b'{"record":', b',"sig":"', b'"}')
    key.verify(bytes.fromhex(line[-130:-2].decode()), line[10:-138])
    return json.loads(line[10:-138])


def verified_entries(log, note, key):
    entries, hashes = [], [None]
    for seq, line in enumerate(log.split(b"\n")[:-1], 1):
        record = unseal(line, key)
        assert (record["v"], record["seq"], record["prev"]) == (1, seq, hashes[-1])
        assert record["key"] == key.public_bytes_raw().hex()
        entries.append(record["entry"])
        hashes.append(sha256(line).hexdigest())
    noted = unseal(note.removesuffix(b"\n"), key)
    assert noted["head"] == entries[0].get("replaces") or noted["head"] in hashes[noted["records"] :][:1]
    return entries


def invocation_digest(folder, argv, env):
    fields = [folder, str(len(argv)), *argv, *(f"{name}={env[name]}" for name in sorted(env))]
    return sha256("\0".join(fields).encode()).hexdigest()


def listing(folder):
    found = b""
    for path in sorted(folder.iterdir(), key=lambda path: path.name.encode()):
        if path.is_symlink():
            kind, content = b"l", bytes(path.readlink())
        elif path.is_file():
            kind, content = b"x" if path.stat().st_mode & 0o100 else b"f", path.read_bytes()
        elif path.name != ".git" and (content := listing(path)):
            kind = b"d"
        else:
            continue
        found += kind + sha256(content).digest() + path.name.encode() + b"\0"
    return found


@pytest.fixture
def state(home, monkeypatch):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    monkeypatch.setenv("XDG_STATE_HOME", str(home))
    return home / "proofrun"


def test_an_independent_verifier_agrees_on_a_new_log(repo, state):
    repo.configure("env: {B: two, A: é}")
    repo.sh("echo x >src.x; chmod +x src.x; ln -s src link; mkdir empty; echo 'echo hello' >check.sh")
    repo.proofrun("run", "test")
    key, log = public_key(state / "keys/signing.key"), repo.log.read_bytes()
    note = next(state.glob("heads/*.json")).read_bytes()

    _, receipt = verified_entries(log, note, key)
    tree = sha256(listing(repo.path)).hexdigest()
    assert receipt["fingerprint"] == {"head": repo.sh("git rev-parse HEAD").strip(), "tree": tree}
    assert receipt["subject"] == tree
    assert receipt["invocation"] == invocation_digest("", ["sh", "check.sh"], {"A": "é", "B": "two"})
    assert receipt["output"] == sha256(b"hello\n").hexdigest()
    with pytest.raises(InvalidSignature):
        verified_entries(log.replace(b"check.sh", b"other.sh"), note, key)


def test_the_independent_verifier_opens_the_version_1_log():
    log, note = ((VERSION_1 / name).read_bytes() for name in ("log.jsonl", "head.json"))
    entries = verified_entries(log, note, public_key(VERSION_1 / "throwaway.key"))
    assert {entry["type"] for entry in entries} == {"opened", "receipt", "stale", "forgotten"}


def test_a_version_1_log_still_gives_its_pass_and_can_be_added_to(tmp_path, state):
    """Never regenerate the fixture: it stands for the logs that users already have."""
    repo = Repo.empty(tmp_path)
    repo.write(".proofrun.yml", "bind: content\nchecks:\n  test: {command: [echo, hello]}\n")
    for name, place in (("log.jsonl", repo.log), ("throwaway.key", state / "keys/signing.key")):
        place.parent.mkdir(parents=True)
        shutil.copy(VERSION_1 / name, place)
    assert [(check["name"], check["status"]) for check in repo.json("report")["checks"]] == [("test", "PASS")]
    repo.proofrun("run", "test")
    assert "6 records" in repo.proofrun("log", "verify")
