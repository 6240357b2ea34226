"""Damaged configs, logs, attestations and reports are read or refused, and never prove more."""

import json
import os
from base64 import b64decode
from contextlib import suppress

import pytest

from proofrun_cli import client
from proofrund.attest import dsse
from proofrund.attest.saved import Named
from proofrund.attest.verifying import verify
from proofrund.fix import signed_reports
from proofrund.kernel.errors import ConfigError, ProofRunError
from proofrund.kernel.log.keys import PublicKey, load_or_make_key
from proofrund.log_format import LOG_FORMAT
from tests.faults.caps import under_caps
from tests.faults.mutations import cases, fuzzed, of_bytes, of_json
from tests.fix.evidence.steps import project_of

pytestmark = [
    fuzzed,
    pytest.mark.parametrize("mode", ["no daemon"], indirect=True),
    pytest.mark.usefixtures("mode"),
]

CONFIG = b"""\
x-shared: &a {timeout: 1.5m, required: true}
bind: content
ignore: ["*.tmp", "!keep.tmp"]
max_repairs: 3
checks:
  test:
    <<: *a
    command: [sh, check.sh]
    env: {NAME: value}
    inputs: ["src/**", "!src/[a-c].md"]
    extra_inputs: ["ignored/*.env"]
    regenerates: [gen/]
    max_age: 2h
  lint:
    command: ruff check "a b"
    junit: ["out/*.xml"]
"""


@under_caps
def test_a_config_is_used_or_refused(repo, seed):
    with project_of(repo) as sound:
        worktree, tree = sound.worktree, sound.tracker.snapshot().tree
        used = 0
        for config in cases([CONFIG], seed, 600, of_bytes):
            (repo.path / ".proofrun.yml").write_bytes(config)
            with suppress(ConfigError):
                project = worktree.project(worktree.root)
                for name in project.config.checks:
                    project.subject(name).of(tree)
                used += 1
    assert used


@under_caps
def test_no_damage_to_a_log_brings_back_an_earlier_pass(repo, seed, monkeypatch):
    repo.write("check.sh", "test ! -e $OUT/down")
    repo.sh("proofrun run test; touch $OUT/down; proofrun run test", exits=1)
    monkeypatch.chdir(repo.path)
    for log in cases([repo.log.read_bytes()], seed, 40, of_bytes):
        repo.log.write_bytes(log)
        assert client.send({"type": "Status", "strict": True}, whole_environment=False) == 1, log


@under_caps
def test_an_attestation_of_other_code_never_holds_even_if_signed_again(repo, out, seed):
    proof, key = out / "proof.jsonl", load_or_make_key()
    repo.sh(f"proofrun run-all; proofrun attest --output {proof}; echo other >src/app.txt")
    envelope = proof.read_bytes()
    statements = cases([b64decode(json.loads(envelope)["payload"])], seed, 40, of_json)
    with project_of(repo) as project:
        for line in (*cases([envelope], seed, 20, of_json), *(dsse.wrap(each, key) for each in statements)):
            proof.write_bytes(line)
            with suppress(ProofRunError):
                found = verify(
                    project, project.path, Named(*[os.fsencode(proof)] * 2), [PublicKey(key.public)], None
                )
                assert not found.holds, line


@under_caps
def test_a_fix_report_is_refused_unless_it_says_the_same(repo, seed):
    repo.sh("echo bad >src/app.txt; git commit -qam bug")
    repo.proofrun("fix", "init", "--repro", "sh check.sh", "--suite", "true")
    repo.write("src/app.txt", "good\n")
    sound = json.dumps(repo.json("fix", "check", "--reruns=1", exits=None)).encode()
    original = signed_reports.validate(LOG_FORMAT, sound)
    assert original.signature
    for document in cases([sound], seed, 400, of_json):
        with suppress(signed_reports.InconsistentError):
            assert signed_reports.validate(LOG_FORMAT, document) == original
