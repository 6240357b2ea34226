"""Secrets from .env files, and pieces of any known secret, are not stored."""

import os
import re

import pytest

from proofrund.kernel.dotenv_files import dotenv_files
from proofrund.kernel.dotenv_secrets import redactor_in
from proofrund.kernel.redaction import Redactor

KEY = "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z"


def redact(repo, text):
    return redactor_in(os.fsencode(repo.path / "src"), {}).output(text.encode()).decode()


@pytest.mark.parametrize(
    "text",
    [
        "DB_PASSWORD=opensesame",
        "\ufeffexport DB_PASSWORD='opensesame' # local\r\nMODE=a\r\n",
        '# note\nAPP_KEY="first-line\nopensesame"\n',
        "DB_PASSWORD=opensesame\nDB_PASSWORD=replaced",
        "BASE=opensesame\nDB_PASSWORD=${BASE}",
        'if true; then\nDB_PASSWORD="open"sesame\nfi',
        "DATABASE_URL=postgres://app:opensesame@db/main",
    ],
)
@pytest.mark.parametrize("name", [".env", "src/.env.local", ".envrc"])
def test_a_secret_is_read_however_it_is_written(repo, name, text):
    repo.write(name, text)
    assert redact(repo, "got opensesame") == "got [REDACTED]"


def test_a_generated_value_is_a_secret_unless_git_tracks_it(repo):
    repo.write(".env", f"STRIPE={KEY}\nRPC=https://rpc.example.com/v3/9f86d081884c7d65")
    assert redact(repo, f"{KEY} example.com/v3/9f86d081884c7d65") == "[REDACTED] example.com/v3/[REDACTED]"
    repo.commit()
    assert redact(repo, KEY) == KEY


def test_ordinary_values_stay(repo):
    plain = "production localhost gpt-4o-mini-2024-07-18 http://localhost:8000/api S3Boto3Storage python311"
    values = [*plain.split(), "app.settings.dev", "us-east-1", "20240101", "/tmp/a1b2c3d4e5/data"]
    repo.write(".env.example", "API_KEY=placeholder")
    repo.commit()
    lines = [f"V{at}={value}" for at, value in enumerate(values)]
    repo.write(".env", "\n".join([*lines, "DB_PASSWORD=secret", f"SECRET_KEY=django-production-{KEY}"]))
    text = " ".join([*values, "test_secret placeholder django-production"])
    assert redact(repo, text) == text


def test_only_files_are_listed(repo):
    repo.sh("mkdir .env; mkfifo .env.pipe; touch .env.test .environment src/.envrc")
    root = os.fsencode(repo.path)
    assert [path for path in dotenv_files(root + b"/src") if path.startswith(root)] == [
        root + b"/.env.test",
        root + b"/src/.envrc",
    ]


@pytest.mark.parametrize("size", range(8, 14))
@pytest.mark.parametrize("offset", range(4))
def test_a_long_piece_is_hidden_wherever_it_lies(offset, size):
    for start in range(len(KEY) - size + 1):
        text = " " * offset + KEY[start : start + size]
        assert Redactor({"TOKEN": KEY}).output(text.encode()).strip() == b"[REDACTED]"


@pytest.mark.parametrize("secret", [KEY * 2, "zebra-horse-battery-staple-and-then-several-further-quartz"])
def test_what_real_runners_shorten_is_not_stored(repo, monkeypatch, secret):
    monkeypatch.setenv("PROOFRUN_NO_DAEMON", "1")
    repo.write(".gitignore", ".env\n.pytest_cache")
    repo.write(".env", f"API_TOKEN={secret}")
    repo.write(
        "test_it.py",
        "import pytest, unittest\n"
        "KEY = open('.env').read().partition('=')[2]\n"
        "@pytest.mark.parametrize('key', [KEY])\n"
        "def test_repr(key): assert key == 'x'\n"
        "def test_unittest(): unittest.TestCase().assertEqual([KEY * 2], ['y' * 99])\n"
        + "def test_diff(): assert KEY == KEY[:-1] + '!'\n"
        * ("-" not in secret),
    )
    repo.write("check.sh", "python -m pytest -q")
    repo.proofrun("run-all", exits=1)
    stored = repo.proofrun("output", "test") + repo.log.read_text()
    assert re.search(r"\[REDACTED\]\.\.\.\[REDACTED\]", stored)
    assert " chars]" in stored
    assert secret[:5] not in stored
    assert secret[-6:-1] not in stored
