import os

import jsonschema
import pytest
import yaml

from proofrund.kernel.config import yaml_nodes
from proofrund.kernel.config.file import FORMS, MAX_BYTES, config_bytes, parse_config
from proofrund.kernel.config.model import Check, Config, Guard
from proofrund.kernel.config.schema import config_schema
from proofrund.kernel.errors import ConfigError

CHECK = "checks:\n  test:\n    command: [pytest]\n"
EVERYTHING = """\
x-base: &base {required: Yes, timeout: 2m}
.other: &other {timeout: 5, max_age: 7d}
bind: Content
ignore: "*.log"
checks:
  test:
    required: off
    <<: [*base, *other]
    command: [tox, 3.10, no, 010, ~, ""]
    env: {A: 1.50, B: null, C: café}
    inputs: [src/, "!src/docs/"]
    extra_inputs: .env
    regenerates: [gen/]
"""


@pytest.fixture(autouse=True, params=["libyaml", "pure Python"])
def _parser(request, monkeypatch):
    if request.param == "pure Python":
        monkeypatch.setattr(yaml_nodes, "_Parser", yaml.SafeLoader)


def parse(text):
    return parse_config(text.encode(), "c.yml")


def test_scalars_stay_as_typed_and_own_keys_override_merged_ones():
    check = Check(
        command=("tox", "3.10", "no", "010", "~", ""),
        timeout=120,
        max_age=7 * 86400,
        env={"A": "1.50", "B": "null", "C": "café"},
        inputs=("src/", "!src/docs/"),
        extra_inputs=(".env",),
        regenerates=("gen/",),
    )
    assert parse(EVERYTHING) == Config(checks={"test": check}, bind="content", ignore=("*.log",))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    assert parse_config(EVERYTHING.replace("\n", "\r\n").encode(encoding), "c.yml") == parse(EVERYTHING)


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n", "checks:\n", "checks: {}\nignore:\n"])
def test_an_empty_config_declares_nothing(text):
    assert parse(text) == Config()


@pytest.mark.parametrize("word", ["true", "TRUE", "yEs", "On"])
def test_required_takes_any_case(word):
    assert parse(f"{CHECK}    required: {word}").checks["test"].required


@pytest.mark.parametrize(("typed", "seconds"), [("0", None), ("1.5", 1.5), ("90s", 90), ("24h", 86400)])
def test_a_timeout_is_seconds_or_has_a_unit(typed, seconds):
    assert parse(f"{CHECK}    timeout: {typed}").checks["test"].timeout == seconds


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ("check:\n", 1, "did you mean 'checks'?"),
        ("test:\n  command: [a]", 1, "under `checks:`"),
        (CHECK + "    requird: true", 4, "did you mean 'required'?"),
        (CHECK + "    ignore: [a]", 4, "top level"),
        (CHECK + "    command: [a]", 4, "line 3"),
        (CHECK + "  test:\n    command: [a]", 4, "repeated"),
        (CHECK + "    env: {A: 1, A: 2}", 4, "repeated"),
        (CHECK + "    env: {A=B: 1}", 4, "NAME: value"),
        (CHECK + '    env: {A: "\\0"}', 4, "NUL"),
        (CHECK + "    required: maybe", 4, "true or false"),
        (CHECK + "    bind: contents", 4, "did you mean 'content'?"),
        (CHECK + "    timeout: -1", 4, "positive"),
        (CHECK + "    timeout: .inf", 4, "positive"),
        (CHECK + "    timeout: " + "9" * 400, 4, "positive"),
        (CHECK + "    max_age: 0", 4, "more than 0"),
        (CHECK + "    inputs: []", 4, "empty"),
        (CHECK + "    inputs:", 4, "empty"),
        (CHECK + "    inputs: ['!']", 4, "not a gitignore pattern"),
        (CHECK + "    inputs: ['a[b']", 4, "has a [ with no ] after it; to mean the character itself"),
        (CHECK + "    extra_inputs: [$HOME/.npmrc]", 4, "is not expanded"),
        (CHECK + "    extra_inputs: ['*.{pem,key}']", 4, "write a pattern for each"),
        (CHECK + "    extra_inputs: .env, .env.local", 4, "write [.env, .env.local]"),
        (CHECK + "    inputs: ['#a']", 4, "not a gitignore pattern"),
        (CHECK + "    inputs:\n      - *.py", 5, "* in quotes"),
        (CHECK + "    inputs:\n      - !docs/\n", 5, "! in quotes"),
        (CHECK + "    inputs: src\n    bind: head", 5, "remove `bind: head`"),
        (CHECK + "\trequired: true", 4, "spaces"),
        (CHECK + "---\nchecks:", 4, "second"),
        (CHECK + "# \0", 4, "UTF-8"),
        ("checks:\n  a:\n    command: pytest -k 'a b'", 3, '[pytest, -k, "a b"]'),
        ("checks:\n  a:\n    command: a && b", 3, '[sh, -c, "a && b"]'),
        ("checks:\n  a:\n    command: []", 3, "empty"),
        ('checks:\n  a:\n    command: ["a\\0"]', 3, "NUL"),
        ("checks:\n  a:\n    command: [a, b: c]", 3, "quotes"),
        ("checks:\n  a: pytest", 2, "command: [pytest, -q]"),
        ('checks:\n  "": {command: [a]}', 2, "empty"),
        ('checks:\n  "a\\e[2K": {command: [a]}', 2, "control"),
        ("checks: [a]", 1, "mapping"),
        ("x-a: &a {<<: *a}", 1, "anchor"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_names_its_line_and_a_remedy(text, line, advice):
    with pytest.raises(ConfigError, match=rf"^c\.yml:{line}: .+; ") as caught:
        parse(text)
    assert advice in str(caught.value)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * (MAX_BYTES + 1), "1 MB"),
        ("x-a: " + "[" * 500_000, "nested|nesting"),
        ("x-0: &a0 {}\n" + "".join(f"x-{n + 1}: &a{n + 1} {{<<: *a{n}}}\n" for n in range(99)), "nested"),
        ("x-0: &a0 a\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases"),
        (f"x-a: &a {'a' * 10_000}\nx-b: [{'*a,' * 500}]", "aliases"),
    ],
    ids=["size", "nesting", "merge chain", "doubling aliases", "long aliases"],
)
def test_a_config_beyond_a_limit_is_refused(text, limit):
    with pytest.raises(ConfigError, match=limit):
        parse(text)


def test_only_a_regular_file_is_read(tmp_path):
    (tmp_path / "file").write_text(CHECK)
    os.mkfifo(tmp_path / "pipe")
    assert config_bytes(str(tmp_path / "file")) == CHECK.encode()
    for name in ("pipe", "missing", "."):
        with pytest.raises(ConfigError):
            config_bytes(str(tmp_path / name))


def test_every_field_has_a_form():
    assert set(FORMS) == {*Config.__struct_fields__, *Check.__struct_fields__, *Guard.__struct_fields__}


def test_the_schema_describes_the_file_as_typed():
    jsonschema.Draft202012Validator.check_schema(config_schema())
    validator = jsonschema.Draft202012Validator(config_schema())
    for right in (EVERYTHING, "", "checks:"):
        validator.validate(yaml.safe_load(right))
    for wrong in ("check:", "checks: {a: {command: a}}", CHECK + "    inputs: []", CHECK + "    max_age: 0"):
        assert not validator.is_valid(yaml.safe_load(wrong))
