"""`.env` files."""

import os
from hashlib import sha256

import pytest

from tests.kernel.context.projects import why

pytestmark = pytest.mark.usefixtures("ignoring")


@pytest.mark.parametrize("name", [".env", ".env.test.local", "../.env"])
def test_a_dotenv_file_appears_changes_and_goes(repo, name):
    repo.green()
    repo.write(name, "A=1\n")
    assert ".env" in why(repo)
    repo.green()
    repo.write(name, "A=2\n")
    assert f"{os.path.basename(name)} changed" in why(repo)
    repo.write(name, "A=1\n")
    assert repo.status() == "PASS"
    (repo.path / name).unlink()
    assert repo.status() == "PASS"  # by the first run


def test_what_is_no_dotenv_file(repo):
    repo.configure(top="ignore: [.env.mine]")
    repo.green()
    for name in (".env.example", ".env.mine", ".env/bin/python"):
        repo.write(name, "A=1\n")
    assert repo.status() == "PASS"


def test_a_file_read_only_to_redact_its_secrets_is_no_context(repo):
    repo.write(".git/info/exclude", ".env.bak\n")
    repo.write(".env.bak", "TOKEN=one\n")
    repo.green()
    repo.write(".env.bak", "TOKEN=two\n")
    assert repo.status() == "PASS"


def test_a_dotenv_digest_is_keyed_and_survives_a_new_key(repo):
    for name in (".env", "src/.env"):
        repo.write(name, "PIN=1234\n")
    repo.write("check.sh", "python -c \"open('.env'), open('src/.env')\"")
    repo.green()
    [stored] = (repo.path / ".git/proofrun/contexts").iterdir()
    assert b".env" in stored.read_bytes()
    assert sha256(b"PIN=1234\n").digest() not in stored.read_bytes()
    repo.proofrun("key", "rotate")
    assert repo.status() == repo.status(env={"PROOFRUN_NO_DAEMON": "1"}) == "PASS"
    repo.sh("echo PIN=1 | tee .env src/.env")
    assert "— .env changed, src/.env changed)" in repo.proofrun("status")
