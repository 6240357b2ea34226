import json
from urllib.parse import quote_plus

import pytest

from proofrund.kernel.redaction import Redactor, is_secret

BODY = "a1B2c3D4e5" * 4
PEM_START = "-----BEGIN RSA " + "PRIVATE KEY-----"
TOKENS = [
    *(start + BODY for start in ["ghp_", "github_pat_", "glpat-", "xoxb-", "sk_live_", "rk_test_", "whsec_"]),
    *(start + BODY for start in ["sk-", "sk-proj-", "sk-ant-api03-", "AIza", "ya29.", "npm_", "pypi-AgE"]),
    *(start + BODY for start in ["hf_", "dckr_pat_"]),
    "AKIA" + "A1B2" * 4,
    "eyJ" + BODY + ".eyJ" + BODY + "." + BODY,
    f"{PEM_START}\r\nProc-Type: 4,ENCRYPTED\r\n{BODY}\r\nAB==\r\n-----END RSA PRIVATE KEY-----",
    f"{PEM_START}\n{BODY}\n{BODY}",
]


def redact(text, **env):
    return Redactor(env).output(text.encode()).decode()


@pytest.mark.parametrize(
    "name",
    [
        "GH_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "PGPASSWORD",
        "MYSQL_PWD",
        "DB_PASS",
        "apiKey",
        "SLACK_WEBHOOK_URL",
        "DOCKER_AUTH_CONFIG",
    ],
)
def test_secret_looking_names_are_secrets(name):
    assert is_secret(name, "long-enough")
    assert not is_secret(name, "true")


@pytest.mark.parametrize(
    "name",
    [
        *("PWD", "OLDPWD", "PATH", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM"),
        *("GIT_ASKPASS", "MAX_TOKENS", "TOKEN_FILE", "PASSWORD_STORE_DIR", "CACHE_KEY", "GIT_CONFIG_KEY_0"),
    ],
)
def test_lookalike_names_are_no_secrets(name):
    assert not is_secret(name, "long-enough")


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("before", ["", "got ", "\x1b[31m", "'line\\n"])
def test_token_shapes_are_hidden(token, before):
    assert redact(f"{before}{token}\n3 passed") == f"{before}[REDACTED]\n3 passed"


@pytest.mark.parametrize(
    "template",
    [
        "Authorization: Basic {}",
        "{{'authorization': 'bearer {}'}}",
        "sent Bearer {}",
        "postgres://app:{}@db/main",
        "https://{}@example.com/repo.git",
    ],
)
def test_only_the_credential_of_a_header_or_url_is_hidden(template):
    assert redact(template.format(BODY)) == template.format("[REDACTED]")


def test_ordinary_output_stays_intact():
    text = f"""
        /work/tests/test_token.py::test_task_test_averyveryverylongname PASSED
        task-{BODY} disk-admin-settings-page-renders-quickly sha256:{BODY} eyJ{BODY}
        Basic functionality works; Bearer authentication-is-required; Authorization token required
        http://localhost:8000/users/me@example.com ssh://git@example.com:22/repo
        -----BEGIN CERTIFICATE-----
    """
    assert redact(text, PWD="/work/tests", CI_TOKEN="1") == text


def test_the_stock_password_of_a_test_service_does_not_garble_names():
    env = {"DATABASE_URL": "postgres://postgres:postgres@db/main", "AWS_SECRET_ACCESS_KEY": "testing"}
    assert redact("testing/test_postgres.py", **env) == "testing/test_postgres.py"


def test_each_line_of_a_secret_is_hidden():
    key = "{\n  first-line\n  second-line\n}"
    assert redact("{ first-line\r\nsecond-line }", APP_KEY=key) == "{ [REDACTED]\r\n[REDACTED] }"


def test_the_password_of_a_url_variable_is_hidden_on_its_own():
    url = "postgres://app:open%20sesame@db/main"
    assert redact("app open%20sesame, open sesame", DATABASE_URL=url) == "app [REDACTED], [REDACTED]"


@pytest.mark.parametrize("show", [repr, json.dumps, quote_plus, lambda text: repr(text.encode())])
def test_a_secret_is_hidden_however_it_is_escaped(show):
    secret = "p@ss\\w'ör\"d 1"
    assert redact(show(secret), DB_PASSWORD=secret).strip("b'\"") == "[REDACTED]"


@pytest.mark.parametrize(
    "template", ["host=h password={} user=u", "jdbc:x://h/db?password={}&user=u", "Name=a;AccountKey={};X=1"]
)
def test_the_secret_in_a_connection_string_is_hidden(template):
    value = template.format("opensesame")
    assert redact(value, DB=value) == template.format("[REDACTED]")


def test_a_secret_argument_is_hidden_in_the_output_too():
    redactor = Redactor({}, ["make", "TOKEN=opensesame", "--password", "swordfish", "--secret", "x"])
    assert redactor.output(b"opensesame swordfish exit") == b"[REDACTED] [REDACTED] exit"


def test_overlapping_secrets_leave_nothing():
    assert redact("<abcdefghij>", A_TOKEN="abcdefg", B_TOKEN="defghij") == "<[REDACTED]>"


@pytest.mark.parametrize(
    "template",
    [
        ["tool", "--password={}", "tests"],
        ["tool", "--token", "{}", "tests"],
        ["env", "API_KEY={}", "tool"],
        ["docker", "run", "--env=DB_PASS={}"],
        ["curl", "-u", "me:{}", "-H", "X-Api-Key: {}"],
        ["mvn", "-Ddb.password={}"],
        ["sh", "-c", "API_KEY={} tool --token {}; true"],
    ],
)
@pytest.mark.parametrize("secret", ["x", "'two words'"])
def test_secret_arguments_are_hidden(template, secret):
    argv = [part.replace("{}", secret) for part in template]
    assert Redactor({}).argv(argv) == tuple(part.replace("{}", "[REDACTED]") for part in template)


def test_ordinary_arguments_stay_intact():
    argv = ("t", "-k", "token", "a.py", "--pass-with-no-tests", "src", "--token-file=t", "--token", "-v", "")
    argv += ("-u", "a.py::test_b", "--user", "node:node", "-m", "auth: tidy up", "--skip-auth", "tests/")
    assert Redactor({}).argv(argv) == argv


def test_bytes_that_are_not_utf8_survive_and_match():
    redactor = Redactor({"TOKEN": "secret\udcff"})
    assert redactor.argv(["\udcfe", "a secret\udcff"]) == ("\udcfe", "a [REDACTED]")
    assert redactor.output(b"\xfe secret\xff") == b"\xfe [REDACTED]"


@pytest.mark.parametrize("piece", ["eyJ", "://a:", "sk-", "Bearer ", "-----BEGIN ", "a"])
def test_a_megabyte_of_near_misses_is_left_alone_without_hanging(piece):
    text = piece * (2**20 // len(piece))
    assert Redactor({}).argv([text]) == (text,)
